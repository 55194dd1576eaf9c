"""The completion node.

The executor's thread only receives. One worker thread owns the model and takes the newest frame
whenever it is free, so poses, parameters and diagnostics keep flowing and no backlog builds up.
"""

import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs import msg as sensor_msgs

from spovt_model.scene import SceneObject
from spovt_ros.declaration import NODE_OPTIONS, declare_parameters, watch_parameters
from spovt_ros.diagnostics import Statistics
from spovt_ros.frames import Frame, FrameMatcher, seconds
from spovt_ros.outputs import Outputs
from spovt_ros.parameters import Parameters
from spovt_ros.poses import PoseFinder
from spovt_ros.processor import Processor, load_completer
from spovt_ros.service import answer
from spovt_ros.srv import CompleteCloud
from spovt_ros.subscription import FollowingSubscription
from spovt_ros.tf import TfSource

REPEAT_AFTER = 10.0  # seconds before the same complaint is logged again
FLOAT32_REACH = 1e5  # metres from the origin at which float32 resolves only a centimetre


class CompletionNode(Node):
    def __init__(self, **options: Any) -> None:
        """The keywords are those of rclpy's `Node`."""
        super().__init__("completion_node", **NODE_OPTIONS, **options)
        parameters = declare_parameters(self)
        self._statistics = Statistics()
        self._outputs = Outputs(self)
        self._matcher = FrameMatcher(parameters.input)
        self._lock = threading.Lock()
        self._newest: tuple[Frame, float] | None = None
        self._complaints: dict[str, float] = {}

        self._tf = TfSource(self) if parameters.pose.source == "tf" else None
        poses = PoseFinder(self._tf.lookup if self._tf else None)
        subscribe = partial(FollowingSubscription, self, reliability=parameters.input.reliability)
        self._inputs = [
            subscribe(
                getattr(sensor_msgs, kind.split("/")[-1]), topic, partial(self._receive, topic)
            )
            for topic, kind in self._matcher.topics.items()
        ]
        if parameters.pose.source == "odometry":
            self._inputs.append(subscribe(Odometry, "odometry", poses.add_odometry, depth=100))

        # Discovery goes on while the model loads.
        self._worker = ThreadPoolExecutor(1, "completion")
        completer = self._worker.submit(load_completer, parameters).result()
        self._processor = Processor(parameters, completer, poses)
        self._device = str(completer.device)

        watch_parameters(self, parameters, self._processor.pipeline.check, self._apply)
        self.create_service(
            CompleteCloud, "complete_cloud", self._serve, callback_group=ReentrantCallbackGroup()
        )
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 5)
        wall = Clock(clock_type=ClockType.STEADY_TIME)  # simulated time may stand still
        self.create_timer(0.2, self._follow_publishers, clock=wall)
        self.create_timer(1.0, self._report, clock=wall)
        topics = ", ".join(subscription.topic for subscription in self._inputs)
        self.get_logger().info(f"Ready on {self._device}, listening to {topics}")

    def destroy_node(self) -> None:
        self._worker.shutdown(cancel_futures=True)
        super().destroy_node()

    def _complain(self, text: str) -> None:
        """Log one line, but not again and again for a stream that is wrong in one way."""
        kind, now = re.sub(r"[\d.,]+", "", text), time.monotonic()
        with self._lock:
            self._complaints = {k: t for k, t in self._complaints.items() if now < t + REPEAT_AFTER}
            if kind in self._complaints:
                return
            self._complaints[kind] = now
        self.get_logger().error(text)

    def _receive(self, topic: str, message: Any) -> None:
        if (frame := self._matcher.add(topic, message)) is None:
            return
        if self._tf:
            self._tf.notice(seconds(frame.header))
        self._statistics.count("received")
        with self._lock:
            waiting, self._newest = self._newest, (frame, time.monotonic())
        if waiting:
            self._statistics.count("dropped")
        else:
            self._worker.submit(self._complete_newest)

    def _complete_newest(self) -> None:
        with self._lock:
            assert self._newest is not None
            (frame, arrival), self._newest = self._newest, None
        processor = self._processor
        try:
            if not self._outputs.watched():
                frame.decode(processor.parameters)  # a wrong preset should still show
                self._statistics.count("unwatched")
                return
            objects = processor.process(frame, wait=True)
            self._outputs.publish(
                frame.header, objects, processor.parameters.mesh, processor.timings
            )
        except Exception as error:  # running out of GPU memory too: it costs only this frame
            self._statistics.refused(reason := explain(error))
            self._complain(f"Skipped a frame: {reason}")
        else:
            self._statistics.processed(arrival, processor.timings, objects)
            self._check_precision(objects)
            self._catch_up()

    def _catch_up(self) -> None:
        try:
            self._processor.pipeline.catch_up()
        except Exception as error:
            self._complain(f"Kept older surfaces: {explain(error)}")

    def _check_precision(self, objects: list[SceneObject]) -> None:
        if objects and (reach := abs(objects[0].box.center).max()) > FLOAT32_REACH:
            self._complain(
                f"Objects are {reach:,.0f} m from the frame's origin, where the float32 of "
                "completed_points is coarser than 1 cm. Send clouds in a local frame"
            )

    async def _serve(self, request: Any, response: Any) -> Any:
        finished: Future[None] = Future()
        job = self._worker.submit(answer, self._processor, request)

        def resume(_: Any) -> None:
            finished.set_result(None)
            if self.executor:
                self.executor.wake()

        job.add_done_callback(resume)
        await finished
        if error := job.exception():
            response.message = explain(error)
            return response
        return job.result()

    def _apply(self, parameters: Parameters) -> None:
        self._processor.parameters = parameters

    def _follow_publishers(self) -> None:
        for subscription in self._inputs:
            subscription.follow()
        if advice := self._matcher.stalled():
            self._complain(advice)

    def _report(self) -> None:
        if not self._diagnostics.get_subscription_count():
            return
        unheard = [
            subscription.topic for subscription in self._inputs if not subscription.publishers
        ]
        silence = f"No publisher on {', '.join(unheard)}" if unheard else "No frames arrive"
        silence = self._matcher.stalled() or silence
        more = {
            "lost": sum(subscription.lost for subscription in self._inputs),
            "unmatched": self._matcher.unmatched,
            "reliability": self._inputs[0].qos.reliability.name.lower(),
        }
        report = DiagnosticArray(
            status=[
                self._statistics.status(
                    self.get_fully_qualified_name(), self._device, silence, more
                )
            ]
        )
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def explain(error: BaseException) -> str:
    """One line. A ValueError is about the input and says it all; other errors are named."""
    text = " ".join(str(error).split())
    return text if isinstance(error, ValueError) else f"{type(error).__name__}: {text}"
