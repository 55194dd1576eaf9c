"""The message types that the commands read and write, as `rosbags` classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from spovt_ros.messages import DEFINITIONS, MessageBuilder, axes

CLOUD = "sensor_msgs/msg/PointCloud2"
IMAGE = "sensor_msgs/msg/Image"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
ODOMETRY = "nav_msgs/msg/Odometry"
TF = "tf2_msgs/msg/TFMessage"
OBJECTS = "spovt_ros/msg/CompletedObjectArray"
SECOND = 10**9

# These types have had one layout in every ROS 2 release, and ROS 1 only adds `seq` to a header.
# So a bag's own definitions are not needed, and those of its other topics cannot get in the way.
STORE = get_typestore(Stores.ROS2_JAZZY)
for _file in DEFINITIONS.glob("CompletedObject*.msg"):
    STORE.register(get_types_from_msg(_file.read_text(), f"spovt_ros/msg/{_file.stem}"))
BUILDER = MessageBuilder(STORE.types)


@dataclass(frozen=True)
class Record:
    """A message as it is in a bag. `time` is when it was recorded, in nanoseconds."""

    topic: str
    kind: str
    time: int
    data: bytes | memoryview
    ros1: bool = False

    def cdr(self) -> bytes | memoryview:
        """The data in the encoding of ROS 2."""
        return self._read(STORE.ros1_to_cdr, self.data) if self.ros1 else self.data

    def message(self) -> Any:
        """The ROS 2 message. Raises ValueError where the data is damaged."""
        return self._read(STORE.deserialize_cdr, self.cdr())

    def _read(self, decoder: Callable[..., Any], data: bytes | memoryview) -> Any:
        try:
            return decoder(data, self.kind)
        except SerdeError as error:
            raise ValueError(f"a message on {self.topic!r} is damaged: {error}") from None


def is_static(topic: str) -> bool:
    return topic.endswith("/tf_static")


def record_of(topic: str, time: int, message: Any) -> Record:
    kind = message.__msgtype__
    return Record(topic, kind, time, STORE.serialize_cdr(message, kind))


def new(kind: str, **fields: Any) -> Any:
    """A message of a type such as `geometry_msgs/Point`."""
    return STORE.types[kind.replace("/", "/msg/")](**fields)


def header_at(time: int, frame: str) -> Any:
    sec, nanosec = divmod(time, SECOND)
    stamp = new("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return new("std_msgs/Header", stamp=stamp, frame_id=frame)


def turn_of(pose: NDArray[np.float64]) -> Any:
    return new("geometry_msgs/Quaternion", **axes(Rotation.from_matrix(pose[:3, :3]).as_quat()))


def tf_message(header: Any, child: str, pose: NDArray[np.float64]) -> Any:
    """A TFMessage with the (4, 4) pose of `child` in the header's frame."""
    shift = new("geometry_msgs/Vector3", **axes(pose[:3, 3]))
    transform = new("geometry_msgs/Transform", translation=shift, rotation=turn_of(pose))
    stamped = new(
        "geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=transform
    )
    return new("tf2_msgs/TFMessage", transforms=[stamped])


def odometry_message(header: Any, child: str, pose: NDArray[np.float64]) -> Any:
    """The same as an Odometry, whose twist and covariances are zero."""
    position = new("geometry_msgs/Point", **axes(pose[:3, 3]))
    place = new("geometry_msgs/Pose", position=position, orientation=turn_of(pose))
    zero = new("geometry_msgs/Vector3", **axes(np.zeros(3)))
    twist = new("geometry_msgs/Twist", linear=zero, angular=zero)
    return new(
        "nav_msgs/Odometry",
        header=header,
        child_frame_id=child,
        pose=new("geometry_msgs/PoseWithCovariance", pose=place, covariance=np.zeros(36)),
        twist=new("geometry_msgs/TwistWithCovariance", twist=twist, covariance=np.zeros(36)),
    )
