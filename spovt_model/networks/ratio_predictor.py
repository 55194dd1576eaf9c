"""The ratio predictor (section 3.2.1): each part's share of the whole object's points."""

import torch
from torch import Tensor, nn

from spovt_model.networks.layers import MLP, one_hot


class RatioPredictor(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = MLP(width + 1, width, 1)

    def forward(self, prototypes: Tensor, parts: Tensor, exists: Tensor) -> Tensor:
        """Shares (B, M) from `prototypes` (B, M, D) and the input's `parts` (B, N).

        `exists` (B, M) marks the parts that each object's category has.
        """
        seen = part_shares(parts, prototypes.shape[1])[..., None]
        logits = self.score(torch.cat([prototypes, 4 * seen], 2))[..., 0].float()
        return logits.masked_fill(~exists, -torch.inf).softmax(1)


def part_shares(parts: Tensor, count: int) -> Tensor:
    """(B, count) share of each part among `parts` (B, N)."""
    return one_hot(parts, count).float().mean(1)


def drop_small(ratios: Tensor, least: float) -> Tensor:
    """Set `ratios` (B, M) under `least` to zero, and make the rest sum to one."""
    ratios = ratios * (ratios >= ratios.amax(1, keepdim=True).clamp(max=least))
    return ratios / ratios.sum(1, keepdim=True)


def assign_parts(ratios: Tensor, count: int) -> Tensor:
    """(B, count) part labels, in runs whose lengths follow `ratios` (B, M)."""
    middles = (torch.arange(count, device=ratios.device) + 0.5) / count
    return (middles[:, None] > ratios.cumsum(1)[:, None, :-1]).sum(2)
