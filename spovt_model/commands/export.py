"""`spovt export`."""

import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro


@dataclass(frozen=True)
class Options:
    """Write a model's networks as one ONNX graph with a dynamic batch."""

    out: Annotated[Path, tyro.conf.arg(aliases=["-o"])]
    """The .onnx file to write."""
    model: Path | None = None
    """A model file. Unset: the shipped model."""


def run(options: Options) -> None:
    if options.out.suffix.lower() != ".onnx":
        raise ValueError(f"the output's name must end in .onnx, not {options.out.name}")

    from spovt_model.export import export
    from spovt_model.model_file import SHIPPED, load_model

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # the exporter's notes on its own internals
        export(load_model(options.model or SHIPPED), options.out)
    print(f"Wrote {options.out}")
