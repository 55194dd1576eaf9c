"""Scores against whole surfaces: Chamfer distance, F-score and mIoU."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from spovt_model.metrics import compare, mean_iou
from spovt_model.scene import UNKNOWN_PART
from spovt_model.scene.cropping import is_return
from spovt_model.scene.labels import integers
from spovt_ros.bag.evaluation.views import CENTIMETRES, Points, View, moved, thinned
from spovt_ros.clouds import columns, decode_cloud, positions

F_THRESHOLD = 0.01  # of the true box's diagonal, as in ShapeNet's frame
ON_SURFACE = 0.1  # of the completed box's diagonal: measured points this near belong to a truth
PROBES = 32  # points that look for their true object
OUTLINE = 2000  # points of a true object that they look among

_TURNS = np.exp(1j * np.radians(np.arange(0, 90, 3)))


def upright_diagonal(points: Points) -> float:
    """That of the smallest upright box around points with z up, whichever way they face."""
    flat = np.outer(_TURNS, thinned(points, OUTLINE)[:, :2] @ [1, 1j])
    length, width = np.ptp(flat.real, axis=1), np.ptp(flat.imag, axis=1)
    best = (length * width).argmin()
    return float(np.linalg.norm([length[best], width[best], np.ptp(points[:, 2])]))


def true_objects(message: Any, to_level: NDArray[np.float64]) -> list[tuple[Points, NDArray]]:
    """The points and parts of each object in a truth cloud, told apart by `instance` or `label`."""
    cloud = decode_cloud(message)
    cloud = cloud[is_return(positions(cloud))]
    fields, points = columns(cloud), moved(positions(cloud), to_level)

    def labels(*names: str, default: int) -> NDArray[np.integer]:
        name = next((name for name in names if name in fields), None)
        return integers(fields[name], name) if name else np.full(len(cloud), default)

    members, parts = labels("instance", "label", default=0), labels("part", default=UNKNOWN_PART)
    parts = np.where((parts >= 0) & (parts < UNKNOWN_PART), parts, UNKNOWN_PART).astype(np.uint8)
    order = members.argsort(kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(members[order])) + 1)
    return [(points[rows], parts[rows]) for rows in groups if len(rows) >= 3]


def assign_truth(views: Sequence[View], objects: Sequence[tuple[Points, NDArray]]) -> None:
    """Give each view the true object that its measured points lie on, whatever the ids."""
    if not objects:
        return
    outlines = [thinned(points, OUTLINE) for points, _ in objects]
    owners = np.repeat(np.arange(len(objects)), [len(outline) for outline in outlines])
    tree = KDTree(np.concatenate(outlines), balanced_tree=False)
    for view in views:
        distances, nearest = tree.query(thinned(view.measured, PROBES))
        if np.median(distances) < ON_SURFACE * np.linalg.norm(view.box.size):
            view.truth = objects[int(np.bincount(owners[nearest]).argmax())]


@dataclass
class TruthScorer:
    """Scores views, and pools their parts' confusions by category."""

    confusions: dict[str, NDArray[np.int64]] = field(default_factory=dict)

    def score(self, view: View) -> None:
        if view.truth is None or not (diagonal := upright_diagonal(view.truth[0])):
            return
        (truth, parts), item = view.truth, view.item
        threshold = F_THRESHOLD * diagonal
        result = compare(view.completed, truth, threshold)
        before = compare(view.measured, truth, threshold)
        for suffix, comparison in (("", result), ("_input", before)):
            view.scores |= {
                f"cd_l1_cm{suffix}": CENTIMETRES * comparison.cd_l1,
                f"cd_l2{suffix}": 1e4 * comparison.cd_l2 / diagonal**2,
                f"f_score{suffix}": comparison.f_score,
            }
        if parts.max() < len(item.part_names):
            confusion = result.confusion(item.parts, parts, len(item.part_names))
            self.confusions[item.category] = confusion + self.confusions.get(item.category, 0)

    def miou(self) -> dict[str, float]:
        """In percent, for each category whose truth has parts."""
        return {name: 100 * mean_iou(confusion) for name, confusion in self.confusions.items()}
