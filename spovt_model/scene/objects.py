"""What the scene pipeline returns."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from spovt_model.objects import Box

UNKNOWN_PART = 255


class Status(IntEnum):
    """The last two pass on the measured points and nothing inferred."""

    COMPLETED = 0
    LOW_CONFIDENCE = 1
    TOO_FEW_POINTS = 2


@dataclass(frozen=True)
class SceneObject:
    """One object of a cloud, in that cloud's frame.

    Attributes:
        id: from 1, unique in the cloud. With tracking, the same from cloud to cloud.
        class_id, instance_id: as in the cloud; 0 where it has none.
        category_index: the category's place among the model's.
        points: (N, 3).
        parts: (N,) index into `part_names`, or `UNKNOWN_PART`.
        observed: (N,) true for measured points.
        box: the whole object's if completed, else around the points along the frame's axes.
        points_seen: how many valid points the cloud had of it.
    """

    id: int
    status: Status
    class_id: int
    instance_id: int
    category: str
    category_index: int
    part_names: tuple[str, ...]
    points: NDArray[np.float64]
    parts: NDArray[np.uint8]
    observed: NDArray[np.bool_]
    box: Box
    confidence: float
    points_seen: int
