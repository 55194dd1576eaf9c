"""Classes, instances and parts, read from the fields of a cloud."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spovt_model.scene.settings import LabelSettings

WORD_MIXERS = np.array([1, 0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)


class FieldError(ValueError):
    """A cloud lacks a field that the settings name, or the field is of the wrong kind."""


@dataclass(frozen=True)
class LabelledCloud:
    """Points with whatever labels are known.

    Attributes:
        points: (N, 3) in metres. No-returns (NaN, infinite or all zero) may be among them.
        classes: (N,) integers. None: every object is of the category `labels.category`.
        instances: (N,) integers. None: the classes are clustered, or else all is one object.
        parts: (N,) part indices within the category; 255 or a negative one is unknown.
    """

    points: NDArray[np.floating]
    classes: NDArray[np.integer] | None = None
    instances: NDArray[np.integer] | None = None
    parts: NDArray[np.integer] | None = None

    def __post_init__(self) -> None:
        if self.points.ndim != 2 or self.points.shape[1] != 3:
            raise ValueError(f"points must have the shape (N, 3), not {self.points.shape}")
        for name in ("classes", "instances", "parts"):
            labels = getattr(self, name)
            if labels is not None and (
                labels.shape != (len(self.points),) or labels.dtype.kind not in "iu"
            ):
                raise ValueError(
                    f"{name} must be one integer for each of {len(self.points)} points"
                )


def read_labels(
    points: NDArray[np.floating], fields: Mapping[str, NDArray], settings: LabelSettings
) -> LabelledCloud:
    """Label (N, 3) points by the arrays in `fields`, of N rows each, as `settings` describes."""

    def column(name: str) -> NDArray:
        if name not in fields:
            raise FieldError(f"there is no field {name!r}")
        return fields[name]

    def optional(name: str) -> NDArray[np.integer] | None:
        return integers(column(name), name) if name else None

    parts = optional(settings.part_field)
    if settings.encoding == "none":
        return LabelledCloud(points, parts=parts)
    if settings.encoding == "color":
        classes = colors(column(settings.field), settings.field)
        return LabelledCloud(points, classes, optional(settings.instance_field), parts)
    labels = integers(column(settings.field), settings.field)
    if settings.encoding == "class":
        return LabelledCloud(points, labels, optional(settings.instance_field), parts)
    if settings.encoding == "instance":
        return LabelledCloud(points, None, labels, parts)
    if labels.itemsize < 4:
        raise FieldError(f"field {settings.field!r} is too narrow for class + (instance << 16)")
    packed = labels.astype(np.uint32)
    return LabelledCloud(points, packed & 0xFFFF, packed >> 16, parts)


def integers(column: NDArray, name: str) -> NDArray[np.integer]:
    """One integer a point. A float field counts by its value, and -1 stands in for NaN."""
    if column.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            column = np.where(np.abs(column) < 2**32, column, -1)
        if (column != np.rint(column)).any():
            raise FieldError(f"field {name!r} holds fractions, which are no labels")
        column = column.astype(np.int64)
    if column.ndim == 1:
        return column
    if column.shape[1] > len(WORD_MIXERS):
        raise FieldError(f"field {name!r} has {column.shape[1]} values a point, which is no label")
    # An id of up to 128 bits, as in Isaac Sim. One that fits the first word keeps its value.
    return column.astype(np.uint32) @ WORD_MIXERS[: column.shape[1]]


def colors(column: NDArray, name: str) -> NDArray[np.integer]:
    """0xRRGGBB from PCL's packed `rgb` or `rgba`, whose bits count even if declared a float."""
    if column.ndim != 1 or column.itemsize != 4:
        raise FieldError(f"field {name!r} is no packed colour of 4 bytes")
    return column.view(np.dtype(np.uint32).newbyteorder(column.dtype.byteorder)) & 0xFFFFFF
