"""The topics of a LiDAR drive, which `convert` and `demo` both write."""

import numpy as np
from numpy.typing import NDArray

from spovt_ros.bag.messages import (
    BUILDER,
    SECOND,
    Record,
    header_at,
    odometry_message,
    record_of,
    tf_message,
)

WORLD, SENSOR = "odom", "velodyne"
START = 1_000_000_000 * SECOND  # not zero, which TF takes for "the latest"


def drive_records(
    seconds: float, pose: NDArray[np.float64], clouds: dict[str, NDArray[np.void]]
) -> list[Record]:
    """The sensor's (4, 4) pose as TF and as odometry, then a cloud on each topic."""
    time = START + round(seconds * SECOND)
    world, sensor = header_at(time, WORLD), header_at(time, SENSOR)
    messages = {
        "/tf": tf_message(world, SENSOR, pose),
        "/odometry": odometry_message(world, SENSOR, pose),
    } | {topic: BUILDER.cloud(sensor, cloud) for topic, cloud in clouds.items()}
    return [record_of(topic, time, message) for topic, message in messages.items()]
