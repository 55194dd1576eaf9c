"""Training examples: simulated views of whole shapes, made in batches on the training device."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from spovt_model.data import corruption
from spovt_model.data.augment import box_of, deform, passenger_car
from spovt_model.data.bank import ShapeBank
from spovt_model.data.dice import Dice
from spovt_model.data.sensor import FIELD, Sensor, beams, occluders, on_scan_lines, render, windows
from spovt_model.geometry.frames import Pose, turn
from spovt_model.geometry.neighbours import cycle, gather, nearest
from spovt_model.networks.inputs import Views

_FEWEST = 18  # points that a view keeps, whatever is in the way
_OFF_SURFACE = 0.022


@dataclass(frozen=True)
class Conditions:
    """How often each thing happens to a view."""

    deformed: float = 0.9
    labelled: float = 0.3
    """Part labels come with the points."""
    wrong_labels: float = 0.3
    """Of those views, the share in which up to 15 % of the labels are wrong."""
    occluded: float = 0.35
    thinned: float = 0.15
    outliers: float = 0.35
    tilted: float = 0.4
    wrong_viewpoint: float = 0.04
    odd_size: float = 0.04
    """The object is a toy, or its unit is not the metre."""


CLEAN = Conditions(0, 0, 0, 0, 0, 0, 0, 0, 0)


class Example(NamedTuple):
    views: Views
    true_parts: Tensor  # (B, N) of the views' points
    outlier: Tensor  # (B, N) bool
    truth: Tensor  # (B, T, 3) the whole surface, in the views' frame
    truth_parts: Tensor  # (B, T)
    pose: Pose


class Simulator:
    """A canonical view is made as the PCN benchmark's are: aligned, exact, from any direction.
    A sensor view has an unknown heading, place and size, and a real sensor's faults."""

    def __init__(self, bank: ShapeBank, conditions: Conditions, input_points: int) -> None:
        self.bank, self.conditions, self.input_points = bank, conditions, input_points
        self.most_parts, dense = int(bank.part_count.max()), bank.parts.shape[1]
        self.truth_points = min(dense, 16384)
        # A pixel is 0.01 wide as in PCN, or wider where too few points would fall into it.
        self.pixels = min(128, 8 * round(FIELD * math.sqrt(dense / 2) / 8))

    def __call__(self, index: Tensor, group: Tensor, canonical: Tensor) -> Example:
        """View the shapes `index` (B,) of the bank, which are of `group` (B,)."""
        dice, often = Dice(index), self.conditions
        smallest, largest, lowest, highest, vehicle, _ = self.bank.profiles[group].unbind(1)
        vehicle = (vehicle > 0) & ~canonical
        clutter = group == len(self.bank.part_count)
        rough = (~canonical).float().clamp(min=0.2)  # how much of the real world a view meets

        points, parts = self.bank.take(index)
        stiffness = 0.7 * self.bank.profiles[group, 4]
        points = deform(points, dice.chance(often.deformed) * (1 - stiffness))
        metres = self.bank.diagonal[index].where(clutter, dice.log_uniform(smallest, largest))
        points, size, metres = self._resize(points, index, vehicle, metres)

        sensor, lidar = self._sensor(canonical, vehicle | clutter, lowest, highest, size, metres)
        floor = -size[:, 2] / 2
        cut = (
            dice.uniform(0, 0.025 + 0.02 * vehicle) * dice.chance(0.4 + 0.4 * vehicle) * ~canonical
        )
        hidden = points[..., 2] < (floor + torch.minimum(cut, 0.2 * size[:, 2]) - 1e-3)[:, None]
        hidden = hidden | windows(points, size) & (vehicle & dice.chance(0.85))[:, None]
        chosen, lengths = self._measure(points, hidden, sensor, rough * (1 + 0.2 * vehicle))

        sigma = dice.uniform(0.0005, 0.004 + 0.001 * lidar) * dice.chance(rough)
        seen = gather(points, chosen)
        lined = (lidar & dice.chance(0.6))[:, None, None]
        seen = on_scan_lines(seen, sensor, self.pixels).where(lined, seen)
        seen = corruption.add_noise(seen, sensor, sigma)
        share = dice.uniform(0, 0.4).square() * dice.chance(often.outliers * rough)
        measured = corruption.add_outliers(seen, sensor, floor, share)
        truth, true_parts = points[:, : self.truth_points], parts.gather(1, chosen)
        gap = (gather(truth, nearest(measured, truth[:, :4096])) - measured).norm(dim=2)
        outlier = (measured != seen).any(2) & (gap > _OFF_SURFACE)

        odd = (dice.uniform(1.5, 7) * dice.normal().sign() * dice.chance(often.odd_size)).exp()
        scale = (metres * odd).where(~canonical, 1 + 0.015 * dice.normal() * (often.deformed > 0))
        yaw = dice.angle() * ~canonical
        angles = 0.03 * dice.normal(2) * (dice.chance(often.tilted) & ~canonical)[:, None]

        def place(cloud: Tensor) -> Tensor:
            return turn(corruption.tilt(cloud, angles), yaw) * scale[:, None, None]

        lost = dice.chance(often.wrong_viewpoint)[:, None]
        to_sensor = turn(dice.normal(3).where(lost, sensor.direction()), yaw)
        order = torch.arange(self.input_points, device=index.device) % lengths[:, None]
        views = Views(
            points=place(gather(measured, order)),
            parts=self._given(true_parts, group).gather(1, order),
            lengths=lengths,
            category=group,
            to_sensor=to_sensor / to_sensor.norm(dim=1, keepdim=True),
            canonical=canonical,
        )
        return Example(
            views,
            true_parts.gather(1, order),
            outlier.gather(1, order),
            place(truth),
            parts[:, : self.truth_points],
            Pose(torch.zeros_like(size), size * scale[:, None], yaw),
        )

    def _resize(
        self, points: Tensor, index: Tensor, vehicle: Tensor, metres: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Give vehicles real proportions. Returns points and size at diagonal 1, and its metres."""
        dice = Dice(index)
        center, size = box_of(points)
        body = self.bank.body[index].where(vehicle, 1)
        size = torch.stack([size[:, 0], size[:, 1] * body, size[:, 2]], 1)
        length = (4.1 + 0.42 * dice.normal() + 1.2 * dice.chance(0.04)).clamp(2.6, 6.5)
        real = passenger_car(size, length).where(vehicle[:, None], size)
        diagonal = real.norm(dim=1, keepdim=True)
        points = (points - center[:, None]) * (real / diagonal / size)[:, None]
        return points, real / diagonal, diagonal[:, 0].where(vehicle, metres)

    def _sensor(
        self,
        canonical: Tensor,
        outdoors: Tensor,
        lowest: Tensor,
        highest: Tensor,
        size: Tensor,
        metres: Tensor,
    ) -> tuple[Sensor, Tensor]:
        """A sensor for each view, and whether it is a LiDAR."""
        dice = Dice(canonical)
        on_road = outdoors & dice.chance(0.85)
        lidar = (on_road | dice.chance(0.2)) & ~canonical

        distance = (dice.log_uniform(5, 60) / metres).clamp(min=0.75)
        mount = dice.uniform(1.5, 2.1).where(dice.chance(0.7), dice.uniform(0.3, 3.5))
        elevation = torch.atan2(mount / metres - size[:, 2] / 2, distance)
        elevation = elevation.where(on_road, dice.uniform(lowest, highest).deg2rad())
        distance = distance.where(on_road, dice.log_uniform(0.75, 3.5))

        # Most cars stand along the sensor's own road, so the farther ones show their ends.
        beside = (dice.uniform(-10, 10) / (distance * metres)).clamp(-1, 1).asin()
        along = beside + 0.08 * dice.normal() + math.pi * dice.below(2)
        azimuth = along.where(on_road & dice.chance(0.6), dice.angle())

        rows = dice.uniform(0.3, 0.5).where(dice.chance(0.6), dice.log_uniform(0.15, 2))
        columns = dice.log_uniform(0.08, 0.4)
        pitch = dice.uniform(0.004, 0.017)  # of a camera's pixels
        sensor = Sensor(
            azimuth=azimuth,
            elevation=dice.uniform(-1, 1).asin().where(canonical, elevation),
            distance=dice.uniform(0.9, 1.25).where(canonical, distance),
            row_gap=(rows.deg2rad() * distance).clamp(max=0.1).where(lidar, pitch),
            column_gap=(columns.deg2rad() * distance).clamp(max=0.05).where(lidar, pitch),
        )
        return sensor, lidar

    def _measure(
        self, points: Tensor, hidden: Tensor, sensor: Sensor, rough: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Indices (B, N) of measured points in random order, and how many there are (B,)."""
        dice, often, most = Dice(points), self.conditions, self.input_points
        image, seen = render(points, hidden, sensor, self.pixels)
        clear = seen & ~occluders(seen, often.occluded * rough)
        hit = clear & beams(sensor, self.pixels)
        rank = seen.float() + clear + hit + dice.uniform(0, 0.99, self.pixels, self.pixels)
        chosen = image.flatten(1).gather(1, rank.flatten(1).topk(most).indices)
        thin = (
            dice.log_uniform(_FEWEST, most).long().where(dice.chance(often.thinned * rough), most)
        )
        lengths = torch.minimum(hit.sum((1, 2)).clamp(min=_FEWEST), thin)
        lengths = torch.minimum(lengths, seen.sum((1, 2)).clamp(min=1))
        return cycle(chosen, lengths, most), lengths

    def _given(self, parts: Tensor, group: Tensor) -> Tensor:
        """The labels (B, N) that come with the points: none, true ones, or some wrong."""
        dice, often, count = Dice(parts), self.conditions, parts.shape[1]
        choices = self.bank.part_count[group.clamp(max=len(self.bank.part_count) - 1), None]
        share = dice.uniform(0, 0.2, 1) * dice.chance(often.wrong_labels, 1)
        parts = dice.below(choices, count).where(dice.chance(share, count), parts)
        return parts.where(dice.chance(often.labelled, 1), -1)
