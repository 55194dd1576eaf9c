"""Partial views with their whole shapes: PCN (Yuan et al. 2018) and the SPoVT authors' set."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spovt_model.data.checking import checked_parts, checked_points, read_all
from spovt_model.data.description import WHOLE
from spovt_model.data.holdout import FOLDERS, held_out
from spovt_model.data.shapenetpart import PART_NAMES, first_part
from spovt_model.data.shapes import Shape, ShapeSet, Split
from spovt_model.data.synsets import SYNSETS
from spovt_model.geometry.rotations import SHAPENET_AXES
from spovt_model.io import files_in, read_cloud
from spovt_model.io.cloud import about

_TRUTH = "gt_with_seg.npy"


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
    data = PairSet.at(root)
    return data.read_pairs(categories, split, limit) if data else None


@dataclass(frozen=True)
class PairSet:
    """A folder in the authors' layout, which is `labelled`, or in PCN's."""

    root: Path
    labelled: bool

    @classmethod
    def at(cls, root: Path) -> Self | None:
        for folder in _split_folders(root, *FOLDERS):
            if (folder / "complete").is_dir():
                return cls(root, False)
            if any(folder.glob(f"*/*/{_TRUTH}")):
                return cls(root, True)
        return None

    def categories(self) -> list[str]:
        folders = _split_folders(self.root, *FOLDERS)
        return [
            name
            for name in SYNSETS
            if any(self._shapes_folder(folder, name).is_dir() for folder in folders)
            and (name in PART_NAMES or not self.labelled)
        ]

    def read_shapes(self, categories: Sequence[str], split: Split, limit: int | None) -> ShapeSet:
        """The whole shapes alone."""
        readers = [
            partial(self._shape, name, category, path)
            for category in categories
            for name, path in list(self._wholes(category, split).items())[:limit]
        ]
        names = {name: PART_NAMES[name] if self.labelled else WHOLE for name in categories}
        return ShapeSet(names, read_all(readers, split))

    def read_pairs(self, categories: Sequence[str], split: Split, limit: int | None) -> list[Pair]:
        """Empty views are left out. Under a limit, every shape's first view comes first."""
        readers = []
        for category in categories:
            views = sorted(
                (rank, name, view, whole)
                for name, whole in self._wholes(category, split).items()
                for rank, view in enumerate(self._views(whole))
            )
            if not views:
                raise ValueError(f"{self.root} has no partial views of {category} for {split}")
            readers += [partial(self._pair, category, *view[1:]) for view in views[:limit]]
        return [pair for pair in read_all(readers, split) if len(pair.partial)]

    def _shapes_folder(self, folder: Path, category: str) -> Path:
        return (folder if self.labelled else folder / "complete") / SYNSETS[category]

    def _wholes(self, category: str, split: Split) -> dict[str, Path]:
        """Each whole shape's file. Without a validation folder, a share of training's serves."""
        if category not in (known := self.categories()):
            raise ValueError(f"{self.root} has no {category}, only {', '.join(known)}")
        carved = split != "test" and not _split_folders(self.root, "val")
        source: Split = "train" if carved else split
        files = {
            path.parent.name if self.labelled else path.stem: path
            for folder in _split_folders(self.root, source)
            for path in files_in(
                self._shapes_folder(folder, category),
                (".npy", ".pcd", ".ply"),
                f"*/{_TRUTH}" if self.labelled else "*",
            )
        }
        if not files:
            raise ValueError(f"{self.root / source} has no {category}")
        if not carved:
            return files
        with about(self.root / source / category):
            held = held_out(files)
        return {name: path for name, path in files.items() if (name in held) == (split == "val")}

    def _views(self, whole: Path) -> list[Path]:
        if self.labelled:
            return files_in(whole.parent / "partial", (".npy",))
        return files_in(whole.parents[2] / "partial" / whole.parent.name / whole.stem, (".pcd",))

    def _read(self, path: Path, category: str) -> tuple[NDArray, NDArray[np.uint8] | None]:
        cloud = read_cloud(path)
        points = cloud.points.astype(np.float32)
        if not self.labelled:
            return points, None
        with about(path):
            if not cloud.fields:
                raise ValueError("it has no column of part labels")
            *_, labels = cloud.fields.values()
            parts = checked_parts(labels, len(points), PART_NAMES[category], first_part(category))
        return points, parts

    def _whole(self, path: Path, category: str) -> tuple[NDArray, NDArray[np.uint8] | None]:
        points, parts = self._read(path, category)
        with about(path):
            return checked_points(points), parts

    def _pair(self, category: str, name: str, view: Path, whole: Path) -> Pair:
        return Pair(name, category, *self._read(view, category), *self._whole(whole, category))

    def _shape(self, name: str, category: str, path: Path) -> Shape:
        points, parts = self._whole(path, category)
        parts = np.zeros(len(points), np.uint8) if parts is None else parts
        return Shape(name, category, (points @ SHAPENET_AXES).astype(np.float32), parts)


def _split_folders(root: Path, *splits: Split) -> list[Path]:
    folders = (root / name for split in splits for name in FOLDERS[split])
    return [folder for folder in folders if folder.is_dir()]
