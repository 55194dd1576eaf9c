"""Which way is up in a depth image."""

import numpy as np
from numpy.typing import NDArray

_SAMPLE, _TRIALS = 2000, 500
_THICKNESS = 0.015  # of a plane, as a share of its usual distance from the camera
_LEAST_SHARE = 0.1  # of the surroundings that must lie on the floor
_LEAST_LEVEL = np.cos(np.radians(65))  # between a floor's normal and the image's up


def find_floor(
    surroundings: NDArray[np.floating], objects: NDArray[np.floating]
) -> NDArray[np.float64] | None:
    """The normal of the largest plane under `objects`, or None if there is no such plane.

    Both are (N, 3) in an optical frame. The camera may look down by up to 65 degrees, and a
    plane that is steeper in the image than that is a wall.
    """
    if len(surroundings) < _SAMPLE:
        return None
    rng = np.random.default_rng(0)
    points = rng.choice(surroundings, _SAMPLE).astype(np.float64)
    thickness = _THICKNESS * np.median(points[:, 2])

    a, b, c = rng.choice(points, (3, _TRIALS))
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    normals *= -np.sign((normals * a).sum(1, keepdims=True))  # towards the camera
    offsets = (normals * a).sum(1)
    on_plane = abs(points @ normals.T - offsets) < thickness
    beneath = (rng.choice(objects, 500) @ normals.T - offsets > -2 * thickness).mean(0) > 0.95
    support = on_plane.mean(0) * (beneath & (-normals[:, 1] > _LEAST_LEVEL))
    if support[best := support.argmax()] < _LEAST_SHARE:
        return None
    floor = points[on_plane[:, best]]
    normal = np.linalg.svd(floor - floor.mean(0), full_matrices=False).Vh[2]
    return normal * np.sign(normal @ normals[best])
