"""Whole, part-labelled shapes: what training learns from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spovt_model.config import Categories

Split = Literal["train", "val", "test"]


@dataclass(frozen=True)
class Shape:
    """Points on a whole surface with x forward and z up, in any unit and at any place."""

    name: str
    category: str
    points: NDArray[np.float32]  # (N, 3)
    parts: NDArray[np.uint8]  # (N,)


@dataclass(frozen=True)
class ShapeSet:
    categories: Categories
    shapes: list[Shape]
