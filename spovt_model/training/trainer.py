"""One training step: simulate a batch, take the loss and update the weights."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from spovt_model.cuda_graph import record
from spovt_model.data.simulator import Simulator
from spovt_model.devices import fast_dtype
from spovt_model.networks.model import Model
from spovt_model.training import schedules
from spovt_model.training.batches import Batch, draw_batch
from spovt_model.training.config import TrainConfig
from spovt_model.training.objective import Objective, Weights
from spovt_model.training.optimizer import BETA2, make_optimizers


class Trainer:
    def __init__(self, model: Model, simulator: Simulator, config: TrainConfig) -> None:
        self.model, self.config = model, config
        self.device = device = model.part_exists.device
        paper = config.preset == "paper"
        self.batch = config.batch or (256 if device.type == "cuda" and not paper else 16)
        self.kind = config.optimizer or ("adam" if paper else "muon")
        processes = distributed.get_world_size() if distributed.is_initialized() else 1
        usual = 1e-4 if self.kind == "adam" else 3e-3 * min(processes * self.batch / 256, 1) ** 0.25
        self.peak_rate = config.learning_rate or usual
        self.dtype = fast_dtype(device) if config.mixed_precision else torch.float32

        self.rate, *weights = (torch.zeros((), device=device) for _ in range(3))
        self.weights = Weights(*weights)
        model.requires_grad_(config.networks != "pose")
        model.pose_network.requires_grad_(config.networks != "completion")
        self.optimizers = make_optimizers(
            model, self.kind, self.rate, config.weight_decay, self.dtype
        )
        self.objective: Callable[..., dict[str, Tensor]] = Objective(model, config)
        self.draw: Callable[[], Batch] = partial(
            draw_batch, simulator, model.config, self.batch, config.canonical_share
        )
        if processes > 1:
            self.objective = DistributedDataParallel(self.objective, find_unused_parameters=True)
        if config.compile:
            self.objective = torch.compile(self.objective, dynamic=False)
            self.draw = torch.compile(self.draw, dynamic=False)
        self._recordable = device.type == "cuda" and processes == 1
        self._step: Callable[[], dict[str, Tensor]] = lambda: self.update(self.draw())

    def schedule(self, step: int, progress: float) -> None:
        """Set the learning rate and the loss weights for this point of the run."""
        config = self.config
        factor = schedules.warm_up(step, BETA2[self.kind])
        factor *= schedules.cool_down(progress) if self.kind == "muon" else 1
        fresh = config.start_from is None
        pretraining = fresh and config.reconstruction and progress < schedules.PRETRAINING
        self.rate.fill_(self.peak_rate * factor)
        self.weights.completion.fill_(0.0 if pretraining else 1.0)
        self.weights.kl.fill_(schedules.kl_weight(progress if fresh else 1))

    def prepare(self) -> None:
        """On CUDA, record the step as one graph. Its trial runs have a learning rate of zero."""
        if self._recordable:
            self.rate.zero_()
            self._step, self._recordable = record(self._step), False

    def step(self) -> dict[str, Tensor]:
        """Train on a new batch; returns the loss's terms."""
        return self._step()

    def update(self, batch: Batch) -> dict[str, Tensor]:
        self.model.zero_grad()
        mixed = self.dtype != torch.float32
        with torch.autocast(self.device.type, torch.bfloat16, mixed, cache_enabled=False):
            terms = self.objective(batch, self.weights)
        torch.stack(list(terms.values())).sum().backward()

        parameters = [p for p in self.model.parameters() if p.requires_grad]
        for parameter in parameters:
            if parameter.grad is None:  # its module is switched off
                parameter.grad = torch.zeros_like(parameter)
        # Clip to length 1. A batch that overflowed moves nothing.
        gradients = [p.grad for p in parameters if p.grad is not None]
        flat = nn.utils.parameters_to_vector(gradients)
        flat = (flat / flat.norm().clamp(min=1)).nan_to_num(0, 0, 0)
        pieces = flat.split([g.numel() for g in gradients])
        for parameter, piece in zip(parameters, pieces, strict=True):
            parameter.grad = piece.view_as(parameter)
        for optimizer in self.optimizers:
            optimizer.step()
        return {name: term.detach() for name, term in terms.items()}
