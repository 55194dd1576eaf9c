"""How batches run: in small chunks side by side on a CPU, and as recorded graphs on CUDA."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import batched, pairwise
from threading import Barrier, Lock
from typing import Any, Protocol

import torch
from torch.utils._pytree import tree_leaves, tree_map

from spovt_model.cuda_graph import record
from spovt_model.networks.model import Model

_CPU_CHUNK = 10


class Engine(Protocol):
    batches: Sequence[int]
    """The batch sizes to warm up."""

    def map[T, R](self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        """Apply `work` to chunks of `items` and join its results in order."""

    def run(self, function: Callable[..., Any], *inputs: Any) -> Any:
        """`function(model, *inputs)` for a chunk: batch-first CPU tensors in, NumPy out."""


class CpuEngine:
    """A chunk's tensors fit the cache, and a core for each chunk beats sharing small products."""

    def __init__(self, model: Model, threads: int) -> None:
        self.model, self.threads = model, threads
        self.batches: Sequence[int] = (1, 2 * threads)
        self.pool = _single_threaded_workers(threads)

    def map[T, R](self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        if len(items) == 1 and torch.get_num_threads() <= self.threads:
            return work(items)  # alone, it shares each product among PyTorch's own threads
        rounds = -(-len(items) // (self.threads * _CPU_CHUNK))
        count = min(len(items), self.threads * rounds)
        ends = [len(items) * index // max(count, 1) for index in range(count + 1)]
        chunks = [items[start:end] for start, end in pairwise(ends)]
        return [result for results in self.pool.map(work, chunks) for result in results]

    @torch.inference_mode()
    def run(self, function: Callable[..., Any], *inputs: Any) -> Any:
        return tree_map(torch.Tensor.numpy, function(self.model, *inputs))


def _single_threaded_workers(count: int) -> ThreadPoolExecutor:
    """Setting a thread's count also sets the default for new threads, so that is put back."""
    pool, all_started, default = ThreadPoolExecutor(count), Barrier(count), torch.get_num_threads()

    def start(_: int) -> None:
        torch.get_num_threads()  # a thread takes the default on first use: let that come first
        torch.set_num_threads(1)
        all_started.wait()

    list(pool.map(start, range(count)))
    torch.set_num_threads(default)
    return pool


class CudaEngine:
    """The networks are many tiny kernels, so a chunk is padded to a size with a recorded graph."""

    batches: Sequence[int] = (1, 4, 12, 24)

    def __init__(self, model: Model, device: torch.device) -> None:
        self.model, self.device = model, device
        self.graphs: dict[tuple, tuple[Any, Callable[[], Any]]] = {}
        self.lock = Lock()

    def map[T, R](self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        return [result for chunk in batched(items, self.batches[-1]) for result in work(chunk)]

    @torch.inference_mode()
    def run(self, function: Callable[..., Any], *inputs: Any) -> Any:
        leaves = tree_leaves(inputs)
        count = len(leaves[0])
        size = next(size for size in self.batches if size >= count)
        key = function, size, *(leaf.shape[1:] for leaf in leaves)
        with self.lock, torch.cuda.device(self.device):
            if key not in self.graphs:
                padded = tree_map(lambda x: x[torch.arange(size) % count].to(self.device), inputs)
                self.graphs[key] = padded, record(lambda: function(self.model, *padded), 1)
            slots, replay = self.graphs[key]
            for slot, leaf in zip(tree_leaves(slots), leaves, strict=True):
                slot[:count].copy_(leaf, non_blocking=True)
            outputs = tree_map(lambda x: x[:count].to("cpu", non_blocking=True), replay())
            torch.cuda.current_stream().synchronize()
        return tree_map(torch.Tensor.numpy, outputs)
