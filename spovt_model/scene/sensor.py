"""Where the sensor is, and which way is up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation


@dataclass(frozen=True)
class SensorPose:
    """The sensor's situation while it took one cloud.

    Attributes:
        up: (3,) against gravity, in the cloud's frame.
        viewpoint: (3,) the sensor's position in the cloud's frame.
        to_world: (4, 4) from the cloud's frame to one that stands still with z up, if known.
    """

    up: ArrayLike = (0.0, 0.0, 1.0)
    viewpoint: ArrayLike = (0.0, 0.0, 0.0)
    to_world: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        for name in ("up", "viewpoint"):
            vector = np.asarray(getattr(self, name), float)
            if vector.shape != (3,) or not np.isfinite(vector).all():
                raise ValueError(f"{name} must be three finite numbers, not {vector.tolist()}")
        if not 1e-9 < np.abs(self.up).max() < 1e9:
            raise ValueError("up has no direction")

    @classmethod
    def in_world(cls, sensor_to_world: ArrayLike, cloud_to_world: ArrayLike | None = None) -> Self:
        """From (4, 4) poses in a world with z up. By default the cloud is in the sensor's frame."""
        sensor = np.asarray(sensor_to_world, float)
        cloud = sensor if cloud_to_world is None else np.asarray(cloud_to_world, float)
        rotation = cloud[:3, :3]
        return cls(rotation[2], (sensor[:3, 3] - cloud[:3, 3]) @ rotation, cloud)

    def to_level(self) -> NDArray[np.float64]:
        """(4, 4) from the cloud's frame to the steadiest known one with z up.

        That is the world if known, and else the cloud's own frame tilted upright.
        """
        if self.to_world is not None:
            return self.to_world
        matrix = np.eye(4)
        matrix[:3, :3] = Rotation.align_vectors([0.0, 0.0, 1.0], self.up)[0].as_matrix()
        return matrix
