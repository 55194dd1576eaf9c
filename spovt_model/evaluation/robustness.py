"""What bad input costs: the same sensor views, spoiled in one way at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from numpy.random import Generator

from spovt_model.completer import Completer
from spovt_model.data.bank import ShapeBank
from spovt_model.data.corruption import add_outliers
from spovt_model.data.sensor import Sensor
from spovt_model.data.simulator import CLEAN
from spovt_model.evaluation.cases import Case, simulated_cases
from spovt_model.evaluation.scoring import complete, score, summarise
from spovt_model.objects import LOW_CONFIDENCE, Box


def _box(case: Case) -> tuple[Box, float]:
    assert case.box is not None
    return case.box, float(np.linalg.norm(case.box.size))


def _rows(case: Case, rows: np.ndarray) -> Case:
    parts = None if case.parts is None else case.parts[rows]
    return replace(case, points=case.points[rows], parts=parts)


def _with_count(count: int, case: Case, rng: Generator) -> Case:
    """Points beyond those of the view are further noisy returns from the same surface."""
    known = len(case.points)
    case = _rows(case, np.resize(rng.permutation(known), count))
    noise = rng.normal(0, 0.002 * _box(case)[1], (count, 3)) * (np.arange(count) >= known)[:, None]
    return replace(case, points=case.points + noise)


def _outliers(case: Case, rng: Generator) -> Case:
    box, scale = _box(case)
    x, y, z = torch.tensor(case.to_object(np.array([case.viewpoint]))).float().T
    sensor = Sensor(y.atan2(x), z.atan2(x.hypot(y)), torch.tensor([2.0]), 0 * x, 0 * x)
    floor, share = torch.tensor([[-box.size[2] / scale / 2], [0.1]]).float()
    points = add_outliers(
        torch.tensor(case.to_object(case.points))[None].float(), sensor, floor, share
    )
    return replace(case, points=points[0].numpy() @ box.rotation.T * scale + box.center)


def _wrong_up(case: Case, rng: Generator) -> Case:
    lean, angle = np.tan(np.radians(5)), rng.uniform(0, 2 * np.pi)
    return replace(case, up=(lean * np.cos(angle), lean * np.sin(angle), 1))


def _half_occluded(case: Case, rng: Generator) -> Case:
    sideways = case.points @ np.cross(case.up, case.viewpoint - _box(case)[0].center)
    return _rows(case, np.flatnonzero(sideways >= np.median(sideways)))


def _asymmetric(case: Case, rng: Generator) -> Case:
    """The left side grows 30 % longer and wider than it was, and the right side shrinks."""
    box, scale = _box(case)

    def bend(points: np.ndarray) -> np.ndarray:
        local = case.to_object(points)
        local[:, :2] *= 1 + 0.3 * (2 * local[:, 1:2] * scale / box.size[1]).clip(-1, 1)
        return local @ box.rotation.T * scale + box.center

    return replace(case, points=bend(case.points), truth=bend(case.truth))


def _wrong_labels(case: Case, rng: Generator) -> Case:
    if case.parts is None:
        return case
    count = int(case.parts.max()) + 1
    other = (case.parts + rng.integers(1, max(count, 2), len(case.parts))) % count
    return replace(case, parts=np.where(rng.random(len(other)) < 0.1, other, case.parts))


_Spoil = Callable[[Case, Generator], Case]
CONDITIONS: dict[str, tuple[_Spoil, bool]] = {
    "As seen": (lambda case, _: case, False),
    **{f"{n:,} points": (partial(_with_count, n), False) for n in (20, 100, 1000, 60_000)},
    "10 % outliers and mask bleed": (_outliers, False),
    "Up wrong by 5°": (_wrong_up, False),
    "Half occluded": (_half_occluded, False),
    "Asymmetric": (_asymmetric, False),
    "Part labels given": (lambda case, _: case, True),
    "10 % wrong part labels": (_wrong_labels, True),
}
"""Each condition's change to a case, and whether the part labels are passed on."""


def robustness(
    completer: Completer, category: str, bank: ShapeBank
) -> dict[str, dict[str, float | None]]:
    """One category's figures under each condition."""
    cases, rng = simulated_cases(bank, category, CLEAN, canonical=False), np.random.default_rng(0)
    return {
        name: summarise([score(completer, spoil(case, rng), labels) for case in cases])
        for name, (spoil, labels) in CONDITIONS.items()
    }


def refusals(completer: Completer, category: str, bank: ShapeBank) -> dict[str, float | None]:
    """The share in % of low confidences: for the category itself, and for clutter named so."""
    doubted: dict[str, list[bool]] = {}
    for group in range(2):
        for case in simulated_cases(bank, category, CLEAN, canonical=False, group=group):
            if len(case.points) >= 30:
                out = complete(completer, case, labels=False, aligned=False)
                kind = case.name.split("-")[0] if group else "the category itself"
                doubted.setdefault(kind, []).append(out.confidence < LOW_CONFIDENCE)
    return {kind: 100 * float(np.mean(flags)) for kind, flags in doubted.items()}
