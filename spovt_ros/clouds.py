"""PointCloud2 to and from NumPy. Any object with the message's attributes will do as a message."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

from spovt_model.palette import PART_COLORS
from spovt_model.scene import SceneObject

FIELD_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"], start=1))
FIELD_CODES = {kind: code for code, kind in FIELD_TYPES.items()}

OUTPUT = np.dtype(
    [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4"), ("instance", "<u4")]
    + [(name, "u1") for name in ("category", "part", "observed")],
    align=True,
)
PART_RGB = (PART_COLORS[np.arange(256) % len(PART_COLORS)] @ [1 << 16, 1 << 8, 1]).astype("<u4")


def point_type(message: Any) -> np.dtype:
    """The layout of one point. Unreadable fields are left out, unless they are x, y or z."""
    order = ">" if message.is_bigendian else "<"
    layout: dict[str, tuple[Any, int]] = {}
    for field in message.fields:
        kind, count = FIELD_TYPES.get(field.datatype), max(field.count, 1)
        end = field.offset + count * int(kind[1]) if kind else np.inf
        if field.name in ("x", "y", "z") and (end > message.point_step or count > 1):
            raise ValueError(
                f"field {field.name} (datatype {field.datatype}, count {field.count}, offset "
                f"{field.offset}) is not one number within point_step {message.point_step}"
            )
        if field.name and kind and end <= message.point_step:
            shape = (count,) if count > 1 else ()
            layout.setdefault(field.name, ((order + kind, shape), field.offset))
    if not layout.keys() >= {"x", "y", "z"}:
        raise ValueError(f"the cloud needs the fields x, y and z, and has {list(layout)}")
    if message.point_step >= 2**31:
        raise ValueError(f"point_step {message.point_step} is too large")
    return np.dtype(
        {
            "names": list(layout),
            "formats": [kind for kind, _ in layout.values()],
            "offsets": [offset for _, offset in layout.values()],
            "itemsize": message.point_step,
        }
    )


def rows_of(data: Any, height: int, row_bytes: int, step: int, what: str) -> NDArray[np.uint8]:
    """The bytes of a cloud or an image without the padding at the end of its rows."""
    flat = np.frombuffer(data, np.uint8)
    if len(flat) == height * row_bytes:  # whatever the step says: drivers have shipped wrong ones
        return flat
    if height and step >= row_bytes and 0 <= height * step - len(flat) <= step - row_bytes:
        return np.ndarray((height, row_bytes), np.uint8, flat, strides=(step, 1)).ravel()
    raise ValueError(
        f"the {what} has {len(flat):,} bytes of data, which is not {height:,} rows of "
        f"{row_bytes:,} bytes or of its step, {step:,}"
    )


def decode_cloud(message: Any) -> NDArray[np.void]:
    """One record a point, row after row: a view of the message's data, unless rows are padded."""
    kind = point_type(message)
    row_bytes = message.width * message.point_step
    return rows_of(message.data, message.height, row_bytes, message.row_step, "cloud").view(kind)


def positions(cloud: NDArray[np.void]) -> NDArray[np.floating]:
    """(N, 3) x, y and z of a decoded cloud, as a view where the layout allows."""
    with np.errstate(invalid="ignore"):
        return structured_to_unstructured(cloud[["x", "y", "z"]])


def columns(cloud: NDArray[np.void]) -> dict[str, NDArray]:
    """The fields of a decoded cloud, by name."""
    return {name: cloud[name] for name in cloud.dtype.names or ()}


def describe_fields(cloud: NDArray[np.void]) -> str:
    """Such as `x (float32), y (float32), z (float32), label (uint32)`."""
    return ", ".join(f"{name} ({column.dtype.name})" for name, column in columns(cloud).items())


def field_layout(kind: np.dtype) -> list[dict[str, Any]]:
    """The arguments of a PointField for each field of a little-endian record type."""
    return [
        {
            "name": name,
            "offset": offset,
            "datatype": FIELD_CODES[field.base.str[1:]],
            "count": field.itemsize // field.base.itemsize,
        }
        for name, (field, offset, *_) in (kind.fields or {}).items()
    ]


def output_points(objects: Sequence[SceneObject]) -> NDArray[np.void]:
    """The points of all objects as `OUTPUT` records, coloured by part."""
    cloud, start = np.zeros(sum(len(item.points) for item in objects), OUTPUT), 0
    colors = cloud["rgb"].view("<u4")
    for item in objects:
        rows = slice(start, start + len(item.points))
        share, start = cloud[rows], rows.stop
        share["x"], share["y"], share["z"] = item.points.T
        share["instance"], share["category"] = item.id, item.category_index
        share["part"], share["observed"] = item.parts, item.observed
        colors[rows] = PART_RGB.take(item.parts)
    return cloud
