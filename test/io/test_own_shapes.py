import shutil

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from spovt_model.data.holdout import held_out
from spovt_model.data.sources import read_shapes
from spovt_model.io import write_cloud

AXES = 'up = "z"\nforward = "x"\n'
PARTS = AXES + '[stool]\nparts = ["seat", "leg"]\n'


def stool(number):
    """A seat above z = 1 on one leg."""
    seat = trimesh.creation.box(bounds=[[-1 - number / 10, -0.5, 1.01], [1, 0.5, 1.2]])
    return seat, trimesh.creation.box(bounds=[[-0.2, -0.2, 0], [0.2, 0.2, 0.99]])


def cloud(number):
    points = np.asarray(trimesh.util.concatenate(stool(number)).sample(300, seed=0))
    return points, (points[:, 2] < 1).astype(np.uint8)


def write(path, number):
    points, parts = cloud(number)
    whole = trimesh.util.concatenate(stool(number))
    match path.name.partition("-")[0]:
        case "field":
            write_cloud(path, points + np.array([5e5, 5e6, 0]), {"part": parts})
        case "seg":
            np.savetxt(path, points)
            np.savetxt(path.with_suffix(".seg"), parts, "%d")
        case "vertex":
            labels = {"part": (whole.vertices[:, 2] < 1).astype(np.uint8)}
            write_cloud(path, whole.vertices, labels, whole.faces)
        case "face":
            whole.face_attributes["label"] = (whole.triangles_center[:, 2] < 1).astype(np.int32)
            whole.export(path)
        case "named":
            trimesh.Scene(dict(zip(["Seat", "leg.001"], stool(number), strict=True))).export(path)
        case _:
            whole.export(path)


@pytest.fixture
def make(tmp_path):
    def make(name, description, count=3):
        (tmp_path / "Stool").mkdir(exist_ok=True)
        (tmp_path / "dataset.toml").write_text(description)
        for number in range(count):
            write(tmp_path / "Stool" / name.replace(".", f"-{number}."), number)
        return tmp_path

    return make


def names(root, split):
    return {shape.name for shape in read_shapes(root, ["stool"], split).shapes}


@pytest.mark.parametrize(
    "name",
    [f"field.{suffix}" for suffix in ("ply", "pcd", "npy", "xyz")]
    + ["seg.pts", "vertex.ply", "face.ply", "named.obj", "named.glb"],
)
def test_every_way_to_label_parts(make, name):
    data = read_shapes(make(name, PARTS), ["stool"], "train")
    assert data.categories == {"stool": ("seat", "leg")}
    assert data.shapes
    for shape in data.shapes:
        height = shape.points[:, 2] - shape.points[:, 2].min()
        assert height[shape.parts == 1].max() < height[shape.parts == 0].min()
        assert np.ptp(shape.points[:, 1]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("name", ["plain.STL", "plain.obj", "plain.off", "plain.ply"])
def test_meshes_without_labels_are_one_part_spread_by_area(make, name):
    data = read_shapes(make(name, AXES), ["stool"], "val")
    shape = data.shapes[0]
    seat, leg = stool(int(shape.name[-1]))
    on_seat = shape.points[:, 2] > shape.points[:, 2].min() + 1
    assert data.categories == {"stool": ("body",)}
    assert not shape.parts.any()
    assert on_seat.mean() == pytest.approx(seat.area / (seat.area + leg.area), abs=0.02)


def test_stated_axes_become_forward_and_up(make):
    x, y, z = read_shapes(make("seg.pts", PARTS), ["stool"], "val").shapes[0].points.T
    root = make("seg.pts", PARTS + 'up = "+Y"\nforward = "-z"\n')
    turned = read_shapes(root, ["stool"], "val").shapes[0].points
    np.testing.assert_allclose(turned, np.c_[-z, -x, y])


def test_validation_shapes_and_their_copies_are_never_trained_on(make):
    root = make("seg.pts", PARTS, count=12)
    train, val = names(root, "train"), names(root, "val")
    assert val
    assert train | val == {f"seg-{number}" for number in range(12)}
    assert not train & val
    (root / "Stool" / "Val").mkdir()
    for path in (root / "Stool").glob("seg-3.*"):
        shutil.copy(path, root / "Stool" / "Val" / f"copy{path.suffix}")
    assert names(root, "val") == names(root, "test") == {"copy"}
    assert names(root, "train") == (train | val) - {"seg-3"}


@given(st.sets(st.text("abc", max_size=4), min_size=2), st.sets(st.text("de", max_size=4)))
def test_more_shapes_never_move_a_trained_one_into_validation(first, added):
    held = held_out(first)
    assert set() < held < first
    assert held_out(first | added) & first <= held


def test_all_bad_files_are_named_with_their_causes(make):
    folder = make("seg.pts", PARTS) / "Stool"
    (folder / "val").mkdir()
    write(folder / "val" / "seg-9.pts", 9)
    np.savetxt(folder / "seg-0.seg", np.full(300, 2))
    np.savetxt(folder / "seg-1.seg", np.zeros(299))
    (folder / "seg-2.seg").unlink()
    (folder / "torn.ply").write_bytes(b"ply\nformat")
    write_cloud(folder / "few.xyz", np.eye(3), {"part": np.zeros(3, np.uint8)})
    with pytest.raises(ValueError, match="5 files are bad") as raised:
        read_shapes(folder.parent, ["stool"], "train")
    for cause in [
        "seg-0.seg: it has the label 2, but the parts are 0 (seat), 1 (leg)",
        "seg-1.seg: it has 299 labels, and 300 are needed",
        "seg-2.pts: it has no field part or label",
        "torn.ply: it is damaged",
        "few.xyz: it has 3 points",
    ]:
        assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("name", "description", "count", "cause"),
    [
        ("plain.stl", "", 3, r"dataset\.toml: state the axes"),
        ("plain.stl", 'up = "z"\nforward = "-z"', 3, "state the axes"),
        ("plain.stl", "up = z", 3, r"dataset\.toml: .*line 1"),
        ("plain.stl", AXES + "part = []", 3, "part is none of"),
        ("plain.stl", AXES + 'parts = "seat"', 3, "parts must be a list"),
        ("plain.stl", AXES + "[stol]", 3, r"no folder for its table \[stol\]"),
        ("plain.stl", AXES + 'include = "gone"', 3, "gone is no folder"),
        ("plain.stl", AXES, 1, "two shapes or more"),
        ("plain.stl", AXES, 0, "Stool: it has no file"),
        ("plain.obj", PARTS, 2, "must be named after one of seat, leg"),
        ("field.ply", AXES, 2, "it has part labels"),
    ],
)
def test_a_wrong_description_is_explained(make, name, description, count, cause):
    with pytest.raises(ValueError, match=cause):
        read_shapes(make(name, description, count), ["stool"], "train")
