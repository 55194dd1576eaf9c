"""Run by torchrun: each process updates a model on its half of a batch, and saves the result.

Before they join, each also makes the same updates alone, on the whole batch.
"""

import sys
from copy import deepcopy
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import distributed
from torch.utils._pytree import tree_map

from spovt_model.data.bank import ShapeBank
from spovt_model.data.simulator import Conditions, Simulator
from spovt_model.data.sources import read_shapes
from spovt_model.training.batches import draw_batch
from spovt_model.training.config import TrainConfig
from spovt_model.training.start import starting_model
from spovt_model.training.trainer import Trainer

SIZE = 32


def updated(size, rows):
    config = TrainConfig(preset="tiny", batch=size, mixed_precision=False)
    trainer = Trainer(deepcopy(start), simulator, config)
    trainer.schedule(step=1000, progress=0.5)
    trainer.update(tree_map(lambda values: values[rows], batch))
    before = dict(start.named_parameters())
    parameters = list(trainer.model.named_parameters())
    changes = {f"change/{name}": (value - before[name]).detach() for name, value in parameters}
    return changes | {f"gradient/{name}": value.grad.clone() for name, value in parameters}


torch.manual_seed(0)
shapes = read_shapes(None, ["chair", "table"], "train", 3)
start = starting_model(TrainConfig(preset="tiny"), shapes.categories)
with torch.no_grad():  # layers that start at zero would hide the gradients of all before them
    for parameter in start.parameters():
        parameter += 0.01 * torch.randn_like(parameter)
bank = ShapeBank(shapes, 4096, torch.device("cpu"))
simulator = Simulator(bank, Conditions(), start.config.input_points)
batch = draw_batch(simulator, start.config, SIZE, 0.4)
alone = updated(SIZE, slice(None))

distributed.init_process_group("gloo")
rank, half, folder = distributed.get_rank(), SIZE // 2, Path(sys.argv[1])
save_file(updated(half, slice(rank * half, (rank + 1) * half)), folder / f"{rank}.safetensors")
if rank == 0:
    save_file(alone, folder / "alone.safetensors")
distributed.destroy_process_group()
