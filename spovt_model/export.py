"""The three networks as one ONNX graph with a dynamic batch. docs/export.md lists its tensors."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from onnxscript import FLOAT, INT64, script
from onnxscript import opset18 as op
from torch import Tensor, nn

from spovt_model import inference
from spovt_model.files import atomic
from spovt_model.geometry.frames import Pose
from spovt_model.networks.inputs import Views
from spovt_model.networks.model import Model
from spovt_model.objects import Partial
from spovt_model.observation import observe, stack

INPUTS = (*Views._fields, "size", "shift")
OUTPUTS = ("pose", "centers", "tangents", "surfel_parts", "confidence")


class Graph(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, views: Views, size: Tensor, shift: Tensor) -> tuple[Tensor, ...]:
        known = Pose(torch.zeros_like(size), size, torch.zeros_like(size[:, 0]))
        out = inference.predict(self.model, views, known, shift[:, None])
        return out.pose, out.centers, out.tangents, out.parts, out.confidence


def export(model: Model, path: Path) -> None:
    rng, category = np.random.default_rng(0), next(iter(model.categories))
    partial = Partial(rng.random((99, 3)), category)
    seen = observe(partial, model.categories, (0, 0, 1), (0, 0, 0), False, 99, 0)
    views, known = stack([seen] * 7, model.config.input_points)
    batch = {0: torch.export.Dim("batch", min=1)}
    kernels: dict[Callable, Callable] = {
        torch.ops.spovt.nearest.default: _nearest,
        torch.ops.spovt.smallest.default: _smallest,
        torch.ops.spovt.farthest.default: _farthest,
    }
    program = torch.onnx.export(
        Graph(model.requires_grad_(False)).eval(),
        (views, known.size, torch.rand(7, model.config.latent)),
        input_names=INPUTS,
        output_names=OUTPUTS,
        dynamic_shapes=(Views(*[batch] * len(views)), batch, batch),  # type: ignore[arg-type]
        custom_translation_table=kernels,
        opset_version=18,
        verbose=False,
    )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which name this machine's folders
    program.model.metadata_props["categories"] = json.dumps(model.categories)
    with atomic(path) as draft:
        program.save(draft, external_data=False)


# The kernels of `geometry.neighbours` in ONNX's own operators.


def _nearest(queries: FLOAT, points: FLOAT, lengths: INT64) -> INT64:
    """Repeated points cannot win over their first, so `lengths` plays no part."""
    columns = op.Transpose(points, perm=[0, 2, 1])
    squares = op.ReduceSumSquare(columns, [1])
    scores = op.Sub(squares, op.MatMul(op.Add(queries, queries), columns))
    return op.ArgMin(scores, axis=2, keepdims=0)


def _smallest(scores: FLOAT, k: int, lengths: INT64) -> INT64:
    column = op.Range(0, op.Squeeze(op.Shape(scores, start=2)), 1)
    valid = op.Less(column, op.Unsqueeze(lengths, [1, 2]))
    return op.TopK(op.Where(valid, scores, op.Constant(value_float=np.inf)), [k], largest=0)[1]


def _farthest(points: FLOAT, count: int, lengths: INT64) -> INT64:
    return _farthest_loop(points, op.Constant(value_int=count - 1))


@script()
def _farthest_loop(points: FLOAT, rounds: INT64) -> INT64:
    gaps = op.ReduceSum(op.Abs(points), [2], keepdims=0) + 1e30
    last = op.ArgMin(gaps * 0.0, axis=1)
    chosen = last
    for _ in range(rounds):  # type: ignore[call-overload]
        offsets = points - op.GatherND(points, op.Unsqueeze(last, [2]), batch_dims=1)
        gaps = op.Min(gaps, op.ReduceSumSquare(offsets, [2], keepdims=0))
        last = op.ArgMax(gaps, axis=1)
        chosen = op.Concat(chosen, last, axis=1)
    return chosen
