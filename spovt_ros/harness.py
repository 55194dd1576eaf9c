"""Runs the installed node as its own process and talks to it: for demo, tests and benchmarks."""

import os
import signal
import subprocess
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

import rclpy
import yaml
from ament_index_python import get_package_prefix
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from spovt_ros.frames import seconds
from spovt_ros.outputs import TOPICS
from spovt_ros.presets import preset_path


def header_at(stamp: float, frame: str = "velodyne") -> Header:
    sec, nanosec = divmod(round(stamp * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


@contextmanager
def local_ros() -> Iterator[None]:
    """Start rclpy so that neither this process nor its children are heard on the network."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    finally:
        rclpy.shutdown()


def node_command(namespace: str, preset: str, parameters: Mapping[str, Any]) -> list[str]:
    program = Path(get_package_prefix("spovt_ros")) / "lib/spovt_ros/completion_node"
    command = [str(program), "--ros-args", "-r", f"__ns:={namespace}"]
    command += ["--params-file", str(preset_path(preset))]
    for name, value in parameters.items():
        text = yaml.safe_dump(value, default_flow_style=True, width=10_000).splitlines()[0]
        command += ["-p", f"{name}:={text}"]
    return command


class Client:
    """The other end of the node's topics.

    Attributes:
        inbox: the last messages of each topic that is listened to.
        latencies: seconds from sending a cloud to its `completed_points`, by its stamp.
    """

    def __init__(self, namespace: str, process: subprocess.Popen | None = None) -> None:
        self.node = rclpy.create_node("client", namespace=namespace)
        self.process = process
        self.inbox: dict[str, deque[Any]] = defaultdict(lambda: deque(maxlen=20))
        self.latencies: dict[float, float] = {}
        self._sent: dict[float, float] = {}
        self._publishers: dict[str, Any] = {}
        self._stamp = 0.0
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)

    def close(self) -> None:
        self.executor.shutdown()
        self.node.destroy_node()

    def listen(self, topic: str) -> Any:
        def receive(message: Any) -> None:
            self.inbox[topic].append(message)
            if topic == "completed_points" and (stamp := seconds(message.header)) in self._sent:
                self.latencies[stamp] = time.perf_counter() - self._sent.pop(stamp)

        kind = DiagnosticArray if topic == "/diagnostics" else TOPICS[topic]
        return self.node.create_subscription(kind, topic, receive, 20)

    def advertise(self, topic: str, kind: type, qos: QoSProfile | int = 5) -> Any:
        """Publish on a topic from now on, in place of any earlier publisher of this client."""
        if topic in self._publishers:
            self.node.destroy_publisher(self._publishers[topic])
        self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    def send(self, messages: Mapping[str, Any], step: float = 0.1) -> float:
        """Publish one message a topic, stamped `step` after the last ones, and return the stamp."""
        stamp = header_at(self._stamp + step).stamp
        self._stamp = seconds(Header(stamp=stamp))
        self._sent[self._stamp] = time.perf_counter()
        for topic, message in messages.items():
            message.header.stamp = stamp
            publisher = self._publishers.get(topic) or self.advertise(topic, type(message))
            publisher.publish(message)
        return self._stamp

    def wait(self, timeout: float, until: Callable[[], Any] = lambda: False) -> Any:
        """Receive for `timeout` seconds, or until `until` returns something true: the result."""
        deadline = time.perf_counter() + timeout
        while not (result := until()) and (left := deadline - time.perf_counter()) > 0:
            self.executor.spin_once(timeout_sec=min(left, 0.05))
        return result

    def ask(
        self, messages: Mapping[str, Any], topic: str = "completed_points", timeout: float = 60.0
    ) -> Any:
        """Send until one is answered on `topic`: the node may still be starting or undiscovered."""
        deadline, stamps = time.perf_counter() + timeout, set()

        def answer() -> Any:
            return next((m for m in self.inbox[topic] if seconds(header_of(m)) in stamps), None)

        self.inbox[topic].clear()
        while time.perf_counter() < deadline:
            if self.process and self.process.poll() is not None:
                raise RuntimeError(f"the node exited with {self.process.returncode}")
            stamps.add(self.send(messages))
            if message := self.wait(0.5, answer):
                return message
        raise TimeoutError(f"no answer on {topic}")

    def play(self, frames: Iterator[Mapping[str, Any]], rate: float) -> list[float]:
        """Send frames at `rate` Hz, wait for the last answer, and return the stamps sent."""
        start, stamps = time.perf_counter(), []
        for index, messages in enumerate(frames, start=1):
            stamps.append(self.send(messages, 1 / rate))
            self.wait(max(start + index / rate - time.perf_counter(), 1e-4))
        self.wait(5.0, lambda: stamps[-1] in self.latencies)
        return stamps

    def diagnostics(self) -> dict[str, str]:
        """The values of the node's next report on /diagnostics, with its `message`."""
        name = f"{self.node.get_namespace()}/completion_node"
        reports = self.inbox["/diagnostics"]

        def status() -> Any:
            return next((s for report in reports for s in report.status if s.name == name), None)

        self.wait(0.05)
        reports.clear()
        if not (found := self.wait(30.0, status)):
            raise TimeoutError("the node sent no diagnostics")
        return {"message": found.message} | {pair.key: pair.value for pair in found.values}


def header_of(message: Any) -> Any:
    return message.markers[0].header if hasattr(message, "markers") else message.header


@contextmanager
def connected(
    namespace: str,
    preset: str = "semantickitti",
    parameters: Mapping[str, Any] | None = None,
    log: IO[str] | None = None,
) -> Iterator[Client]:
    """A new node, and a client that listens to its points and diagnostics. Needs `local_ros`.

    `log` takes the node's output. At the end the node is stopped by Ctrl-C's signal.
    """
    command = node_command(namespace, preset, parameters or {})
    process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        with closing(Client(namespace, process)) as client:
            client.listen("completed_points")
            client.listen("/diagnostics")
            yield client
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(60)
        finally:
            process.kill()
