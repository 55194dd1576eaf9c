"""A generated street, scanned by a 64-beam LiDAR that drives down it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import minimum_filter

from spovt_model.data.generated import generate
from spovt_model.geometry.rotations import about_z
from spovt_model.scene import UNKNOWN_PART

CLASSES = {"car": 10, "person": 30, "road": 40, "building": 50, "bush": 70, "pole": 80}
"""As in SemanticKITTI."""

BEAMS, COLUMNS = 64, 1920
LOWEST, HIGHEST = np.radians([-24.8, 2.0])
SENSOR_HEIGHT, SPEED, RANGE, NOISE = 1.73, 5.0, 80.0, 0.01  # metres and seconds
HALF_WIDTH = 11.0  # from the middle of the road to the house fronts

SCAN = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("label", "<u4"), ("part", "u1")], True)
"""`label` is class + (instance << 16). Only cars have instances and parts."""


@dataclass(frozen=True)
class Street:
    """Everything that stands in the street, as (N, 3) surface points with (N,) labels and parts."""

    points: NDArray[np.float64]
    labels: NDArray[np.uint32]
    parts: NDArray[np.uint8]

    def pose(self, time: float) -> NDArray[np.float64]:
        """(4, 4) from the sensor to the street. The sensor weaves gently in its lane."""
        matrix = np.eye(4)
        matrix[:3, :3] = about_z(0.06 * np.cos(time))
        matrix[:3, 3] = SPEED * time, 0.06 * SPEED * np.sin(time), SENSOR_HEIGHT
        return matrix

    def truth(self, time: float, points_each: int = 4096) -> NDArray[np.void]:
        """The whole surface of every car as `SCAN` records, in the sensor's frame."""
        cars = np.unique(self.labels[self.labels >> 16 > 0])
        rows = np.concatenate([np.flatnonzero(self.labels == car)[:points_each] for car in cars])
        return records(self._from_sensor(time)[rows], self.labels[rows], self.parts[rows])

    def scan(self, time: float) -> NDArray[np.void]:
        """What the sensor sees at a time, as `SCAN` records in its own frame."""
        rays, depth, labels = self._background(time)
        parts = np.full(len(depth), UNKNOWN_PART, np.uint8)
        rows, cells, points = self._nearest_points(time)
        distances = np.linalg.norm(points, axis=1)

        # A beam that slips between the samples of a surface sees nothing behind it.
        nearest = np.full(len(depth), np.inf)
        nearest[cells] = distances
        shadow = minimum_filter(nearest.reshape(BEAMS, COLUMNS), (3, 5)).ravel()
        front = distances < depth[cells]
        rows, cells = rows[front], cells[front]
        rays[cells], depth[cells] = points[front] / distances[front, None], distances[front]
        labels[cells], parts[cells] = self.labels[rows], self.parts[rows]
        seen = depth < np.minimum(shadow + 0.5, RANGE)

        depth += np.random.default_rng(abs(round(time * 1000))).normal(0, NOISE, len(depth))
        return records(rays[seen] * depth[seen, None], labels[seen], parts[seen])

    def _from_sensor(self, time: float) -> NDArray[np.float64]:
        pose = self.pose(time)
        return (self.points - pose[:3, 3]) @ pose[:3, :3]

    def _background(self, time: float) -> tuple[NDArray, NDArray, NDArray]:
        """Each beam's direction, and its distance to the road or a house front, with that class."""
        elevation = LOWEST + (np.arange(BEAMS)[:, None] + 0.5) * (HIGHEST - LOWEST) / BEAMS
        flat = np.cos(elevation) * np.exp(2j * np.pi * (np.arange(COLUMNS) + 0.5) / COLUMNS)
        rays = np.stack(np.broadcast_arrays(flat.real, flat.imag, np.sin(elevation)), -1)
        rays, pose = rays.reshape(-1, 3), self.pose(time)
        _, across, rise = (rays @ pose[:3, :3].T).T
        road = SENSOR_HEIGHT / np.maximum(-rise, 1e-9)
        house = (HALF_WIDTH - np.sign(across) * pose[1, 3]) / np.maximum(abs(across), 1e-9)
        classes = np.where(road < house, CLASSES["road"], CLASSES["building"]).astype(np.uint32)
        return rays, np.minimum(road, house), classes

    def _nearest_points(self, time: float) -> tuple[NDArray, NDArray, NDArray]:
        """For each beam that meets a surface point: the nearest one's row, the beam, the point."""
        x, y, z = (points := self._from_sensor(time)).T
        flat = np.hypot(x, y)
        beam = np.floor((np.arctan2(z, flat) - LOWEST) / (HIGHEST - LOWEST) * BEAMS).astype(int)
        column = np.floor(np.arctan2(y, x) / (2 * np.pi) * COLUMNS).astype(int) % COLUMNS
        rows = np.flatnonzero((beam >= 0) & (beam < BEAMS))
        cells, nearest = (beam * COLUMNS + column)[rows], np.full(BEAMS * COLUMNS, np.inf)
        np.minimum.at(nearest, cells, flat[rows])
        front = flat[rows] == nearest[cells]
        return rows[front], cells[front], points[rows[front]]


def records(points: NDArray, labels: NDArray, parts: NDArray) -> NDArray[np.void]:
    cloud = np.zeros(len(points), SCAN)
    cloud["x"], cloud["y"], cloud["z"] = points.T
    cloud["label"], cloud["part"] = labels, parts
    return cloud


def generate_street(cars: int = 8, seed: int = 0) -> Street:
    """Cars parked along both kerbs, with poles, bushes and people. The road runs along x."""
    rng, things = np.random.default_rng(seed), []

    def place(kind: str, count: int, x: float, y: float, heading: float, instance: int = 0) -> None:
        points, parts = generate(kind, rng, count)
        labels = np.full(count, CLASSES[kind] + (instance << 16), np.uint32)
        parts = parts if instance else np.full(count, UNKNOWN_PART, np.uint8)
        things.append((points @ about_z(heading).T + (x, y, 0.0), labels, parts))

    for index in range(cars):
        side, x = (-1) ** index, -6.0 + 4.0 * index + rng.uniform(-0.5, 0.5)
        heading = (np.pi if side > 0 else 0.0) + rng.normal(0, 0.08)
        place("car", 30_000, x, side * rng.uniform(4.0, 5.0), heading, index + 1)
        place(("pole", "bush", "person")[index % 3], 4000, x + 4.0, side * 8.0, heading)
    return Street(*map(np.concatenate, zip(*things, strict=True)))
