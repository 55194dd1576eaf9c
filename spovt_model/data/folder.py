"""A user's own shapes: a folder of meshes or clouds for each category."""

from collections.abc import Sequence
from functools import partial
from hashlib import file_digest
from pathlib import Path

import numpy as np

from spovt_model.data.checking import read_all
from spovt_model.data.description import WHOLE, Conventions, conventions
from spovt_model.data.holdout import FOLDERS, held_out
from spovt_model.data.shapes import Shape, ShapeSet, Split
from spovt_model.data.surfaces import SHAPE_SUFFIXES, read_surface
from spovt_model.io import files_in
from spovt_model.io.cloud import about

_NOTES = ("readme", "license", "licence")


def folder_categories(root: Path) -> dict[str, Path]:
    """The folder of each category, by its name in lower case."""
    folders = (path for path in sorted(root.iterdir()) if not path.name.startswith("."))
    return {path.name.lower(): path for path in folders if path.is_dir()}


def read_folder(
    root: Path, categories: Sequence[str], split: Split, limit: int | None = None
) -> ShapeSet:
    folders, names, readers = folder_categories(root), {}, []
    for category in categories:
        rules = conventions(root, category)
        names[category] = rules.parts or WHOLE
        files = _split(folders[category], split)[:limit]
        readers += [partial(_read, path, category, rules) for path in files]
    return ShapeSet(names, read_all(readers, split))


def _split(folder: Path, split: Split) -> list[Path]:
    """A split's files. Without a test folder, the validation files serve for testing."""
    splits: dict[Split, list[Path]] = {name: [] for name in FOLDERS}
    for path in files_in(folder, SHAPE_SUFFIXES, "**/*"):
        if path.stem.lower() not in _NOTES:
            top = path.relative_to(folder).parts[0].lower()
            splits[next((name for name in FOLDERS if top in FOLDERS[name]), "train")].append(path)

    with about(folder):
        if not any(splits.values()):
            raise ValueError(f"it has no file that ends in {' '.join(SHAPE_SUFFIXES)}")
        if split == "test" and splits["test"]:
            return splits["test"]
        if not splits["val"]:  # files that differ only in their extension are one shape
            shapes = {
                path: path.relative_to(folder).with_suffix("").as_posix()
                for path in splits["train"]
            }
            held = held_out(shapes.values())
            splits["val"] = [path for path, name in shapes.items() if name in held]
        if split != "train":
            return splits["val"]
        reserved = set(map(_digest, splits["val"] + splits["test"]))  # and so are any copies
        if not (files := [path for path in splits["train"] if _digest(path) not in reserved]):
            raise ValueError("all of its shapes are for validation or testing, or copies of those")
        return files


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()


def _read(path: Path, category: str, rules: Conventions) -> Shape:
    points, parts = read_surface(path, rules)
    centred = (points - points.mean(0)) @ rules.axes  # before 32 bits would round UTM away
    return Shape(path.stem, category, centred.astype(np.float32), parts)
