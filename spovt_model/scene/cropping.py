"""Cuts the objects out of a labelled cloud."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spovt_model.objects import UNLABELLED
from spovt_model.scene.clustering import cluster
from spovt_model.scene.labels import LabelledCloud
from spovt_model.scene.objects import UNKNOWN_PART
from spovt_model.scene.settings import SceneSettings

HEIGHT_SHARE = 0.2  # of a gap in height that counts when clustering
FARTHEST = 1e8  # metres: beyond any map's coordinates, so only corrupt data gets there


@dataclass(frozen=True)
class Crop:
    """The valid points of one object.

    Attributes:
        points: (N, 3), N > 0.
        parts: (N,) part indices or `UNLABELLED`; None where the cloud has no part labels.
        instance_id: None for a cluster.
    """

    points: NDArray[np.float64]
    parts: NDArray[np.int64] | None
    category: str
    class_id: int
    instance_id: int | None


def is_return(points: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Which of (N, 3) points are measurements. Drivers mark the rest as NaN, infinite or zero."""
    x, y, z = np.abs(points).T
    with np.errstate(invalid="ignore"):
        reach = np.maximum(np.maximum(x, y), z)
        return (reach > 0) & (reach < FARTHEST)


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"{count:,} {what} are more than limits.{what}, which is {limit:,}")


def crop_objects(
    cloud: LabelledCloud, settings: SceneSettings, up: ArrayLike = (0, 0, 1)
) -> list[Crop]:
    """The objects of the wanted classes, ordered by class and instance, with clusters last."""
    check_limit(len(cloud.points), settings.limits.points, "points")
    rows = wanted_rows(cloud, settings)
    with np.errstate(invalid="ignore"):  # a signalling NaN
        points = cloud.points[rows].astype(np.float64)
    if not (valid := is_return(points)).all():
        rows, points = rows[valid], points[valid]
    if not len(rows):
        return []

    classes = np.zeros(len(rows), np.int64) if cloud.classes is None else cloud.classes[rows]
    if cloud.instances is None:
        members, named = np.zeros(len(rows), np.int64), np.full(len(rows), cloud.classes is None)
    else:
        members = cloud.instances[rows].astype(np.int64)
        named = has_instance(members, settings)
    for loose_class in np.unique(classes[~named]):
        loose = np.flatnonzero(~named & (classes == loose_class))
        members[loose] = cluster(squashed(points.take(loose, 0), up), settings.clustering.distance)

    order = np.lexsort((members, classes, ~named))
    changes = np.diff(members[order]) | np.diff(classes[order].astype(np.int64))
    starts = np.flatnonzero(np.r_[True, changes | np.diff(named[order])])
    ends = np.r_[starts[1:], len(order)]
    kept = named[order[starts]] | (ends - starts >= settings.clustering.min_points)
    check_limit(int(kept.sum()), settings.limits.objects, "objects")

    labels, crops = settings.labels, []
    for start, end in zip(starts[kept], ends[kept], strict=True):
        group, first = order[start:end], order[start]
        class_id = int(classes[first])
        crops.append(
            Crop(
                points=points.take(group, axis=0),
                parts=None if cloud.parts is None else known_parts(cloud.parts[rows[group]]),
                category=(
                    labels.category if cloud.classes is None else labels.class_categories[class_id]
                ),
                class_id=class_id,
                instance_id=int(members[first]) if named[first] else None,
            )
        )
    return crops


def has_instance(instances: NDArray[np.integer], settings: SceneSettings) -> NDArray[np.bool_]:
    return (instances != settings.labels.no_instance) & (instances >= 0)


def wanted_rows(cloud: LabelledCloud, settings: SceneSettings) -> NDArray[np.intp]:
    if cloud.classes is not None:
        return np.flatnonzero(
            np.isin(cloud.classes, list(settings.labels.class_categories), kind="sort")
        )
    if cloud.instances is not None:
        return np.flatnonzero(has_instance(cloud.instances, settings))
    return np.arange(len(cloud.points))


def squashed(points: NDArray[np.float64], up: ArrayLike) -> NDArray[np.float64]:
    """Shrink heights: a seat hides the top of its legs, and beams leave gaps on a far car."""
    axis = np.asarray(up, float) / np.linalg.norm(up)
    return points @ (np.eye(3) - (1 - HEIGHT_SHARE) * np.outer(axis, axis))


def known_parts(parts: NDArray[np.integer]) -> NDArray[np.int64]:
    signed = parts.astype(np.int64)
    return np.where((signed < 0) | (signed == UNKNOWN_PART), UNLABELLED, signed)
