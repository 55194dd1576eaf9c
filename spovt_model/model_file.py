"""Model files: safetensors whose metadata describes the model. Loading never unpickles."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from spovt_model.config import ModelConfig
from spovt_model.files import atomic
from spovt_model.networks.model import Model

SHIPPED = Path(__file__).parent / "weights" / "spovt.safetensors"
FORMAT_VERSION = 1
_TRAINING = "training/"  # prefix of the tensors that only a checkpoint has


def save_model(
    model: Model, path: Path, training: dict[str, object], state: dict[str, Tensor] | None = None
) -> None:
    """Write `model` with a record of its `training`.

    With the optimisers' `state` it is a checkpoint, in full precision; else it is in float16.
    """
    dtype = torch.float32 if state else torch.float16
    tensors = {name: weight.to(dtype) for name, weight in model.state_dict().items()}
    tensors |= {_TRAINING + name: value for name, value in (state or {}).items()}
    metadata = {
        "format": "spovt",
        "format_version": str(FORMAT_VERSION),
        "categories": json.dumps(model.categories),
        "config": json.dumps(asdict(model.config)),
        "training": json.dumps(training, default=str),
    }
    with atomic(path) as draft:
        draft.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, metadata))


def load_model(path: Path) -> Model:
    """The model of a model file or a checkpoint, in float32 on the CPU."""
    metadata, tensors = _read(path)
    try:
        categories = {k: tuple(v) for k, v in json.loads(metadata["categories"]).items()}
        model = Model(ModelConfig(**json.loads(metadata["config"])), categories)
        model.load_state_dict({k: v for k, v in tensors.items() if not k.startswith(_TRAINING)})
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:200]
        raise ValueError(f"{path} is damaged: {cause}") from error
    return model


def load_training(path: Path) -> tuple[dict, dict[str, Tensor]]:
    """The `training` and `state` that a file was saved with."""
    metadata, tensors = _read(path)
    state = {k.removeprefix(_TRAINING): v for k, v in tensors.items() if k.startswith(_TRAINING)}
    return json.loads(metadata["training"]), state


def _read(path: Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    if not path.is_file():
        raise FileNotFoundError(f"there is no model file {path}")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "spovt":
                raise ValueError(f"{path} is a safetensors file, but not a SPoVT model")
            if (version := metadata.get("format_version")) != str(FORMAT_VERSION):
                raise ValueError(
                    f"{path} has format version {version}, and this release reads {FORMAT_VERSION}"
                )
            return metadata, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise ValueError(f"{path} is not a safetensors file: {error}") from error
