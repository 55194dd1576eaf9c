"""Random numbers for a batch, drawn on its device so that the host never waits."""

import math

import torch
from torch import Tensor

Number = float | Tensor


class Dice:
    """Each call gives a (B, *shape) tensor."""

    def __init__(self, like: Tensor) -> None:
        self.batch, self.device = len(like), like.device

    def uniform(self, low: Number = 0, high: Number = 1, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(self.batch, *shape, device=self.device)

    def log_uniform(self, low: Number, high: Number) -> Tensor:
        return low * (high / low) ** self.uniform()

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(self.batch, *shape, device=self.device)

    def chance(self, probability: Number, *shape: int) -> Tensor:
        return self.uniform(0, 1, *shape) < probability

    def angle(self, *shape: int) -> Tensor:
        return self.uniform(-math.pi, math.pi, *shape)

    def below(self, limit: int | Tensor, *shape: int) -> Tensor:
        """Integers from 0 to `limit` - 1."""
        return torch.randint(1 << 30, (self.batch, *shape), device=self.device) % limit
