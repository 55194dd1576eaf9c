"""Recording a function's CUDA kernels, to replay them at the cost of one launch."""

from collections.abc import Callable

import torch


def record[T](function: Callable[[], T], warm_ups: int = 2) -> Callable[[], T]:
    """Run `function` `warm_ups` times, then record it. Every replay fills the same result.

    The function reads its inputs from tensors that stay in place, and never waits for the device.
    """
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(warm_ups):
            function()
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        result = function()

    def replay() -> T:
        graph.replay()
        return result

    return replay
