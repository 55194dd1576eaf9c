"""The training loop."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from spovt_model.data.bank import ShapeBank
from spovt_model.data.simulator import Conditions, Simulator
from spovt_model.data.sources import read_shapes
from spovt_model.devices import pick_device
from spovt_model.model_file import load_model, save_model
from spovt_model.networks.model import Model
from spovt_model.pictures import cloud_grid
from spovt_model.training.checkpoint import Progress, describe, restore, save_checkpoint
from spovt_model.training.config import TrainConfig
from spovt_model.training.start import starting_model
from spovt_model.training.trainer import Trainer
from spovt_model.training.validation import Validation

MODEL, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
_SAVE_SECONDS = 600
_BAR = "{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"


def train(config: TrainConfig) -> Model:
    """Train until a limit is reached, from the checkpoint in `config.out` if there is one."""
    with _processes(pick_device(config.device)) as (device, rank):
        on_cuda, checkpoint = device.type == "cuda", config.out / CHECKPOINT
        if (config.out / MODEL).exists() and not checkpoint.exists():
            raise ValueError(f"{config.out} holds a model but no checkpoint: choose another --out")
        torch.manual_seed(config.seed)
        shapes = read_shapes(config.data, config.categories, "train", config.max_shapes)
        if checkpoint.exists():
            model = load_model(checkpoint)
            if model.categories != shapes.categories:
                raise ValueError(f"{checkpoint} is of other categories: choose another --out")
        else:
            model = starting_model(config, shapes.categories)

        dense = config.dense_points or (32768 if on_cuda else 8192)
        bank = ShapeBank(shapes, dense, device, clutter=min(max(len(shapes.shapes) // 20, 2), 100))
        simulator = Simulator(bank, Conditions(), model.config.input_points)
        trainer = Trainer(model.to(device), simulator, config)
        progress = restore(trainer, checkpoint) if checkpoint.exists() else Progress()

        reporter = None
        if rank == 0:
            torch.manual_seed(0)
            views = 256 if on_cuda else min(config.max_shapes or 48, 48)
            held_out = ShapeBank(
                read_shapes(config.data, config.categories, "val", views), dense, device
            )
            reporter = Reporter(trainer, Validation(held_out, model, views))
        # With the weights in the seed, a run that goes on from a model sees views new to it.
        weights = sum(weight.sum().item() for weight in model.parameters())
        torch.manual_seed(hash((config.seed, rank, weights)))
        _run(trainer, progress, reporter)
        return model


def _run(trainer: Trainer, progress: Progress, reporter: "Reporter | None") -> None:
    config = trainer.config

    def done() -> float:
        by_time = progress.seconds / (60 * config.minutes) if config.minutes else 0
        share = torch.tensor(
            min(max(progress.step / config.steps, by_time), 1), dtype=torch.float64
        )
        if distributed.is_initialized():  # clocks differ, and all must stop together
            distributed.broadcast(share, 0)
        return share.item()

    share, stride = done(), 20 if trainer.device.type == "cuda" else 1
    if share < 1:
        trainer.prepare()
    saved_share, saved_seconds = share, progress.seconds
    with tqdm(total=1, initial=share, bar_format=_BAR, disable=not reporter, smoothing=0) as bar:
        while share < 1:
            start = time.monotonic()
            for _ in range(min(stride, config.steps - progress.step)):
                trainer.schedule(progress.step, share)
                terms = trainer.step()
                progress.step += 1
            losses = dict(zip(terms, torch.stack(list(terms.values())).tolist(), strict=True))
            progress.seconds += time.monotonic() - start
            share = done()
            if reporter is None:
                continue
            reporter.log(losses, progress)
            due = int(share * config.validations) > int(saved_share * config.validations)
            if due or share == 1 or progress.seconds > saved_seconds + _SAVE_SECONDS:
                reporter.validate_and_save(progress)
                saved_share, saved_seconds = share, progress.seconds
            bar.set_postfix_str(f"step {progress.step}, loss {sum(losses.values()):.3f}", False)
            bar.update(share - bar.n)
    if reporter is not None:
        reporter.writer.close()


class Reporter:
    """Writes a run's curves and files."""

    def __init__(self, trainer: Trainer, validation: Validation) -> None:
        self.trainer, self.validation, self.out = trainer, validation, trainer.config.out
        self.writer = SummaryWriter(self.out)

    def log(self, losses: dict[str, float], progress: Progress) -> None:
        for name, value in losses.items():
            self.writer.add_scalar(f"loss/{name}", value, progress.step)

    def validate_and_save(self, progress: Progress) -> None:
        trainer = self.trainer
        with torch.autocast(trainer.device.type, torch.bfloat16, trainer.dtype != torch.float32):
            scores, rows = self.validation(trainer.model)
        for name, value in scores.items():
            self.writer.add_scalar(name, value, progress.step)
        columns = list(zip(*rows, strict=True))
        thinned = [[(p[::4], parts[::4]) for p, parts in row] for row in columns[1:]]
        self.writer.add_figure(
            "views", cloud_grid([columns[0], *thinned], inches=1.3), progress.step
        )

        improved = progress.best is None or scores["score"] < progress.best
        progress.best = scores["score"] if improved else progress.best
        save_checkpoint(trainer, progress, self.out / CHECKPOINT)
        if improved:
            record = describe(trainer, progress) | {"validation": scores}
            save_model(trainer.model, self.out / MODEL, record)
        tqdm.write(
            f"step {progress.step}: score {scores['score']:.3f}, CD-L2"
            f" {scores['canonical/cd_l2']:.2f} aligned and {scores['sensor/cd_l2']:.2f} by sensor"
        )


@contextmanager
def _processes(device: torch.device) -> Iterator[tuple[torch.device, int]]:
    """This process's device and rank; under torchrun it joins the others."""
    if not distributed.is_torchelastic_launched():
        if device.index is not None:
            torch.cuda.set_device(device)
        yield device, 0
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        yield device, distributed.get_rank()
    finally:
        distributed.destroy_process_group()
