"""The paper's Tables 3 and 4 at a small budget: `python scripts/ablate.py --data DATA`."""

from dataclasses import replace
from pathlib import Path

import tyro

from spovt_model.commands.scoring_options import ScoringOptions
from spovt_model.data.simulator import CLEAN
from spovt_model.evaluation.cases import simulated_cases
from spovt_model.evaluation.scoring import score, summarise
from spovt_model.training.config import TrainConfig
from spovt_model.training.loop import MODEL, train

SWITCHES = ("reconstruction", "ratio_predictor", "semantic_vae", "gated_chamfer")


def main(data: Path, steps: int = 800, seed: int = 0, out: Path = Path("runs/ablations")) -> None:
    """Train the `tiny` preset on aligned views, and print its CD-L2 and mIoU with labels given.

    Args:
        data: ShapeNetPart.
        steps: for each category of a model.
        seed: of the weights and the views.
        out: folder for the runs, which resume.
    """
    base = TrainConfig(data, preset="tiny", max_shapes=200, canonical_share=1, validations=1)
    runs = {
        name: replace(base, categories=("chair",), **dict.fromkeys(SWITCHES[count:], False))
        for count, name in enumerate("ABCDE")
    }
    for categories in (("airplane",), ("car",), ("airplane", "car")):
        runs["+".join(categories)] = replace(base, categories=categories)

    for name, config in runs.items():
        folder = out / f"{name}-{seed}"
        train(replace(config, out=folder, steps=steps * len(config.categories), seed=seed))
        options = ScoringOptions(data, folder / MODEL, limit=60)
        completer = options.completer()
        for category, bank in options.banks(completer):
            cases = simulated_cases(bank, category, CLEAN, canonical=True)
            figures = summarise([score(completer, case, labels=True) for case in cases])
            print(f"| {name} | {category} | {figures['cd_l2']:.2f} | {figures['miou']:.1f} |")


if __name__ == "__main__":
    tyro.cli(main)
