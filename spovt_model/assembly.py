"""The finished cloud: measured points where there are some, and inferred ones for the rest."""

import math

import numpy as np
from numpy.typing import NDArray

from spovt_model.geometry.cpu_kernels import Floats, Indices, kernel
from spovt_model.geometry.sampling import golden_ratio
from spovt_model.geometry.voxels import thin
from spovt_model.inference import Prediction
from spovt_model.objects import Box, Completion
from spovt_model.observation import Observation
from spovt_model.patches import NEAR_SURFACE, Patches, match

# Lengths are shares of the object's diagonal.
_BOX_MARGIN = 0.05  # inferred points stay this near to the box
_AREA_CELL = 0.04
_MOST_OBSERVED = 0.6
_U_STEP, _V_STEP = golden_ratio(2) ** -1, golden_ratio(2) ** -2


def assemble(
    seen: Observation, prediction: Prediction, row: int, num_points: int, seed: int
) -> Completion:
    """Complete object `row` of `prediction`, whose fields are NumPy arrays here."""
    pose, centers, tangents, parts, trusted, trusted_parts, confidence = (
        np.asarray(field[row]) for field in prediction
    )
    box = seen.box_of(pose)
    patches = Patches(
        centers,
        tangents,
        parts,
        trusted,
        trusted_parts,
        float(confidence),
        box.size,
        seen.in_box(box),
    )
    return spread(seen, box, patches, num_points, seed)


def spread(seen: Observation, box: Box, patches: Patches, num_points: int, seed: int) -> Completion:
    """Complete `seen`, whose points are `patches.measured`, with points on the patches."""
    scale = math.hypot(*box.size)
    kept, owner = _measured(patches, num_points)
    points, parts, count = np.empty((num_points, 3)), np.empty(num_points, np.uint8), len(kept)
    points[:count], given = seen.points.take(kept, 0), seen.parts[kept]
    nearby = np.concatenate([patches.parts, patches.trusted_parts])[owner]
    parts[:count] = np.where(given >= 0, given, nearby)

    bounds = (np.full(3, 0.5) if seen.canonical else box.size / (2 * scale)) + _BOX_MARGIN
    quota = _quota(patches.centers, owner, bounds, num_points)
    surface = patches.centers, patches.tangents, patches.parts
    to_input = box.rotation * scale, np.asarray(box.center, np.float64)
    _fill(*surface, quota, seed % 997, *to_input, points[count:], parts[count:])

    if seen.canonical:
        low, high = (points @ box.rotation).min(0), (points @ box.rotation).max(0)
        box = Box(box.rotation @ (low + high) / 2, high - low, box.rotation.copy())
    observed = np.arange(num_points) < count
    return Completion(
        points, parts, observed, box.center, box.size, box.rotation, patches.confidence, patches
    )


def _measured(patches: Patches, num_points: int) -> tuple[Indices, Indices]:
    """The measured points to keep: as dense as the rest will be, unless they are off the object.

    With them comes the nearest to each, of the centres and then the trusted points. A reused
    surface passes near its points and not through them, so more of them stay.
    """
    spacing, reach = (0.75, 2 * NEAR_SURFACE) if patches.reused else (1, NEAR_SURFACE)
    area = len(thin(patches.centers, _AREA_CELL)) * _AREA_CELL**2
    kept = thin(patches.measured, spacing * (area / num_points) ** 0.5)
    surface = np.concatenate([patches.centers, patches.trusted])
    owner, _, gaps = match(patches.measured.take(kept, 0), surface)
    on_object = np.flatnonzero(gaps < reach)[: int(_MOST_OBSERVED * num_points)]
    return kept[on_object], owner[on_object]


def _quota(
    centers: Floats, owner: Indices, bounds: NDArray[np.float64], num_points: int
) -> NDArray[np.float64]:
    """Each surfel's share, less the measured points on it. None goes to those out of `bounds`."""
    measured = np.bincount(owner, minlength=len(centers))[: len(centers)]
    quota = np.maximum(num_points / len(centers) - measured, 0)
    x, y, z = (
        abs(column) < bound for column, bound in zip(centers.T, bounds.tolist(), strict=True)
    )
    inside = quota * (x & y & z)
    return inside if inside.any() else quota


@kernel
def _fill(
    centers: Floats,
    tangents: Floats,
    surfel_parts: Indices,
    quota: NDArray[np.float64],
    start: int,
    matrix: NDArray[np.float64],
    origin: NDArray[np.float64],
    points: NDArray[np.float64],
    parts: NDArray[np.uint8],
) -> None:
    """Spread `points` over the surfels in proportion to `quota`, in the input's frame."""
    step, surfel, filled = quota.sum() / len(points), 0, quota[0]
    for n in range(len(points)):
        while filled <= (n + 0.5) * step and surfel < len(quota) - 1:
            surfel += 1
            filled += quota[surfel]
        u, v = (start + n) * _U_STEP, (start + n) * _V_STEP
        u, v = 2 * (u - np.floor(u)) - 1, 2 * (v - np.floor(v)) - 1
        along, across = tangents[surfel, 0], tangents[surfel, 1]
        x = centers[surfel, 0] + u * along[0] + v * across[0]
        y = centers[surfel, 1] + u * along[1] + v * across[1]
        z = centers[surfel, 2] + u * along[2] + v * across[2]
        for axis in range(3):
            m = matrix[axis]
            points[n, axis] = m[0] * x + m[1] * y + m[2] * z + origin[axis]
        parts[n] = surfel_parts[surfel]
