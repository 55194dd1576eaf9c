"""The loss of all three networks on one batch."""

from typing import NamedTuple

from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils._pytree import tree_map

from spovt_model.data.simulator import Example
from spovt_model.geometry.frames import Pose
from spovt_model.geometry.neighbours import gather, nearest
from spovt_model.geometry.sampling import quasi_random
from spovt_model.networks.dgcnn import Labels
from spovt_model.networks.layers import one_hot
from spovt_model.networks.model import Model
from spovt_model.networks.spovt import Code, Decoded
from spovt_model.networks.upsampler import Surface
from spovt_model.training import losses
from spovt_model.training.batches import Batch
from spovt_model.training.config import TrainConfig

_RECONSTRUCTION_STRIDE = 8  # the branch runs on one object in so many
_QUERIES = 2048  # true points that stand for the whole in each Chamfer term
_FAR = 0.04  # the distance up to which the extra weight grows with the square


class Weights(NamedTuple):
    """The scheduled weights. They are tensors so that a recorded CUDA graph follows them."""

    completion: Tensor
    kl: Tensor


class Objective(nn.Module):
    def __init__(self, model: Model, config: TrainConfig) -> None:
        super().__init__()
        self.model, self.config = model, config

    def forward(self, batch: Batch, weights: Weights) -> dict[str, Tensor]:
        """The weighted terms by name; their sum is the loss."""
        model, example, genuine = self.model, batch.example, batch.genuine
        views = example.views
        sample = model.sample(views)
        estimate = model.estimate_pose(views, sample)
        terms = {"pose": losses.pose_loss(estimate, example.pose) * (genuine & ~views.canonical)}
        if self.config.networks == "pose":
            return {"pose": terms["pose"].mean()}

        pose = working_pose(estimate.pose(), example, genuine)
        code, labels = model.encode(views, sample, pose)
        terms["labeler"] = _labeler_loss(labels, example, sample) * genuine
        terms["ratio"] = losses.ratio_loss(code.ratios, batch.ratios) * genuine

        decoded = model.spovt.decode(_edited(code, batch), batch.shift)
        truth = pose.to_object(example.truth)
        completion = self._decoding_terms(decoded, truth, example.truth_parts)
        error, completion["surface"], completion["parts"] = self._surface_terms(
            decoded.surface, truth, example.truth_parts, batch.uv
        )
        terms |= {name: term * genuine * weights.completion for name, term in completion.items()}
        terms["confidence"] = _confidence_loss(decoded, error, batch) * weights.completion

        if self.config.reconstruction:
            few = tree_map(lambda x: x[::_RECONSTRUCTION_STRIDE], code)
            noise = batch.noise[::_RECONSTRUCTION_STRIDE]
            points, mean, log_variance = model.spovt.reconstruct(few, noise)
            terms["reconstruction"] = 10 * losses.reconstruction(points, few.tokens.points)
            if model.config.semantic_vae:
                kl = losses.kl_divergence(mean, log_variance, few.tokens.parts, few.ratios.shape[1])
                terms["kl"] = 10 * weights.kl * kl
        return {name: term.mean() for name, term in terms.items()}

    def _decoding_terms(self, decoded: Decoded, truth: Tensor, parts: Tensor) -> dict[str, Tensor]:
        """The paper's decoding loss, with terms that keep coarse points on their own part and
        stop surfels from crowding where the surface is known."""
        truth, parts = truth[:, :_QUERIES], parts[:, :_QUERIES]
        coarse_parts = decoded.parts[:, self.model.config.anchors :]
        if self.config.gated_chamfer:
            refined = losses.gated_chamfer(decoded.joined, decoded.displacements, truth)
        else:
            refined = losses.chamfer(decoded.joined + decoded.displacements, truth)
        return {
            "coarse": 5 * losses.chamfer(decoded.coarse, truth),
            "coarse_parts": 4 * losses.part_chamfer(decoded.coarse, coarse_parts, truth, parts),
            "refined": 10 * refined,
            "coverage": 30 * losses.distance_to(truth, decoded.surface.centers).mean(1),
        }

    def _surface_terms(
        self, surface: Surface, truth: Tensor, parts: Tensor, uv: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The mean distance, the dense Chamfer loss, and the loss of the surfels' part labels."""
        count = surface.centers.shape[1]
        draws = max(round(truth.shape[1] / (2 * count)), 1)
        uv = quasi_random(count * draws, uv).unflatten(1, (count, draws)).transpose(1, 2)
        points = surface.sample(uv)
        match = nearest(points[:, 0], truth)
        there = losses.length(points[:, 0] - gather(truth, match))
        back = losses.distance_to(truth[:, :_QUERIES], points.flatten(1, 2))

        def penalty(distances: Tensor) -> Tensor:
            far = F.smooth_l1_loss(distances, 0 * distances.detach(), reduction="none", beta=_FAR)
            return (distances + self.config.far_weight * far).mean(1)

        labels = _cross_entropy(surface.part_logits, parts.gather(1, match)).mean(1)
        error = (there.mean(1) + back.mean(1)).detach() / 2
        return error, 40 * (penalty(there) + penalty(back)), labels


def working_pose(estimate: Pose, example: Example, genuine: Tensor) -> Pose:
    """The frame to train the completer in: the pose network's, with its real errors.

    Only the wild errors of a network that has just begun are cut down. A canonical view is
    already in its frame.
    """
    estimate, truth = Pose(*(field.detach() for field in estimate)), example.pose
    reach = 0.25 * truth.scale()[:, None]
    excess = (estimate.scale() / truth.scale())[:, None]
    tamed = Pose(
        truth.center + (estimate.center - truth.center).clamp(-reach, reach),
        estimate.size * excess.clamp(0.65, 1.5) / excess,
        estimate.yaw,
    )
    unit = truth._replace(size=truth.size / truth.scale()[:, None])
    return unit.where(example.views.canonical, tamed.where(genuine, estimate))


def _edited(code: Code, batch: Batch) -> Code:
    prototypes = code.prototypes.roll(-1, 0).where(batch.grafted[..., None], code.prototypes)
    ratios = batch.target_ratios.where(batch.grafted.any(1, keepdim=True), code.ratios)
    return code._replace(prototypes=prototypes, ratios=ratios, withheld=batch.withheld)


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """(B, N), with more weight on an object's small parts, which count as much in mIoU.

    Under a higher power they grow into their neighbours.
    """
    member = one_hot(labels, logits.shape[2]).float()
    weights = member * (member.mean(1, keepdim=True) + 0.02) ** -0.25
    weights = weights / weights.sum(2, keepdim=True).mean(1, keepdim=True)
    return -(logits.log_softmax(2).clamp(min=-30) * weights).sum(2)


def _labeler_loss(labels: Labels, example: Example, sample: Tensor) -> Tensor:
    outlier = example.outlier.gather(1, sample)
    parts = _cross_entropy(labels.part_logits, example.true_parts.gather(1, sample)) * ~outlier
    flags = F.binary_cross_entropy_with_logits(
        labels.outlier_logits, outlier.float(), reduction="none"
    )
    return (parts + flags).mean(1)


def _confidence_loss(decoded: Decoded, error: Tensor, batch: Batch) -> Tensor:
    """Impostors get no extra weight, so the logit gives the odds at their share of the views."""
    genuine = batch.genuine.float()
    kind = F.binary_cross_entropy_with_logits(decoded.genuine_logit, genuine, reduction="none")
    size = (decoded.log_error - error.log()).abs() * genuine
    return (0.4 * kind + 0.1 * size) * ~batch.withheld.any(1)
