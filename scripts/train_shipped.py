"""The shipped weights' recipe: `python scripts/train_shipped.py --data DATA`."""

from dataclasses import replace
from math import ceil
from pathlib import Path

import tyro

from spovt_model.training.config import TrainConfig
from spovt_model.training.heap import keep_freed_memory
from spovt_model.training.loop import CHECKPOINT, MODEL, train

MOST_SHAPES = 4000  # more than any category has
ALL = TrainConfig(batch=32, dense_points=8192, max_shapes=1000, validations=6)
POSE = replace(
    ALL, networks="pose", batch=80, dense_points=6144, canonical_share=0, learning_rate=0.0016
)
COMPLETION = replace(ALL, networks="completion", learning_rate=0.0012)

STAGES = (
    replace(ALL, steps=1335, batch=16, max_shapes=300),
    replace(POSE, steps=2300, batch=48, dense_points=8192, learning_rate=0.003),
    replace(ALL, steps=1538, max_shapes=400, learning_rate=0.003),
    replace(POSE, steps=6103, max_shapes=500),
    replace(COMPLETION, steps=3783, max_shapes=500, learning_rate=0.002),
    replace(POSE, steps=8922),
    replace(COMPLETION, steps=2565),
    replace(POSE, steps=8092),
    replace(COMPLETION, steps=2383),
    replace(POSE, steps=16053),
    replace(COMPLETION, steps=5688),
    replace(POSE, steps=6714, max_shapes=MOST_SHAPES, learning_rate=0.0008),
    replace(COMPLETION, steps=2022, max_shapes=MOST_SHAPES, learning_rate=0.0006),
)


def main(data: Path, out: Path = Path("runs/shipped"), share: float = 1) -> None:
    """Train from random weights, each stage from the one before. Run it again to resume.

    Args:
        data: ShapeNetPart.
        out: folder for the stages.
        share: of each stage's steps and shapes, for a shorter trial.
    """
    keep_freed_memory()
    start = None
    for number, stage in enumerate(STAGES, 1):
        print(f"Stage {number} of {len(STAGES)}: {stage.networks}")
        folder = out / str(number)
        steps, shapes = ceil(share * stage.steps), ceil(share * stage.max_shapes)
        train(
            replace(stage, data=data, out=folder, start_from=start, steps=steps, max_shapes=shapes)
        )
        start = str(folder / CHECKPOINT)
    print(f"The model is {folder / MODEL}")


if __name__ == "__main__":
    tyro.cli(main)
