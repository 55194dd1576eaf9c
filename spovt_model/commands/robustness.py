"""`spovt robustness`."""

from dataclasses import dataclass

from spovt_model.commands.scoring_options import ScoringOptions


@dataclass(frozen=True)
class Options(ScoringOptions):
    """Print what sparse, noisy, occluded and mislabelled input costs a model."""

    limit: int = 50
    """At most this many objects of each category, and of each kind of clutter."""


def run(options: Options) -> None:
    from spovt_model.evaluation.robustness import CONDITIONS, refusals, robustness
    from spovt_model.evaluation.tables import table

    completer, figures, doubts = options.completer(), {}, {}
    for category, bank in options.banks(completer, clutter=options.limit):
        figures[category] = robustness(completer, category, bank)
        doubts[category] = refusals(completer, category, bank)
    for figure, title in (("cd_l1", "CD-L1"), ("miou", "mIoU")):
        rows = {name: {c: f[name][figure] for c, f in figures.items()} for name in CONDITIONS}
        print(table(title, rows), end="\n\n")
    kinds = dict.fromkeys(kind for shares in doubts.values() for kind in shares)
    rows = {kind: {c: shares.get(kind) for c, shares in doubts.items()} for kind in kinds}
    print(table("Low confidence, %", rows))
