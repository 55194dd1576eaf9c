"""Completing cases and summing up the results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spovt_model.completer import Completer
from spovt_model.evaluation.cases import Case
from spovt_model.metrics import compare, mean_iou
from spovt_model.objects import Completion, Partial
from spovt_model.pictures import Cloud

POINTS = 16384
"""The size of a completion in the paper's tables."""


@dataclass(frozen=True)
class Result:
    """Distances are in the true object frame, where the diagonal is 1."""

    cd_l2: float
    cd_l1: float
    f_score: float
    confidence: float
    confusion: NDArray[np.int64] | None
    picture: list[Cloud]


def complete(completer: Completer, case: Case, labels: bool, aligned: bool) -> Completion:
    """With `labels` the case's part labels are given; with `aligned`, its true box."""
    box = case.box if aligned else None
    partial = Partial(case.points, case.category, case.parts if labels else None, box)
    return completer.complete_batch([partial], POINTS, case.up, case.viewpoint, not case.box)[0]


def score(completer: Completer, case: Case, labels: bool = False, aligned: bool = False) -> Result:
    out = complete(completer, case, labels, aligned)
    points, truth = case.to_object(out.points), case.to_object(case.truth)
    match, confusion = compare(points, truth), None
    if case.truth_parts is not None:
        count = len(completer.categories[case.category])
        confusion = match.confusion(out.parts, case.truth_parts, count)
    picture: list[Cloud] = [
        (case.to_object(case.points), None),
        (points.astype(np.float32), out.parts),
        (truth.astype(np.float32), case.truth_parts),
    ]
    return Result(match.cd_l2, match.cd_l1, match.f_score, out.confidence, confusion, picture)


def summarise(results: Sequence[Result]) -> dict[str, float | None]:
    """One category's figures in the paper's units: CD-L2 x 10^4, CD-L1 x 10^3, mIoU in %."""
    if not results:
        return dict.fromkeys(("cd_l2", "cd_l1", "f_score", "miou"))
    confusions = [r.confusion for r in results if r.confusion is not None]
    return {
        "cd_l2": 1e4 * float(np.mean([r.cd_l2 for r in results])),
        "cd_l1": 1e3 * float(np.mean([r.cd_l1 for r in results])),
        "f_score": float(np.mean([r.f_score for r in results])),
        "miou": 100 * mean_iou(np.sum(confusions, 0)) if confusions else None,
    }
