"""Points from depth images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera's focal lengths and principal point, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        if not (np.isfinite([self.fx, self.fy, self.cx, self.cy]).all() and self.fx > 0 < self.fy):
            raise ValueError(f"the camera is not calibrated: {self}")


def back_project(depth: NDArray, camera: Intrinsics, scale: float = 1.0) -> NDArray[np.float32]:
    """(H * W, 3) points in the optical frame (x right, y down, z forward), row after row.

    `depth` is a rectified (H, W) image in units of `scale` metres. A pixel without a positive,
    finite depth gives a no-return: a point that is all zero or not finite.
    """
    height, width = depth.shape
    planes = np.empty((3, height, width), np.float32)
    x, y, z = planes
    with np.errstate(invalid="ignore", over="ignore"):
        np.maximum(np.multiply(depth, scale, out=z, dtype=np.float32), 0, out=z)
        np.multiply(z, (np.arange(width) - camera.cx) / camera.fx, out=x, dtype=np.float32)
        np.multiply(
            z, (np.arange(height)[:, None] - camera.cy) / camera.fy, out=y, dtype=np.float32
        )
    return planes.reshape(3, -1).T
