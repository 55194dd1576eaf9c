"""The model that a run starts from."""

from dataclasses import replace
from pathlib import Path

import torch

from spovt_model.config import PRESETS, Categories
from spovt_model.model_file import SHIPPED, load_model
from spovt_model.networks.model import Model
from spovt_model.training.config import TrainConfig


def starting_model(config: TrainConfig, categories: Categories) -> Model:
    if config.start_from is None:
        switches = {"ratio_predictor": config.ratio_predictor, "semantic_vae": config.semantic_vae}
        return Model(replace(PRESETS[config.preset], **switches), categories)
    old = load_model(SHIPPED if config.start_from == "shipped" else Path(config.start_from))
    return with_categories(old, categories)


@torch.no_grad()
def with_categories(old: Model, categories: Categories) -> Model:
    """A copy of `old` for other `categories`. New ones start near the mean of those it knows."""
    known = list(old.categories)
    for name, parts in categories.items():
        if old.categories.get(name, parts) != parts:
            raise ValueError(
                f"the model's {name} has the parts {old.categories[name]}, not {parts}"
            )
    model, weights = Model(old.config, categories), old.state_dict()
    for key, weight in model.state_dict().items():
        if not key.endswith(".table"):
            weight.copy_(weights[key])
            continue
        for row, name in zip(weight, categories, strict=True):
            source = weights[key][known.index(name)] if name in known else weights[key].mean(0)
            shared = min(len(row), len(source))
            row[:shared] = source[:shared] + (0 if name in known else 0.3 * row[:shared])
    return model
