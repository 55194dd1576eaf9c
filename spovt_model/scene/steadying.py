"""Steadies one object's box over time."""

import math

import numpy as np
from numpy.typing import NDArray

from spovt_model.geometry.rotations import about_z
from spovt_model.objects import Box

FULL_VIEW = 400  # points from which more of them no longer make an estimate better
HEADING_NOISE = math.radians(2.0)  # of an estimate from a full view
TURN_NOISE = 0.02  # rad^2/s^3: how fast the rate of turn itself changes
FIRST_TURN_RATE = 0.15  # rad/s, the spread of turn rates before any is measured
OUTLIER_ANGLE = math.radians(25.0)
OUTLIER_RUN = 4  # outliers in a row that are believed
CROSSWISE = math.radians(60.0)  # an axis this far off tells nothing of where the front is
FRONT_VOTES = 10.0  # certain votes, net, that turn the front round
SIZE_MEMORY = 20.0  # full views


class BoxFilter:
    """Takes one estimate of a box after another, in a frame with z up, and returns steady ones.

    A Kalman filter on heading and rate of turn follows the long axis, so a turning object is
    followed without lag. Which end is the front goes by vote, and the size is a running mean.
    """

    def __init__(self) -> None:
        self.time = 0.0
        self.state = np.zeros(2)  # heading and rate of turn
        self.covariance = np.zeros((2, 2))
        self.votes = 0.0
        self.size = np.zeros(3)
        self.size_weight = 0.0
        self.outliers = 0
        self.offset = np.zeros(3)  # from the middle of the measured points to the box's

    def update(
        self,
        estimate: Box,
        front: float,
        time: float,
        count: int,
        centroid: NDArray[np.float64],
        viewpoint: NDArray[np.float64],
    ) -> Box:
        """The steady box, given an estimate from `count` points around `centroid`.

        `front` is the probability that the estimate's front is right.
        """
        weight = math.sqrt(min(count / FULL_VIEW, 1.0))
        heading = math.atan2(estimate.rotation[1, 0], estimate.rotation[0, 0])
        variance = (HEADING_NOISE / weight) ** 2
        self._predict(time)
        error = math.remainder(heading - self.state[0], math.pi)
        gate = max(OUTLIER_ANGLE, 3 * math.sqrt(self.covariance[0, 0] + variance))
        self.outliers = self.outliers + 1 if abs(error) > gate else 0

        if not self.size_weight:
            self._restart(heading, variance)
        elif self.outliers >= OUTLIER_RUN:
            crosswise = abs(error) > CROSSWISE
            self._restart(heading if crosswise else self.state[0] + error, variance)
        elif self.outliers:
            return Box(centroid + self.offset, self.size, about_z(self.state[0]))
        else:
            gain = self.covariance[0] / (self.covariance[0, 0] + variance)
            self.state += gain * error
            self.covariance -= np.outer(gain, self.covariance[0])
        self._vote(math.copysign(2 * front - 1, math.cos(heading - self.state[0])))
        self.size_weight = min(self.size_weight + weight, SIZE_MEMORY)
        self.size = self.size + (estimate.size - self.size) * weight / self.size_weight

        # The faces that the sensor sees were measured, so a change of size moves the others.
        rotation = about_z(self.state[0])
        side = np.clip((viewpoint - estimate.center) @ rotation / (self.size / 2), -1, 1)
        center = estimate.center + rotation @ (side * (estimate.size - self.size) / 2)
        self.offset = center - centroid
        return Box(center, self.size, rotation)

    def _predict(self, time: float) -> None:
        step, self.time = time - self.time, time
        motion = np.array([[1.0, step], [0.0, 1.0]])
        noise = TURN_NOISE * np.array([[step**3 / 3, step**2 / 2], [step**2 / 2, step]])
        self.state = motion @ self.state
        self.covariance = motion @ self.covariance @ motion.T + noise

    def _restart(self, heading: float, variance: float) -> None:
        self.state = np.array([heading, 0.0])
        self.covariance = np.diag([variance, FIRST_TURN_RATE**2])
        self.votes, self.size_weight, self.outliers = 0.0, 0.0, 0

    def _vote(self, vote: float) -> None:
        self.votes = min(self.votes + vote, FRONT_VOTES)
        if self.votes < -FRONT_VOTES:
            self.state[0] += math.pi
            self.votes = FRONT_VOTES
