"""The CUDA kernels of `neighbours`, in Triton, which PyTorch's CUDA builds include."""

import triton
import triton.language as tl
from torch import Tensor

_FUSED = {"enable_fp_fusion": True}


def nearest(queries: Tensor, points: Tensor, lengths: Tensor, out: Tensor) -> None:
    batch, count = out.shape
    block = 512 if batch * count >= 1 << 18 else 64
    grid = (batch * triton.cdiv(count, block),)
    _nearest[grid](
        queries, points, lengths, out, count, points.shape[1], block, num_warps=2, **_FUSED
    )


def smallest(scores: Tensor, lengths: Tensor, out: Tensor) -> None:
    batch, count, k = out.shape
    width = triton.next_power_of_2(scores.shape[2])
    warps = min(max(width // 2048, 1), 16)
    _smallest[(batch * count,)](
        scores, lengths, out, count, scores.shape[2], k, width, num_warps=warps, **_FUSED
    )


def farthest(points: Tensor, lengths: Tensor, out: Tensor) -> None:
    width = triton.next_power_of_2(points.shape[1])
    warps = min(max(width // 512, 1), 16)
    _farthest[(len(out),)](
        points, lengths, out, out.shape[1], points.shape[1], width, num_warps=warps, **_FUSED
    )


@triton.jit
def _nearest(
    queries: tl.tensor,
    points: tl.tensor,
    lengths: tl.tensor,
    out: tl.tensor,
    count: int,
    size: int,
    block: tl.constexpr,
) -> None:
    """A program holds a block of queries in registers and walks through their cloud."""
    blocks = tl.cdiv(count, block)
    b = (tl.program_id(0) // blocks).to(tl.int64)
    q = tl.program_id(0) % blocks * block + tl.arange(0, block)
    row = queries + (b * count + tl.minimum(q, count - 1)) * 3
    x, y, z = tl.load(row), tl.load(row + 1), tl.load(row + 2)
    best, index = tl.full([block], float("inf"), tl.float32), tl.zeros([block], tl.int32)
    cloud = points + b * size * 3
    length = tl.minimum(tl.load(lengths + b), size).to(tl.int32)
    for start in range(0, length, 8):
        for step in tl.static_range(8):
            n = tl.minimum(start + step, length - 1)
            point = cloud + n * 3
            dx, dy, dz = x - tl.load(point), y - tl.load(point + 1), z - tl.load(point + 2)
            distance = dx * dx + dy * dy + dz * dz
            index = tl.where(distance < best, n, index)
            best = tl.minimum(distance, best)
    tl.store(out + b * count + q, index.to(tl.int64), q < count)


@triton.jit
def _smallest(
    scores: tl.tensor,
    lengths: tl.tensor,
    out: tl.tensor,
    count: int,
    size: int,
    k: int,
    width: tl.constexpr,
) -> None:
    """Positive floats sort as their bits do. A key is those bits, with the index in the lowest."""
    row, n = tl.program_id(0).to(tl.int64), tl.arange(0, width)
    length = tl.load(lengths + row // count).to(tl.int32)
    bits = tl.load(scores + row * size + n, n < size, 0.0).to(tl.int32, bitcast=True)
    keys = tl.where(n < length, (bits & (0 - width)) | n, 0x7FFFFFFF)
    for rank in range(k):
        least = tl.min(keys, 0)
        tl.store(out + row * k + rank, tl.minimum(least & (width - 1), length - 1).to(tl.int64))
        keys = tl.where(keys == least, 0x7FFFFFFF, keys)


@triton.jit
def _farthest(
    points: tl.tensor,
    lengths: tl.tensor,
    out: tl.tensor,
    count: int,
    size: int,
    width: tl.constexpr,
) -> None:
    b, n = tl.program_id(0).to(tl.int64), tl.arange(0, width)
    cloud = points + b * size * 3
    row = cloud + tl.minimum(n, size - 1) * 3
    x, y, z = tl.load(row), tl.load(row + 1), tl.load(row + 2)
    gaps = tl.where(n < tl.load(lengths + b), float("inf"), -1.0)
    last = tl.zeros([], tl.int32)
    for rank in range(count):
        tl.store(out + b * count + rank, last.to(tl.int64))
        point = cloud + last * 3
        dx, dy, dz = x - tl.load(point), y - tl.load(point + 1), z - tl.load(point + 2)
        gaps = tl.minimum(gaps, dx * dx + dy * dy + dz * dz)
        last = tl.minimum(tl.argmax(gaps, 0), size - 1).to(tl.int32)
