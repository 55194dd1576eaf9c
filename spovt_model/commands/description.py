"""What `spovt inspect` says about a cloud."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spovt_model.commands import plausibility
from spovt_model.commands.file_options import ReadOptions
from spovt_model.commands.inputs import is_depth
from spovt_model.commands.labelling import (
    CLASS_FIELDS,
    INSTANCE_FIELDS,
    is_packed,
    is_semantic_kitti,
)
from spovt_model.io import Cloud
from spovt_model.io.cloud import METRES
from spovt_model.scene.cropping import is_return

_ONE_OBJECT = "as one object"
_MOST_VALUES = 40  # of one field that are listed


def describe(path: Path, cloud: Cloud, options: ReadOptions) -> Iterator[str]:
    with np.errstate(invalid="ignore"):  # a signalling NaN
        points = cloud.points.astype(np.float64)
    points = points[is_return(points * METRES[cloud.unit or "m"])]
    missing = len(cloud.points) - len(points)
    yield str(path)
    yield f"  points    {len(cloud.points)}" + f" ({missing} zero or not finite)" * bool(missing)
    kinds = {"x y z": cloud.points.dtype} | {name: v.dtype for name, v in cloud.fields.items()}
    yield "  fields    " + ", ".join(f"{_shown(name)} ({k.name})" for name, k in kinds.items())
    if not len(points):
        return
    for axis, low, high in zip("xyz", points.min(0), points.max(0), strict=True):
        extent = f"{high - low:.3f} {cloud.unit or ''}".strip()
        yield f"  extent {axis}  {extent}, from {low:.3f} to {high:.3f}"

    labels = [name for name, values in cloud.fields.items() if _is_label(cloud, name, values)]
    for name in labels:
        values = cloud.fields[name].astype(np.int64)
        if name == cloud.find(*CLASS_FIELDS) and is_packed(cloud, name):
            instances = len(np.unique(values[values > 0xFFFF]))
            yield f"  {_shown(name):9} class + (instance << 16), with {instances} instances"
            yield f"  classes   {_counts(values & 0xFFFF)}"
        else:
            yield f"  {_shown(name):9} {_counts(values)}"

    choices = _label_choices(cloud, labels)
    frame = _frame_options(path, cloud, points, _ONE_OBJECT not in choices)
    start = ["spovt", "complete", f"./{path}" if str(path)[0] == "-" else str(path)]
    start += _read_options(options)
    yield "  to complete it"
    for meaning, arguments in choices.items():
        yield f"    {meaning}:"
        yield f"      {shlex.join([*start, *arguments, *frame, '-o', 'completed.ply'])}"
    if "--up" in frame:
        yield "    It looks like a camera's frame. If the camera was tilted, give --up X Y Z."


def _is_label(cloud: Cloud, name: str, values: NDArray) -> bool:
    """Fields with a label's name, and unnamed columns with a few whole numbers."""
    known = (cloud.find(*CLASS_FIELDS), cloud.find(*INSTANCE_FIELDS), cloud.find("part"))
    if name not in known and not name.startswith("column"):
        return False
    whole = bool((np.isfinite(values) & (values == values.round())).all())
    return whole and (name in known or len(np.unique(values)) <= _MOST_VALUES)


def _counts(values: NDArray[np.int64]) -> str:
    labels, counts = np.unique(values, return_counts=True)
    listed = np.sort(np.argsort(-counts, kind="stable")[:_MOST_VALUES])
    rest = f", and {len(labels) - len(listed)} rarer values" * (len(labels) > len(listed))
    return ", ".join(f"{labels[at]}: {counts[at]}" for at in listed) + rest


def _label_choices(cloud: Cloud, labels: list[str]) -> dict[str, list[str]]:
    """The options for each thing that the labels might mean."""
    category = ["--category", "CATEGORY"]
    varied = [name for name in labels if np.ptp(cloud.fields[name].astype(np.int64))]
    classes, part = cloud.find(*CLASS_FIELDS), cloud.find("part")
    if classes in labels and is_semantic_kitti(cloud, classes):
        return {"as a SemanticKITTI scene": ["--category", "car"]}
    if part in labels:
        category += ["--part-field", part]
    if not (unknown := [name for name in varied if name != part]):
        return {_ONE_OBJECT: category}
    name = classes if classes in unknown else unknown[0]
    return {
        f"if {name} holds classes": ["--label-field", name, "--classes", "CLASS=CATEGORY"],
        f"if {name} numbers objects": [*category, "--instance-field", name],
        f"if {name} holds one object's parts": [*category[:2], "--part-field", name],
    }


def _frame_options(path: Path, cloud: Cloud, points: NDArray, scene: bool) -> list[str]:
    limit = plausibility.LARGE_SCENE if scene else plausibility.largest("airplane")
    millimetres = cloud.unit is None and not plausibility.fits(plausibility.span(points), limit)
    points = points * METRES["mm" if millimetres else cloud.unit or "m"]
    options = ["--units", "mm"] * millimetres
    if cloud.viewpoint is None and plausibility.is_far(points):
        return [*options, "--viewpoint", "X", "Y", "Z"]
    overhead = plausibility.is_overhead(points) and not plausibility.surrounds_origin(points)
    if cloud.up is None and (is_depth(path) or (overhead and cloud.viewpoint is None)):
        return [*options, "--up", "-y"]
    return options


def _read_options(options: ReadOptions) -> list[str]:
    arguments = ["--columns", *options.columns] if options.columns else []
    if camera := options.intrinsics:
        arguments += ["--intrinsics", *map(str, camera if isinstance(camera, tuple) else [camera])]
        arguments += ["--mask", str(options.mask or "MASK")]
        arguments += ["--depth-scale", str(options.depth_scale)]
    return arguments


def _shown(name: str) -> str:
    """A name from a file, without characters that would steer a terminal."""
    return name if name.isprintable() else ascii(name)
