"""A SemanticKITTI sequence: its scans, their times and the LiDAR's poses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spovt_model.io import read_cloud

POINT = np.dtype([*((name, "<f4") for name in ("x", "y", "z", "intensity")), ("label", "<u4")])
LONGEST = 1e9  # seconds


@dataclass(frozen=True)
class Scan:
    """`time` is in seconds. `pose` is (4, 4) into the frame of the sequence's scan 0."""

    file: Path
    time: float
    pose: NDArray[np.float64]

    def read(self) -> NDArray[np.void]:
        """The scan as `POINT` records."""
        cloud = read_cloud(self.file)
        columns = [*cloud.points.T, cloud.fields["intensity"], cloud.fields["label"]]
        return np.asarray(np.rec.fromarrays(columns, POINT))


def numbers(path: Path, columns: int, prefix: str = "") -> NDArray[np.float64]:
    """The rows of a text file that start with `prefix`."""
    lines = path.read_text("utf-8-sig", "replace").splitlines()
    rows = [line.removeprefix(prefix).split() for line in lines if line.startswith(prefix)]
    try:
        table = np.array([row for row in rows if row], float)
    except ValueError:
        table = np.empty(0)
    if table.shape[1:] != (columns,) or not np.isfinite(table).all():
        after = f" after {prefix!r}" if prefix else " a line"
        raise ValueError(f"{path} must have {columns} finite number(s){after}")
    return table


def rigid_rows(path: Path, prefix: str = "") -> NDArray[np.float64]:
    """(N, 4, 4) from KITTI's lines of 3 x 4 numbers."""
    top = numbers(path, 12, prefix).reshape(-1, 3, 4)
    turns = top[:, :, :3]
    if not np.allclose(turns @ turns.mT, np.eye(3), atol=0.01) or np.linalg.det(turns).min() < 0:
        raise ValueError(f"{path} has a matrix that is no rotation")
    return np.concatenate([top, np.tile([0.0, 0.0, 0.0, 1.0], (len(top), 1, 1))], axis=1)


def read_sequence(folder: Path) -> list[Scan]:
    """Every scan, after checking that each has its labels, time and pose."""
    files = sorted(folder.glob("velodyne/[0-9]*.bin"))
    if not files:
        raise ValueError(f"{folder} has no velodyne/000000.bin: name a folder such as sequences/08")
    # poses.txt is the left camera's, whose y points down. `Tr` leads from the LiDAR to it.
    to_camera = rigid_rows(folder / "calib.txt", "Tr:")[0]
    poses = np.linalg.inv(to_camera) @ rigid_rows(folder / "poses.txt") @ to_camera
    times = numbers(folder / "times.txt", 1).ravel()
    if (np.diff(times) <= 0).any() or np.abs(times).max() > LONGEST:
        raise ValueError(f"{folder / 'times.txt'} must have rising seconds since the start")

    scans = []
    for file in files:
        if not file.stem.isdecimal() or int(file.stem) >= min(len(poses), len(times)):
            raise ValueError(f"{file} has no line in poses.txt or times.txt")
        if not (labels := folder / "labels" / f"{file.stem}.label").is_file():
            raise ValueError(f"{labels} is missing")
        scans.append(Scan(file, times[int(file.stem)], poses[int(file.stem)]))
    return scans
