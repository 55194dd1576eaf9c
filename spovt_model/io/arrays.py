"""Bare arrays: NumPy's .npy, and KITTI's .bin with SemanticKITTI's .label."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

from spovt_model.io.cloud import Cloud, check_count, column_names, parsing

_KITTI = ("x", "y", "z", "intensity")
_MOST_COLUMNS = 16  # a wider array with few rows has a point in each column


def read_npy(path: Path, columns: Sequence[str]) -> Cloud:
    """Read (N, 3 or more), its transpose, an organised (H, W, 3 or more), or named fields."""
    with parsing("NPY"):
        array = open_memmap(path, "r")
    if array.dtype.names:
        check_count(array.size)
        records = np.array(array).ravel()
        return Cloud.from_columns({name: records[name] for name in array.dtype.names})
    if array.ndim == 2 and 3 <= array.shape[0] <= _MOST_COLUMNS < array.shape[1]:
        array = array.T
    if array.ndim not in (2, 3) or not 3 <= array.shape[-1] <= _MOST_COLUMNS:
        raise ValueError(f"an array of (N, 3 to {_MOST_COLUMNS}) is needed, not {array.shape}")
    if array.dtype.kind not in "fiu":
        raise ValueError(f"an array of numbers is needed, not of {array.dtype}")
    width = array.shape[-1]
    check_count(array.size // width)
    rows = np.array(array).reshape(-1, width)
    return Cloud.from_columns(dict(zip(column_names(width, columns), rows.T, strict=True)))


def read_kitti(path: Path, columns: Sequence[str]) -> Cloud:
    """Read 32-bit floats, and the labels of the same name beside them or in ../labels."""
    names = column_names(len(columns or _KITTI), columns or _KITTI)
    count, rest = divmod(path.stat().st_size, 4 * len(names))
    check_count(count)
    rows = np.fromfile(path, "<f4", count * len(names)).reshape(count, len(names))
    # Read with the wrong width, coordinates land among the intensities.
    if rest or (not columns and (rows[:, 3] < 0).mean() > 0.01):
        raise ValueError(
            f"it is not rows of {' '.join(names)} as 32-bit floats: it is cut short, or needs"
            " --columns (nuScenes has x y z intensity ring)"
        )
    fields = dict(zip(names, rows.T, strict=True))
    for folder in (path.parent, path.absolute().parent.parent / "labels"):
        for labels in (folder / f"{path.stem}.label", folder / f"{path.stem}.LABEL"):
            if labels.is_file():
                if (size := labels.stat().st_size) != 4 * count:
                    raise ValueError(f"it has {count:,} points, but {labels} has {size // 4:,}")
                fields["label"] = np.fromfile(labels, "<u4")
                return replace(Cloud.from_columns(fields), semantic_kitti=True)
    return Cloud.from_columns(fields)
