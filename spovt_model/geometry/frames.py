"""Frames. Inside the package x is forward, y is left and z is up."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

SHAPENET_AXES = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""Columns are forward, left and up in ShapeNet's frame: `points @ SHAPENET_AXES` leaves it."""


def level(up: NDArray[np.float64]) -> NDArray[np.float64]:
    """A rotation (3, 3) whose last column is the unit vector `up`."""
    forward = np.eye(3)[abs(up).argmin()]
    forward -= up * (forward @ up)
    forward /= np.linalg.norm(forward)
    (a, b, c), (x, y, z) = up.tolist(), forward.tolist()
    return np.array([[x, b * z - c * y, a], [y, c * x - a * z, b], [z, a * y - b * x, c]])


def about_z(yaw: float) -> NDArray[np.float64]:
    """The rotation (3, 3) by `yaw` about z."""
    cos, sin = np.cos(float(yaw)), np.sin(float(yaw))
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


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
