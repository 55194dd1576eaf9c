"""The service `complete_cloud`: one cloud, apart from the stream and its tracking."""

from typing import Any

from spovt_model.scene import ScenePipeline, SensorPose
from spovt_ros.clouds import output_points
from spovt_ros.frames import Frame
from spovt_ros.outputs import BUILDER, mesh_messages, meshes_of
from spovt_ros.processor import Processor
from spovt_ros.srv import CompleteCloud


def answer(processor: Processor, request: Any) -> Any:
    """The response to a request that can be met. Any other raises ValueError."""
    changes: dict[str, Any] = {}
    if request.category:
        changes |= {"labels.encoding": "none", "labels.category": request.category}
    if request.num_points:
        changes["completion.num_points"] = request.num_points
    parameters = processor.parameters.updated(changes)
    pipeline = ScenePipeline(processor.pipeline.completer, parameters)

    frame, header = Frame(request.cloud), request.cloud.header
    cloud = frame.decode(parameters)
    if any(up := (request.up.x, request.up.y, request.up.z)):
        pose = SensorPose(up, parameters.pose.viewpoint)
    else:
        pose = processor.locate(frame, cloud, parameters.pose.timeout)
    objects = pipeline.complete(cloud, pose)
    return CompleteCloud.Response(
        success=True,
        points=BUILDER.cloud(header, output_points(objects)),
        objects=BUILDER.objects(header, objects).objects,
        meshes=mesh_messages(meshes_of(objects, parameters.mesh)) if request.with_meshes else [],
    )
