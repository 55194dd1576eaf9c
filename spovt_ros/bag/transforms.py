"""Poses from the transforms that a bag recorded."""

from bisect import bisect_left, insort
from collections import defaultdict
from contextlib import suppress
from itertools import takewhile
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from spovt_ros.bag.messages import SECOND, TF, Record, is_static
from spovt_ros.bag.reading import Bag, Topic
from spovt_ros.poses import Matrix, PoseUnavailable, pose_matrix, rigid

HISTORY = 10 * SECOND  # as long as tf2 remembers
RESTART = SECOND  # a link whose stamps go back by more than this has started over
STAMP = attrgetter("stamp")


class Link(NamedTuple):
    """Where a frame was in its parent. `transform` is a geometry_msgs/Transform."""

    stamp: int
    parent: str
    transform: Any

    def matrix(self) -> Matrix:
        return pose_matrix(self.transform.translation, self.transform.rotation)


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * SECOND + stamp.nanosec


def tf_topics(bag: Bag) -> list[Topic]:
    """/tf and /tf_static, or else those of the one namespace that has them."""
    named = [name for name in bag.names(TF) if name.endswith(("/tf", "/tf_static"))]
    spaces = {name.rpartition("/")[0] for name in named}
    space = spaces.pop() if len(spaces) == 1 else ""
    return [Topic(name, TF) for name in named if name.rpartition("/")[0] == space]


def links_in(record: Record) -> list[tuple[str, Link]]:
    """Each child frame with its link. A leading slash, as ROS 1 allowed, is no part of a name."""
    with suppress(ValueError):  # a damaged message is one that was never heard
        return [
            (
                entry.child_frame_id.removeprefix("/"),
                Link(
                    nanoseconds(entry.header.stamp),
                    entry.header.frame_id.removeprefix("/"),
                    entry.transform,
                ),
            )
            for entry in record.message().transforms
        ]
    return []


class RecordedTransforms:
    """Takes TF records in the order of the bag, and answers for the last `HISTORY` of them."""

    def __init__(self) -> None:
        self._static: dict[str, Link] = {}
        self._moving: dict[str, list[Link]] = defaultdict(list)
        self._parents: dict[str, str] = {}

    def look_ahead(self, bag: Bag) -> None:
        """Learn the static transforms, however late they come, and the shape of the tree."""
        topics = tf_topics(bag)
        for record in bag.records([topic for topic in topics if is_static(topic.name)]):
            self._static = dict(links_in(record)) | self._static
        self._parents |= {child: link.parent for child, link in self._static.items()}
        end = None
        for record in bag.records([topic for topic in topics if not is_static(topic.name)]):
            if record.time > (end := end or record.time + HISTORY):
                break
            self._parents |= {child: link.parent for child, link in links_in(record)}

    def add(self, record: Record) -> None:
        for child, link in links_in(record):
            self._parents[child] = link.parent
            if is_static(record.topic):
                self._static[child] = link
                continue
            history = self._moving[child]
            if history and link.stamp < history[-1].stamp - RESTART:
                history.clear()
            insort(history, link, key=STAMP)
            del history[: bisect_left(history, history[-1].stamp - HISTORY, key=STAMP)]

    def joins(self, first: str, second: str) -> bool:
        """Whether transforms lead from one frame to the other."""
        known = first in self._parents or first in self._parents.values()
        return known and self._ancestry(first)[-1] == self._ancestry(second)[-1]

    def lookup(self, target: str, source: str, stamp: Any) -> Matrix:
        """A `poses.Lookup`. It interpolates, never extrapolates, and takes stamp 0 as latest."""
        upward, downward = self._ancestry(source), self._ancestry(target)
        if upward[-1] != downward[-1]:
            raise PoseUnavailable(f"the bag has no transform from {source!r} to {target!r}")

        def to_common_ancestor(frames: list[str], others: list[str]) -> Matrix:
            matrix = np.eye(4)
            for frame in takewhile(lambda frame: frame not in others, frames):
                matrix = self._in_parent(frame, nanoseconds(stamp)) @ matrix
            return matrix

        return np.linalg.solve(
            to_common_ancestor(downward, upward), to_common_ancestor(upward, downward)
        )

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame.removeprefix("/")]
        while (parent := self._parents.get(frames[-1])) is not None and parent not in frames:
            frames.append(parent)
        return frames

    def _in_parent(self, frame: str, stamp: int) -> Matrix:
        if not (history := self._moving[frame]) and frame in self._static:
            return self._static[frame].matrix()
        if history and not stamp:
            stamp = history[-1].stamp
        index = bisect_left(history, stamp, key=STAMP)
        near = history[max(index - 1, 0) : index + 1]
        if near and near[-1].stamp == stamp:
            near = near[-1:]
        parent = self._parents[frame]
        covered = near and near[0].stamp <= stamp <= near[-1].stamp
        if not covered or any(link.parent != parent for link in near):
            raise PoseUnavailable(
                f"the bag has no transform from {frame!r} to {parent!r} "
                f"at the stamp {stamp / SECOND:.3f}"
            )
        if len(near) == 1:
            return near[0].matrix()
        share = (stamp - near[0].stamp) / (near[1].stamp - near[0].stamp)
        ends = np.array([link.matrix() for link in near])
        turn = Slerp([0, 1], Rotation.from_matrix(ends[:, :3, :3]))(share)
        return rigid((1 - share, share) @ ends[:, :3, 3], turn)
