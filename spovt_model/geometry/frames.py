"""Turning and mirroring batches of points, and the object frame that a pose sets."""

from typing import NamedTuple

import torch
from torch import Tensor


def turn(vectors: Tensor, yaw: Tensor) -> Tensor:
    """Turn `vectors` (B, ..., 3) about z by `yaw` (B,)."""
    yaw = yaw.reshape(-1, *[1] * (vectors.dim() - 2))
    cos, sin = yaw.cos(), yaw.sin()
    x, y, z = vectors.unbind(-1)
    return torch.stack([cos * x - sin * y, sin * x + cos * y, z], -1)


def mirror(vectors: Tensor) -> Tensor:
    """Swap left and right of `vectors` (..., 3)."""
    return torch.where(torch.arange(3, device=vectors.device) == 1, -vectors, vectors)


class Pose(NamedTuple):
    """Upright boxes. Each sets an object frame: centred, x forward, and a diagonal of 1."""

    center: Tensor  # (B, 3)
    size: Tensor  # (B, 3)
    yaw: Tensor  # (B,)

    def scale(self) -> Tensor:
        """(B,) length of the diagonal."""
        return self.size.norm(dim=1)

    def to_object(self, points: Tensor) -> Tensor:
        """Express `points` (B, N, 3) in the object frame."""
        return turn(points - self.center[:, None], -self.yaw) / self.scale()[:, None, None]

    def where(self, keep: Tensor, other: "Pose") -> "Pose":
        """These poses where `keep` (B,) is true, and the other ones elsewhere."""
        return Pose(
            self.center.where(keep[:, None], other.center),
            self.size.where(keep[:, None], other.size),
            self.yaw.where(keep, other.yaw),
        )
