"""A frame is the messages of one moment: a cloud, or a depth image, with what belongs to it."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from spovt_model.scene import LabelledCloud, read_labels
from spovt_model.scene.cropping import check_limit
from spovt_model.scene.labels import FieldError
from spovt_ros.clouds import columns, decode_cloud, describe_fields, positions
from spovt_ros.images import decode_image, depth_points
from spovt_ros.parameters import InputSettings, Parameters
from spovt_ros.presets import fitting_presets


def seconds(header: Any) -> float:
    return header.stamp.sec + 1e-9 * header.stamp.nanosec


@dataclass(frozen=True)
class Frame:
    """`data` is a PointCloud2, or a depth Image if there is a `camera_info`."""

    data: Any
    camera_info: Any = None
    labels: Any = None

    @property
    def header(self) -> Any:
        return self.data.header

    def decode(self, parameters: Parameters) -> LabelledCloud:
        """Raises ValueError, with the cause, for messages that cannot be read."""
        data = self.data
        check_limit(data.width * data.height, parameters.limits.points, "points")
        if self.camera_info is None:
            cloud = decode_cloud(data)
            points, fields = positions(cloud), columns(cloud)
        else:
            points, fields = depth_points(data, self.camera_info, parameters.input.depth_unit), {}
        if self.labels is not None:
            fields[parameters.labels.field] = self._label_image()
        try:
            return read_labels(points, fields, parameters.labels)
        except FieldError as error:
            if self.labels is not None:
                advice = f"The label image is {self.labels.encoding}: check labels.encoding"
            elif self.camera_info is not None:
                advice = "Set input.label_image, or labels.encoding to none"
            else:
                presets = " or ".join(fitting_presets(cloud))
                advice = f"The cloud has {describe_fields(cloud)}, which fits the preset {presets}"
            raise FieldError(f"{error}. {advice}") from None

    def _label_image(self) -> Any:
        labels, data = self.labels, self.data
        if (labels.width, labels.height) != (data.width, data.height):
            raise ValueError(
                f"the label image has {labels.width} x {labels.height} pixels and the frame "
                f"{data.width} x {data.height} points: it takes a depth image or an organised "
                "cloud that is aligned with the labels"
            )
        return decode_image(labels).ravel()


class FrameMatcher:
    """Joins the messages of the input topics into frames.

    Attributes:
        topics: the message type of each topic that `add` needs.
        unmatched: how many clouds or depth images never became a frame.
    """

    def __init__(self, settings: InputSettings) -> None:
        self.topics = (
            {"depth": "sensor_msgs/msg/Image", "camera_info": "sensor_msgs/msg/CameraInfo"}
            if settings.source == "depth"
            else {"points": "sensor_msgs/msg/PointCloud2"}
        )
        if settings.label_image:
            self.topics["labels"] = "sensor_msgs/msg/Image"
        self.unmatched = 0
        self._tolerance = settings.stamp_tolerance + 1e-6
        self._data: deque[Any] = deque(maxlen=settings.queue if settings.label_image else 1)
        self._labels: deque[Any] = deque(maxlen=settings.queue)
        self._camera_info: Any = None
        self._waiting = 0  # clouds or depth images since the last frame
        self._patience = settings.queue

    def add(self, topic: str, message: Any) -> Frame | None:
        """The newest frame that this message completes. Older partial frames are dropped."""
        self._store(topic, message)
        frame = self._match()
        self._waiting = 0 if frame else self._waiting + (topic in ("points", "depth"))
        return frame

    def stalled(self) -> str:
        """Why no frames come about although data does, or nothing if all is well."""
        if self._waiting <= 2 * self._patience:
            return ""
        if "camera_info" in self.topics and self._camera_info is None:
            return "Depth images arrive, but no camera_info"
        if not self._labels:
            return "Frames arrive, but no label images"
        return "No label image has a frame's stamp: see input.stamp_tolerance and input.queue"

    def _store(self, topic: str, message: Any) -> None:
        if topic == "camera_info":
            self._camera_info = message  # a calibration holds until the next one
        else:
            queue = self._labels if topic == "labels" else self._data
            if queue and seconds(message.header) < seconds(queue[-1].header):
                self._drop(queue, len(queue))
            self._drop(queue, int(len(queue) == queue.maxlen))
            queue.append(message)

    def _match(self) -> Frame | None:
        if not self._data or ("camera_info" in self.topics and self._camera_info is None):
            return None
        if "labels" not in self.topics:
            return Frame(self._data.pop(), self._camera_info)
        for newest in reversed(range(len(self._labels))):
            stamp = seconds(self._labels[newest].header)
            gaps = [abs(seconds(data.header) - stamp) for data in self._data]
            if min(gaps) <= self._tolerance:
                self._drop(self._data, gaps.index(min(gaps)))
                self._drop(self._labels, newest)
                return Frame(self._data.popleft(), self._camera_info, self._labels.popleft())
        return None

    def _drop(self, queue: deque[Any], count: int) -> None:
        for _ in range(count):
            queue.popleft()
        if queue is self._data:
            self.unmatched += count
