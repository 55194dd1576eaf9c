"""One completed object of one frame, which is what gets scored."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from spovt_model.objects import Box
from spovt_model.scene import SceneObject

type Points = NDArray[np.float64]

CENTIMETRES = 100


@dataclass(eq=False)
class View:
    """Points and box are in the frame of `SensorPose.to_level`.

    Attributes:
        item: the object as it was published, in its cloud's frame.
        measured: (N, 3) all of its valid input points.
        completed: (M, 3) its output.
        scores: its row of the report. A figure that does not apply is absent.
        truth: (K, 3) its true surface and (K,) true parts, once they are known.
    """

    item: SceneObject
    measured: Points
    completed: Points
    box: Box
    scores: dict[str, Any] = field(default_factory=dict)
    truth: tuple[Points, NDArray[np.uint8]] | None = None


def moved(points: NDArray[np.floating], matrix: NDArray[np.float64]) -> Points:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def view_of(item: SceneObject, measured: Points, to_level: NDArray[np.float64]) -> View:
    box = Box(moved(item.box.center, to_level), item.box.size, to_level[:3, :3] @ item.box.rotation)
    return View(item, moved(measured, to_level), moved(item.points, to_level), box)


def nearest(queries: Points, points: Points) -> tuple[Points, NDArray[np.intp]]:
    """The distance and index of each query's nearest point."""
    # The default tree takes twice as long for queries that are far from a surface.
    return KDTree(points, 32, compact_nodes=False, balanced_tree=False).query(queries)


def thinned[T: np.generic](rows: NDArray[T], most: int) -> NDArray[T]:
    """At most so many rows, drawn at random: a stride could fall in step with a LiDAR's beams."""
    if len(rows) <= most:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), most, replace=False)]
