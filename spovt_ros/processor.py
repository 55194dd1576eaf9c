"""From a frame's messages to its objects, for the node and for bags. Nothing here needs rclpy."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from spovt_model.scene import LabelledCloud, SceneObject, ScenePipeline, SensorPose
from spovt_model.scene.timing import timed
from spovt_ros.frames import Frame, seconds
from spovt_ros.parameters import Parameters
from spovt_ros.poses import PoseFinder, PoseUnavailable

if TYPE_CHECKING:
    from spovt_model.completer import Completer

POSE_POLL = 0.002  # seconds


def load_completer(parameters: Parameters) -> "Completer":
    """The model that the parameters name, ready for its first cloud."""
    from spovt_model.completer import Completer

    device, threads = parameters.device, parameters.threads or None
    if parameters.model:
        path = Path(parameters.model).expanduser()
        completer = Completer.load(path, device=device, threads=threads)
    else:
        completer = Completer.pretrained(device=device, threads=threads)
    completer.warm_up()
    return completer


class Processor:
    """Decodes a frame, finds its pose and runs the scene pipeline on it.

    Attributes:
        parameters: may be replaced between frames.
        timings: the seconds that each stage took on the last frame.
    """

    def __init__(
        self, parameters: Parameters, completer: "Completer", poses: PoseFinder | None = None
    ) -> None:
        self.parameters = parameters
        self.pipeline = ScenePipeline(completer, parameters)
        self.poses = poses or PoseFinder()
        self.timings: dict[str, float] = {}
        self._frame_id = ""

    def process(self, frame: Frame, wait: bool = False) -> list[SceneObject]:
        """The tracked objects of the stream's next frame.

        Args:
            wait: up to `pose.timeout` for a pose that another thread may yet deliver.

        Raises:
            ValueError: with the cause, for a frame that cannot be used. The next may be fine.
        """
        parameters, self.timings = self.parameters, {}
        with timed(self.timings, "decode"):
            cloud = frame.decode(parameters)
        with timed(self.timings, "locate"):
            pose = self.locate(frame, cloud, parameters.pose.timeout if wait else 0.0)
        if pose.to_world is None and frame.header.frame_id != self._frame_id:
            self.pipeline.tracker.reset()
        self._frame_id = frame.header.frame_id
        self.pipeline.settings = parameters
        objects = self.pipeline.complete(cloud, pose, seconds(frame.header))
        self.timings |= self.pipeline.timings
        return objects

    def locate(self, frame: Frame, cloud: LabelledCloud, timeout: float) -> SensorPose:
        deadline = time.monotonic() + timeout
        while True:
            try:
                return self.poses.find(frame, cloud.points, self.parameters.pose)
            except PoseUnavailable:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(POSE_POLL)
