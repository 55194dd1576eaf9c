"""Thinning on a voxel grid."""

import numpy as np
from numpy.typing import NDArray

from spovt_model.geometry.cpu_kernels import kernel

_REACH = 2**19  # cells each way from the origin; points beyond share the outermost


@kernel
def thin(points: NDArray[np.float32], cell: float) -> NDArray[np.int64]:
    """Indices of the first of `points` (N, 3) in each cube of side `cell`, in order."""
    slots = 16
    while slots < 2 * len(points):
        slots *= 2
    table, kept, count = np.full(slots, -1, np.int64), np.empty(len(points), np.int64), 0
    for n in range(len(points)):
        key = 0
        for axis in range(3):
            place = max(-_REACH, min(_REACH, np.floor(points[n, axis] / cell)))
            key = key << 21 | int(place) + _REACH
        slot = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32 & slots - 1
        while table[slot] != key and table[slot] >= 0:
            slot = slot + 1 & slots - 1
        if table[slot] < 0:
            table[slot], kept[count] = key, n
            count += 1
    return kept[:count]
