"""What every reader returns, and the limits that they share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

MAX_POINTS = 10_000_000
MAX_BYTES = 2**30
METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
AXES = {
    "x": (1.0, 0.0, 0.0),
    "-x": (-1.0, 0.0, 0.0),
    "y": (0.0, 1.0, 0.0),
    "-y": (0.0, -1.0, 0.0),
    "z": (0.0, 0.0, 1.0),
    "-z": (0.0, 0.0, -1.0),
}

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Cloud:
    """The content of a file, in the file's own frame, unit and number types.

    Attributes:
        points: (N, 3), with any no-returns.
        fields: the other values of the points, (N,) each.
        unit: a key of `METRES`. This and the next two are None unless the file tells.
        viewpoint: (3,) the sensor's position.
        up: (3,) against gravity.
        semantic_kitti: the field `label` came from a .label file.
    """

    points: NDArray[Any]
    fields: Columns = field(default_factory=dict)
    unit: str | None = None
    viewpoint: NDArray[np.float64] | None = None
    up: NDArray[np.float64] | None = None
    semantic_kitti: bool = False

    @classmethod
    def from_columns(cls, columns: Mapping[str, NDArray[Any]]) -> Self:
        """From (N,) arrays, three of which are named x, y and z in either letter case."""
        fields = {name: v for name, v in columns.items() if v.ndim == 1 and v.dtype.kind in "fiu"}
        names = {name.lower(): name for name in fields}
        if not names.keys() >= set("xyz"):
            raise ValueError(f"x, y and z are needed, but its fields are {' '.join(fields)}")
        return cls(np.column_stack([fields.pop(names[axis]) for axis in "xyz"]), fields)

    def find(self, *names: str) -> str | None:
        return find_field(self.fields, *names)


def find_field(fields: Columns, *names: str) -> str | None:
    """The field with the first of `names`, whatever its case or CloudCompare's prefix."""
    known = {key.lower().removeprefix("scalar_"): key for key in fields}
    keys = (name.lower().removeprefix("scalar_") for name in names)
    return next((known[key] for key in keys if key in known), None)


def column_names(count: int, given: Sequence[str]) -> list[str]:
    """Names for `count` unnamed columns: the `given` ones or x y z, then column4 and so on."""
    names = list(given or "xyz")
    if len(set(names)) < len(names):
        raise ValueError(f"a name comes twice in --columns {' '.join(names)}")
    if len(names) > count:
        raise ValueError(f"it has {count} columns, too few for {' '.join(names)}")
    return names + [f"column{number + 1}" for number in range(len(names), count)]


def check_file(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"{size:,} bytes are more than the limit, {MAX_BYTES:,}")
    if size == 0:
        raise ValueError("it is empty")


def check_count(points: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(f"{points:,} points are more than the limit, {MAX_POINTS:,}")


class FileError(ValueError):
    """Something is wrong with a file. The message starts with its path."""


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Blame `path` for any `ValueError` that names no file yet."""
    try:
        yield
    except FileError:
        raise
    except ValueError as error:
        raise FileError(f"{path}: {error}") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Turn whatever a library raises at a damaged file into a `ValueError`."""
    try:
        yield
    except (ImportError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:120]
        raise ValueError(f"it is damaged or no {kind} file ({cause})") from error
