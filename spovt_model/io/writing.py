"""Writing part-labelled clouds and meshes in the format that their extension names."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spovt_model.files import atomic
from spovt_model.io.cloud import Columns
from spovt_model.io.pcd import write_pcd
from spovt_model.io.ply import write_ply
from spovt_model.palette import PART_COLORS

OUTPUT_SUFFIXES = (".ply", ".pcd", ".npy", ".xyz")
_FLOAT32_REACH = 1000.0  # within it, 32 bits keep a coordinate to 0.00003


def check_output(path: Path, mesh: bool = False) -> None:
    if mesh and path.suffix.lower() != ".ply":
        raise ValueError(f"{path}: a mesh is written as .ply")
    if path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise ValueError(f"{path}: the extension is none of {' '.join(OUTPUT_SUFFIXES)}")


def write_cloud(
    path: Path,
    points: NDArray[np.floating],
    labels: Columns,
    triangles: NDArray[np.integer] | None = None,
    unit: float = 1.0,
) -> None:
    """Write (N, 3) points, then their integer `labels`, of which `part` sets the colours.

    PLY and PCD get 32-bit coordinates, which is all that PCL reads, unless the points are too
    far from the origin for that. `unit` is the metres in one unit of the points.
    """
    check_output(path, triangles is not None)
    far = abs(points).max(initial=0) * unit > _FLOAT32_REACH
    position = dict(zip("xyz", points.astype(np.float64 if far else np.float32).T, strict=True))
    colors = PART_COLORS[labels["part"] % len(PART_COLORS)]
    with atomic(path) as draft:
        match path.suffix.lower():
            case ".ply":
                channels = dict(zip(("red", "green", "blue"), colors.T, strict=True))
                write_ply(draft, position | channels | labels, triangles)
            case ".pcd":
                packed = colors @ np.array([1 << 16, 1 << 8, 1], np.uint32)
                write_pcd(draft, position | {"rgb": packed.view(np.float32)} | labels)
            case ".npy":
                with draft.open("wb") as file:  # np.save would add .npy to .NPY
                    np.save(file, np.column_stack([points, *labels.values()]).astype(np.float64))
            case _:
                formats = ["%.6f"] * 3 + ["%d"] * len(labels)
                np.savetxt(draft, np.column_stack([points, *labels.values()]), formats)
