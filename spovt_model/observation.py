"""From a user's arrays to the networks' tensors: check, level and sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from spovt_model.config import Categories
from spovt_model.geometry.frames import Pose
from spovt_model.geometry.rotations import SHAPENET_AXES, about_z, level
from spovt_model.networks.inputs import Views
from spovt_model.objects import UNLABELLED, Box, Partial, has_extent

Array = NDArray[np.float64]

MAX_INPUT_POINTS = 10_000_000
_CANONICAL_REACH = 1.0  # shapes in ShapeNet's frame lie within 0.5 of its origin
_FARTHEST = 1e12
_SHUFFLED = 4096


@dataclass(frozen=True)
class Observation:
    """One object's valid points in random order, in a level frame near them.

    Doing this in float64 keeps coordinates far from the origin, such as UTM, exact.
    """

    points: Array  # (N, 3) in the user's frame
    parts: NDArray[np.int16]  # (N,)
    category: int
    origin: Array  # (3,) of the level frame
    axes: Array  # (3, 3) of the level frame, as columns
    to_sensor: Array  # (3,) unit vector in the level frame
    canonical: bool
    box: Box | None

    def level(self, points: Array) -> Array:
        return (points - self.origin) @ self.axes

    def in_box(self, box: Box) -> NDArray[np.float32]:
        """The points in the object frame of `box`."""
        to_object = box.rotation / math.hypot(*box.size)
        return ((self.points - box.center) @ to_object).astype(np.float32)

    def box_of(self, pose: NDArray[np.floating]) -> Box:
        """The box in the user's frame for a (7,) centre, size and yaw in the level one."""
        if self.box is not None:
            return self.box
        rotation = self.axes @ about_z(pose[6])
        return Box(self.origin + self.axes @ pose[:3], pose[3:6].astype(np.float64), rotation)


def observe(
    partial: Partial,
    categories: Categories,
    up: ArrayLike,
    viewpoint: ArrayLike,
    canonical: bool,
    keep: int,
    seed: int,
) -> Observation:
    """Check `partial`, and draw at most `keep` of its points."""
    if partial.category not in categories:
        raise ValueError(f"unknown category {partial.category!r}: the model has {list(categories)}")
    points = np.asarray(partial.points)
    if points.ndim != 2 or points.shape[1] != 3 or points.dtype.kind not in "fiu":
        raise ValueError(f"points must be (N, 3) numbers, not {points.shape} of {points.dtype}")
    if len(points) > MAX_INPUT_POINTS:
        raise ValueError(f"{len(points):,} points are more than the limit, {MAX_INPUT_POINTS:,}")
    parts = _parts(partial, len(points), categories[partial.category])

    if not np.isfinite(points).all():
        finite = np.isfinite(points).all(1)
        points, parts = points[finite], parts[finite]
    drawn = _draw(len(points), keep, seed)
    points, parts = points.take(drawn, 0).astype(np.float64), parts[drawn]
    if not has_extent(points):
        raise ValueError("an object needs at least 3 distinct, finite points")
    if (reach := abs(points).max()) > _FARTHEST:
        raise ValueError(f"a coordinate of {reach:.3g} is beyond the limit, {_FARTHEST:.0e}")

    category = list(categories).index(partial.category)
    if canonical:
        if np.median(abs(points).max(1)) > _CANONICAL_REACH:
            raise ValueError(
                f"canonical points lie within 0.5 of the origin, but these reach {reach:.3g}:"
                " leave canonical off for points in metres"
            )
        unit = Box(np.zeros(3), np.full(3, 3**-0.5), SHAPENET_AXES)
        return Observation(
            points, parts, category, unit.center, unit.rotation, np.eye(3)[0], True, unit
        )

    if partial.box is None:
        origin = np.einsum("ij->j", points[:256]) / min(len(points), 256)
        axes = _level_axes(*_vector(up, "up").tolist())
    else:
        origin, axes = _vector(partial.box.center, "a box's center"), _upright(partial.box)
    to_sensor = (_vector(viewpoint, "viewpoint") - origin) @ axes
    to_sensor /= max(math.hypot(*to_sensor), 1e-12)
    return Observation(points, parts, category, origin, axes, to_sensor, False, partial.box)


def stack(observations: Sequence[Observation], size: int) -> tuple[Views, Pose]:
    """Views of `size` points on the CPU, and the known poses, whose size is 0 where unknown."""
    rows = np.arange(size)
    points = np.empty((len(observations), size, 3), np.float32)
    for row, seen in zip(points, observations, strict=True):
        row[:] = seen.level(seen.points[:size]).take(rows, 0, mode="wrap")

    def tensor(values: list, dtype: type) -> torch.Tensor:
        return torch.from_numpy(np.array(values, dtype))

    views = Views(
        points=torch.from_numpy(points),
        parts=tensor([o.parts.take(rows, mode="wrap") for o in observations], np.int64),
        lengths=tensor([min(len(o.points), size) for o in observations], np.int64),
        category=tensor([o.category for o in observations], np.int64),
        to_sensor=tensor([o.to_sensor for o in observations], np.float32),
        canonical=tensor([o.canonical for o in observations], np.bool_),
    )
    sizes = tensor([o.box.size if o.box else np.zeros(3) for o in observations], np.float32)
    return views, Pose(torch.zeros_like(sizes), sizes, torch.zeros(len(sizes)))


def _draw(count: int, keep: int, seed: int) -> NDArray[np.int64]:
    """At most `keep` indices below `count`, in random order. Small objects share one shuffle."""
    if count > _SHUFFLED:
        return np.random.default_rng(seed).choice(count, min(count, keep), replace=False)
    order = _shuffled(seed)
    return order[order < count][:keep]


@lru_cache(maxsize=8)
def _shuffled(seed: int) -> NDArray[np.int64]:
    return np.random.default_rng(seed).permutation(_SHUFFLED)


def _parts(partial: Partial, count: int, names: tuple[str, ...]) -> NDArray[np.int16]:
    if partial.parts is None:
        return np.full(count, UNLABELLED, np.int16)
    parts = np.asarray(partial.parts)
    if parts.shape != (count,) or parts.dtype.kind not in "fiu":
        raise ValueError(f"parts must be ({count},) integers, not {parts.shape} of {parts.dtype}")
    wrong = ~((parts >= UNLABELLED) & (parts < len(names)) & (parts == parts.round()))
    if wrong.any():
        raise ValueError(
            f"{partial.category} has no part {parts[wrong][0]}: its parts are"
            f" {dict(enumerate(names))}, and {UNLABELLED} is unknown"
        )
    return parts.astype(np.int16)


def _vector(value: ArrayLike, name: str) -> Array:
    vector = np.asarray(value, np.float64)
    if vector.shape != (3,) or not np.isfinite(vector).all():
        raise ValueError(f"{name} must be three finite numbers, not {value!r}")
    return vector


@lru_cache(maxsize=1)  # the objects of a cloud share it
def _level_axes(*up: float) -> Array:
    if not (length := math.hypot(*up)) > 0:
        raise ValueError("up must not be zero")
    return level(np.array(up) / length)


def _upright(box: Box) -> Array:
    rotation = np.asarray(box.rotation, np.float64)
    if not (_vector(box.size, "a box's size") > 0).all():
        raise ValueError(f"a box's size must be positive, not {box.size}")
    if rotation.shape != (3, 3) or not abs(rotation.T @ rotation - np.eye(3)).max() < 1e-3:
        raise ValueError("a box's rotation must be a 3 x 3 rotation matrix")
    return rotation
