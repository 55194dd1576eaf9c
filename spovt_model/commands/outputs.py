"""Writing results without ever harming an input."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spovt_model.commands.file_options import ObjectOptions
from spovt_model.geometry.meshing import alpha_shape
from spovt_model.io import write_cloud
from spovt_model.io.cloud import Columns
from spovt_model.io.writing import check_output
from spovt_model.objects import Completion
from spovt_model.scene import SceneObject, Status
from spovt_model.scene.cropping import Crop

Result = Completion | SceneObject

MOST_FILES = 1000  # from one input
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_PICTURE_POINTS = 50_000
_MESH_VERTICES = 20_000


def numbered(path: Path, numbers: range) -> list[Path]:
    """chair.ply becomes chair_0.ply, chair_1.ply and so on."""
    if not 1 <= len(numbers) <= MOST_FILES:
        raise ValueError(f"one input gives 1 to {MOST_FILES} files, not {len(numbers)}")
    digits = len(str(numbers[-1]))
    return [path.with_stem(f"{path.stem}_{number:0{digits}}") for number in numbers]


def check_targets(
    clouds: Sequence[Path], pictures: Sequence[Path], inputs: Iterable[Path], options: ObjectOptions
) -> None:
    """Refuse, before any work, what could not be written or would destroy something."""
    others = [options.mask, options.intrinsics, options.model]
    if options.mask and options.mask.is_dir():
        others += list(options.mask.iterdir())
    read = {path.resolve() for path in (*inputs, *others) if isinstance(path, Path)}
    for path in clouds:
        check_output(path, options.mesh)
    for path in pictures:
        if path.suffix.lower() not in _PICTURE_SUFFIXES:
            raise ValueError(f"{path}: a picture ends in {' '.join(_PICTURE_SUFFIXES)}")
    for path in (*clouds, *pictures):
        if path.resolve() in read:
            raise ValueError(f"{path} is an input: write to another name")
        if path.is_dir():
            raise ValueError(f"{path} is a folder")
        if path.exists() and not options.overwrite:
            raise ValueError(f"{path} exists: choose another name, or give --overwrite")


def write_results(
    path: Path, results: Sequence[Result], scale: float, options: ObjectOptions
) -> None:
    """Write objects, which are in metres, to one file in units of `scale` metres."""
    points: list[NDArray[np.float64]] = []
    labels, triangles = [], [np.empty((0, 3), np.int32)]
    for result in results:
        vertices, own = result.points / scale, {"part": result.parts}
        if not options.mesh:
            own["observed"] = result.observed.astype(np.uint8)
        elif isinstance(result, Completion) or result.status == Status.COMPLETED:
            mesh = alpha_shape(vertices, result.parts, options.alpha, _MESH_VERTICES)
            if not len(mesh.triangles):
                raise ValueError("the mesh has no triangles: give a larger --alpha")
            vertices, own["part"] = mesh.vertices, mesh.parts
            triangles.append(mesh.triangles + sum(len(earlier) for earlier in points))
        points.append(vertices)
        labels.append(own | _identity(result, len(vertices)))
    columns = {name: np.concatenate([one[name] for one in labels]) for name in labels[0]}
    faces = np.concatenate(triangles) if options.mesh else None
    write_cloud(path, np.concatenate(points), columns, faces, scale)


def _identity(result: Result, count: int) -> Columns:
    if isinstance(result, Completion):
        return {}
    return {
        "instance": np.full(count, result.id, np.int32),
        "category": np.full(count, result.category_index, np.uint8),
    }


def panel(
    shown: Crop | Result, frame: Result
) -> tuple[NDArray[np.float64], NDArray[np.integer] | None]:
    """A cloud for a picture, thinned, in the frame of a result's box. Inputs are grey."""
    box = frame.box if isinstance(frame, SceneObject) else frame
    step = len(shown.points) // _PICTURE_POINTS + 1
    parts = None if isinstance(shown, Crop) else shown.parts[::step]
    return (shown.points[::step] - box.center) @ box.rotation, parts


def note(message: str) -> None:
    print(message, file=sys.stderr)
