"""Neighbour search and farthest-point sampling: Numba on the CPU, Triton or PyTorch3D on CUDA.

A ragged batch is padded by repeating each cloud's points, so every index is a real point.
`lengths` (B,) then says how many come before the first repeat. Results carry no gradient.

The kernels are registered as PyTorch operators, which lets compiled graphs contain them.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch
from torch import Tensor

from spovt_model.geometry import cpu_kernels


def gather(values: Tensor, index: Tensor) -> Tensor:
    """Pick rows of each cloud: (B, N, ...) by (B, *shape) gives (B, *shape, ...)."""
    batch, count = values.shape[:2]
    first = torch.arange(0, batch * count, count, device=index.device)
    rows = (index.flatten(1) + first[:, None]).flatten()
    return values.flatten(0, 1).index_select(0, rows).unflatten(0, index.shape)


def cycle(index: Tensor, lengths: Tensor, count: int) -> Tensor:
    """(B, count) that repeats the first `lengths` entries of each row of `index` (B, N)."""
    return index.gather(1, torch.arange(count, device=index.device) % lengths[:, None])


def nearest(queries: Tensor, points: Tensor, lengths: Tensor | None = None) -> Tensor:
    """(B, Q) index of the closest of `points` (B, N, 3) to each of `queries` (B, Q, 3)."""
    if lengths is None:
        lengths = torch.full(points.shape[:1], points.shape[1], device=points.device)
    return torch.ops.spovt.nearest(queries.detach(), points.detach(), lengths)


def nearest_k(queries: Tensor, points: Tensor, k: int, lengths: Tensor) -> Tensor:
    """(B, Q, k) indices of the closest of `points` (B, N, D) to `queries` (B, Q, D), in order.

    A cloud of fewer than `k` points repeats them.
    """
    queries, points = queries.detach().float(), points.detach().float()
    with torch.autocast(points.device.type, enabled=False):
        squares = queries.square().sum(2)[:, :, None] + points.square().sum(2)[:, None]
        squares.baddbmm_(queries, points.mT, alpha=-2)
    return torch.ops.spovt.smallest(squares, k, lengths.clamp(k, points.shape[1]))


def farthest_points(points: Tensor, count: int, lengths: Tensor) -> Tensor:
    """(B, count) indices into `points` (B, N, 3), from 0, each farthest from those before.

    A cloud of fewer than `count` points repeats them.
    """
    lengths = lengths.clamp(max=points.shape[1])
    index = torch.ops.spovt.farthest(points.detach(), count, lengths)
    return cycle(index, lengths, count)


@cache
def _cuda_kernels() -> ModuleType:
    """Only PyTorch3D's CUDA builds have `knn_check_version`."""
    usable = find_spec("pytorch3d") and hasattr(import_module("pytorch3d._C"), "knn_check_version")
    return import_module(f"spovt_model.geometry.{'pytorch3d' if usable else 'cuda'}_kernels")


def _register(name: str, schema: str, shape: Callable[..., tuple[int, ...]]) -> None:
    """Define an operator whose kernels of that name fill an index tensor of `shape(*args)`."""

    def empty(*args: Tensor) -> Tensor:
        return args[0].new_empty(shape(*args), dtype=torch.int64)

    def on_cpu(*args: Tensor) -> Tensor:
        out = empty(*args)
        arrays = [a.contiguous().numpy() for a in (*args, out) if isinstance(a, Tensor)]
        getattr(cpu_kernels, name)(*arrays)
        return out

    def on_cuda(*args: Tensor) -> Tensor:
        out = empty(*args)
        with torch.cuda.device(out.device):
            tensors = [a.contiguous() for a in (*args, out) if isinstance(a, Tensor)]
            getattr(_cuda_kernels(), name)(*tensors)
        return out

    torch.library.define(f"spovt::{name}", f"({schema}, Tensor lengths) -> Tensor")
    torch.library.impl(f"spovt::{name}", "cpu", on_cpu)
    torch.library.impl(f"spovt::{name}", "cuda", on_cuda)
    torch.library.register_fake(f"spovt::{name}", empty)


_register("nearest", "Tensor queries, Tensor points", lambda queries, *_: queries.shape[:2])
_register("smallest", "Tensor scores, int k", lambda scores, k, _: (*scores.shape[:2], k))
_register("farthest", "Tensor points, int count", lambda points, n, _: (points.shape[0], n))
