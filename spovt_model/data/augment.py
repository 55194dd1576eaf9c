"""New shapes from old ones: other proportions, and real sizes."""

import math

import torch
from torch import Tensor

from spovt_model.data.dice import Dice


def box_of(points: Tensor) -> tuple[Tensor, Tensor]:
    """Centre and size (B, 3) of `points` (B, P, 3)."""
    low, high = points.amin(1), points.amax(1)
    return (low + high) / 2, (high - low).clamp(min=1e-4)


def deform(points: Tensor, strength: Tensor) -> Tensor:
    """Stretch, warp, taper and mirror centred shapes (B, P, 3), by `strength` (B,) of about 1.

    Level faces stay level. A few shapes lose their symmetry, so that it remains only a hint.
    """
    dice = Dice(points)
    half = box_of(points)[1] / 2

    def amount(limit: float, probability: float) -> Tensor:
        return (dice.uniform(-limit, limit) * dice.chance(probability) * strength)[:, None]

    def warp(t: Tensor, lopsided: Tensor, even: Tensor) -> Tensor:
        return t + lopsided * (1 - t * t) / 2 + even * (math.pi * t).sin() / math.pi

    x, y, z = (points / half[:, None]).unbind(2)
    taper = 1 + amount(0.15, 0.3) * z
    x = warp(x, amount(0.3, 0.2), amount(0.25, 0.2)) * taper * amount(0.2, 0.5).exp()
    y = warp(y, amount(0.5, 0.03), amount(0.25, 0.2)) * taper * amount(0.2, 0.5).exp()
    z = warp(z, amount(0.4, 0.6), amount(0.3, 0.5)) * amount(0.3, 0.85).exp()
    y = (y + amount(0.3, 0.02) * x) * (1 - 2 * dice.chance(0.5)[:, None].float())
    return torch.stack([x, y, z], 2) * half[:, None]


def passenger_car(size: Tensor, length: Tensor) -> Tensor:
    """(B, 3) real sizes in metres for car models of `size` (B, 3), about `length` (B,) long.

    Modelled cars are lower and wider than those in a street. A tall one stays the taller.
    """
    dice = Dice(size)
    ratio = length / 4.1
    tallness = (size[:, 2] / size[:, 0] / 0.307).clamp(0.7, 1.8)
    width = 1.70 * ratio**0.35 * (1 + 0.04 * dice.normal())
    height = 1.5 * ratio**0.25 * tallness**0.5 * (1 + 0.035 * dice.normal())
    return torch.stack([length, width, height], 1)
