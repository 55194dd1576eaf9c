"""A simulated LiDAR or depth camera. Lengths are in units of the object's diagonal."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from spovt_model.data.dice import Dice
from spovt_model.geometry.frames import turn

FIELD = 1.28
"""The image's width where it passes through the object."""
_DEPTH_STEPS = 4096  # for each unit of length
_INDEX_BITS = 17
_EMPTY = 2**31 - 1


class Sensor(NamedTuple):
    """It looks at the origin. All fields are (B,)."""

    azimuth: Tensor
    elevation: Tensor
    distance: Tensor
    row_gap: Tensor  # between beams or pixels, at the object
    column_gap: Tensor

    def direction(self) -> Tensor:
        """(B, 3) unit vector from the object to the sensor."""
        flat = self.elevation.cos()
        x, y = flat * self.azimuth.cos(), flat * self.azimuth.sin()
        return torch.stack([x, y, self.elevation.sin()], 1)


def _project(points: Tensor, sensor: Sensor, pixels: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Row, column, nearness to the sensor, and pixels for each unit of length; all (B, P)."""
    x, right, z = turn(points, -sensor.azimuth).unbind(2)
    cos, sin = sensor.elevation.cos()[:, None], sensor.elevation.sin()[:, None]
    toward, up = cos * x + sin * z, cos * z - sin * x
    zoom = pixels / FIELD / (1 - toward / sensor.distance[:, None]).clamp(min=0.1)
    return up * zoom + pixels / 2, right * zoom + pixels / 2, toward, zoom


def on_scan_lines(points: Tensor, sensor: Sensor, pixels: int) -> Tensor:
    """Lift or lower `points` (B, N, 3) to the middle of their rows, as thin as real scan lines."""
    row, _, _, zoom = _project(points, sensor, pixels)
    x, y, z = points.unbind(2)
    return torch.stack([x, y, z + (0.5 - (row - row.floor())) / zoom], 2)


def render(points: Tensor, hidden: Tensor, sensor: Sensor, pixels: int) -> tuple[Tensor, Tensor]:
    """Depth-buffer `points` (B, P, 3), of which the `hidden` (B, P) let light through.

    Returns:
        The point that each pixel sees (B, pixels, pixels), and whether it sees one.
    """
    row, column, toward, _ = _project(points, sensor, pixels)
    row, column = row.floor(), column.floor()
    inside = (row >= 0) & (row < pixels) & (column >= 0) & (column < pixels) & ~hidden

    depth = ((1 - toward).clamp(0, 2) * _DEPTH_STEPS).int()
    order = torch.arange(points.shape[1], device=points.device, dtype=torch.int32)
    keys = (depth * (1 << _INDEX_BITS) + order).masked_fill(~inside, _EMPTY)
    pixel = (row.clamp(0, pixels - 1) * pixels + column.clamp(0, pixels - 1)).long()
    image = keys.new_full((len(points), pixels * pixels), _EMPTY)
    image = image.scatter_reduce(1, pixel, keys, "amin").unflatten(1, (pixels, pixels))

    # A closing fills the pixels that no near point hit; what shows through those is not seen.
    front = (image >> _INDEX_BITS).float()[:, None] / _DEPTH_STEPS
    closed = F.max_pool2d(-F.max_pool2d(-front, 3, 1, 1), 3, 1, 1)
    seen = (image != _EMPTY) & (front < closed + 1.5 * FIELD / pixels)[:, 0]
    return (image % (1 << _INDEX_BITS)).long().clamp(max=points.shape[1] - 1), seen


def beams(sensor: Sensor, pixels: int) -> Tensor:
    """(B, pixels, pixels) true where a beam passes."""
    dice = Dice(sensor.distance)
    edges = torch.arange(pixels + 1, device=dice.device) * (FIELD / pixels)

    def lines(gap: Tensor) -> Tensor:
        count = (edges / gap[:, None].clamp(min=1e-3) + dice.uniform()[:, None]).floor()
        return count[:, 1:] > count[:, :-1]

    return lines(sensor.row_gap)[:, :, None] & lines(sensor.column_gap)[:, None]


def occluders(seen: Tensor, probability: Tensor) -> Tensor:
    """(B, pixels, pixels) true where something is in the way, or the surface gives no return."""
    dice, pixels = Dice(seen), seen.shape[1]
    axis = (torch.arange(pixels, device=seen.device) + 0.5) * (FIELD / pixels) - FIELD / 2
    right, up = axis[None, None], axis[None, :, None]

    def each(values: Tensor) -> Tensor:
        return values[:, None, None]

    def sometimes(mask: Tensor, weight: float) -> Tensor:
        return mask & each(dice.chance(weight * probability))

    # An edge at any angle, most often upright, measured by the spread of what is seen.
    angle = each(dice.angle().where(dice.chance(0.35), torch.pi * dice.below(2)))
    across, weights = angle.cos() * right + angle.sin() * up, seen / each(seen.sum((1, 2)) + 1e-3)
    across = across - each((across * weights).sum((1, 2)))
    spread = each((across.square() * weights).sum((1, 2)).sqrt())
    edge = across > spread * each(dice.uniform(-0.5, 1.4))

    offset = right - each(dice.uniform(-0.4, 0.4))
    pole = (offset.abs() < each(dice.uniform(0.01, 0.08))).expand_as(seen)
    block = (offset.abs() < each(dice.uniform(0.1, 0.5))) & (up < each(dice.uniform(-0.15, 0.06)))
    noise = F.interpolate(dice.normal(1, 16, 16), size=(pixels, pixels), mode="bilinear")[:, 0]
    patches = noise > each(dice.uniform(0, 1))
    return (
        sometimes(edge, 0.7)
        | sometimes(pole, 0.3)
        | sometimes(block, 0.4)
        | sometimes(patches, 0.6)
    )


def windows(points: Tensor, size: Tensor) -> Tensor:
    """(B, P) true for the glass of cars of `size` (B, 3): a band above the belt, less pillars."""
    dice = Dice(points)
    height = points[..., 2] / size[:, 2:] + 0.5
    band = (height > dice.uniform(0.66, 0.76, 1)) & (height < dice.uniform(0.88, 0.95, 1))
    pillars = (points[..., 0] * dice.uniform(22, 32, 1) + dice.angle(1)).sin() > 0.8
    pillars = pillars & (points[..., 1].abs() > 0.3 * size[:, 1:2])
    return band & ~pillars & ~dice.chance(dice.uniform(0, 0.06, 1), points.shape[1])
