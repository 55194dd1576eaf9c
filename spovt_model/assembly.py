"""The finished cloud: measured points where there are some, and inferred ones for the rest."""

import numpy as np
from numpy.typing import NDArray

from spovt_model.geometry.cpu_kernels import kernel
from spovt_model.geometry.sampling import golden_ratio
from spovt_model.geometry.voxels import thin
from spovt_model.inference import Prediction
from spovt_model.objects import Box, Completion
from spovt_model.observation import Observation
from spovt_model.patches import Patches, match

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
    centers, surfel_parts, local = patches.centers, patches.parts, patches.measured
    scale = float(np.linalg.norm(box.size))

    # Keep measured points as dense as the rest will be, unless they are off the object.
    area = len(thin(centers, _AREA_CELL)) * _AREA_CELL**2
    kept = thin(local, (area / num_points) ** 0.5)
    owner, near = match(local[kept], np.concatenate([centers, patches.trusted]))
    on_object = np.flatnonzero(near)[: int(_MOST_OBSERVED * num_points)]
    kept, owner, count = kept[on_object], owner[on_object], len(on_object)

    points, parts = np.empty((num_points, 3)), np.empty(num_points, np.uint8)
    points[:count], given = seen.points[kept], seen.parts[kept]
    parts[:count] = np.where(given >= 0, given, np.r_[surfel_parts, patches.trusted_parts][owner])
    measured = np.bincount(owner, minlength=len(centers))[: len(centers)]
    quota = np.maximum(num_points / len(centers) - measured, 0)
    reach = (0.5 if seen.canonical else box.size / scale / 2) + _BOX_MARGIN
    inside = quota * (abs(centers) < reach).all(1)
    quota = inside if inside.any() else quota
    to_input = np.column_stack([box.rotation * scale, box.center])
    inferred = points[count:], parts[count:]
    _fill(centers, patches.tangents, surfel_parts, quota, seed % 997, to_input, *inferred)

    if seen.canonical:
        low, high = (points @ box.rotation).min(0), (points @ box.rotation).max(0)
        box = Box(box.rotation @ (low + high) / 2, high - low, box.rotation.copy())
    observed = np.arange(num_points) < count
    return Completion(
        points, parts, observed, box.center, box.size, box.rotation, patches.confidence, patches
    )


@kernel
def _fill(
    centers: NDArray[np.float32],
    tangents: NDArray[np.float32],
    surfel_parts: NDArray[np.int64],
    quota: NDArray[np.float64],
    start: int,
    to_input: NDArray[np.float64],
    points: NDArray[np.float64],
    parts: NDArray[np.uint8],
) -> None:
    """Spread `points` over the surfels in proportion to `quota`, and map them by (3, 4)."""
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
            m = to_input[axis]
            points[n, axis] = m[0] * x + m[1] * y + m[2] * z + m[3]
        parts[n] = surfel_parts[surfel]
