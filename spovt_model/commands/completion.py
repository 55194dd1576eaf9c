"""Completing the objects of one input, and reporting on them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from spovt_model.commands.file_options import ObjectOptions
from spovt_model.commands.inputs import Input
from spovt_model.commands.outputs import Result, note, panel, write_results
from spovt_model.io.cloud import about
from spovt_model.objects import Partial
from spovt_model.scene import SceneObject, ScenePipeline, SensorPose, Status

if TYPE_CHECKING:
    from spovt_model.completer import Completer

_PICTURE_ROWS, _PICTURE_SEEDS = 6, 8


@dataclass(frozen=True)
class Job:
    """What to make of one input: a file for each seed, and perhaps a picture."""

    seeds: range
    outs: list[Path]
    picture: Path | None


def load_completer(options: ObjectOptions) -> "Completer":
    # PyTorch reads this on import. Threads that spin take seconds where the cores are busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from spovt_model.completer import Completer

    if options.model is None:
        completer = Completer.pretrained(options.device)
    else:
        completer = Completer.load(options.model, options.device)
    if options.category not in (None, *completer.categories):
        raise ValueError(
            f"the model has no {options.category!r}, only {', '.join(completer.categories)}"
        )
    return completer


def complete_file(completer: "Completer", source: Input, job: Job, options: ObjectOptions) -> None:
    with about(source.path):
        viewpoint = viewpoint_of(source)
        drawn: list[Sequence[Result]] = []
        for seed, out in zip(job.seeds, job.outs, strict=True):
            results = _complete(completer, source, viewpoint, seed, options)
            write_results(out, results, source.scale, options)
            _report(out, results, source)
            if job.picture and len(drawn) < _PICTURE_SEEDS:
                drawn.append(results)
    if job.picture:
        from spovt_model.pictures import draw_clouds

        best_seen = sorted(range(len(source.crops)), key=lambda i: -len(source.crops[i].points))
        rows = [
            [panel(source.crops[i], drawn[0][i]), *(panel(one[i], drawn[0][i]) for one in drawn)]
            for i in best_seen[:_PICTURE_ROWS]
        ]
        names = [f"seed {seed}" for seed in job.seeds] if len(drawn) > 1 else ["completed"]
        draw_clouds(job.picture, rows, ["input", *names])


def partial_of(source: Input) -> Partial:
    """The object of an input that is no scene."""
    return Partial(source.crops[0].points, source.crops[0].category, source.crops[0].parts)


def viewpoint_of(source: Input) -> NDArray[np.float64]:
    if source.viewpoint is not None:
        return source.viewpoint
    from spovt_model.commands.viewpoint import estimate_viewpoint

    viewpoint = estimate_viewpoint(source.crops[0].points, source.up)
    guess = " ".join(f"{value:.2f}" for value in viewpoint / source.scale)
    note(
        f"{source.path}: the origin is inside the object or far from it, as in UTM, so the sensor's"
        f" position is unknown; assuming --viewpoint {guess}"
    )
    return viewpoint


def _complete(
    completer: "Completer",
    source: Input,
    viewpoint: NDArray[np.float64],
    seed: int,
    options: ObjectOptions,
) -> Sequence[Result]:
    if source.is_scene:
        pipeline = ScenePipeline(completer, source.settings.updated({"completion.seed": seed}))
        return pipeline.complete(source.cloud, SensorPose(source.up, viewpoint))
    return completer.complete_batch(
        [partial_of(source)], options.num_points, source.up, viewpoint, options.canonical, seed
    )


def _report(out: Path, results: Sequence[Result], source: Input) -> None:
    print(out)
    for result, crop in zip(results, source.crops, strict=True):
        name = f"{crop.category} {result.id}" if isinstance(result, SceneObject) else crop.category
        print(f"  {name}: {len(crop.points):,} points seen, {_describe(result, source.scale)}")
    if not source.is_scene and results[0].confidence < source.settings.completion.min_confidence:
        note(
            f"{source.path}: the confidence is low, so the shape may be wrong:"
            " check --category, --up and --viewpoint"
        )


def _describe(result: Result, scale: float) -> str:
    if isinstance(result, SceneObject) and result.status != Status.COMPLETED:
        return f"written as measured ({result.status.name.lower().replace('_', ' ')})"
    box = result.box if isinstance(result, SceneObject) else result
    size = " x ".join(f"{value:.2f}" for value in box.size / scale)
    center = " ".join(f"{value:.2f}" for value in box.center / scale)
    return f"confidence {result.confidence:.2f}, size {size}, centre {center}"
