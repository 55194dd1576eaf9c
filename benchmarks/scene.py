"""Times everything around the networks, and prints Markdown table rows. No ROS graph is used.

python benchmarks/scene.py                      after `source scripts/activate`
python benchmarks/scene.py --tracking DIR       steadiness on SemanticKITTI's `sequences` folder
"""

import timeit
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import tyro
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, Image

from spovt_model import Completer
from spovt_model.data.generated import generate
from spovt_model.data.street import generate_street
from spovt_model.geometry.rotations import about_z
from spovt_model.scene import (
    LabelledCloud,
    ScenePipeline,
    SceneSettings,
    SensorPose,
    Status,
    read_labels,
)
from spovt_model.scene.cropping import crop_objects
from spovt_model.scene.tracking import Tracker
from spovt_ros.bag.evaluation.consistency import score_fidelity, score_steadiness, score_unseen
from spovt_ros.bag.evaluation.views import view_of
from spovt_ros.bag.semantickitti import Scan, read_sequence
from spovt_ros.clouds import columns, output_points, positions
from spovt_ros.frames import Frame
from spovt_ros.harness import header_at
from spovt_ros.markers import box_markers, mesh_markers
from spovt_ros.outputs import BUILDER, mesh_messages, meshes_of
from spovt_ros.parameters import Parameters
from spovt_ros.presets import load_preset
from spovt_ros.processor import Processor

SCAN_POINTS = 124_000
CAMERA_UP = (0.0, -float(np.cos(0.35)), -float(np.sin(0.35)))  # pitched down by 20 degrees
TRUSTING = {"completion.min_confidence": 0.0}  # so that the work does not depend on the weights


def row(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def milliseconds(work: Callable[[], Any], repeat: int = 31) -> str:
    return f"{1000 * np.median(timeit.repeat(work, number=1, repeat=repeat)):.1f} ms"


def street_scans(cars: int, count: int = 1) -> list[NDArray[np.void]]:
    """Scans of exactly `SCAN_POINTS` points: a generated street, topped up with road."""
    street, scans = generate_street(cars), []
    for index in range(count):
        scan = street.scan(0.4 * cars - 1.6 + index / 10)  # from the middle of the street
        road = np.resize(scan[scan["label"] == 40], SCAN_POINTS - len(scan))
        scans.append(np.concatenate([scan, road], dtype=scan.dtype))
    return scans


def room_images() -> dict[str, Any]:
    """A 640 x 480 depth frame of three chairs and a table, with NYU40 labels."""
    rng, depth, labels = (
        np.random.default_rng(0),
        np.full((480, 640), 6.0),
        np.ones((480, 640), "u1"),
    )
    up = np.array(CAMERA_UP)
    axes = np.array([np.cross(up, [1.0, 0, 0]), [-1.0, 0, 0], up])
    places = [("table", 7, 4.2, 0.0), ("chair", 5, 2.4, 0.2)]
    places += [("chair", 5, 3.0, left) for left in (-1.2, 1.3)]
    for kind, label, ahead, left in places:
        points = generate(kind, rng, 400_000)[0] @ about_z(rng.normal(np.pi, 0.3)).T
        x, y, z = ((points + np.array([ahead, left, -1.3])) @ axes).T
        pixels = tuple(
            np.clip(525 * v / z + n / 2, 0, n - 1).astype(int) for v, n in ((y, 480), (x, 640))
        )
        before = depth.copy()
        np.minimum.at(depth, pixels, z)
        labels[depth < before] = label

    def image(pixels: NDArray, encoding: str) -> Image:
        message = Image(height=480, width=640, step=pixels[0].nbytes, encoding=encoding)
        message.data = BUILDER.pack(pixels)
        return message

    return {
        "depth": image((1000 * depth).astype("<u2"), "16UC1"),
        "camera_info": CameraInfo(
            width=640, height=480, k=[525.0, 0, 319.5, 0, 525, 239.5, 0, 0, 1]
        ),
        "labels": image(labels, "mono8"),
    }


def stages(completer: Completer) -> None:
    parameters, header = Parameters().updated(TRUSTING), header_at(0)
    frame = Frame(BUILDER.cloud(header, street_scans(12)[0]))
    objects = Processor(parameters, completer).process(frame)
    cars = f"{len(objects)} cars"

    def crops(frame: Frame, parameters: Parameters, up: Any = (0, 0, 1)) -> Any:
        return crop_objects(frame.decode(parameters), parameters, up)

    def around() -> Any:
        crops(frame, parameters)
        return BUILDER.cloud(header, output_points(objects)), BUILDER.objects(header, objects)

    row(f"Decode, crop and encode {SCAN_POINTS:,} points, {cars}", milliseconds(around))
    classes_only = parameters.updated({"labels.encoding": "class"})
    bare = street_scans(12)[0]
    bare["label"] &= 0xFFFF
    clustered = Frame(BUILDER.cloud(header, bare))
    row("Decode, cluster and crop that scan", milliseconds(lambda: crops(clustered, classes_only)))
    room, indoors = Frame(*room_images().values()), load_preset("nyu40_depth")
    row(
        "Decode, cluster and crop a 640 x 480 depth frame with 4 objects",
        milliseconds(lambda: crops(room, indoors, CAMERA_UP)),
    )

    tracker, found = Tracker(), crops(frame, parameters)

    def track() -> None:
        tracks = tracker.follow(found, SensorPose(), 0.0, parameters.tracking)
        for one, item in zip(tracks, objects, strict=True):
            tracker.steady(one, item.box, 0.9)

    row(f"Track {cars}", milliseconds(track))
    entries = BUILDER.objects(header, objects).objects
    row(f"Markers of {cars}", milliseconds(lambda: box_markers(header, objects, entries)))
    car = [max(objects, key=lambda item: item.points_seen)]
    meshes = meshes_of(car, parameters.mesh)
    row("Mesh of one car", milliseconds(lambda: meshes_of(car, parameters.mesh), 9))
    row("That mesh as a message", milliseconds(lambda: mesh_messages(meshes), 9))
    row("That mesh as a marker", milliseconds(lambda: mesh_markers(header, meshes), 9))


def growth(completer: Completer) -> None:
    """Copies of one scan side by side, so that points and objects grow together."""
    scan = street_scans(12)[0]
    for copies in (1, 2, 5, 10):
        cloud, copy = np.tile(scan, copies), np.arange(copies, dtype="u4").repeat(len(scan))
        cloud["y"] += 30 * copy
        cloud["label"] += 100 * copy << 16
        frame = Frame(BUILDER.cloud(header_at(0), cloud))
        afresh = TRUSTING | {"tracking.refresh": 1000}
        processor = Processor(Parameters().updated(afresh), completer)

        def work(frame: Frame = frame, processor: Processor = processor) -> None:
            BUILDER.cloud(frame.header, output_points(processor.process(frame)))

        time = milliseconds(work, 5)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(
            f"Whole pipeline, {len(cloud):,} points, {12 * copies} cars",
            f"{time}, {peak / 1e6:.0f} MB of arrays",
        )


def kitti_scans(sequence: Path) -> Iterator[tuple[LabelledCloud, Scan]]:
    for scan in read_sequence(sequence):
        cloud = scan.read()
        yield read_labels(positions(cloud), columns(cloud), SceneSettings().labels), scan


def steadiness(completer: Completer, sequences: Path) -> None:
    """Rows of: mode, pairs, heading wobble, flips, size wobble, changes of id, and the distances
    from the output to the measured points and to those that only other scans measured."""
    modes: dict[str, tuple[dict[str, Any], bool]] = {
        "No tracking": ({"tracking.enabled": False}, False),
        "Tracking": ({}, False),
        "Tracking with the sensor's pose": ({}, True),
        "The same, and no surface is used again": ({"tracking.refresh": 1000}, True),
    }
    for mode, (changes, with_pose) in modes.items():
        views = defaultdict(list)
        for sequence in sorted(sequences.iterdir()):
            pipeline = ScenePipeline(completer, SceneSettings().updated(TRUSTING | changes))
            for cloud, scan in kitti_scans(sequence):
                pose = SensorPose.in_world(scan.pose) if with_pose else SensorPose()
                for item in pipeline.complete(cloud, pose, scan.time):
                    if item.class_id == 10 and item.instance_id and item.status == Status.COMPLETED:
                        own = (cloud.classes == 10) & (cloud.instances == item.instance_id)
                        view = view_of(item, cloud.points[own], scan.pose)
                        score_fidelity(view)
                        views[sequence, item.instance_id].append(view)
        for history in views.values():
            score_unseen(history)
        steps = [pair for history in views.values() for pair in pairwise(history)]
        for before, view in steps:
            score_steadiness(before, view)
        scores = defaultdict(list)
        for view in chain(*views.values()):
            for name, value in view.scores.items():
                scores[name].append(value)
        cells = [
            f"{len(steps)}",
            f"{np.mean(scores['wobble_deg']):.1f}°",
            f"{np.count_nonzero(scores['flips_percent'])}",
            f"{np.mean(scores['size_change_cm']):.1f} cm",
            f"{sum(a.item.id != b.item.id for a, b in steps)}",
            f"{np.mean(scores['fidelity_cm']):.2f} cm",
            f"{np.mean(scores['unseen_cm']):.2f} cm",
        ]
        row(mode, " | ".join(cells))


def main(tracking: Path | None = None, device: str = "cpu") -> None:
    """Time the stages around the networks, or measure what tracking does to parked cars.

    Args:
        tracking: a folder of SemanticKITTI sequences.
        device: for the networks.
    """
    completer = Completer.pretrained(device)
    completer.warm_up()
    if tracking:
        steadiness(completer, tracking)
    else:
        stages(completer)
        growth(completer)


if __name__ == "__main__":
    tyro.cli(main)
