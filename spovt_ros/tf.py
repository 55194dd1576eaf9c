"""Transforms from tf2_ros, which is imported only where TF is asked for."""

from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from spovt_model.scene.schema import SettingError
from spovt_ros.poses import Matrix, PoseUnavailable, pose_matrix


class TfSource:
    """Listens to /tf and /tf_static."""

    def __init__(self, node: Node) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise SettingError(
                f"pose.source is tf, which needs tf2_ros ({error}). Run the node in a ROS 2 "
                "installation that has it, or set pose.source to odometry or parameters"
            ) from None
        self._failure = tf2_ros.TransformException
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self._stamp = 0.0

    def lookup(self, target: str, source: str, stamp: Any) -> Matrix:
        """A `poses.Lookup`."""
        try:
            found = self._buffer.lookup_transform_core(target, source, Time.from_msg(stamp))
        except self._failure as error:
            raise PoseUnavailable(f"no transform from {source!r} to {target!r}: {error}") from None
        return pose_matrix(found.transform.translation, found.transform.rotation)

    def notice(self, stamp: float) -> None:
        """Forget the future when a bag starts over: until then tf2 refuses its transforms."""
        if stamp < self._stamp - 1.0:
            self._buffer.clear()
        self._stamp = stamp
