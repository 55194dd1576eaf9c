"""One object's inferred surface, and fitting it to a later view of that object."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spovt_model.geometry.cpu_kernels import nearest

Floats = NDArray[np.float32]

NEAR_SURFACE = 0.035
"""A measured point this near, as a share of the diagonal, is on the surface."""

_PROBES = 256  # measured points that stand for all
_REACH = 1.5 * NEAR_SURFACE
_STEPS = 3
_OVERSHOOT = 1.5  # most points slide along their face, so the mean offset falls short
_NEWLY_OFF = 0.08  # share of a later view's points that may leave the surface


@dataclass(frozen=True)
class Patches:
    """Planar patches in the object frame: centred on the box, x forward, with a diagonal of 1."""

    centers: Floats  # (S, 3)
    tangents: Floats  # (S, 2, 3)
    parts: NDArray[np.int64]  # (S,)
    trusted: Floats  # (T, 3) measured points that are no outliers
    trusted_parts: NDArray[np.int64]  # (T,)
    confidence: float
    size: NDArray[np.float64]  # (3,) of the box
    measured: Floats  # (N, 3) the view that they were inferred from, in random order

    def fitted(self, points: Floats, size: NDArray[np.float64]) -> Self | None:
        """Stretched to a box of `size` and moved on to `points`, or None where those lie off it.

        The move takes out the jitter of the box. `points` (N, 3) are in random order.
        """
        stretch = size / np.linalg.norm(size) / (self.size / np.linalg.norm(self.size))
        centers, probes = self.centers * stretch.astype(np.float32), points[:_PROBES]
        for _ in range(_STEPS):
            owner, near = match(probes, centers, _REACH)
            pull = near.astype(np.float32) @ (probes - centers[owner]) / max(int(near.sum()), 1)
            centers += _OVERSHOOT * pull
        before = match(self.measured[:_PROBES], self.centers)[1].mean()
        if match(probes, centers)[1].mean() < before - _NEWLY_OFF:
            return None
        # No labeler has looked at this view, so points a little off the surface are trusted too.
        owner, near = match(probes, centers, _REACH)
        return replace(
            self,
            centers=centers,
            trusted=probes[near],
            trusted_parts=self.parts[owner[near]],
            size=size,
            measured=points,
        )


def match(
    queries: Floats, points: Floats, reach: float = NEAR_SURFACE
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The nearest of `points` (N, 3) to each of `queries` (Q, 3), and whether it is in `reach`."""
    index = np.empty((1, len(queries)), np.int64)
    nearest(queries[None], points[None], np.array([len(points)]), index)
    offsets = queries - points[index[0]]
    return index[0], np.einsum("ij,ij->i", offsets, offsets) < reach**2
