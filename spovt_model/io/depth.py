"""Depth images with their mask and the camera's intrinsics."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from PIL import Image

from spovt_model.io.cloud import Cloud, about, check_count, parsing
from spovt_model.io.floor import find_floor
from spovt_model.scene.depth import Intrinsics, back_project


def read_depth(
    path: Path, camera: Path | tuple[float, ...], mask: Path | None, scale: float
) -> Cloud:
    """The masked pixels as points in metres in the optical frame, with the mask as `label`.

    Args:
        camera: fx, fy, cx and cy, or a file with them.
        scale: metres for each step of the image.
    """
    with about(path):
        depth = _image(path)
        if depth.ndim != 2 or depth.itemsize == 1:
            raise ValueError("a depth image has one channel of 16 bits, and this is a picture")
        if not 0 < scale < np.inf:
            raise ValueError(f"--depth-scale must be above 0, not {scale}")
        intrinsics, up = (
            _read_camera(camera, depth.shape)
            if isinstance(camera, Path)
            else (Intrinsics(*camera), None)
        )
        points = back_project(depth, intrinsics, scale)
        measured = depth.ravel() > 0
        if mask is None:
            return Cloud(points[measured], unit="m", viewpoint=np.zeros(3), up=up)
        labels = _read_mask(mask, depth.shape).ravel()
        inside, outside = measured & (labels != 0), measured & (labels == 0)
        if not inside.any():
            raise ValueError(f"no pixel that is set in {mask} has a depth")
        cloud = Cloud(points[inside], {"label": labels[inside]}, "m", np.zeros(3), up)
        if up is None:
            return replace(cloud, up=find_floor(points[outside], cloud.points))
        return cloud


def _image(path: Path) -> NDArray[Any]:
    with parsing("image"):
        image = Image.open(path)
    with image:
        check_count(image.width * image.height)
        with parsing("image"):
            return np.asarray(image)


def _read_mask(path: Path, shape: tuple[int, ...]) -> NDArray[np.uint32]:
    """(H, W) labels: grey values, palette indices, or colours as 0xRRGGBB. Transparent is 0."""
    with about(path):
        pixels = _image(path).astype(np.uint32)
        if pixels.shape[:2] != shape:
            raise ValueError(f"the mask is {_size(pixels.shape)} and the depth {_size(shape)}")
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] in (2, 4):
        pixels, opaque = pixels[..., :-1], pixels[..., -1] > 0
        if not pixels.any():
            return opaque.astype(np.uint32)
        pixels = pixels * opaque[..., None]
    if (pixels == pixels[..., :1]).all():
        return pixels[..., 0]
    return pixels @ np.array([1 << 16, 1 << 8, 1], np.uint32)


def _read_camera(path: Path, shape: tuple[int, ...]) -> tuple[Intrinsics, NDArray[Any] | None]:
    """The intrinsics in a file, and up if it has a `floor_plane`."""
    with about(path):
        text = path.read_text("utf-8-sig", "replace")
        with parsing("intrinsics"):
            match path.suffix.lower():
                case ".json":
                    entries = json.loads(text)
                case ".yaml" | ".yml":
                    entries = next(yaml.safe_load_all(text))
                case _:
                    entries = {"k": np.loadtxt(text.replace(",", " ").splitlines())[:3, :3]}
            entries = {key.lower().removeprefix("image_"): v for key, v in entries.items()}
            intrinsics = Intrinsics(*_pinhole(entries))
            size = int(entries.get("height", shape[0])), int(entries.get("width", shape[1]))
            plane = np.array(entries.get("floor_plane", [0, 0, 0, 0]), float).reshape(4)
        if size != shape:
            raise ValueError(f"the intrinsics are for {_size(size)}, and the depth {_size(shape)}")
    # The camera is above the floor, whichever way the plane's normal points.
    return intrinsics, plane[:3] * np.copysign(1, plane[3]) if plane.any() else None


def _pinhole(entries: dict[str, Any]) -> list[float]:
    """fx, fy, cx and cy by name, or from the matrix of ROS or of Open3D."""
    for names in (("fx", "fy", "cx", "cy"), ("fx", "fy", "ppx", "ppy")):
        if entries.keys() >= set(names):
            return [float(entries[name]) for name in names]
    for key in ("k", "camera_matrix", "intrinsic_matrix"):
        if (value := entries.get(key)) is not None:
            matrix = np.array(value["data"] if isinstance(value, dict) else value, float)
            matrix = matrix.reshape(3, 3)
            if matrix[2, :2].any():  # Open3D lists it column by column
                matrix = matrix.T
            return [float(matrix[at]) for at in ((0, 0), (1, 1), (0, 2), (1, 2))]
    raise ValueError("neither fx, fy, cx and cy nor K, camera_matrix or intrinsic_matrix")


def _size(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} x {shape[0]}"
