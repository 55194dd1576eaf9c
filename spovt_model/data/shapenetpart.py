"""ShapeNetPart (Yi et al. 2016), in the two layouts in which it is downloaded."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from spovt_model.data.checking import checked_parts, checked_points, read_all, read_numbers
from spovt_model.data.shapes import Shape, ShapeSet, Split
from spovt_model.geometry.rotations import SHAPENET_AXES
from spovt_model.io.cloud import about, parsing

INDEX = "synsetoffset2category.txt"

PART_NAMES = {
    "airplane": ("body", "wing", "tail", "engine"),
    "bag": ("handle", "body"),
    "cap": ("crown", "peak"),
    "car": ("roof", "hood", "wheel", "body"),
    "chair": ("back", "seat", "leg", "arm"),
    "earphone": ("earphone", "headband", "cord"),
    "guitar": ("head", "neck", "body"),
    "knife": ("blade", "handle"),
    "lamp": ("base", "shade", "canopy", "tube"),
    "laptop": ("keyboard", "screen"),
    "motorbike": ("gas tank", "seat", "wheel", "handle", "light", "body"),
    "mug": ("handle", "body"),
    "pistol": ("barrel", "handle", "trigger"),
    "rocket": ("body", "fin", "nose"),
    "skateboard": ("wheel", "deck", "truck"),
    "table": ("top", "leg", "support"),
}


def first_part(category: str) -> int:
    """Where a category starts in the numbering of all 50 parts."""
    return sum(len(parts) for name, parts in PART_NAMES.items() if name < category)


def shapenetpart_categories(root: Path) -> dict[str, str]:
    """The folder of each category."""
    with about(root / INDEX), parsing("category list"):
        rows = (root / INDEX).read_text("utf-8-sig").split()
        folders = dict(zip(map(str.lower, rows[::2]), rows[1::2], strict=True))
    return {name: folder for name, folder in folders.items() if name in PART_NAMES}


def read_shapenetpart(
    root: Path, categories: Sequence[str], split: Split, limit: int | None = None
) -> ShapeSet:
    """Read one split of the given categories, at most `limit` shapes of each."""
    folders = shapenetpart_categories(root)
    wanted = {folders[category]: category for category in categories}
    listing = root / "train_test_split" / f"shuffled_{split}_file_list.json"
    with about(listing), parsing("list of shapes"):
        entries = [entry.split("/")[1:] for entry in json.loads(listing.read_bytes())]
    readers, counts = [], Counter[str]()
    for synset, name in entries:
        if synset in wanted and counts[synset] != limit:
            counts[synset] += 1
            readers.append(partial(_read, root / synset, name, wanted[synset]))
    return ShapeSet({name: PART_NAMES[name] for name in categories}, read_all(readers, split))


def _read(folder: Path, name: str, category: str) -> Shape:
    if (folder / "points").is_dir():
        path = folder / "points" / f"{name}.pts"
        label_path = folder / "points_label" / f"{name}.seg"
        rows, labels, first = read_numbers(path), read_numbers(label_path), 1
    else:  # the `_normal` layout: x y z, a normal, and the part
        path = label_path = folder / f"{name}.txt"
        rows = read_numbers(path)
        labels, first = rows[:, -1], first_part(category)
    with about(path):
        points = checked_points(rows[:, :3]) @ SHAPENET_AXES
    with about(label_path):
        parts = checked_parts(labels, len(points), PART_NAMES[category], first)
    return Shape(name, category, points.astype(np.float32), parts)
