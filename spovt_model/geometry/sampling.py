"""Evenly spread samples."""

import torch
from torch import Tensor


def golden_ratio(dimensions: int) -> float:
    """The positive root of x^(d + 1) = x + 1."""
    root = 2.0
    for _ in range(16):
        root = (1 + root) ** (1 / (dimensions + 1))
    return root


def quasi_random(count: int, shift: Tensor) -> Tensor:
    """(B, count, D) in the unit cube, of which every unbroken run is evenly spread.

    This is the additive recurrence on the generalised golden ratio, moved by `shift` (B, D).
    """
    dimensions = shift.shape[1]
    powers = torch.arange(1, dimensions + 1, device=shift.device)
    steps = torch.arange(count, device=shift.device)[:, None] * golden_ratio(dimensions) ** -powers
    return (steps + shift[:, None]).frac()
