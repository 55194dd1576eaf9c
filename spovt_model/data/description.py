"""dataset.toml, in which users state the axes and parts of their own shapes."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spovt_model.io.cloud import AXES, about

DESCRIPTION = "dataset.toml"
WHOLE = ("body",)
"""The parts of a category without labels."""

_MOST_PARTS = 255


@dataclass(frozen=True)
class Conventions:
    """How the files of one category are to be read.

    Attributes:
        up, forward: keys of `AXES`.
        parts: names in the order of their labels. Empty: the files have no labels.
        first_part: the label of the first part.
        part_field: the field with the labels, where it has an unusual name.
    """

    up: str = ""
    forward: str = ""
    parts: tuple[str, ...] = ()
    first_part: int = 0
    part_field: str = ""

    def __post_init__(self) -> None:
        if not {self.up, self.forward} <= AXES.keys() or self.up[-1] == self.forward[-1]:
            raise ValueError(
                f'state the axes, as in up = "z" and forward = "x": two of {" ".join(AXES)}'
            )
        named = all(isinstance(name, str) and name.strip() for name in self.parts)
        if not named or not len(set(self.parts)) == len(self.parts) <= _MOST_PARTS:
            raise ValueError(f"parts must be up to {_MOST_PARTS} different names")

    @property
    def axes(self) -> NDArray[np.float64]:
        """(3, 3) whose columns are forward, left and up."""
        forward, up = np.array(AXES[self.forward]), np.array(AXES[self.up])
        return np.column_stack([forward, np.cross(up, forward), up])


def included(root: Path) -> list[Path]:
    """The data sets that serve the categories which `root` lacks."""
    with about(root / DESCRIPTION):
        paths = _load(root).get("include", [])
        paths = [paths] if isinstance(paths, str) else paths
        if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
            raise ValueError("include must be a list of folders")
        folders = [root / Path(path).expanduser() for path in paths]
        if missing := [folder for folder in folders if not folder.is_dir()]:
            raise ValueError(f"the included {missing[0]} is no folder")
        return folders


def conventions(root: Path, category: str) -> Conventions:
    """The file's top-level settings, then those of the category's table."""
    with about(root / DESCRIPTION):
        entries = _load(root)
        tables = {name.lower(): v for name, v in entries.items() if isinstance(v, dict)}
        folders = {path.name.lower() for path in root.iterdir() if path.is_dir()}
        if unknown := sorted(tables.keys() - folders):
            raise ValueError(f"there is no folder for its table [{unknown[0]}]")
        shared = {k: v for k, v in entries.items() if k != "include" and not isinstance(v, dict)}
        values = shared | tables.get(category, {})
        kinds = {field.name: type(field.default) for field in fields(Conventions)}
        for key, value in values.items():
            if key not in kinds:
                raise ValueError(f"{key} is none of {', '.join(kinds)}, or a top-level include")
            values[key] = tuple(value) if isinstance(value, list) else value
            if type(values[key]) is not kinds[key]:
                kind = {str: "text in quotes", int: "a whole number", tuple: "a list"}[kinds[key]]
                raise ValueError(f"{key} must be {kind}, not {value!r}")
        for key in values.keys() & {"up", "forward"}:
            values[key] = values[key].lower().removeprefix("+")
        return Conventions(**values)


def _load(root: Path) -> dict[str, Any]:
    path = root / DESCRIPTION
    return tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
