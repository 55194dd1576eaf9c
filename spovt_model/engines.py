"""How batches run: in small chunks side by side on a CPU, and as recorded graphs on CUDA."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from itertools import batched, pairwise
from threading import Lock
from typing import Any, Protocol

import torch
from torch.utils._pytree import tree_leaves, tree_map

from spovt_model.cuda_graph import record
from spovt_model.networks.model import Model
from spovt_model.packing import pack

_CPU_CHUNK = 4


class Engine(Protocol):
    batches: Sequence[int]
    """Batch sizes that between them meet every size of chunk."""

    def map[T, R](self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        """Apply `work` to chunks of `items` and join its results in order."""

    def run(self, function: Callable[..., Any], *inputs: Any) -> Any:
        """`function(model, *inputs)` for a chunk: batch-first CPU tensors in, NumPy out."""


class CpuEngine:
    """A chunk's tensors fit the cache, and a core for each chunk beats sharing small products."""

    def __init__(self, model: Model, threads: int) -> None:
        self.model, self.threads = deepcopy(model), threads
        if torch.backends.mkldnn.is_available():
            pack(self.model)
        self.batches: Sequence[int] = [1, *(threads * size for size in range(1, _CPU_CHUNK + 1))]
        self.pool = ThreadPoolExecutor(threads, "spovt", _use_one_thread)

    def map[T, R](self, work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R]:
        rounds = -(-len(items) // (self.threads * _CPU_CHUNK))
        count = min(len(items), self.threads * rounds)
        if count <= 1:
            return work(items) if items else []
        ends = [len(items) * index // count for index in range(count + 1)]
        chunks = [items[start:end] for start, end in pairwise(ends)]
        return [result for results in self.pool.map(work, chunks) for result in results]

    @torch.inference_mode()
    def run(self, function: Callable[..., Any], *inputs: Any) -> Any:
        return tree_map(torch.Tensor.numpy, function(self.model, *inputs))


def _use_one_thread() -> None:
    torch.get_num_threads()
    torch.set_num_threads(1)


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
