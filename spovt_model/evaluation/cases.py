"""The views that a model is scored on."""

from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils._pytree import tree_map

from spovt_model.data.bank import ShapeBank
from spovt_model.data.pairs import read_pairs
from spovt_model.data.shapes import Split
from spovt_model.data.simulator import CLEAN, Conditions, Simulator
from spovt_model.geometry.rotations import SHAPENET_AXES, about_z
from spovt_model.objects import Box

SENSOR = replace(CLEAN, occluded=Conditions.occluded, outliers=Conditions.outliers, tilted=0.4)
"""What a sensor view meets, beside noise: occluders, outliers and a slope."""

_VIEW_POINTS = 4096


@dataclass(frozen=True)
class Case:
    """A view and its truth. Without a `box` it is in ShapeNet's frame."""

    name: str
    category: str
    points: NDArray
    parts: NDArray | None
    truth: NDArray
    truth_parts: NDArray | None
    box: Box | None = None
    viewpoint: tuple[float, ...] = (0, 0, 0)
    up: tuple[float, ...] = (0, 0, 1)

    def to_object(self, points: NDArray) -> NDArray:
        """`points` in the true object frame: x forward, z up, and a diagonal of 1."""
        if self.box is None:
            return points @ SHAPENET_AXES
        return (points - self.box.center) @ self.box.rotation / np.linalg.norm(self.box.size)


def given_cases(root: Path | None, category: str, split: Split, limit: int) -> list[Case] | None:
    """The data set's own partial views, if it has any."""
    pairs = root and read_pairs(root, [category], split, limit)
    if not isinstance(pairs, list):
        return None
    return [
        Case(p.name, category, p.partial, p.partial_parts, p.complete, p.complete_parts)
        for p in pairs
    ]


def simulated_cases(
    bank: ShapeBank, category: str, conditions: Conditions, canonical: bool, group: int = 0
) -> list[Case]:
    """One view, always the same, of each shape in a `group` of the bank."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    simulator = Simulator(bank, conditions, _VIEW_POINTS)
    first, cases = int(bank.first[group]), []
    for chunk in batched(range(first, first + int(bank.count[group])), 32):
        index = torch.tensor(chunk, device=bank.count.device)
        flags = torch.full_like(index, canonical, dtype=torch.bool)
        example = simulator(index, torch.full_like(index, group), flags)
        views, seen_parts, _, truth, truth_parts, pose = tree_map(
            lambda x: x.cpu().numpy(), example
        )
        for row, shape in enumerate(chunk):
            count = views.lengths[row]
            points, parts = views.points[row, :count], seen_parts[row, :count]
            case = Case(bank.names[shape], category, points, parts, truth[row], truth_parts[row])
            if simulator.most_parts == 1:  # the data set has no part labels
                case = replace(case, parts=None, truth_parts=None)
            if canonical:
                case = replace(
                    case, points=points @ SHAPENET_AXES.T, truth=truth[row] @ SHAPENET_AXES.T
                )
            else:
                size, center = pose.size[row].astype(float), rng.uniform(-50, 50, 3)
                sensor = center + views.to_sensor[row] * 3 * np.linalg.norm(size)
                box = Box(center, size, about_z(pose.yaw[row]))
                case = replace(case, points=points + center, truth=truth[row] + center)
                case = replace(case, box=box, viewpoint=tuple(sensor))
            cases.append(case)
    return cases
