"""`spovt evaluate`."""

import json
from dataclasses import dataclass
from pathlib import Path

from spovt_model.commands.scoring_options import ScoringOptions
from spovt_model.files import atomic


@dataclass(frozen=True)
class Options(ScoringOptions):
    """Print the paper's Table 2 for a model, and its scores on simulated sensor views."""

    out: Path = Path("runs/evaluation")
    """Folder for scores.json and the gallery, which shows the worst cases first."""


def run(options: Options) -> None:
    from spovt_model.evaluation.benchmark import evaluate_category, tables
    from spovt_model.evaluation.cases import given_cases

    completer, reports = options.completer(), {}
    for category, bank in options.banks(completer):
        given = given_cases(options.data, category, options.split, options.limit)
        reports[category] = evaluate_category(completer, category, bank, given, options.out)
    with atomic(options.out / "scores.json") as draft:
        draft.write_text(json.dumps(reports, indent=2))
    print(tables(reports))
