"""Times each bag command on a small and a large bag, and prints Markdown table rows.

python benchmarks/bag.py        from the repository's root; it needs 2 GB of temporary space

Each command is a process of its own, so its time includes starting up. The time for one more scan
is the slope between the two bags.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tyro

from spovt_ros.bag.messages import CLOUD
from spovt_ros.bag.reading import Topic, open_bag
from spovt_ros.clouds import decode_cloud

TRUSTING = ["--set", "completion.min_confidence=0"]  # so the work does not depend on the weights


def run(*arguments: str | Path) -> tuple[float, float]:
    """The seconds and the peak memory, in MB, of one command."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "spovt_ros.bag", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def write_sequence(folder: Path, source: Path, scans: int) -> None:
    """A bag's first scan again and again, in SemanticKITTI's layout."""
    with open_bag(source) as bag:
        scan = decode_cloud(next(bag.records([Topic("/points", CLOUD)])).message())
    still = "1 0 0 0 0 1 0 0 0 0 1 0\n"
    rows = np.column_stack([scan["x"], scan["y"], scan["z"], np.zeros(len(scan), "<f4")])
    for name, suffix, values in (("velodyne", "bin", rows), ("labels", "label", scan["label"])):
        (folder / name).mkdir(parents=True)
        for index in range(scans):
            (folder / name / f"{index:06}.{suffix}").write_bytes(values.tobytes())
    (folder / "calib.txt").write_text(f"Tr: {still}")
    (folder / "poses.txt").write_text(still * scans)
    np.savetxt(folder / "times.txt", np.arange(scans) / 10)


def measure(folder: Path, scans: int) -> dict[str, tuple[float, float]]:
    bag, sequence = folder / "demo", folder / "sequence"
    demo = run("demo", "-o", bag, "--scans", str(scans))
    write_sequence(sequence, bag, scans)
    commands: dict[str, list[str | Path]] = {
        "convert": [sequence, "-o", folder / "converted"],
        "inspect": [bag],
        "complete": [bag, "-o", folder / "completed", *TRUSTING],
        "evaluate": [bag, "-o", folder / "report", *TRUSTING],
    }
    return {"demo": demo} | {name: run(name, *arguments) for name, arguments in commands.items()}


def main(small: int = 10, large: int = 150) -> None:
    """Time the bag commands on generated scans of about 100,000 points with 8 cars.

    Args:
        small: scans in the small bag.
        large: scans in the large bag.
    """
    with TemporaryDirectory() as name:
        few, many = (measure(Path(name, str(scans)), scans) for scans in (small, large))
        report = json.loads(Path(name, str(large), "report/report.json").read_text())
    print(f"| Command | {small} scans | {large} scans | One more scan | Peak memory |")
    print("|---|---|---|---|---|")
    for command, (quick, least) in few.items():
        slow, most = many[command]
        each = 1000 * (slow - quick) / (large - small)
        times = f"{quick:.1f} s | {slow:.1f} s | {each:.0f} ms"
        print(f"| `bag {command}` | {times} | {least:.0f} MB, {most:.0f} MB |")
    within = np.mean([frame["ms"]["total"] for frame in report["by_frame"]])
    print(f"| of which the node's own pipeline | | | {within:.0f} ms | |")
    print(f"| `bag --help` | {run('--help')[0]:.2f} s | | | |")


if __name__ == "__main__":
    tyro.cli(main)
