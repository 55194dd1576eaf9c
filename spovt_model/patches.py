"""One object's inferred surface, and fitting it to a later view of that object."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spovt_model.geometry.cpu_kernels import Floats, Indices, nearest

NEAR_SURFACE = 0.035
"""A measured point this near, as a share of the diagonal, is on the surface."""

_PROBES = 128  # measured points that stand for all
_PULLERS = 64  # those that move the surface
_PULL_REACH = 1.5 * NEAR_SURFACE
_STEPS = 3
_OVERSHOOT = 1.5  # most points slide along their face, so the mean offset falls short
_NEWLY_OFF = 0.08  # share of a later view's points that may leave the surface


@dataclass(frozen=True)
class Patches:
    """Planar patches in the object frame: centred on the box, x forward, with a diagonal of 1."""

    centers: Floats  # (S, 3)
    tangents: Floats  # (S, 2, 3)
    parts: Indices  # (S,)
    trusted: Floats  # (T, 3) measured points that are no outliers
    trusted_parts: Indices  # (T,)
    confidence: float
    size: NDArray[np.float64]  # (3,) of the box
    measured: Floats  # (N, 3) in random order
    reused: bool = False  # `measured` is a later view, which the networks have not seen

    @cached_property
    def fit(self) -> float:
        """The share of the measured points that are on the surface."""
        gaps = match(self.measured[:_PROBES], self.centers)[2]
        return np.count_nonzero(gaps < NEAR_SURFACE) / len(gaps)

    def fitted(self, points: Floats, size: NDArray[np.float64]) -> Self | None:
        """Stretched to a box of `size` and moved on to `points`, or None where those lie off it.

        The move takes out the jitter of the box. `points` (N, 3) are in random order.
        """
        stretch = size / self.size * (math.hypot(*self.size) / math.hypot(*size))
        matrix, shift = np.diag(stretch).astype(np.float32), np.zeros(3, np.float32)
        centers = self.centers @ matrix
        for _ in range(_STEPS):
            _, offsets, gaps = match(points[:_PULLERS] - shift, centers)
            near = gaps < _PULL_REACH
            shift += near @ offsets * (_OVERSHOOT / max(int(near.sum()), 1))
        moved = replace(
            self,
            centers=centers + shift,
            trusted=self.trusted @ matrix + shift,
            size=size,
            measured=points,
            reused=True,
        )
        return moved if moved.fit >= self.fit - _NEWLY_OFF else None


def match(queries: Floats, points: Floats) -> tuple[Indices, Floats, Floats]:
    """The nearest of `points` (N, 3) to each of `queries` (Q, 3): index, offset and distance."""
    index = np.empty((1, len(queries)), np.int64)
    nearest(queries[None], points[None], np.array([len(points)]), index)
    offsets = queries - points.take(index[0], 0)
    return index[0], offsets, np.sqrt(np.vecdot(offsets, offsets))
