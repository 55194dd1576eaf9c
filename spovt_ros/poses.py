"""The sensor's pose for a cloud: from parameters, TF or odometry. Nothing here needs rclpy."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from spovt_model.scene import SensorPose
from spovt_model.scene.cropping import FARTHEST, is_return
from spovt_ros.frames import Frame, seconds
from spovt_ros.parameters import PoseSettings

type Matrix = NDArray[np.float64]
# (target frame, source frame, builtin_interfaces/Time) to the (4, 4) from source to target.
# It raises PoseUnavailable where that is not known.
type Lookup = Callable[[str, str, Any], Matrix]

ODOMETRY_KEPT = 5000  # messages
ODOMETRY_GAP = 1.0  # seconds across which two messages are still interpolated
WIDEST_VIEW = 2.0  # the tangent of half a depth camera's angle of view, at most


class PoseUnavailable(ValueError):
    """The pose is not known for that time. It may be a moment later."""


def rigid(position: Any, rotation: Rotation) -> Matrix:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), position
    return matrix


def pose_matrix(position: Any, orientation: Any) -> Matrix:
    """(4, 4) from a Point or Vector3 and a Quaternion."""
    shift = [position.x, position.y, position.z]
    turn = [orientation.x, orientation.y, orientation.z, orientation.w]
    if not (np.abs(shift).max() < FARTHEST and 0.5 < np.abs(turn).sum() < 4):
        raise ValueError(f"position {shift} with quaternion {turn} is no pose")
    return rigid(shift, Rotation.from_quat(turn))


def looks_optical(frame: Frame, points: NDArray[np.floating]) -> bool:
    """Whether the points seem to be in a camera's optical frame, where z is forward and not up."""
    if frame.camera_info is not None or "optical" in frame.header.frame_id:
        return True
    with np.errstate(invalid="ignore"):
        sample = points[:: len(points) // 997 + 1].astype(float)
    x, y, z = sample[is_return(sample)].T
    return bool(len(z) and (np.maximum(abs(x), abs(y)) < WIDEST_VIEW * z).all())


class PoseFinder:
    """Finds each frame's pose by the source that its settings name.

    For `tf` give it a `lookup`, and for `odometry` feed it with `add_odometry`, from any thread.
    """

    def __init__(self, lookup: Lookup | None = None) -> None:
        self._lookup = lookup
        self._odometry: deque[Any] = deque(maxlen=ODOMETRY_KEPT)

    def add_odometry(self, message: Any) -> None:
        if self._odometry and seconds(message.header) < seconds(self._odometry[-1].header):
            self._odometry.clear()
        self._odometry.append(message)

    def find(
        self, frame: Frame, points: NDArray[np.floating], settings: PoseSettings
    ) -> SensorPose:
        """Raises PoseUnavailable where waiting may help, and ValueError where it will not."""
        if settings.source == "tf":
            return self._from_tf(frame.header, settings)
        if settings.source == "odometry":
            return self._from_odometry(frame, points, settings)
        if any(settings.up):
            return SensorPose(settings.up, settings.viewpoint)
        if looks_optical(frame, points):
            raise ValueError(
                f"up is unknown in {frame.header.frame_id!r}, which looks like a camera's optical "
                "frame. Set pose.source to tf or odometry, or set pose.up: [0, -1, 0] for a level "
                "camera, [0, 0, 1] if z is up after all"
            )
        return SensorPose(viewpoint=settings.viewpoint)

    def _from_tf(self, header: Any, settings: PoseSettings) -> SensorPose:
        if self._lookup is None:
            raise ValueError("pose.source is tf, and there are no transforms to read")
        world, name = settings.world_frame, header.frame_id.removeprefix("/")
        if name == world and not settings.sensor_frame:
            raise ValueError(f"the cloud is in {world!r}: name its sensor in pose.sensor_frame")
        cloud = np.eye(4) if name == world else self._lookup(world, name, header.stamp)
        if not settings.sensor_frame:
            return SensorPose.in_world(cloud)
        return SensorPose.in_world(self._lookup(world, settings.sensor_frame, header.stamp), cloud)

    def _from_odometry(
        self, frame: Frame, points: NDArray[np.floating], settings: PoseSettings
    ) -> SensorPose:
        body, odometry = self._body_at(seconds(frame.header))
        mount = rigid(settings.mount_position, Rotation.from_euler("xyz", settings.mount_rpy))
        name = frame.header.frame_id
        if name == odometry.header.frame_id:
            return SensorPose.in_world(body @ mount, np.eye(4))
        if name == odometry.child_frame_id:
            return SensorPose.in_world(body @ mount, body)
        if not any(settings.mount_rpy) and looks_optical(frame, points):
            raise ValueError(
                f"{name!r} looks like a camera's optical frame: set pose.mount_rpy, which is "
                "[-1.5708, 0, -1.5708] for a level camera that looks ahead"
            )
        return SensorPose.in_world(body @ mount)

    def _body_at(self, stamp: float) -> tuple[Matrix, Any]:
        """The pose of the odometry's child frame, and the message next after that time."""
        messages = list(self._odometry)
        if not messages:
            raise PoseUnavailable("no odometry has arrived")
        index = bisect_left(messages, stamp - 1e-6, key=lambda message: seconds(message.header))
        near = messages[max(index - 1, 0) : index + 1]
        start, end = seconds(near[0].header), seconds(near[-1].header)
        first, last = (
            pose_matrix(m.pose.pose.position, m.pose.pose.orientation) for m in (near[0], near[-1])
        )
        if abs(end - stamp) <= 1e-6:
            return last, near[-1]
        if not start < stamp < end or end - start > ODOMETRY_GAP:
            raise PoseUnavailable(
                f"no odometry around the stamp {stamp:.3f}; the nearest is at {end:.3f}"
            )
        share = (stamp - start) / (end - start)
        turn = Rotation.from_matrix(first[:3, :3])
        turn *= (turn.inv() * Rotation.from_matrix(last[:3, :3])) ** share
        return rigid(first[:3, 3] + share * (last[:3, 3] - first[:3, 3]), turn), near[-1]
