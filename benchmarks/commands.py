"""Times the command line and the file readers, and prints a Markdown table.

Each figure is the best of several runs. Commands run as new processes, so they include imports.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spovt_model.data.generated import generate
from spovt_model.data.street import generate_street
from spovt_model.io import read_cloud, write_cloud

RUNS = 3
SMALL, LARGE = 2_000, 1_000_000

Case = tuple[str, str, Callable[[], object]]


def save_car(folder: Path, count: int) -> None:
    """The near side of a car in each format, named after its number of points."""
    points, parts = generate("car", np.random.default_rng(0), 2 * count)
    near = points[:, 1].argsort()[:count]
    points = points[near] + (2, 6, -1.7)
    for suffix in (".pcd", ".ply", ".npy", ".xyz"):
        write_cloud(folder / f"{count}{suffix}", points, {"part": parts[near]})
    text = (folder / f"{count}.xyz").read_text()
    (folder / f"{count}.csv").write_text("X;Y;Z;part\n" + text.translate({32: ";", 46: ","}))


def save_street(path: Path) -> int:
    scan = generate_street().scan(0.0)
    columns = [scan["x"], scan["y"], scan["z"], np.zeros(len(scan))]
    np.column_stack(columns).astype("<f4").tofile(path)
    scan["label"].astype("<u4").tofile(path.with_suffix(".label"))
    return len(scan)


def cases(folder: Path) -> Iterator[Case]:
    def command(line: str) -> Callable[[], object]:
        arguments = [sys.executable, "-m", "spovt_model", *line.split()]
        return partial(subprocess.run, arguments, cwd=folder, capture_output=True, check=True)

    def complete(line: str) -> Callable[[], object]:
        return command(f"complete {line} --category car -o out.ply --overwrite --device cpu")

    for name in ("--help", "complete --help"):
        yield f"`spovt {name}`", "", command(name)
    yield (
        "Importing PyTorch, for comparison",
        "",
        partial(subprocess.run, [sys.executable, "-c", "import torch"], check=True),
    )
    for count in (SMALL, LARGE):
        save_car(folder, count)
        size = f"{count:,} points"
        for suffix in (".pcd", ".ply", ".npy", ".xyz", ".csv"):
            yield f"`read_cloud`, {suffix}", size, partial(read_cloud, folder / f"{count}{suffix}")
        yield "`spovt inspect`, .pcd", size, command(f"inspect {count}.pcd")
        yield "`spovt complete`, .pcd", size, complete(f"{count}.pcd")
    size = f"{SMALL:,} points"
    yield "`spovt complete`, .ply", size, complete(f"{SMALL}.ply")
    yield "`spovt complete --num-points 300000`", size, complete(f"{SMALL}.pcd --num-points 300000")
    yield "`spovt complete --mesh`", size, complete(f"{SMALL}.pcd --mesh")
    count = save_street(folder / "street.bin")
    yield "`spovt complete`, a street scene", f"{count:,} points", complete("street.bin")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    print("| Work | Input | Seconds |\n|---|---|---|")
    with TemporaryDirectory() as folder:
        for name, size, work in cases(Path(folder)):
            print(
                f"| {name} | {size} | {min(seconds(work) for _ in range(RUNS)):.3f} |", flush=True
            )


if __name__ == "__main__":
    main()
