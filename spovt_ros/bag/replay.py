"""Feeds a bag to the node's `Processor`: every frame, in order, as fast as it goes."""

import re
import sys
import time
from argparse import Namespace
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from spovt_model.scene import SceneObject
from spovt_model.scene.labels import FieldError
from spovt_model.scene.timing import timed
from spovt_ros.bag.inputs import choose_parameters, choose_topics, describe_pose, with_recorded_pose
from spovt_ros.bag.messages import BUILDER, SECOND, Record
from spovt_ros.bag.progress import progress_bar
from spovt_ros.bag.reading import Bag, Topic
from spovt_ros.bag.transforms import RecordedTransforms, tf_topics
from spovt_ros.clouds import output_points
from spovt_ros.frames import Frame, FrameMatcher
from spovt_ros.parameters import Parameters
from spovt_ros.poses import PoseFinder, PoseUnavailable
from spovt_ros.processor import Processor, load_completer

POSE_WAIT = 2 * SECOND  # of the recording, by which a pose may come after its frame
MOST_WAITING = 100  # frames


@dataclass(frozen=True)
class Result:
    """What the node would have published for a frame.

    Attributes:
        time: when the frame and its pose had been recorded, in nanoseconds.
        points, listed: the messages for `completed_points` and `completed_objects`.
        timings: the seconds of each stage, and their `total`.
    """

    frame: Frame
    time: int
    objects: list[SceneObject]
    points: Any
    listed: Any
    timings: dict[str, float]


def check_fields(frame: Frame, parameters: Parameters) -> None:
    """Refuse a wrong preset at once. Other faults may be this frame's alone."""
    try:
        frame.decode(parameters)
    except FieldError:
        raise
    except ValueError:
        return


class Replay:
    """One run over a bag. Wrong options are refused before the model is loaded.

    Attributes:
        topics: the bag's topic for each input of the node.
        frames: how many clouds or depth images the bag has.
        completed: how many of them have given a result.
        skipped: how many have not, by reason.
    """

    def __init__(self, bag: Bag, options: Namespace) -> None:
        parameters = choose_parameters(options)
        self.bag, self.topics = bag, choose_topics(bag, parameters, options)
        self._roles = {topic: role for role, topic in self.topics.items()}
        self._main = self.topics.get("points") or self.topics["depth"]
        self.frames, self.completed = bag.counts[self._main], 0
        self.skipped: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}
        self._lacks_pose = False

        self._transforms = RecordedTransforms()
        self._transforms.look_ahead(bag)
        if first := self._first_message():
            frame_id = first.header.frame_id
            parameters = with_recorded_pose(parameters, options, self._transforms, frame_id)
            if self.topics.keys() <= {"points", "odometry"}:
                check_fields(Frame(first), parameters)
        self.parameters = parameters
        self._matcher = FrameMatcher(parameters.input)
        self._waiting: deque[tuple[Frame, int]] = deque()
        poses = PoseFinder(self._transforms.lookup)
        self.processor = Processor(parameters, load_completer(parameters), poses)

    def run(self, also: Collection[Topic] = ()) -> Iterator[Record | Result]:
        """The records of the inputs and of `also`, and each result as soon as it can be had."""
        parameters, now = self.parameters, 0
        transforms = tf_topics(self.bag) if parameters.pose.source == "tf" else []
        print(f"Reading {self._main.name!r}; the sensor's pose is {describe_pose(parameters.pose)}")
        with progress_bar(total=self.frames) as progress:
            for record in self.bag.records({*self._roles, *transforms, *also}):
                topic, now = Topic(record.topic, record.kind), record.time
                if topic in transforms:
                    self._transforms.add(record)
                elif topic in self._roles:
                    self._receive(self._roles[topic], record)
                yield record
                while self._waiting and self._is_due(now):
                    yield from self._process(now)
                progress.update(topic == self._main)
            while self._waiting:
                yield from self._process(now)
        self._conclude()

    def _first_message(self) -> Any:
        for record in self.bag.records([self._main]):
            with suppress(ValueError):
                return record.message()
        return None

    def _receive(self, role: str, record: Record) -> None:
        try:
            message = record.message()
        except ValueError as error:
            if self.topics[role] == self._main:
                self._skip(str(error))
            return
        if role == "odometry":
            self.processor.poses.add_odometry(message)
        elif frame := self._matcher.add(role, message):
            self._waiting.append((frame, record.time))

    def _is_due(self, now: int) -> bool:
        """Whether the oldest frame has its pose, or nothing to gain from waiting for it."""
        frame, arrival = self._waiting[0]
        try:
            self.processor.poses.find(frame, np.empty((0, 3)), self.parameters.pose)
        except PoseUnavailable:
            return now > arrival + POSE_WAIT or len(self._waiting) > MOST_WAITING
        except ValueError:
            pass  # `_process` meets it again, and counts it
        return True

    def _process(self, now: int) -> Iterator[Result]:
        frame, start = self._waiting.popleft()[0], time.perf_counter()
        try:
            objects = self.processor.process(frame)
        except (ValueError, RuntimeError) as error:  # the second is a GPU out of memory
            self._lacks_pose |= isinstance(error, PoseUnavailable)
            self._skip(" ".join(str(error).split()))
            return
        timings = self.processor.timings
        with timed(timings, "encode"):
            points = BUILDER.cloud(frame.header, output_points(objects))
            listed = BUILDER.objects(frame.header, objects)
        timings["total"] = time.perf_counter() - start
        self.completed += 1
        yield Result(frame, now, objects, points, listed, timings)

    def _skip(self, reason: str, count: int = 1) -> None:
        """Reasons that differ only in their numbers count as the first of them."""
        self.skipped[self._reasons.setdefault(re.sub(r"[\d.,]+", "", reason), reason)] += count

    def _conclude(self) -> None:
        if (unmatched := self.frames - self.completed - self.skipped.total()) > 0:
            lacking = " or ".join(sorted(self.topics.keys() & {"camera_info", "labels"}))
            self._skip(f"no {lacking} came with the frame: see input.stamp_tolerance", unmatched)
        if not self.completed:
            reason = self.skipped.most_common(1)[0][0]
            if self._lacks_pose and self.parameters.pose.source == "tf":
                reason += ". To go without TF, add --set pose.source=parameters"
            raise ValueError(f"no frame could be completed: {reason}")
        for reason, count in self.skipped.most_common():
            print(f"Skipped {count:,} of {self.frames:,} frames: {reason}", file=sys.stderr)
