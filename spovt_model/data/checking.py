"""The data check: every file of a split is read, and the bad ones are named together."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from spovt_model.io.cloud import about

MIN_POINTS = 100
_NAMED = 5  # bad files that one message names


def read_all[T](readers: Sequence[Callable[[], T]], what: str) -> list[T]:
    """Call each reader. Their errors, which name their files, are raised as one at the end."""
    results, faults = [], []
    for reader in tqdm(readers, f"reading {what}", disable=None, leave=False):
        try:
            results.append(reader())
        except (ValueError, OSError) as error:
            faults.append(str(error))
    if len(faults) > 1:
        rest = [f"and {len(faults) - _NAMED} more"] * (len(faults) > _NAMED)
        raise ValueError(f"{len(faults)} files are bad: {'; '.join(faults[:_NAMED] + rest)}")
    if faults:
        raise ValueError(faults[0])
    return results


def read_numbers(path: Path) -> NDArray[np.float64]:
    """The (rows, columns) of a plain table that a program wrote."""
    with about(path), warnings.catch_warnings(action="ignore"):  # of an empty file
        return np.loadtxt(path, ndmin=2, encoding="utf-8-sig")


def checked_points(points: NDArray[Any]) -> NDArray[Any]:
    """The (N, 3) points of a whole shape, if they can be trained on."""
    if len(points) < MIN_POINTS:
        raise ValueError(f"it has {len(points)} points, and a shape needs {MIN_POINTS}")
    if points.shape[1] != 3:
        raise ValueError(f"its points have {points.shape[1]} coordinates")
    if not (finite := np.isfinite(points).all(1)).all():
        raise ValueError(f"point {finite.argmin() + 1} is infinite or not a number")
    if np.count_nonzero(np.ptp(points, axis=0)) < 2:
        raise ValueError("its points all lie on one line")
    return points


def checked_parts(
    labels: NDArray[Any], count: int, names: Sequence[str], first: int
) -> NDArray[np.uint8]:
    """Parts from 0 for `count` labels, in which the first of `names` has the number `first`."""
    if labels.size != count:
        raise ValueError(f"it has {labels.size:,} labels, and {count:,} are needed")
    if (wrong := ~np.isin(labels, np.arange(len(names)) + first)).any():
        parts = ", ".join(f"{number} ({name})" for number, name in enumerate(names, first))
        raise ValueError(f"it has the label {labels[wrong][0]:g}, but the parts are {parts}")
    return (labels.ravel() - first).astype(np.uint8)
