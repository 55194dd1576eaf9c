"""The paper's Table 2, and the same figures for a sensor's views."""

from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from tqdm import tqdm

from spovt_model.completer import Completer
from spovt_model.data.bank import ShapeBank
from spovt_model.data.simulator import CLEAN
from spovt_model.evaluation.cases import SENSOR, Case, simulated_cases
from spovt_model.evaluation.scoring import Result, score, summarise
from spovt_model.evaluation.tables import table
from spovt_model.pictures import draw_clouds

Report = dict[str, dict[str, float | None]]
"""One category's figures, for each way of completing."""


def evaluate_category(
    completer: Completer, category: str, bank: ShapeBank, given: list[Case] | None, gallery: Path
) -> Report:
    """Score the `given` aligned views, or else simulated ones, and a sensor's views of `bank`."""
    aligned = given or simulated_cases(bank, category, CLEAN, canonical=True)
    sensed = simulated_cases(bank, category, SENSOR, canonical=False)
    ways = {
        "SPoVT": ([case for case in aligned if case.parts is not None], {"labels": True}),
        "SPoVT*": (aligned, {}),
        "sensor": (sensed, {}),
        "sensor, true box": (sensed, {"aligned": True}),
    }
    report = {}
    for way, (cases, options) in ways.items():
        progress = tqdm(cases, f"{category}, {way}", disable=None, leave=False)
        results = [score(completer, case, **options) for case in progress]
        report[way] = summarise(results) | {"views": len(results)}
        if way == "SPoVT*":
            _draw(results, gallery / f"{category}-aligned.png")
        if way == "sensor":
            _draw(results, gallery / f"{category}-sensor.png")
            ranks = spearmanr([-r.confidence for r in results], [r.cd_l1 for r in results])
            report[way]["spearman"] = float(ranks.statistic) if len(results) > 2 else None
    return report


def tables(reports: dict[str, Report]) -> str:
    def row(way: str, figure: str) -> dict[str, float | None]:
        return {category: report[way][figure] for category, report in reports.items()}

    names = {"cd_l2": "CD-L2", "miou": "mIoU", "cd_l1": "CD-L1", "f_score": "F-score"}
    paper = {
        f"{way} {name}": row(way, figure)
        for way in ("SPoVT", "SPoVT*")
        for figure, name in names.items()
    }
    sensor = {name: row("sensor", figure) for figure, name in names.items()}
    boxed = sensor["CD-L1 in the true box"] = row("sensor, true box", "cd_l1")
    sensor["Ratio of the two CD-L1"] = {
        category: value and value / (boxed[category] or np.inf)
        for category, value in sensor["CD-L1"].items()
    }
    sensor["Confidence against error, Spearman"] = row("sensor", "spearman")
    return f"{table('Aligned views', paper)}\n\n{table('Sensor views', sensor)}"


def _draw(results: list[Result], path: Path) -> None:
    """The three worst results, then three spread over the rest down to the best."""
    ranked = sorted(results, key=lambda result: -result.cd_l2)
    rest = np.linspace(0, len(ranked) - 1, 4).round().astype(int)
    places = sorted({*range(min(3, len(ranked))), *rest.tolist()})
    draw_clouds(path, [ranked[i].picture for i in places], ["input", "completed", "truth"])
