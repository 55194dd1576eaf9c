"""Scores against whole surfaces: Chamfer distance, F-score and mIoU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spovt_model.metrics import compare
from spovt_model.scene import UNKNOWN_PART
from spovt_model.scene.cropping import is_return
from spovt_model.scene.labels import integers
from spovt_ros.bag.evaluation.views import CENTIMETRES, Points, View, moved, nearest, thinned
from spovt_ros.clouds import columns, decode_cloud, positions

F_THRESHOLD = 0.01  # of the true box's diagonal, as in ShapeNet's frame
ON_SURFACE = 0.1  # of the completed box's diagonal: measured points this near belong to a truth
PROBES = 32  # points that look for their true object
TARGETS = 500  # points of a true object that they look among
OUTLINE = 2000  # points that give its extent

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
    fields, points = columns(cloud), positions(cloud)

    def labels(*names: str, default: int) -> NDArray[np.integer]:
        name = next((name for name in names if name in fields), None)
        return integers(fields[name], name) if name else np.full(len(cloud), default)

    members, parts = labels("instance", "label", default=0), labels("part", default=UNKNOWN_PART)
    parts = np.where((parts >= 0) & (parts < UNKNOWN_PART), parts, UNKNOWN_PART).astype(np.uint8)
    valid = np.flatnonzero(is_return(points))
    order = valid[members[valid].argsort(kind="stable")]
    groups = np.split(order, np.flatnonzero(np.diff(members[order])) + 1)
    return [(moved(points[rows], to_level), parts[rows]) for rows in groups if len(rows) >= 3]


def assign_truth(views: Sequence[View], objects: Sequence[tuple[Points, NDArray]]) -> None:
    """Give each view the true object that its measured points lie on, whatever the ids."""
    if not views or not objects:
        return
    outlines = [thinned(points, TARGETS) for points, _ in objects]
    owners = np.repeat(np.arange(len(objects)), [len(outline) for outline in outlines])
    probes = np.array([np.resize(thinned(view.measured, PROBES), (PROBES, 3)) for view in views])
    for view, distances, rows in zip(
        views, *nearest(probes, np.concatenate(outlines)), strict=True
    ):
        if np.median(distances) < ON_SURFACE * np.linalg.norm(view.box.size):
            view.truth = objects[int(np.bincount(owners[rows]).argmax())]


def score_truth(view: View) -> NDArray[np.int64] | None:
    """Score a view against its truth. Returns the confusion of parts, where the truth has them."""
    if view.truth is None or not (diagonal := upright_diagonal(view.truth[0])):
        return None
    (truth, parts), item = view.truth, view.item
    result = compare(view.completed, truth, F_THRESHOLD * diagonal)
    # The input gets no more points than the output, since density alone raises these scores.
    before = compare(thinned(view.measured, len(view.completed)), truth, F_THRESHOLD * diagonal)
    for suffix, comparison in (("", result), ("_input", before)):
        view.scores |= {
            f"cd_l1_cm{suffix}": CENTIMETRES * comparison.cd_l1,
            f"cd_l2{suffix}": 1e4 * comparison.cd_l2 / diagonal**2,
            f"f_score{suffix}": comparison.f_score,
        }
    count = len(item.part_names)
    return result.confusion(item.parts, parts, count) if parts.max() < count else None


def score_frame(
    views: Sequence[View], message: Any, to_level: NDArray[np.float64]
) -> list[tuple[str, NDArray[np.int64]]]:
    """Score a frame's views against its truth cloud. Returns categories with their confusions."""
    assign_truth(views, true_objects(message, to_level))
    with ThreadPoolExecutor() as pool:  # SciPy's search lets other threads run
        confusions = zip(views, pool.map(score_truth, views), strict=True)
        return [(view.item.category, found) for view, found in confusions if found is not None]
