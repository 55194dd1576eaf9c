"""The optimisers. Their learning rate is a tensor, so that a recorded CUDA graph follows it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal (Jordan et al. 2024), scaled to move as far as AdamW does.

    `torch.optim.Muon` takes the matrices one by one, which for these small ones costs more than
    the rest of the step. Here all of one shape go through the same products.
    """

    def __init__(
        self, matrices: Iterable[Tensor], lr: Tensor, weight_decay: float, dtype: torch.dtype
    ) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": same} for same in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices, lr = group["params"], group["lr"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            momentum = state["momentum"].lerp_(gradients, 0.05)
            update = orthogonalise(gradients.lerp(momentum, 0.95).to(self.dtype)).float()
            update *= 0.2 * max(gradients.shape[1:]) ** 0.5
            update.add_(torch.stack(matrices), alpha=group["weight_decay"])
            torch._foreach_sub_(matrices, list((update * lr).contiguous()))


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of `matrices` (B, R, C) near 1, by five Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x


BETA2 = {"muon": 0.99, "adam": 0.999}


def make_optimizers(
    model: nn.Module, kind: str, lr: Tensor, weight_decay: float, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Adam for all weights, or for those that Muon leaves: vectors, tables and thin matrices."""
    layers = [m for m in model.modules() if isinstance(m, nn.Linear) and m.weight.requires_grad]
    matrices = [
        layer.weight for layer in layers if kind == "muon" and min(layer.weight.shape) >= 32
    ]
    rest = [p for p in model.parameters() if p.requires_grad and all(p is not m for m in matrices)]
    adam = torch.optim.Adam(rest, lr, (0.9, BETA2[kind]), fused=True, capturable=lr.is_cuda)
    return [adam, Muon(matrices, lr, weight_decay, dtype)] if matrices else [adam]
