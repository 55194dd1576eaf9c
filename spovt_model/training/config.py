"""The settings of a training run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class TrainConfig:
    """Train the pose network, the DGCNN and SPoVT together. Run it again to resume."""

    data: Path | None = None
    """The data set's folder. Without it, generated shapes are used."""
    out: Path = Path("runs/default")
    """Folder for model.safetensors, the checkpoint and TensorBoard's curves."""
    categories: tuple[str, ...] = ("airplane", "car", "chair", "lamp", "table")
    max_shapes: int | None = None
    """Use at most this many training shapes of each category."""
    preset: Literal["shipped", "paper", "tiny"] = "shipped"
    """The networks' sizes. With `paper`, the optimiser is the paper's too."""
    start_from: str | None = None
    """A model file, or `shipped`, to go on from in place of random weights and the preset."""
    networks: Literal["all", "pose", "completion"] = "all"
    """Which learn. The pose network needs the most views, and alone takes them much faster."""

    steps: int = 100_000
    minutes: float | None = None
    """Time limit for the steps. The schedules follow whichever of the two limits is nearer."""
    batch: int | None = None
    """Views a step in each process. Unset: 256 on CUDA, 16 on a CPU or with the paper's preset."""
    optimizer: Literal["muon", "adam"] | None = None
    """Muon for matrices with AdamW for the rest, or Adam alone. Unset: by the preset."""
    learning_rate: float | None = None
    """Unset: 0.003 for Muon at batch 256, less for smaller batches; 0.0001 for Adam."""
    weight_decay: float = 0.05
    """For Muon."""
    canonical_share: float = 0.42
    """Share of views that are aligned and exact, as in the PCN benchmark."""
    far_weight: float = 2.0
    """Extra weight of large errors, which squared Chamfer distance punishes most."""
    dense_points: int | None = None
    """Points that each shape is densified to. Unset: 32,768 on CUDA and 8,192 on a CPU."""

    reconstruction: bool = True
    """Table 3: pre-train with the reconstruction branch, and keep it in the loss."""
    ratio_predictor: bool = True
    """Table 3: predict each part's share of the points."""
    semantic_vae: bool = True
    """Table 3: draw the decoder's input around the prototypes, with the KL term."""
    gated_chamfer: bool = True
    """Table 3: gated Chamfer distance for the refiner, in place of the plain one."""

    device: str = "auto"
    mixed_precision: bool = True
    """Use bfloat16 where the device is fast at it."""
    compile: bool = False
    """Compile the step with torch.compile. It takes minutes, and pays in long runs on CUDA."""
    validations: int = 20
    """How often to validate and save, at the least; it also happens every ten minutes."""
    seed: int = 0
