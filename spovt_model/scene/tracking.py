"""Recognises objects from one cloud to the next."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from spovt_model.objects import Box, Completion
from spovt_model.scene.cropping import Crop
from spovt_model.scene.sensor import SensorPose
from spovt_model.scene.settings import TrackingSettings
from spovt_model.scene.steadying import BoxFilter

UNSTAMPED_STEP = 0.1  # seconds assumed between clouds that bear the same stamp
REACH = 0.75  # of its diagonal: how far from where it was expected an object is looked for
LEAST_REACH = 1.0  # metres
VELOCITY_GAIN = 0.5
SHELF_LIFE = 2.0  # seconds for which a completion's surface may be used again
BETTER_VIEW = 1.5  # times as many points, which are worth a new completion


@dataclass
class Track:
    """One object over time, in the frame of `SensorPose.to_level`."""

    id: int
    crop: Crop
    position: NDArray[np.float64]  # the middle of the measured points
    time: float
    velocity: NDArray[np.float64] = field(default_factory=lambda: np.zeros(3))
    filter: BoxFilter = field(default_factory=BoxFilter)
    completion: Completion | None = None  # the networks' last answer
    completed_at: float = -np.inf
    completed_from: int = 0  # points

    def remember(self, completion: Completion) -> None:
        self.completion, self.completed_at = completion, self.time
        self.completed_from = len(self.crop.points)

    def recent_completion(self) -> Completion | None:
        return self.completion if self.time - self.completed_at < SHELF_LIFE else None

    def need(self) -> float:
        """Of a new completion: the last one's age in seconds, and more for a better view."""
        better = len(self.crop.points) > BETTER_VIEW * self.completed_from
        return self.time - self.completed_at + better * SHELF_LIFE / 2

    def move(self, crop: Crop, position: NDArray[np.float64], time: float) -> None:
        velocity = (position - self.position) / (time - self.time)
        self.velocity = self.velocity + VELOCITY_GAIN * (velocity - self.velocity)
        self.crop, self.position, self.time = crop, position, time


class Tracker:
    """Call `follow` once a cloud, then `steady` for each of its objects that has a box."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.tracks: list[Track] = []
        self._last_id = 0
        self._stamp = -np.inf
        self._time = 0.0
        self._to_level = np.eye(4)
        self._viewpoint = np.zeros(3)

    def follow(
        self, crops: list[Crop], pose: SensorPose, stamp: float, settings: TrackingSettings
    ) -> list[Track]:
        """The track of each crop, old or new. A stamp before the last one starts afresh."""
        if stamp < self._stamp:
            self.reset()
        if self.tracks:
            self._time += (stamp - self._stamp) or UNSTAMPED_STEP
        self._stamp, self._to_level = stamp, pose.to_level()
        self._viewpoint = self._level(np.asarray(pose.viewpoint, float))
        self.tracks = [t for t in self.tracks if self._time - t.time <= settings.max_age]

        centroids = [np.einsum("ij->j", crop.points) / len(crop.points) for crop in crops]
        positions = self._level(np.reshape(centroids, (-1, 3)))
        matches, tracks = self._match(crops, positions, settings), []
        for index, (crop, position) in enumerate(zip(crops, positions, strict=True)):
            if track := matches.get(index):
                track.move(crop, position, self._time)
            else:
                self._last_id = self._last_id % (2**31 - 1) + 1
                track = Track(self._last_id, crop, position, self._time)
                self.tracks.append(track)
            tracks.append(track)
        return tracks

    def steady(self, track: Track, estimate: Box, front: float) -> Box:
        """The track's steady box, given this cloud's estimate. Both are in the cloud's frame."""
        turn, shift = self._to_level[:3, :3], self._to_level[:3, 3]
        level = Box(self._level(estimate.center), estimate.size, turn @ estimate.rotation)
        count = len(track.crop.points)
        box = track.filter.update(level, front, self._time, count, track.position, self._viewpoint)
        return Box((box.center - shift) @ turn, box.size, turn.T @ box.rotation)

    def _level(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return points @ self._to_level[:3, :3].T + self._to_level[:3, 3]

    def _match(
        self, crops: list[Crop], positions: NDArray[np.float64], settings: TrackingSettings
    ) -> dict[int, Track]:
        """Pair crops with tracks so that the squared distances are least in sum.

        An equal instance id halves a distance and widens the search. It decides nothing alone,
        because many segmenters number their instances anew in each cloud.
        """
        tracks = self.tracks
        if not crops or not tracks:
            return {}
        ages = np.array([self._time - track.time for track in tracks])
        expected = [t.position + t.velocity * age for t, age in zip(tracks, ages, strict=True)]
        distances = cdist(positions, expected)

        before = [track.crop for track in tracks]
        category = np.equal.outer([c.category for c in crops], [c.category for c in before])
        instance = (identities(crops)[:, None] == identities(before)).all(axis=2)
        diagonals = np.linalg.norm([track.filter.size for track in tracks], axis=1)
        reach = np.maximum(REACH * diagonals, LEAST_REACH)
        allowed = category & (distances <= reach + instance * settings.max_speed * ages)

        # Leaving a track unpaired costs a little more than the worst pair it may be in.
        costs = np.minimum(distances * np.where(instance, 0.5, 1.0), reach) ** 2
        unpaired = 1.01 * reach**2
        rows, columns = linear_sum_assignment(np.where(allowed, costs - unpaired, 0.0))
        return {r: tracks[c] for r, c in zip(rows.tolist(), columns, strict=True) if allowed[r, c]}


def identities(crops: list[Crop]) -> NDArray[np.float64]:
    """(N, 2) class and instance. A cluster's instance is NaN, which equals nothing."""
    return np.array([(crop.class_id, crop.instance_id) for crop in crops], float)
