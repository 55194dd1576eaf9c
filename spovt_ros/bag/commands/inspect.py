"""`bag inspect`: what a bag holds, and how to complete it."""

import re
import shlex
from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from spovt_model.scene import read_labels
from spovt_model.scene.cropping import crop_objects
from spovt_model.scene.labels import FieldError, integers
from spovt_ros.bag.inputs import COMPLETED_POINTS, TRUTH, world_frame
from spovt_ros.bag.messages import CAMERA_INFO, CLOUD, IMAGE
from spovt_ros.bag.reading import Bag, Topic, open_bag
from spovt_ros.bag.transforms import RecordedTransforms
from spovt_ros.clouds import columns, decode_cloud, describe_fields, positions
from spovt_ros.presets import cloud_presets, fitting_presets

LABEL_NAME = re.compile("label|class|categ|seg|semantic|instance|obj|part", re.IGNORECASE)
MOST_SHOWN = 24  # values of a label


def run(options: Namespace) -> None:
    with open_bag(options.bag) as bag:
        for line in describe_bag(bag, options.clouds):
            # Names come from the bag, and must not reach the terminal as control codes.
            print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line))


def describe_bag(bag: Bag, clouds: int) -> Iterator[str]:
    yield f"{bag.path}: {bag.format}, {bag.counts.total():,} messages in {bag.duration:,.1f} s"
    width = max((len(topic.name) for topic in bag.counts), default=0)
    for topic, count in sorted(bag.counts.items()):
        yield f"  {topic.name:{width}} {count:9,}  {topic.kind}"

    transforms = RecordedTransforms()
    transforms.look_ahead(bag)
    for topic in sorted(topic for topic in bag.counts if topic.kind in (CLOUD, IMAGE)):
        yield from ("", topic.name)
        try:
            for name, text in describe_topic(bag, topic, transforms, clouds):
                yield f"  {name:10} {text}"
        except ValueError as error:
            yield f"  unreadable {error}"
    if bag.names(IMAGE) and bag.names(CAMERA_INFO):
        yield ""
        yield "For a depth camera: --preset nyu40_depth --depth-topic ... --labels-topic ..."
    elif not bag.names(CLOUD):
        yield from ("", "There is nothing to complete: no PointCloud2, no Image with a CameraInfo.")


def describe_topic(
    bag: Bag, topic: Topic, transforms: RecordedTransforms, most: int
) -> Iterator[tuple[str, str]]:
    first = next(bag.records([topic])).message()
    frame = first.header.frame_id
    world = world_frame(transforms, frame)
    pose = f"which TF places in {world!r}" if world else "which no TF joins to odom, map or world"
    yield "frame", f"{frame!r}, {pose}"
    if topic.kind == IMAGE:
        yield "pixels", f"{first.width} x {first.height}, {first.encoding}"
        return
    yield "points", f"{first.width * first.height:,} ({first.width} x {first.height}) in the first"
    yield "fields", describe_fields(decode_cloud(first))

    counts: dict[str, Counter[int]] = defaultdict(Counter)
    found: Counter[str] = Counter()
    for record in islice(bag.records([topic]), most):
        cloud = decode_cloud(record.message())
        presets = fitting_presets(cloud)
        found[presets[0]] += count_objects(cloud, presets[0])
        for name, labels in label_columns(cloud):
            values, amounts = np.unique(labels, return_counts=True)
            counts[name].update(dict(zip(values.tolist(), amounts.tolist(), strict=True)))
    sample = f"{min(most, bag.counts[topic]):,} of {bag.counts[topic]:,} clouds"
    yield "labels", f"value: points, in {sample}" if counts else "none"
    for name, counted in unpacked(counts).items():
        shown = [f"{value}: {count:,}" for value, count in sorted(counted.most_common(MOST_SHOWN))]
        more = [f"and {len(counted) - MOST_SHOWN:,} rarer ones"] * (len(counted) > MOST_SHOWN)
        yield "", f"{name}  " + "  ".join(shown + more)

    if topic.name in (TRUTH, COMPLETED_POINTS):
        return
    preset, objects = found.most_common(1)[0]
    if preset == "single_object" or not objects:
        if counts:
            yield "preset", "none finds an object: set labels.encoding, .field and .classes"
        else:
            yield "preset", "single_object if the cloud is one object; a scene needs labels first"
        return
    yield "preset", f"{preset}, which finds {objects:,} objects in them"
    command = ["complete", str(bag.path), "-o", "completed", "--preset", preset]
    yield "try", "python -m spovt_ros.bag " + shlex.join([*command, "--topic", topic.name])


def count_objects(cloud: NDArray[np.void], preset: str) -> int:
    settings = cloud_presets()[preset]
    if settings.labels.encoding == "none":
        return 0
    labelled = read_labels(positions(cloud), columns(cloud), settings.labels)
    return len(crop_objects(labelled, settings))


def label_columns(cloud: NDArray[np.void]) -> Iterator[tuple[str, NDArray[np.integer]]]:
    """The fields that are named like labels and hold whole numbers."""
    for name, column in columns(cloud).items():
        if LABEL_NAME.search(name):
            with suppress(FieldError):
                yield name, integers(column, name)


def unpacked(counts: dict[str, Counter[int]]) -> dict[str, Counter[int]]:
    """A `label` of more than 16 bits is counted as a class and an instance."""
    if max(counts.get("label", ()), default=0) <= 0xFFFF:
        return counts
    classes: Counter[int] = Counter()
    instances: Counter[int] = Counter()
    for value, count in counts["label"].items():
        classes[value & 0xFFFF] += count
        instances[value >> 16] += count
    others = {name: counted for name, counted in counts.items() if name != "label"}
    return {"label & 0xFFFF": classes, "label >> 16": instances} | others
