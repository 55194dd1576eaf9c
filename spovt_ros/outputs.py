"""The node's output topics. Nothing is computed for one that has no subscriber."""

import array
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2, PointField
from shape_msgs.msg import Mesh as MeshMessage
from shape_msgs.msg import MeshTriangle
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from spovt_model.geometry.meshing import Mesh, alpha_shape
from spovt_model.scene import SceneObject, Status
from spovt_model.scene.timing import timed
from spovt_ros.clouds import output_points
from spovt_ros.markers import box_markers, mesh_markers
from spovt_ros.messages import MessageBuilder
from spovt_ros.msg import CompletedObject, CompletedObjectArray, ObjectMesh, ObjectMeshArray
from spovt_ros.parameters import MeshSettings

TOPICS = {
    "completed_points": PointCloud2,
    "completed_objects": CompletedObjectArray,
    "markers": MarkerArray,
    "completed_meshes": ObjectMeshArray,
    "mesh_markers": MarkerArray,
}
BUILDER = MessageBuilder(
    {
        "geometry_msgs/msg/Point": Point,
        "geometry_msgs/msg/Pose": Pose,
        "geometry_msgs/msg/Quaternion": Quaternion,
        "geometry_msgs/msg/Vector3": Vector3,
        "sensor_msgs/msg/PointCloud2": PointCloud2,
        "sensor_msgs/msg/PointField": PointField,
        "spovt_ros/msg/CompletedObject": CompletedObject,
        "spovt_ros/msg/CompletedObjectArray": CompletedObjectArray,
    },
    # rclpy would copy an ndarray number by number.
    pack=lambda data: array.array("B", data.tobytes()),
)


def meshes_of(objects: Sequence[SceneObject], settings: MeshSettings) -> dict[int, Mesh]:
    return {
        item.id: alpha_shape(item.points, item.parts, vertices=settings.vertices)
        for item in objects
        if item.status == Status.COMPLETED
    }


def mesh_messages(meshes: dict[int, Mesh]) -> list[Any]:
    return [
        ObjectMesh(
            id=object_id,
            mesh=MeshMessage(
                vertices=[Point(x=x, y=y, z=z) for x, y, z in mesh.vertices.tolist()],
                triangles=[MeshTriangle(vertex_indices=row) for row in mesh.triangles.astype("u4")],
            ),
            vertex_parts=BUILDER.pack(mesh.parts),
        )
        for object_id, mesh in meshes.items()
    ]


class Outputs:
    def __init__(self, node: Node) -> None:
        self._publishers = {
            topic: node.create_publisher(kind, topic, 5) for topic, kind in TOPICS.items()
        }

    def watched(self) -> set[str]:
        """The topics that have a subscriber."""
        return {
            t for t, publisher in self._publishers.items() if publisher.get_subscription_count()
        }

    def publish(
        self,
        header: Header,
        objects: Sequence[SceneObject],
        mesh: MeshSettings,
        timings: dict[str, float],
    ) -> None:
        """Publish on the watched topics, the quickest first, and add the stages to `timings`."""
        watched = self.watched()

        def send(topic: str, message: Any) -> None:
            self._publishers[topic].publish(message)

        with timed(timings, "publish"):
            if "completed_points" in watched:
                send("completed_points", BUILDER.cloud(header, output_points(objects)))
            if watched & {"completed_objects", "markers"}:
                listed = BUILDER.objects(header, objects)
                send("completed_objects", listed)
        if "markers" in watched:
            with timed(timings, "markers"):
                send("markers", box_markers(header, objects, listed.objects))
        if watched & {"completed_meshes", "mesh_markers"}:
            with timed(timings, "meshes"):
                meshes = meshes_of(objects, mesh)
                if "completed_meshes" in watched:
                    entries = mesh_messages(meshes)
                    send("completed_meshes", ObjectMeshArray(header=header, meshes=entries))
                if "mesh_markers" in watched:
                    send("mesh_markers", mesh_markers(header, meshes))
