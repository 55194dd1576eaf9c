"""Pairs of a partial view and its whole shape: PCN (Yuan et al. 2018) and the SPoVT authors' set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spovt_model.data.shapenetpart import PART_NAMES
from spovt_model.data.shapes import Split
from spovt_model.data.synsets import SYNSETS


@dataclass(frozen=True)
class Pair:
    """Points are in ShapeNet's frame, and parts count from 0 within the category."""

    name: str
    category: str
    partial: NDArray[np.float32]  # (N, 3)
    partial_parts: NDArray[np.uint8] | None  # (N,)
    complete: NDArray[np.float32]  # (M, 3)
    complete_parts: NDArray[np.uint8] | None  # (M,)


def read_pairs(
    root: Path, categories: Sequence[str], split: Split, limit: int | None = None
) -> list[Pair] | None:
    """At most `limit` pairs of each category, or None if `root` is in neither layout."""
    pcn = any(root.glob("*/complete/[0-9]*"))
    if not pcn and not any(root.glob("*/*/*/gt_with_seg.npy")):
        return None
    pairs = []
    for category in categories:
        synset = SYNSETS.get(category, category)
        if pcn:
            views = sorted((root / split / "partial" / synset).glob("*/*.pcd"))
            found = [
                (v, root / split / "complete" / synset / f"{v.parent.name}.pcd") for v in views
            ]
        else:
            views = sorted((root / split / synset).glob("*/partial/*.npy"))
            found = [(view, view.parents[1] / "gt_with_seg.npy") for view in views]
        if not found:
            raise ValueError(f"{root / split} has no {category}")
        for view, whole in found[:limit]:
            name = whole.stem if pcn else whole.parent.name
            pairs.append(Pair(name, category, *_read(view, category), *_read(whole, category)))
    return pairs


def _read(path: Path, category: str) -> tuple[NDArray[np.float32], NDArray[np.uint8] | None]:
    if path.suffix == ".pcd":
        import open3d

        return np.asarray(open3d.io.read_point_cloud(path).points, np.float32), None
    rows = np.load(path)
    first = sum(len(parts) for name, parts in PART_NAMES.items() if name < category)
    return rows[:, :3].astype(np.float32), (rows[:, -1] - first).astype(np.uint8)
