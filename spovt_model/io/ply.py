"""PLY files. trimesh reads them; it would round what it writes to 32 bits."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spovt_model.io.cloud import Cloud, Columns, check_count, parsing

_TYPES = {"uint8": "uchar", "int32": "int", "float32": "float", "float64": "double"}


def read_ply(path: Path) -> Cloud:
    return read_ply_surface(path)[0]


def read_ply_surface(path: Path) -> tuple[Cloud, NDArray[np.integer] | None, Columns]:
    """The vertices, the faces (F, corners) if there are any, and the faces' other values."""
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        if count := re.search(rb"element vertex (\d{1,20})", file.read(4096)):
            check_count(int(count[1]))
    with path.open("rb") as file, parsing("PLY"), warnings.catch_warnings(action="ignore"):
        loaded = load_ply(file, fix_texture=False, skip_materials=True)
        elements = loaded["metadata"]["_ply_raw"]
        vertices, faces = _columns(elements["vertex"]), _columns(elements.get("face"))
    if not vertices:
        raise ValueError("it has no points")
    return Cloud.from_columns(vertices), loaded.get("faces") if "face" in elements else None, faces


def _columns(element: dict[str, Any] | None) -> Columns:
    """An element's properties, other than lists."""
    if not element or not element["length"]:
        return {}
    columns = {}
    for name, kind in element["properties"].items():
        if "," not in kind:
            values = np.asarray(element["data"][name]).astype(kind).ravel()
            if len(values) != element["length"]:
                raise ValueError(f"{len(values):,} rows for the header's {element['length']:,}")
            columns[name] = values
    return columns


def write_ply(path: Path, columns: Columns, triangles: NDArray[np.integer] | None) -> None:
    rows = np.rec.fromarrays([v.astype(v.dtype.newbyteorder("<")) for v in columns.values()])
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"]
    header += [f"property {_TYPES[v.dtype.name]} {name}" for name, v in columns.items()]
    faces = np.zeros(0 if triangles is None else len(triangles), "u1,(3,)<i4")
    if triangles is not None:
        header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
        faces["f0"], faces["f1"] = 3, triangles
    with path.open("wb") as file:
        file.write("\n".join([*header, "end_header", ""]).encode())
        rows.tofile(file)
        faces.tofile(file)
