from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from spovt_model import Partial
from spovt_model.editing import interpolate
from spovt_model.io import read_cloud, write_cloud

LINE = "interpolate a.npy b.npy --category chair -o out.npy"


@pytest.fixture
def chairs(spovt, view):
    source, target = view("chair", (2, 1, -1))[0], view("chair", (-1, 3, -1), seed=1)[0]
    np.save("a.npy", source)
    np.save("b.npy", target)
    return Partial(source, "chair"), Partial(target, "chair")


@pytest.mark.parametrize("part", [None, "back"])
def test_the_steps_are_those_of_python(spovt, chairs, completer, part):
    assert spovt(f"{LINE} --steps 3 --picture out.png --part {part}").code == 0
    for step, result in enumerate(interpolate(completer, *chairs, [0, 0.5, 1], part)):
        rows = np.load(f"out_{step}.npy")
        assert KDTree(result.points).query(rows[:, :3])[0].mean() < 0.005
        assert (rows[:, 3] == result.parts).mean() > 0.95
    assert Path("out.png").stat().st_size > 10_000


def test_each_file_keeps_its_own_viewpoint(spovt, chairs):
    spovt(f"{LINE} --steps 2")
    moved = chairs[1].points + np.array([5, -9, 0])
    write_cloud(Path("b.pcd"), moved, {"part": np.zeros(len(moved), np.uint8)})
    content = Path("b.pcd").read_bytes().replace(b"VIEWPOINT 0.0 0.0 0.0", b"VIEWPOINT 5 -9 0")
    Path("b.pcd").write_bytes(content)
    assert read_cloud(Path("b.pcd")).viewpoint is not None
    spovt("interpolate a.npy b.pcd --category chair -o moved.npy --steps 2")
    first, second = (np.load(f"{name}_1.npy")[:, :3] for name in ("out", "moved"))
    assert KDTree(first).query(second)[0].mean() < 0.01


def test_mistakes(refused, chairs):
    assert "no part 'wing'" in refused(f"{LINE} --part wing")
    assert "--steps" in refused(f"{LINE} --steps 1")
    Path("b.npy").rename("out_4.npy")
    assert "b.npy" in refused(LINE.replace("out", "other"))
    assert "is an input" in refused(LINE.replace("b.npy", "out_4.npy") + " --overwrite")
