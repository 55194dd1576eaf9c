"""Rotation matrices. Inside the package x is forward, y is left and z is up."""

import numpy as np
from numpy.typing import NDArray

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
