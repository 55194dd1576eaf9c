"""`spovt interpolate`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from spovt_model.commands.file_options import ObjectOptions

_PICTURE_STEPS = 11


@dataclass(frozen=True, kw_only=True)
class Options(ObjectOptions):
    """Turn one object, or one of its parts, into another of its category.

    Each step is a file, numbered from 0, that stands where SOURCE does.
    """

    source: Annotated[Positional[Path], arg(metavar="SOURCE")]
    """A file with one object, whole or partial, in any format that `spovt complete` reads."""
    target: Annotated[Positional[Path], arg(metavar="TARGET")]
    """The object to turn it into."""
    part: Annotated[str | None, arg(metavar="NAME")] = None
    """Change only this part, such as a chair's back."""
    steps: int = 5
    """How many shapes to write, the two ends included."""


def run(options: Options) -> None:
    import numpy as np

    from spovt_model.commands.completion import load_completer, partial_of, viewpoint_of
    from spovt_model.commands.inputs import read_input
    from spovt_model.commands.outputs import check_targets, numbered, panel, write_results
    from spovt_model.io.cloud import about

    if options.steps < 2:
        raise ValueError(f"--steps must be at least 2, not {options.steps}")
    outs, files = numbered(options.out, range(options.steps)), [options.source, options.target]
    check_targets(outs, [options.picture] if options.picture else [], files, options)
    source, target = (read_input(file, options) for file in files)
    completer = load_completer(options)

    from spovt_model.editing import interpolate
    from spovt_model.geometry.rotations import level

    viewpoint, other_viewpoint = viewpoint_of(source), viewpoint_of(target)
    first, last = partial_of(source), partial_of(target)
    with about(target.path):  # also says which file is at fault, before the two are mixed
        end = completer.complete_batch([last], 64, target.up, other_viewpoint, options.canonical)[0]
    if not options.canonical:  # give the target the source's sensor
        turn = level(target.up) @ level(source.up).T
        last = replace(last, points=(target.crops[0].points - other_viewpoint) @ turn + viewpoint)

    weights = np.linspace(0, 1, options.steps).tolist()
    results = interpolate(
        completer,
        first,
        last,
        weights,
        options.part,
        options.num_points,
        source.up,
        viewpoint,
        options.canonical,
        options.seed,
    )
    for out, result in zip(outs, results, strict=True):
        write_results(out, [result], source.scale, options)
        print(out)
    if options.picture:
        from spovt_model.pictures import draw_clouds

        shown = np.unique(np.linspace(0, options.steps - 1, _PICTURE_STEPS).round().astype(int))
        zoom = np.linalg.norm(results[-1].size) / np.linalg.norm(end.size)
        ends = [panel(source.crops[0], results[0]), (panel(target.crops[0], end)[0] * zoom, None)]
        row = [*ends, *(panel(results[step], results[0]) for step in shown)]
        titles = ["source", "target", *(f"{weights[step]:.0%}" for step in shown)]
        draw_clouds(options.picture, [row], titles)
