"""Drives a generated street through the real node, then prints timings and draws before and after.

This process publishes the scans, and the node is another process.
"""

import os
from pathlib import Path

import numpy as np
import tyro
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from spovt_model.data.street import generate_street
from spovt_model.files import atomic
from spovt_model.palette import PART_COLORS
from spovt_ros.clouds import decode_cloud, positions
from spovt_ros.frames import seconds
from spovt_ros.harness import connected, header_at, local_ros
from spovt_ros.outputs import BUILDER

RATE = 10.0  # Hz
SCANS = 30
VIEW = np.array([[0.94, 0.2, -0.27], [-0.34, 0.54, -0.77], [0.0, 0.82, 0.57]])  # right, up, near


def draw(path: Path, scan: NDArray[np.void], completed: NDArray[np.void], parts: list[str]) -> None:
    """The scan with its cars in black, above the same scan with the completed cars."""
    figure = Figure((12, 11), layout="constrained")
    cars, street = scan["label"] >> 16 > 0, positions(scan) @ VIEW
    shown = positions(completed) @ VIEW
    order = shown[:, 2].argsort()
    colors = PART_COLORS[completed["part"][order] % len(PART_COLORS)] / 255
    before, after = figure.subplots(2, sharex=True, sharey=True)
    for axes, title in ((before, "points"), (after, "completed_points, coloured by part")):
        axes.scatter(*street[~cars, :2].T, 0.3, "0.8", linewidths=0)
        axes.set(title=title, xlim=(-17, 17), ylim=(-8.5, 6.5), aspect="equal")
        axes.set_axis_off()
    before.scatter(*street[cars, :2].T, 1.0, "black", linewidths=0)
    after.scatter(*shown[order, :2].T, 3.0, colors, linewidths=0)
    keys = [
        Patch(color=color / 255, label=name)
        for name, color in zip(parts, PART_COLORS, strict=False)
    ]
    after.legend(handles=keys, loc="lower right", ncols=len(keys), frameon=False)
    with atomic(path) as draft:
        figure.savefig(draft, dpi=130)


def main(picture: Path = Path("demo.png")) -> None:
    """Complete the cars of a generated street with the real node.

    Args:
        picture: where to write the before and after picture.
    """
    print(f"Starting the node and scanning a generated street {SCANS} times", flush=True)
    with local_ros(), connected(f"/demo_{os.getpid()}") as client:
        street = generate_street()
        scans = [street.scan(index / RATE) for index in range(SCANS)]
        frames = [{"points": BUILDER.cloud(header_at(0), scan)} for scan in scans]
        client.listen("completed_objects")
        parts = client.ask(frames[0], "completed_objects").objects[0].part_names
        client.ask(frames[0])
        stamps = client.play(iter(frames), RATE)
        report = client.diagnostics()
        answers = [m for m in client.inbox["completed_points"] if seconds(m.header) in stamps]
    if not answers:
        raise SystemExit(f"The node answered no scan: {report['message']}")

    latencies = [1000 * client.latencies[stamp] for stamp in stamps if stamp in client.latencies]
    print(f"\nScans of {len(scans[0]):,} points at {RATE:g} Hz, on {report['device']}")
    print(f"  answered   {len(latencies)} of {SCANS}")
    print(f"  latency    {np.median(latencies):.0f} ms median, {max(latencies):.0f} ms at most")
    for stage in ("decode", "crop", "pose", "track", "complete", "publish"):
        print(f"  {stage:10} {float(report[f'{stage}_ms']):.1f} ms")
    print(f"  completed  {report['objects_completed']} cars in the last scan")

    shown = answers[len(answers) // 4]
    draw(picture, scans[stamps.index(seconds(shown.header))], decode_cloud(shown), parts)
    print(f"Before and after: {picture.resolve()}")


if __name__ == "__main__":
    tyro.cli(main)
