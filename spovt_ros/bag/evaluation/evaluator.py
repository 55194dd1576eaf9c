"""Takes a replay's results and truth clouds as they come, and keeps their scores."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spovt_model.scene import SceneObject, Status
from spovt_model.scene.cropping import crop_objects, is_return
from spovt_ros.bag.evaluation.consistency import Histories, score_fidelity
from spovt_ros.bag.evaluation.truth import score_frame
from spovt_ros.bag.evaluation.views import Points, View, moved, thinned, view_of
from spovt_ros.bag.replay import MOST_WAITING, Result
from spovt_ros.frames import seconds
from spovt_ros.processor import Processor

SCENES = 4  # frames that the report shows in 3D
BACKGROUND = 15_000  # points of each


@dataclass(frozen=True)
class Scene:
    """A frame to look at, in the frame of `SensorPose.to_level`."""

    index: int
    background: Points
    views: list[View]


@dataclass(frozen=True)
class Unscored:
    """A frame that waits for its truth."""

    header: Any
    to_level: NDArray[np.float64]
    views: list[View]


class Evaluator:
    """Scores a bag of `length` frames.

    Attributes:
        frames, rows: the figures of each frame, and of each completed object in each frame.
        confusions: of parts, for each view of a category whose truth has parts.
        scenes: a few frames, spread over the bag.
    """

    def __init__(self, processor: Processor, length: int, has_truth: bool) -> None:
        self.frames: list[dict[str, Any]] = []
        self.rows: list[dict[str, Any]] = []
        self.scenes: list[Scene] = []
        self.statuses = Counter({status.name: 0 for status in Status})
        self.confusions: dict[str, list[NDArray[np.int64]]] = defaultdict(list)
        self._processor, self._spacing = processor, length / SCENES
        self._histories = Histories(processor.parameters.tracking.max_age)
        self._unscored: deque[Unscored] = deque(maxlen=MOST_WAITING if has_truth else 0)
        self._truths: deque[Any] = deque(maxlen=MOST_WAITING)

    def add(self, result: Result) -> None:
        """Call it before the replay goes on, while the frame's pose can still be looked up."""
        parameters, frame, index = self._processor.parameters, result.frame, len(self.frames)
        cloud = frame.decode(parameters)
        pose = self._processor.locate(frame, cloud, timeout=0.0)
        to_level, stamp = pose.to_level(), seconds(frame.header)
        views = [
            view_of(item, crop.points, to_level)
            for item, crop in zip(result.objects, crop_objects(cloud, parameters), strict=True)
            if item.status == Status.COMPLETED
        ]
        for view in views:
            names = ("id", "category", "points_seen", "confidence")
            view.scores |= {"frame": index} | {name: getattr(view.item, name) for name in names}
            self.rows.append(view.scores)
            score_fidelity(view)
        known = {key: view for view in views if (key := self._identity(view.item))}
        self._histories.add(stamp, known, pose.to_world is not None)

        self.statuses.update(item.status.name for item in result.objects)
        milliseconds = {stage: 1000 * time for stage, time in result.timings.items()}
        self.frames.append({"stamp": stamp, "objects": len(result.objects), "ms": milliseconds})
        if views and index >= len(self.scenes) * self._spacing:
            background = thinned(cloud.points[is_return(cloud.points)], BACKGROUND)
            self.scenes.append(Scene(index, moved(background, to_level), views))
        self._unscored.append(Unscored(frame.header, to_level, views))
        self._pair()

    def add_truth(self, message: Any) -> None:
        self._truths.append(message)
        self._pair()

    def finish(self) -> None:
        self._histories.close()

    def _identity(self, item: SceneObject) -> Hashable | None:
        """What stays the same for an object from frame to frame, if anything does."""
        parameters = self._processor.parameters
        if parameters.tracking.enabled or parameters.labels.encoding == "none":
            return item.id
        return (item.class_id, item.instance_id) if item.instance_id else None

    def _pair(self) -> None:
        """Score the frames whose truth is here, whichever of the two was recorded first."""
        tolerance = self._processor.parameters.input.stamp_tolerance + 1e-6
        stamps = np.array([seconds(truth.header) for truth in self._truths])
        for _ in range(len(self._unscored) if self._truths else 0):
            frame = self._unscored.popleft()
            gaps = np.abs(stamps - seconds(frame.header))
            if gaps.min(initial=np.inf) > tolerance:
                self._unscored.append(frame)
                continue
            self._score(frame, self._truths[nearest := int(gaps.argmin())])
            del self._truths[nearest]
            stamps = np.delete(stamps, nearest)

    def _score(self, frame: Unscored, truth: Any) -> None:
        wanted, found = (h.frame_id.removeprefix("/") for h in (frame.header, truth.header))
        if found != wanted:
            raise ValueError(f"the truth must be in the input's frame, {wanted!r}, not {found!r}")
        for category, confusion in score_frame(frame.views, truth, frame.to_level):
            self.confusions[category].append(confusion)
