"""The pose network: heading, centre and size of a whole object from one partial view."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spovt_model.geometry.frames import Pose, turn
from spovt_model.networks.inputs import Views
from spovt_model.networks.layers import MLP, CategoryTable

QUARTER = math.pi / 2
AXIS_BINS = 12


class PoseEstimate(NamedTuple):
    """The heading is found in two steps: the box's axes, then which of four sides is the front."""

    bearing: Tensor  # (B,) direction of the sensor
    axis_logits: Tensor  # (B, AXIS_BINS) over a quarter turn from `bearing`
    axis: Tensor  # (B,) the chosen bin plus a residual
    side_logits: Tensor  # (B, 4) quarter turns from `axis` to the front
    centers: Tensor  # (B, 2, 3) if the front is along `axis`, and if it is across
    extents: Tensor  # (B, 2, 3) likewise: the size along `axis`, across it, and up

    def facing(self, side: Tensor) -> Pose:
        """The pose if the front is `side` (B,) quarter turns from `axis`.

        A car's end looks much like a piece of its flank. One box for both readings would be
        their average, which is neither.
        """
        across = side[:, None] % 2 == 1
        x, y, z = self.extents[:, 1].unbind(1)
        size = torch.stack([y, x, z], 1).where(across, self.extents[:, 0])
        center = self.centers[:, 1].where(across, self.centers[:, 0])
        return Pose(center, size, self.axis + side * QUARTER)

    def pose(self) -> Pose:
        return self.facing(self.side_logits.argmax(1))

    def front_probability(self) -> Tensor:
        """(B,) chance of the chosen front against the opposite one, 0.5 to 1."""
        side = self.side_logits.argmax(1, keepdim=True)
        margin = self.side_logits.gather(1, side) - self.side_logits.gather(1, (side + 2) % 4)
        return margin[:, 0].sigmoid()


class PointNet(nn.Module):
    """A PointNet whose points see the pooled feature again in each of several rounds."""

    def __init__(self, categories: int, width: int, rounds: int, outputs: int) -> None:
        super().__init__()
        self.category = CategoryTable(categories, width)
        self.facts = MLP(8, width, width)
        self.embed = MLP(8, width)
        self.pooled = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(rounds))
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(rounds))
        self.update = nn.ModuleList(nn.Linear(width, width) for _ in range(rounds))
        self.lift = nn.Linear(width, 2 * width)
        self.head = nn.Sequential(nn.LayerNorm(3 * width), MLP(3 * width, 256, 256, outputs))

    def forward(self, points: Tensor, radius: Tensor, to_sensor: Tensor, views: Views) -> Tensor:
        """Centred `points` (B, N, 3) in metres, with their median `radius` (B,)."""
        scale = radius.log().clamp(-5, 5)
        count = views.lengths.log() - 5
        numbers = torch.stack([scale, scale.tanh() * 2, (3 * scale).sin(), count, count.tanh()], 1)
        context = self.facts(torch.cat([to_sensor, numbers], 1))
        context = context + self.category(views.category).to(context.dtype)

        # Shape comes at unit radius; metres beside it carry what is known of real sizes.
        shape = 6 * (points / (6 * radius[:, None, None])).tanh()
        reach = shape[..., :2].norm(dim=2, keepdim=True)
        x = self.embed(torch.cat([shape, 4 * (points / 4).tanh(), reach, shape[..., 2:].abs()], 2))
        for pooled, own, update in zip(self.pooled, self.own, self.update, strict=True):
            whole = pooled(torch.cat([x.amax(1), context], 1))[:, None]
            x = x + update((own(x) + whole).relu_())
        return self.head(torch.cat([self.lift(x).amax(1), context], 1)).float()


class PoseNetwork(nn.Module):
    """One PointNet picks a heading bin; a second, on points turned that way, does the rest."""

    def __init__(self, categories: int, width: int) -> None:
        super().__init__()
        self.rough = PointNet(categories, width, rounds=2, outputs=AXIS_BINS)
        self.fine = PointNet(categories, width, rounds=3, outputs=17)

    def forward(self, views: Views, samples: Tensor) -> PoseEstimate:
        """Estimate from the farthest-point `samples` (B, S, 3) of `views`."""
        count = samples.shape[1]
        bearing = torch.atan2(views.to_sensor[:, 1], views.to_sensor[:, 0])

        # Medians ignore outliers. Taken while facing the sensor, they turn with the scene.
        drawn = views.points[:, :count]
        middle = turn(turn(drawn, -bearing).sort(1).values[:, count // 2], bearing)
        radius = (drawn - middle[:, None]).norm(dim=2).sort(1).values[:, 3 * count // 4] + 1e-6
        samples = samples - middle[:, None]

        def look(network: PointNet, points: Tensor, yaw: Tensor) -> Tensor:
            return network(turn(points, -yaw), radius, turn(views.to_sensor, -yaw), views)

        axis_logits = look(self.rough, samples[:, : count // 2], bearing)
        axis = bearing + axis_logits.argmax(1) * (QUARTER / AXIS_BINS)
        residual, sides, shift, extent = look(self.fine, samples, axis).split([1, 4, 6, 6], 1)
        shift, extent, unit = (
            shift.unflatten(1, (2, 3)),
            extent.unflatten(1, (2, 3)),
            radius[:, None, None],
        )
        return PoseEstimate(
            bearing=bearing,
            axis_logits=axis_logits,
            axis=axis + 0.1 * residual[:, 0],
            side_logits=sides,
            centers=middle[:, None] + turn(0.5 * shift, axis) * unit,
            extents=(0.7 + 0.5 * extent).clamp(-6, 6).exp() * unit,
        )
