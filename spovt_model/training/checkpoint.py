"""Checkpoints: model files that also hold the optimisers' state and how far the run has come."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor

from spovt_model.model_file import load_training, save_model
from spovt_model.training.trainer import Trainer


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0
    best: float | None = None
    """The lowest validation score so far."""


def describe(trainer: Trainer, progress: Progress) -> dict[str, object]:
    """The record of a run that its files carry. It names no folders."""
    config = asdict(trainer.config)
    config.update(batch=trainer.batch, optimizer=trainer.kind, learning_rate=trainer.peak_rate)
    for name in ("data", "out", "start_from"):
        config[name] = config[name] and Path(config[name]).name
    return {"config": config, "progress": asdict(progress)}


def save_checkpoint(trainer: Trainer, progress: Progress, path: Path) -> None:
    names: dict[Tensor, str] = {p: name for name, p in trainer.model.named_parameters()}
    state = {
        f"{names[parameter]}/{key}": value
        for optimizer in trainer.optimizers
        for parameter, entries in optimizer.state.items()
        for key, value in entries.items()
    }
    save_model(trainer.model, path, describe(trainer, progress), state)


def restore(trainer: Trainer, path: Path) -> Progress:
    """Give the trainer of a checkpoint's model that checkpoint's state."""
    record, state = load_training(path)
    if (kind := record["config"]["optimizer"]) != trainer.kind:
        raise ValueError(f"{path} was trained with the optimizer {kind}, not {trainer.kind}")
    parameters: dict[str, Tensor] = dict(trainer.model.named_parameters())
    owners: dict[Tensor, torch.optim.Optimizer] = {
        parameter: optimizer
        for optimizer in trainer.optimizers
        for group in optimizer.param_groups
        for parameter in group["params"]
    }
    for entry, value in state.items():
        name, key = entry.split("/")
        owners[parameters[name]].state[parameters[name]][key] = value.to(trainer.device)
    return Progress(**record["progress"])
