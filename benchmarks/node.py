"""Times the real node from another process, and prints Markdown table rows.

python benchmarks/node.py               after `source scripts/activate`
python benchmarks/node.py --soak 600    ten minutes at twice the rate that the node sustains
"""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import cycle, islice
from typing import Any

import numpy as np
import psutil
import tyro
from scene import CAMERA_UP, SCAN_POINTS, TRUSTING, room_images, row, street_scans

from spovt_ros.harness import Client, connected, header_at, local_ros
from spovt_ros.outputs import BUILDER

type Frames = list[dict[str, Any]]


def drive(cars: int) -> Frames:
    """One second forth and one back, so that the scene never jumps when it repeats."""
    frames = [{"points": BUILDER.cloud(header_at(0), scan)} for scan in street_scans(cars, 10)]
    return frames + frames[-2:0:-1]


def node(
    device: str, more: dict[str, Any], preset: str = "semantickitti"
) -> AbstractContextManager[Client]:
    return connected(f"/benchmark_{os.getpid()}", preset, {"device": device, **TRUSTING, **more})


def usage(client: Client) -> psutil.Process:
    assert client.process is not None
    return psutil.Process(client.process.pid)


def stream(client: Client, frames: Iterator[dict[str, Any]], rate: float, seconds: float) -> str:
    stamps = client.play(islice(frames, round(rate * seconds)), rate)
    latencies = [1000 * client.latencies.pop(s) for s in stamps if s in client.latencies]
    median, high, worst = np.percentile(latencies, [50, 95, 100])
    return (
        f"{len(latencies) / len(stamps):.0%} answered, median {median:.0f} ms, "
        f"95th percentile {high:.0f} ms, at most {worst:.0f} ms"
    )


def sustained_rate(client: Client, frames: Frames) -> float:
    """Frames a second, when each is sent as soon as the last is answered."""
    start = time.perf_counter()
    for frame in islice(cycle(frames), 40):
        client.ask(frame)
    return 40 / (time.perf_counter() - start)


def lidar(device: str) -> None:
    usual, crowd = drive(12), drive(21)  # one of these is hidden
    start = time.perf_counter()
    with node(device, {"completion.min_points": 3}) as client:  # the far cars too
        while not client.latencies and usage(client).status() != psutil.STATUS_ZOMBIE:
            client.send(usual[0])
            client.wait(0.1, lambda: client.latencies)
        row("Start to first result", f"{time.perf_counter() - start:.1f} s")
        client.ask(usual[0])
        for frames in (usual, crowd):
            result = stream(client, cycle(frames), 10, 10)
            cars = client.diagnostics()["objects_completed"]
            row(f"{SCAN_POINTS:,} points at 10 Hz, {cars} cars completed", result)
        process = usage(client)
        row("The node's memory", f"{process.memory_info().rss / 1e6:.0f} MB")
        process.cpu_percent()
        client.wait(5)
        row("The node's CPU use while no cloud comes", f"{process.cpu_percent():.1f} % of a core")


def camera(device: str) -> None:
    frames = [room_images()]
    with node(device, {"pose.up": list(CAMERA_UP)}, "nyu40_depth") as client:
        client.ask(frames[0])
        result = stream(client, cycle(frames), 15, 6)
        work = f"640 x 480 depth, {client.diagnostics()['objects_completed']} objects"
        row(f"{work}, at 15 Hz", result)
        row(f"{work}, one after another", f"{sustained_rate(client, frames):.0f} Hz")


def overload(device: str, seconds: float) -> None:
    frames = drive(12)
    with node(device, {}) as client:
        client.ask(frames[0])
        rate, endless = 2 * sustained_rate(client, frames), cycle(frames)
        for tenth in range(1, 11):
            result = stream(client, endless, rate, seconds / 10)
            memory = usage(client).memory_info().rss / 1e6
            row(f"{rate:.0f} Hz, up to {tenth * seconds / 10:.0f} s", f"{result}, {memory:.0f} MB")
        report = client.diagnostics()
        names = ("received", "processed", "dropped", "refused", "lost")
        row("Counted by the node", ", ".join(f"{report[name]} {name}" for name in names))


def main(soak: float = 0.0, device: str = "cpu") -> None:
    """Time the node on generated LiDAR scans and depth frames.

    Args:
        soak: instead, overload the node for this many seconds.
        device: for the networks.
    """
    with local_ros():
        if soak:
            overload(device, soak)
        else:
            lidar(device)
            camera(device)


if __name__ == "__main__":
    tyro.cli(main)
