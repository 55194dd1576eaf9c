"""`spovt complete`."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, arg

from spovt_model.commands.file_options import SceneOptions


@dataclass(frozen=True, kw_only=True)
class Options(SceneOptions):
    """Complete one object, the objects of a labelled scene, or each file of a folder.

    For a folder, --out and --picture are folders too.
    """

    input: Annotated[Positional[Path], arg(metavar="IN")]
    """A PCD, PLY, NPY, KITTI .bin, XYZ, PTS, TXT or CSV file, a depth PNG, or a folder."""
    samples: int = 1
    """Write this many completions, numbered by their seeds."""
    format: Literal["ply", "pcd", "npy", "xyz"] = "ply"
    """The format of the files written for a folder."""


def run(options: Options) -> None:
    from spovt_model.commands.completion import Job, complete_file, load_completer
    from spovt_model.commands.inputs import NoObjectsError, input_files, read_input
    from spovt_model.commands.outputs import check_targets, note, numbered

    files = input_files(options.input, options)
    seeds = range(options.seed, options.seed + options.samples)
    jobs = {
        file: Job(seeds, [out] if len(seeds) == 1 else numbered(out, seeds), picture)
        for file, (out, picture) in zip(files, _targets(files, options), strict=True)
    }
    clouds = [path for job in jobs.values() for path in job.outs]
    check_targets(clouds, [job.picture for job in jobs.values() if job.picture], files, options)

    if not options.input.is_dir():
        source = read_input(options.input, options)  # first, as loading the model takes seconds
        complete_file(load_completer(options), source, jobs[options.input], options)
        return
    completer, failed, empty = load_completer(options), 0, 0
    for file, job in jobs.items():
        try:
            complete_file(completer, read_input(file, options), job, options)
        except (ValueError, OSError) as error:
            note(str(error))
            empty += isinstance(error, NoObjectsError)
            failed += not isinstance(error, NoObjectsError)
    if failed or empty == len(files):
        raise ValueError(f"{failed + empty} of {len(files)} files gave no result")


def _targets(files: list[Path], options: Options) -> list[tuple[Path, Path | None]]:
    """The output and the picture for each file."""
    if not options.input.is_dir():
        return [(options.out, options.picture)]
    for folder in filter(None, (options.out, options.picture)):
        if folder.is_file() or folder.suffix.lower() in (".ply", ".pcd", ".npy", ".xyz", ".png"):
            raise ValueError(f"{options.input} is a folder, so {folder} must be one too")
    if options.out.resolve() == files[0].parent.resolve():
        raise ValueError(f"{options.out} holds the inputs: write to another folder")
    stems = Counter(file.stem.lower() for file in files)
    names = [file.stem if stems[file.stem.lower()] == 1 else file.name for file in files]
    return [
        (
            options.out / f"{name}.{options.format}",
            options.picture and options.picture / f"{name}.png",
        )
        for name in names
    ]
