"""Builds the output messages, from rclpy's classes or from those of a `rosbags` type store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from spovt_model.scene import SceneObject
from spovt_ros.clouds import field_layout

DEFINITIONS = Path(__file__).parent / "interfaces"  # this package's .msg files


@dataclass(frozen=True)
class MessageBuilder:
    """Makes messages of whichever classes it is given.

    Attributes:
        types: message classes by names like `sensor_msgs/msg/PointCloud2`.
        pack: turns bytes, as a NumPy array, into what those classes take as `uint8[]`.
    """

    types: Mapping[str, Any]
    pack: Callable[[NDArray[np.uint8]], Any] = np.asarray

    def cloud(self, header: Any, records: NDArray[np.void]) -> Any:
        """A PointCloud2 of little-endian records, such as those of `clouds.output_points`."""
        field = self.types["sensor_msgs/msg/PointField"]
        message = self.types["sensor_msgs/msg/PointCloud2"](
            header=header,
            height=1,
            width=len(records),
            fields=[field(**layout) for layout in field_layout(records.dtype)],
            is_bigendian=False,
            point_step=records.itemsize,
            row_step=records.nbytes,
            data=[],
            is_dense=all(np.isfinite(records[axis]).all() for axis in "xyz"),
        )
        # Assigned, because rclpy's constructors may copy an array number by number.
        message.data = self.pack(np.ascontiguousarray(records).view(np.uint8))
        return message

    def objects(self, header: Any, objects: Sequence[SceneObject]) -> Any:
        """A CompletedObjectArray."""
        point, quaternion, pose, vector = (
            self.types[f"geometry_msgs/msg/{name}"]
            for name in ("Point", "Quaternion", "Pose", "Vector3")
        )
        rotations = np.reshape([item.box.rotation for item in objects], (-1, 3, 3))
        turns = Rotation.from_matrix(rotations).as_quat() if objects else []
        entries = [
            self.types["spovt_ros/msg/CompletedObject"](
                id=item.id,
                status=int(item.status),
                class_id=item.class_id,
                instance_id=item.instance_id % 2**32,
                category=item.category,
                category_index=item.category_index,
                part_names=list(item.part_names),
                pose=pose(
                    position=point(**axes(item.box.center)), orientation=quaternion(**axes(turn))
                ),
                size=vector(**axes(item.box.size)),
                confidence=float(item.confidence),
                points_seen=item.points_seen,
            )
            for item, turn in zip(objects, turns, strict=True)
        ]
        return self.types["spovt_ros/msg/CompletedObjectArray"](header=header, objects=entries)


def axes(vector: NDArray[np.floating]) -> dict[str, float]:
    """The keywords x, y, z and, for four numbers, w."""
    return dict(zip("xyzw", vector.tolist(), strict=False))
