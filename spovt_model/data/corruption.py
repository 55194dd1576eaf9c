"""What real measurements add to a surface. Lengths are in units of the object's diagonal."""

import torch
from torch import Tensor
from torch.nn import functional as F

from spovt_model.data.dice import Dice
from spovt_model.data.sensor import Sensor


def _rays(points: Tensor, sensor: Sensor) -> Tensor:
    return F.normalize(points - (sensor.direction() * sensor.distance[:, None])[:, None], dim=2)


def add_noise(points: Tensor, sensor: Sensor, sigma: Tensor) -> Tensor:
    """Noise of `sigma` (B,) along the rays, a smooth error beside it, and a little across them."""
    dice, count = Dice(points), points.shape[1]
    waves = ((points * 12 * dice.normal(1, 3)).sum(2) + dice.angle(1)).sin()
    along = (dice.normal(count) + waves * dice.uniform(0, 1, 1))[..., None]
    noise = along * _rays(points, sensor) + 0.3 * dice.normal(count, 3)
    return points + sigma[:, None, None] * noise


def add_outliers(points: Tensor, sensor: Sensor, floor: Tensor, share: Tensor) -> Tensor:
    """Replace a `share` (B,) of `points` (B, N, 3), which stand on the height `floor` (B,).

    The kinds are flying pixels or returns from inside, ground, scatter, and background that a
    loose mask lets in. A view has mainly one kind.
    """
    dice, count = Dice(points), points.shape[1]
    rays = _rays(points, sensor)
    flying = points + rays * dice.uniform(-0.03, 0.35, count, 1)
    around = points[..., :2] + dice.normal(count, 2) * dice.uniform(0.02, 0.12, 1, 1)
    ground = torch.cat([around, floor[:, None, None] + 0.004 * dice.normal(count, 1)], 2)
    scatter = dice.uniform(-1, 1, count, 3) * dice.uniform(0.3, 0.8, 1, 3)
    behind = dice.log_uniform(0.4, 4)[:, None] + (points * sensor.direction()[:, None]).sum(2)
    background = points + rays * behind[..., None]

    kind = (dice.below(4, 1) + dice.chance(0.2, count) * dice.below(2, 1))[..., None]
    wrong = background.where(kind == 3, scatter.where(kind == 2, ground.where(kind == 1, flying)))
    return wrong.where(dice.chance(share[:, None], count)[..., None], points)


def tilt(points: Tensor, angles: Tensor) -> Tensor:
    """Tip `points` (B, N, 3) over by the small `angles` (B, 2), as a slope or a wrong up does."""
    flat, z = points.split([2, 1], 2)
    rise = (flat * angles[:, None]).sum(2, keepdim=True)
    return torch.cat([flat - z * angles[:, None], z + rise], 2)
