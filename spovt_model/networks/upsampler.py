"""The upsampler: small planar patches around each refined point, in place of repeated passes."""

from typing import NamedTuple

from torch import Tensor, nn

from spovt_model.geometry.neighbours import gather
from spovt_model.networks.inputs import Cloud
from spovt_model.networks.layers import MLP, CategoryTable, offset_features, one_hot

_WIDTH = 32
# Without these limits a few huge surfels spray points over whatever is uncertain, which Chamfer
# distance hardly punishes.
_REACH = 0.16
_RADIUS = 0.04


class Surface(NamedTuple):
    """Surfels: the points `center + u * tangent[0] + v * tangent[1]` for u, v in [-1, 1]."""

    centers: Tensor  # (B, S, 3)
    tangents: Tensor  # (B, S, 2, 3)
    part_logits: Tensor  # (B, S, M)

    def sample(self, uv: Tensor) -> Tensor:
        """(B, K, S, 3) points for `uv` (B, K, S, 2) in [0, 1]."""
        return self.centers[:, None] + ((2 * uv[..., None] - 1) * self.tangents[:, None]).sum(3)


class Upsampler(nn.Module):
    """Places the surfels. Each may then take its place and its part from the measured surface or
    its mirror image."""

    def __init__(self, width: int, surfels: int, categories: int, parts: int) -> None:
        super().__init__()
        self.surfels = surfels
        self.split = MLP(width, 2 * width, surfels * (3 + _WIDTH))
        self.hints = MLP(8, _WIDTH)
        self.mix = MLP(_WIDTH, _WIDTH)
        self.shape = MLP(_WIDTH, 17)
        self.classes = CategoryTable(categories, parts, _WIDTH)

    def forward(self, points: Tensor, features: Tensor, cloud: Cloud, category: Tensor) -> Surface:
        """Give each of `points` (B, T, 3) with `features` (B, T, D) an unbroken run of surfels."""
        spread, x = self.split(features).unflatten(2, (self.surfels, -1)).split([3, _WIDTH], 3)
        centers = (points[:, :, None] + _at_most(0.05 * spread.float(), _REACH)).flatten(1, 2)

        index, offsets = cloud.nearest_and_mirrored(centers)
        hints = offset_features(offsets, 0.03)
        x = (self.hints(hints.flatten(2)).view_as(x) + x).flatten(1, 2)
        x = (x + self.mix(x.relu())).relu_()
        shift, gates, tangents, trust = self.shape(x).float().split([3, 6, 6, 2], 2)
        pull = gates.unflatten(2, (2, 3)).sigmoid() * offsets * hints[..., 3:]
        logits = (x @ self.classes(category).mT).float()
        votes = one_hot(gather(cloud.parts, index), logits.shape[2]) * hints[..., 3:]
        return Surface(
            centers + 0.01 * shift + pull.sum(2),
            _at_most(0.02 * tangents.unflatten(2, (2, 3)), _RADIUS),
            logits + (2 * (1 + trust[..., None]) * votes).sum(2),
        )


def _at_most(vectors: Tensor, limit: float) -> Tensor:
    """Shorten `vectors` (..., 3) smoothly to a length under `limit`."""
    return vectors * (1 + vectors.square().sum(-1, keepdim=True) / limit**2).rsqrt()
