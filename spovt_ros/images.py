"""Depth images, label images and CameraInfo as NumPy. Messages are duck-typed, as in `clouds`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spovt_model.scene.depth import Intrinsics, back_project
from spovt_ros.clouds import rows_of

GREY_TYPES = {
    "mono8": "u1",
    "8UC1": "u1",
    "8SC1": "i1",
    "mono16": "u2",
    "16UC1": "u2",
    "16SC1": "i2",
    "32SC1": "i4",
    "32FC1": "f4",
    "64FC1": "f8",
}
COLOR_ENCODINGS = ("rgb8", "bgr8", "rgba8", "bgra8")
DEPTH_ENCODINGS = ("16UC1", "mono16", "32FC1", "64FC1")


def decode_image(message: Any) -> NDArray:
    """(H, W) values. A colour becomes the number 0xRRGGBB."""
    encoding, shape = message.encoding, (message.height, message.width)
    if encoding in GREY_TYPES:
        kind = np.dtype((">" if message.is_bigendian else "<") + GREY_TYPES[encoding])
        data = rows_of(message.data, shape[0], shape[1] * kind.itemsize, message.step, "image")
        return data.view(kind).reshape(shape)
    if encoding in COLOR_ENCODINGS:
        channels = len(encoding) - 1
        data = rows_of(message.data, shape[0], shape[1] * channels, message.step, "image")
        red, green, blue = (data[encoding.index(c) :: channels].astype(np.uint32) for c in "rgb")
        return (red << 16 | green << 8 | blue).reshape(shape)
    known = ", ".join([*GREY_TYPES, *COLOR_ENCODINGS])
    raise ValueError(f"the image encoding {encoding!r} is not one of {known}")


def intrinsics(info: Any, width: int, height: int) -> Intrinsics:
    """Those of a rectified image of this size, after the CameraInfo's region and binning."""
    # ROS 1 spells the matrices K and P.
    k, p = (info.k, info.p) if hasattr(info, "k") else (info.K, info.P)
    fx, cx, fy, cy = map(float, (p[0], p[2], p[5], p[6]) if p[0] else (k[0], k[2], k[4], k[5]))
    roi, across, down = info.roi, max(info.binning_x, 1), max(info.binning_y, 1)
    expected = (roi.width or info.width) // across, (roi.height or info.height) // down
    if expected != (width, height):
        raise ValueError(
            f"the camera info is for {expected[0]} x {expected[1]} pixels, "
            f"and the depth image has {width} x {height}"
        )
    return Intrinsics(
        fx / across, fy / down, (cx - roi.x_offset) / across, (cy - roi.y_offset) / down
    )


def depth_points(depth: Any, info: Any, unit: float) -> NDArray[np.float32]:
    """(H * W, 3) points. Integer depths count in `unit` metres, and floating ones in metres."""
    if depth.encoding not in DEPTH_ENCODINGS:
        raise ValueError(f"a depth image is 16UC1 or 32FC1, not {depth.encoding!r}")
    image = decode_image(depth)
    if not image.size:
        raise ValueError("the depth image is empty")
    camera = intrinsics(info, depth.width, depth.height)
    return back_project(image, camera, 1.0 if image.dtype.kind == "f" else unit)
