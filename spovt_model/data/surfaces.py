"""One of a user's meshes or clouds, as points on a surface with their parts."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spovt_model.data.checking import checked_parts, checked_points, read_numbers
from spovt_model.data.description import DESCRIPTION, Conventions
from spovt_model.io import CLOUD_SUFFIXES, Cloud, read_cloud
from spovt_model.io.cloud import Columns, about, check_file, find_field, parsing
from spovt_model.io.ply import read_ply_surface

Surface = tuple[NDArray[np.float64], NDArray[np.uint8]]

SHAPE_SUFFIXES = (*CLOUD_SUFFIXES, ".obj", ".stl", ".off", ".glb", ".gltf")
POINTS = 32_768  # drawn from a mesh, and the most that are kept of a cloud


def read_surface(path: Path, rules: Conventions) -> Surface:
    """Points (N, 3) in the file's frame, and their parts from 0."""
    with about(path):
        check_file(path)
        if path.suffix.lower() not in CLOUD_SUFFIXES:
            return _read_mesh(path, rules)
        cloud, faces, face_fields = (
            read_ply_surface(path)
            if path.suffix.lower() == ".ply"
            else (read_cloud(path), None, {})
        )
        points = cloud.points.astype(np.float64)
        if faces is None or not len(faces):
            parts = _point_parts(path, cloud, rules)
            keep = np.random.default_rng(0).permutation(len(checked_points(points)))[:POINTS]
            return points[keep], parts[keep]
        corners = np.arange(1, faces.shape[1] - 1)
        fans = faces[:, np.column_stack([0 * corners, corners, corners + 1])].reshape(-1, 3)
        if (labels := _labels(face_fields, rules)) is None:
            return _sample(points, fans, _point_parts(path, cloud, rules))
        parts = _parts(labels, len(faces), rules).repeat(len(corners))
        return _sample_faces(points, fans, parts)


def _read_mesh(path: Path, rules: Conventions) -> Surface:
    """A mesh whose objects, groups or materials are named after its parts."""
    import trimesh

    with parsing("mesh"), warnings.catch_warnings(action="ignore"):
        scene = trimesh.load_scene(
            path, process=False, skip_materials=True, split_objects=True, split_groups=True
        )
        pieces = {}
        for node in scene.graph.nodes_geometry:
            transform, geometry = scene.graph[node]
            if isinstance(mesh := scene.geometry[geometry], trimesh.Trimesh):
                pieces[node] = trimesh.transform_points(mesh.vertices, transform)[mesh.faces]
    if not pieces:
        raise ValueError("it has no triangles")
    parts = np.repeat([_part_named(n, rules) for n in pieces], [len(p) for p in pieces.values()])
    corners = np.concatenate(list(pieces.values())).reshape(-1, 3)
    return _sample_faces(corners, np.arange(len(corners)).reshape(-1, 3), parts.astype(np.uint8))


def _part_named(piece: str, rules: Conventions) -> int:
    """The part whose words are in a piece's name, as `leg` is in `Leg.001`. The longest wins."""
    if len(rules.parts) <= 1:
        return 0

    def words(name: str) -> str:
        return f" {' '.join(re.findall(r'[^\W\d_]+|\d+', name.lower()))} "

    found = sorted((name for name in rules.parts if words(name) in words(piece)), key=len)
    if not found or not all(words(name) in words(found[-1]) for name in found):
        raise ValueError(f"its piece {piece!r} must be named after one of {', '.join(rules.parts)}")
    return rules.parts.index(found[-1])


def _labels(fields: Columns, rules: Conventions) -> NDArray[Any] | None:
    if rules.part_field:
        name = find_field(fields, rules.part_field)
    elif list(fields) == ["column4"] and (rules.parts or (fields["column4"] % 1 == 0).all()):
        name = "column4"
    else:
        name = find_field(fields, "part", "label", "labels")
    return fields[name] if name else None


def _point_parts(path: Path, cloud: Cloud, rules: Conventions) -> NDArray[np.uint8]:
    if (beside := path.with_suffix(".seg")).exists():
        with about(beside):
            return _parts(read_numbers(beside), len(cloud.points), rules)
    return _parts(_labels(cloud.fields, rules), len(cloud.points), rules)


def _parts(labels: NDArray[Any] | None, count: int, rules: Conventions) -> NDArray[np.uint8]:
    if len(rules.parts) > 1:
        if labels is None:
            field = rules.part_field or "part or label"
            raise ValueError(f"it has no field {field}, and no .seg file beside it")
        return checked_parts(labels, count, rules.parts, rules.first_part)
    if not rules.parts and labels is not None and len(np.unique(labels)) > 1:
        raise ValueError(
            f"it has part labels: list their names as parts in {DESCRIPTION},"
            " or one name to ignore them"
        )
    return np.zeros(count, np.uint8)


def _sample_faces(vertices: NDArray[Any], faces: NDArray[Any], parts: NDArray[np.uint8]) -> Surface:
    """`_sample` for a part on each face."""
    points, face = _draw(vertices, faces)
    return points, parts[face]


def _sample(vertices: NDArray[Any], faces: NDArray[Any], parts: NDArray[np.uint8]) -> Surface:
    """Points spread evenly over triangles. Each has the part of its triangle's nearest corner."""
    points, face = _draw(vertices, faces)
    nearest = np.linalg.norm(vertices[faces[face]] - points[:, None], axis=2).argmin(1)
    return points, parts[faces[face, nearest]]


def _draw(vertices: NDArray[Any], faces: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    import trimesh

    if not 0 <= faces.min(initial=0) <= faces.max(initial=0) < len(vertices):
        raise ValueError("a face names a vertex that it does not have")
    if not np.isfinite(vertices).all():
        raise ValueError("a vertex is infinite or not a number")
    mesh = trimesh.Trimesh(vertices, faces, process=False)
    if not mesh.area > 0:
        raise ValueError("its triangles have no area")
    points, face = trimesh.sample.sample_surface(mesh, POINTS, seed=0)
    return np.asarray(points), face
