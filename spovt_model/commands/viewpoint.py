"""Where the sensor was, for an object whose file does not tell."""

from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from spovt_model.commands.plausibility import span
from spovt_model.geometry.rotations import level

_SAMPLE = 500
_AZIMUTHS, _ELEVATIONS = np.radians(range(0, 360, 20)), np.radians([5, 30, 55])
_DISTANCE = 3  # in spans of the object
_SPHERE = 30  # radius of the flip, in distances: a larger one counts more points as visible


def estimate_viewpoint(points: NDArray[np.float64], up: NDArray[np.float64]) -> NDArray[np.float64]:
    """The place around (N, 3) points from which most of them are visible."""
    sample = np.random.default_rng(0).permutation(points)[:_SAMPLE]
    middle = np.median(sample, axis=0)
    directions = [
        (np.cos(azimuth) * np.cos(rise), np.sin(azimuth) * np.cos(rise), np.sin(rise))
        for rise, azimuth in product(_ELEVATIONS, _AZIMUTHS)
    ]
    places = middle + _DISTANCE * span(points) * np.array(directions) @ level(up).T
    return max(places, key=lambda place: _visible(sample - place))


def _visible(points: NDArray[np.float64]) -> int:
    """How many points the origin sees: flipped about a large sphere, they lie on its hull."""
    distances = np.linalg.norm(points, axis=1, keepdims=True)
    flipped = points * (2 * _SPHERE * distances.max() / distances - 1)
    return len(ConvexHull(np.r_[flipped, np.zeros((1, 3))], qhull_options="QJ").vertices)
