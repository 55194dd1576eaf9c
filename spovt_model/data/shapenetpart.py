"""ShapeNetPart (Yi et al. 2016), as downloaded."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from spovt_model.data.shapes import Shape, ShapeSet, Split
from spovt_model.geometry.frames import SHAPENET_AXES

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


def read_shapenetpart(
    root: Path, categories: Sequence[str], split: Split, limit: int | None = None
) -> ShapeSet:
    """Read one split of the given categories, at most `limit` shapes of each."""
    rows = (root / "synsetoffset2category.txt").read_text().split()
    names = {synset: name.lower() for name, synset in zip(rows[::2], rows[1::2], strict=True)}
    if missing := set(categories) - set(names.values()):
        raise ValueError(f"{root} has no {sorted(missing)}, only {sorted(names.values())}")

    listing = root / "train_test_split" / f"shuffled_{split}_file_list.json"
    shapes, counts = [], Counter[str]()
    for entry in tqdm(
        json.loads(listing.read_text()), f"reading {split}", disable=None, leave=False
    ):
        _, synset, name = entry.split("/")
        category = names[synset]
        if category in categories and counts[category] != limit:
            counts[category] += 1
            points = np.loadtxt(root / synset / "points" / f"{name}.pts") @ SHAPENET_AXES
            parts = np.loadtxt(root / synset / "points_label" / f"{name}.seg", np.uint8) - 1
            shapes.append(Shape(name, category, points.astype(np.float32), parts))
    return ShapeSet({category: PART_NAMES[category] for category in categories}, shapes)
