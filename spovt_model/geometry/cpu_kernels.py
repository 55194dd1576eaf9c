"""The CPU kernels of `neighbours`. Each fills `out`.

Positive floats sort as their bits do. A key is those bits with an index in the lowest, so one
integer minimum finds both, and the inner loops vectorise.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

_LARGEST = 2**31 - 1

kernel = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")


@kernel
def _index_mask(size: int) -> np.int32:
    mask = 1
    while mask < size - 1:
        mask = 2 * mask + 1
    return np.int32(mask)


@kernel
def nearest(queries: Floats, points: Floats, lengths: Indices, out: Indices) -> None:
    count, mask = queries.shape[1], _index_mask(points.shape[1])
    x, y, z = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    keys = np.empty(count, np.int32)
    for b in range(len(queries)):
        for q in range(count):
            x[q], y[q], z[q] = queries[b, q, 0], queries[b, q, 1], queries[b, q, 2]
            keys[q] = _LARGEST
        last = min(lengths[b], points.shape[1]) - 1
        for start in range(0, last + 1, 8):
            for q in range(count):
                least = keys[q]
                for step in range(8):
                    n = min(start + step, last)
                    dx, dy = x[q] - points[b, n, 0], y[q] - points[b, n, 1]
                    dz = z[q] - points[b, n, 2]
                    bits = np.float32(dx * dx + dy * dy + dz * dz).view(np.int32)
                    least = min(least, np.int32(bits & ~mask | n))
                keys[q] = least
        for q in range(count):
            out[b, q] = min(keys[q] & mask, last)


@kernel
def smallest(scores: Floats, lengths: Indices, out: Indices) -> None:
    bits, mask = scores.view(np.int32), _index_mask(scores.shape[2])
    keys = np.empty(scores.shape[2], np.int32)
    for b in range(len(scores)):
        count = lengths[b]
        for q in range(scores.shape[1]):
            for n in range(count):
                keys[n] = bits[b, q, n] & ~mask | n
            for rank in range(out.shape[2]):
                least = np.int32(_LARGEST)
                for n in range(count):
                    least = min(least, keys[n])
                out[b, q, rank] = min(least & mask, count - 1)
                keys[out[b, q, rank]] = _LARGEST


@kernel
def farthest(points: Floats, lengths: Indices, out: Indices) -> None:
    size = points.shape[1]
    x, y, z = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    gaps = np.empty(size, np.float32)
    bits = gaps.view(np.int32)
    for b in range(len(points)):
        count, last = lengths[b], 0
        for n in range(count):
            x[n], y[n], z[n], gaps[n] = points[b, n, 0], points[b, n, 1], points[b, n, 2], np.inf
        for rank in range(out.shape[1]):
            out[b, rank] = last
            if rank >= count:
                continue
            px, py, pz = x[last], y[last], z[last]
            for n in range(count):
                dx, dy, dz = x[n] - px, y[n] - py, z[n] - pz
                gaps[n] = min(gaps[n], dx * dx + dy * dy + dz * dz)
            widest = 0
            for n in range(count):
                widest = max(widest, np.int64(bits[n]) << 32 | size - 1 - n)
            last = size - 1 - (widest & 0xFFFFFFFF)
