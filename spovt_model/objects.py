"""What goes into a completion and what comes out. NumPy only, so importing it is quick."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from spovt_model.patches import Patches

UNLABELLED = -1
LOW_CONFIDENCE = 0.25
"""A completion with less confidence is not to be trusted."""


@dataclass(frozen=True)
class Box:
    """An upright box around a whole object.

    Attributes:
        center: (3,).
        size: (3,) length, width and height.
        rotation: (3, 3) whose columns are the object's forward, left and up.
    """

    center: NDArray[np.float64]
    size: NDArray[np.float64]
    rotation: NDArray[np.float64]


@dataclass(frozen=True)
class Partial:
    """The measured points of one object.

    Attributes:
        points: (N, 3) in metres. Rows that are not finite are ignored.
        category: one of the model's categories.
        parts: (N,) part index within the category, or `UNLABELLED` where the part is unknown.
            The DGCNN labels those points, and all of them when this is None.
        box: where the object is known to be, for instance from a tracker. The pose network
            estimates it when this is None.
    """

    points: ArrayLike
    category: str
    parts: ArrayLike | None = None
    box: Box | None = None


@dataclass(frozen=True)
class Completion:
    """A whole object, in the frame of its input.

    Attributes:
        points: (num_points, 3).
        parts: (num_points,) part index within the category.
        observed: (num_points,) true for input points, which keep their measured positions.
        center: (3,) middle of the object's box.
        size: (3,) length, width and height of the box.
        rotation: (3, 3) whose columns are the object's forward, left and up.
        confidence: 0 to 1; low for an unlikely shape or a large expected error.
        patches: the surface that the inferred points lie on, for `Completer.reuse`.
    """

    points: NDArray[np.float64]
    parts: NDArray[np.uint8]
    observed: NDArray[np.bool_]
    center: NDArray[np.float64]
    size: NDArray[np.float64]
    rotation: NDArray[np.float64]
    confidence: float
    patches: "Patches" = field(repr=False)


def has_extent(points: NDArray[np.float64]) -> bool:
    """Whether at least three of the points differ, as the completer requires."""
    if len(set(map(tuple, points[:8].tolist()))) >= 3:
        return True
    others = points[(points != points[:1]).any(axis=1)]
    return bool((others != others[:1]).any())
