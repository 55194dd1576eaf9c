"""Signs that a cloud is not in metres, with z up and the sensor at the origin."""

import numpy as np
from numpy.typing import NDArray

from spovt_model.data.profiles import PROFILES, Profile
from spovt_model.io.cloud import METRES

Points = NDArray[np.float64]

LARGE_SCENE = 500.0  # metres
_SENSOR_RANGE = 1000.0  # metres
_TOLERANCE = 3.0  # how many times its category's largest an object may be


def span(points: Points) -> float:
    """The diagonal of the points' box, without outliers."""
    low, high = np.percentile(points[:: len(points) // 20_000 + 1], [2, 98], axis=0)
    return float(np.linalg.norm(high - low))


def largest(category: str) -> float:
    """The diagonal, in metres, of the largest object of a category in training."""
    return PROFILES.get(category, Profile()).largest


def fits(size: float, limit: float) -> bool:
    return size <= _TOLERANCE * limit


def check_size(size: float, limit: float, what: str, *otherwise: str) -> None:
    """Refuse a `size` far above `limit`, and name the units in which it would fit."""
    if fits(size, limit):
        return
    advice = [
        f"if it is in {name}, give --units {unit}"
        for unit, name in (("mm", "millimetres"), ("cm", "centimetres"))
        if fits(size * METRES[unit], limit)
    ]
    raise ValueError(
        f"{size:,.0f} m across is too large for {what}: "
        + "; ".join([*advice, *otherwise, "if the size is right, give --units m"])
    )


def check_resolution(stored: NDArray, scale: float, size: float) -> None:
    """Refuse `stored` coordinates that are too coarse for an object of `size` metres."""
    if stored.dtype.kind != "f":
        return
    step = float(np.spacing(np.median(abs(stored), axis=0).max())) * scale
    if step > 0.01 * size > 0:
        raise ValueError(
            f"this far from the origin, its {8 * stored.itemsize}-bit coordinates come in steps of"
            f" {step:.2g} m: export it again with a shift, or with 64 bits"
        )


def check_not_degrees(points: Points) -> None:
    *across, height = np.ptp(points, axis=0)
    if 0 < max(across) < 1e-3 * height and abs(points[:, :2]).max() <= 360:
        raise ValueError("x and y look like degrees: project them to metres first, as in UTM")


def is_far(points: Points) -> bool:
    """Whether the points are out of any sensor's range, as in UTM."""
    return bool(np.linalg.norm(points, axis=1).min() > _SENSOR_RANGE)


def surrounds_origin(points: Points) -> bool:
    """Whether the origin is in or on the object's box, where no sensor can have been."""
    low, high = points.min(0), points.max(0)
    margin = 0.1 * span(points)
    return bool((low - margin < 0).all() and (high + margin > 0).all())


def is_overhead(points: Points) -> bool:
    """Whether z points at the cloud, as it does in a camera's optical frame."""
    x, y, z = np.median(points, axis=0)
    return bool(z > np.hypot(x, y))
