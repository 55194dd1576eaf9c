"""The three networks of a model, and the steps that join them in training and in use."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from spovt_model.config import Categories, ModelConfig
from spovt_model.geometry.frames import Pose, turn
from spovt_model.geometry.neighbours import cycle, farthest_points, gather, nearest
from spovt_model.networks.dgcnn import DGCNN, Labels
from spovt_model.networks.inputs import Cloud, Views
from spovt_model.networks.layers import MLP, CategoryTable
from spovt_model.networks.pose import PoseEstimate, PoseNetwork
from spovt_model.networks.spovt import Code, SPoVT


class Encoded(NamedTuple):
    code: Code
    labels: Labels  # of the samples


class Model(nn.Module):
    part_exists: Tensor  # (categories, M)

    def __init__(self, config: ModelConfig, categories: Categories) -> None:
        super().__init__()
        self.config, self.categories = config, categories
        counts = [len(parts) for parts in categories.values()]
        shape = len(counts), max(counts)
        exists = torch.arange(shape[1]) < torch.tensor(counts)[:, None]
        self.register_buffer("part_exists", exists, persistent=False)
        self.category = CategoryTable(shape[0], config.width)
        self.facts = MLP(8, config.width, config.width)
        self.given = MLP(1, config.width)
        self.pose_network = PoseNetwork(shape[0], config.pose_width)
        self.labeler = DGCNN(*shape, config.labeler_width, config.labeler_neighbours, config.width)
        self.spovt = SPoVT(config, *shape)

    def sample(self, views: Views) -> Tensor:
        """(B, samples) indices of well-spread points.

        Farthest-point sampling takes outliers first, so it chooses from only twice that many.
        """
        count = self.config.samples
        return farthest_points(views.points[:, : 2 * count], count, views.lengths)

    def estimate_pose(self, views: Views, sample: Tensor) -> PoseEstimate:
        return self.pose_network(views, gather(views.points, sample))

    def encode(self, views: Views, sample: Tensor, pose: Pose) -> Encoded:
        """Move to the object frame of `pose`, label, drop outliers and encode."""
        points = pose.to_object(views.points).clamp(-2, 2)
        samples, lengths = gather(points, sample), views.lengths.clamp(max=sample.shape[1])
        exists, context = self.part_exists[views.category], self._context(views, pose)

        labels = self.labeler(samples, lengths, views.category, context)
        labels = labels._replace(part_logits=labels.part_logits.masked_fill(~exists[:, None], -1e4))
        given = views.parts.gather(1, sample)
        parts = given.where(given >= 0, labels.part_logits.argmax(2))
        context = context + self.given((given >= 0).float().mean(1, keepdim=True))

        # At least half of the samples stay, whatever the labeler makes of them.
        bar = labels.outlier_logits.detach().sort(1).values[:, sample.shape[1] // 2, None]
        outlier = labels.outlier_logits > bar.clamp(min=0)
        closest = nearest(points, samples, lengths)
        all_parts = views.parts.where(views.parts >= 0, parts.gather(1, closest))
        cloud = Cloud(points, all_parts, views.lengths).without(outlier.gather(1, closest))

        rank = torch.arange(sample.shape[1], device=sample.device)
        skipped = outlier | (rank >= lengths[:, None])
        kept = (~skipped).sum(1).clamp(1, self.config.tokens)
        chosen = cycle((rank + skipped * len(rank)).argsort(1), kept, self.config.tokens)
        tokens = Cloud(gather(samples, chosen), parts.gather(1, chosen), kept)
        hints = gather(labels.features, chosen)
        code = self.spovt.encode(tokens, cloud, hints, views.category, context, exists)
        return Encoded(code, labels)

    def _context(self, views: Views, pose: Pose) -> Tensor:
        """(B, D) for the category, the view's direction and density, and the box's proportions."""
        sensed = ~views.canonical[:, None]
        view = torch.cat(
            [turn(views.to_sensor, -pose.yaw), 2 * pose.size / pose.scale()[:, None]], 1
        )
        facts = self.facts(torch.cat([view * sensed, sensed, views.lengths[:, None].log() - 5], 1))
        return facts + self.category(views.category).to(facts.dtype)
