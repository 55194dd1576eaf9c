"""From a labelled cloud to tracked, completed objects. Files, bags and the node all use this."""

from spovt_model.scene.labels import LabelledCloud, read_labels
from spovt_model.scene.objects import UNKNOWN_PART, SceneObject, Status
from spovt_model.scene.pipeline import ScenePipeline
from spovt_model.scene.sensor import SensorPose
from spovt_model.scene.settings import SceneSettings

__all__ = [
    "UNKNOWN_PART",
    "LabelledCloud",
    "SceneObject",
    "ScenePipeline",
    "SceneSettings",
    "SensorPose",
    "Status",
    "read_labels",
]
