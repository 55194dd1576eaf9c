"""What RViz shows beside the points: boxes, captions and meshes."""

from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from spovt_model.geometry.meshing import Mesh
from spovt_model.palette import PART_COLORS
from spovt_model.scene import SceneObject, Status
from spovt_ros.messages import axes

STATUS_COLORS = {
    Status.COMPLETED: ColorRGBA(r=0.0, g=0.8, b=0.5, a=0.15),
    Status.LOW_CONFIDENCE: ColorRGBA(r=1.0, g=0.4, b=0.0, a=0.3),
    Status.TOO_FEW_POINTS: ColorRGBA(r=0.7, g=0.7, b=0.7, a=0.3),
}
WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
MESH_COLORS = [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in (PART_COLORS / 255).tolist()]
THINNEST = 0.01  # metres: RViz warns of a box with no thickness


def marker_array(header: Header, markers: list[Marker]) -> MarkerArray:
    """Starts by clearing the last array, so even a lost message leaves no vanished object."""
    return MarkerArray(markers=[Marker(header=header, action=Marker.DELETEALL), *markers])


def box_markers(
    header: Header, objects: Sequence[SceneObject], entries: Sequence[Any]
) -> MarkerArray:
    """A box and a caption for each object. `entries` are their CompletedObject messages."""
    markers = []
    for item, entry in zip(objects, entries, strict=True):
        size = item.box.size.clip(THINNEST)
        letters = float(max(0.08 * size.max(), 0.05))
        above = item.box.center + item.box.rotation[:, 2] * (size[2] / 2 + letters)
        state = f"{item.confidence:.2f}" if item.status == Status.COMPLETED else item.status.name
        markers += [
            Marker(
                header=header,
                ns="boxes",
                id=item.id,
                type=Marker.CUBE,
                pose=entry.pose,
                scale=Vector3(**axes(size)),
                color=STATUS_COLORS[item.status],
            ),
            Marker(
                header=header,
                ns="captions",
                id=item.id,
                type=Marker.TEXT_VIEW_FACING,
                pose=Pose(position=Point(**axes(above))),
                scale=Vector3(z=letters),
                color=WHITE,
                text=f"{item.category}#{item.id}\n{state}",
            ),
        ]
    return marker_array(header, markers)


def mesh_markers(header: Header, meshes: dict[int, Mesh]) -> MarkerArray:
    """The mesh of each object id, coloured by part."""
    markers = []
    for object_id, mesh in meshes.items():
        vertices = [Point(x=x, y=y, z=z) for x, y, z in mesh.vertices.tolist()]
        corners = mesh.triangles.ravel()
        markers.append(
            Marker(
                header=header,
                ns="meshes",
                id=object_id,
                type=Marker.TRIANGLE_LIST,
                scale=Vector3(x=1.0, y=1.0, z=1.0),
                color=WHITE,
                points=[vertices[corner] for corner in corners.tolist()],
                colors=[MESH_COLORS[p] for p in (mesh.parts[corners] % len(MESH_COLORS)).tolist()],
            )
        )
    return marker_array(header, markers)
