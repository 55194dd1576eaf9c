"""Decides, from the options and the bag, on the parameters, the topics and the source of poses."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import yaml

from spovt_ros.bag.arguments import TOPIC_FLAGS
from spovt_ros.bag.messages import ODOMETRY
from spovt_ros.bag.reading import Bag, Topic, topic_of
from spovt_ros.bag.transforms import RecordedTransforms
from spovt_ros.frames import FrameMatcher
from spovt_ros.parameters import Parameters, PoseSettings
from spovt_ros.presets import load_preset

WORLD_FRAMES = ("odom", "map", "world")
TRUTH, COMPLETED_POINTS, COMPLETED_OBJECTS = "/truth", "/completed_points", "/completed_objects"


def overrides_of(assignments: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Parameter values from their text. That of a string or a float is taken as just that."""
    kinds = {name: type(value) for name, value, _ in Parameters().entries()}
    values = {}
    for name, text in assignments:
        try:
            kind = kinds.get(name)
            values[name] = kind(text) if kind in (str, float) else yaml.safe_load(text)
        except (ValueError, yaml.YAMLError):
            raise ValueError(f"{name} cannot be {text!r}") from None
    return values


def choose_parameters(options: Namespace) -> Parameters:
    source = {"pose.source": "odometry"} if options.odometry else {}
    return load_preset(options.preset, source | overrides_of(options.set))


def choose_topic(bag: Bag, role: str, kind: str, given: str | None) -> Topic:
    """The given topic, else the one named like the node's, else the only one of that type."""
    names = bag.names(kind)
    candidates = [name for name in names if name not in (TRUTH, COMPLETED_POINTS)]
    topic = topic_of(given or role, kind)
    if topic.name in names:
        return topic
    if not given and len(candidates) == 1:
        return Topic(candidates[0], kind)
    if not names:
        raise ValueError(f"{bag.path} has no {kind} for the input {role!r}: see `bag inspect`")
    problem = f"{given!r} is no {kind} topic" if given else f"the input {role!r} is unclear"
    raise ValueError(f"{problem}: give {TOPIC_FLAGS[role]} one of {', '.join(map(repr, names))}")


def choose_topics(bag: Bag, parameters: Parameters, options: Namespace) -> dict[str, Topic]:
    """The bag's topic for each input of the node."""
    kinds = FrameMatcher(parameters.input).topics
    if parameters.pose.source == "odometry":
        kinds["odometry"] = ODOMETRY
    for role in TOPIC_FLAGS.keys() - kinds.keys() - {"truth"}:
        if getattr(options, role):
            raise ValueError(
                f"{TOPIC_FLAGS[role]} has no use: these parameters read {' and '.join(kinds)}"
            )
    topics = {
        role: choose_topic(bag, role, kind, getattr(options, role)) for role, kind in kinds.items()
    }
    if len(set(topics.values())) < len(topics):
        raise ValueError(f"{topics['depth'].name!r} cannot be both the depth and the labels")
    return topics


def world_frame(transforms: RecordedTransforms, frame: str) -> str | None:
    """A frame that by convention stands still with z up, and that TF joins to `frame`."""
    return next((name for name in WORLD_FRAMES if transforms.joins(name, frame)), None)


def with_recorded_pose(
    parameters: Parameters, options: Namespace, transforms: RecordedTransforms, frame: str
) -> Parameters:
    """Turn to the bag's TF, unless the user has said where the pose comes from."""
    pose, given = parameters.pose, dict(options.set)
    if "pose.source" in given or pose.source != "parameters" or any(pose.up + pose.viewpoint):
        return parameters
    if "pose.world_frame" in given or pose.world_frame != PoseSettings().world_frame:
        return parameters.updated({"pose.source": "tf"})
    if world := world_frame(transforms, frame):
        return parameters.updated({"pose.source": "tf", "pose.world_frame": world})
    return parameters


def describe_pose(pose: PoseSettings) -> str:
    if pose.source == "tf":
        return f"from TF, in {pose.world_frame!r}"
    if pose.source == "odometry":
        return "from odometry"
    return f"fixed at {list(pose.viewpoint)}, with up {list(pose.up) if any(pose.up) else 'z'}"
