import json
import subprocess
import sys

import numpy as np
import pytest

from spovt_model.data.generated import generated_shapes
from spovt_model.data.pairs import read_pairs
from spovt_model.data.sources import read_shapes
from spovt_model.geometry.rotations import SHAPENET_AXES
from spovt_model.io import write_cloud

CHAIR, FIRST_PART = "03001627", 12
SHAPES = {
    shape.name: (shape.points[:200], shape.parts[:200])
    for shape in generated_shapes(["chair"], "train", 4).shapes
}
NAMES = sorted(SHAPES)


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write(root, layout, splits):
    for split, names in splits.items():
        for name in names:
            points, parts = SHAPES[name][0] @ SHAPENET_AXES.T, SHAPES[name][1]
            rows = np.c_[points, parts + FIRST_PART]
            if layout == "v0":
                np.savetxt(made(root / CHAIR / "points" / f"{name}.pts"), points)
                np.savetxt(made(root / CHAIR / "points_label" / f"{name}.seg"), parts + 1, "%d")
            elif layout == "normal":
                np.savetxt(made(root / CHAIR / f"{name}.txt"), np.c_[points, rows], "%.6f")
            elif layout == "authors":
                np.save(made(root / split / CHAIR / name / "gt_with_seg.npy"), rows)
                for view, count in enumerate([50, 60, 0]):
                    path = root / split / CHAIR / name / "partial" / f"{view}.npy"
                    np.save(made(path), rows[:count])
            else:
                whole = root / split / "complete" / CHAIR / f"{name}.pcd"
                write_cloud(whole, points, {"part": parts})
                for view, count in enumerate([50, 60]):
                    path = root / split / "partial" / CHAIR / name / f"0{view}.pcd"
                    write_cloud(path, points[:count], {"part": parts[:count]})
        if layout in ("v0", "normal"):
            (root / "synsetoffset2category.txt").write_text(f"Chair\t{CHAIR}\n")
            listing = made(root / "train_test_split" / f"shuffled_{split}_file_list.json")
            listing.write_text(json.dumps([f"shape_data/{CHAIR}/{name}" for name in names]))
    return root


SPLITS = {"train": NAMES[:2], "val": NAMES[2:3], "test": NAMES[3:]}


@pytest.mark.parametrize("layout", ["v0", "normal", "authors", "pcn"])
def test_each_layout_gives_the_same_shapes(tmp_path, layout):
    write(tmp_path, layout, SPLITS)
    for split, names in SPLITS.items():
        data = read_shapes(tmp_path, ["chair"], split)
        assert [shape.name for shape in data.shapes] == names
        for shape in data.shapes:
            points, parts = SHAPES[shape.name]
            np.testing.assert_allclose(shape.points, points, atol=1e-6)
            np.testing.assert_array_equal(shape.parts, parts * (layout != "pcn"))
    assert len(data.categories["chair"]) == (1 if layout == "pcn" else 4)
    assert len(read_shapes(tmp_path, ["chair"], "train", 1).shapes) == 1
    assert (read_pairs(tmp_path, ["chair"], "test") is None) == (layout in ("v0", "normal"))
    with pytest.raises(ValueError, match="has no car: it has chair"):
        read_shapes(tmp_path, ["car"], "train")


@pytest.mark.parametrize("layout", ["authors", "pcn"])
def test_pairs_stay_in_shapenets_frame_and_a_limit_spreads_over_shapes(tmp_path, layout):
    write(tmp_path, layout, {"test": NAMES})
    assert len(read_pairs(tmp_path, ["chair"], "test")) == 8
    pairs = read_pairs(tmp_path, ["chair"], "test", 3)
    assert [pair.name for pair in pairs] == NAMES[:3]
    points, parts = SHAPES[NAMES[0]]
    np.testing.assert_allclose(pairs[0].complete @ SHAPENET_AXES, points)
    np.testing.assert_array_equal(pairs[0].partial, pairs[0].complete[:50])
    np.testing.assert_array_equal(pairs[0].partial_parts, None if layout == "pcn" else parts[:50])
    with pytest.raises(ValueError, match="train has no chair"):
        read_shapes(tmp_path, ["chair"], "train")


def test_a_missing_validation_folder_is_carved_from_training(tmp_path):
    write(tmp_path, "authors", {"train": NAMES})
    train, val = (read_shapes(tmp_path, ["chair"], split).shapes for split in ("train", "val"))
    assert val
    assert sorted(shape.name for shape in train + val) == NAMES


def test_a_bad_shapenetpart_file_is_named(tmp_path):
    write(tmp_path, "v0", SPLITS)
    np.savetxt(tmp_path / CHAIR / "points" / f"{NAMES[1]}.pts", np.full((200, 3), np.nan))
    with pytest.raises(ValueError, match=rf"{NAMES[1]}\.pts: point 1 is infinite or not a number"):
        read_shapes(tmp_path, ["chair"], "train")


def test_own_shapes_train_beside_an_included_data_set(tmp_path):
    write(tmp_path / "shapenetpart", "v0", SPLITS)
    for name, (points, _) in SHAPES.items():
        np.save(made(tmp_path / "own" / "crate" / f"{name}.npy"), points)
    description = 'up = "z"\nforward = "x"\ninclude = ["../shapenetpart"]\n'
    (tmp_path / "own" / "dataset.toml").write_text(description)
    data = read_shapes(tmp_path / "own", ["chair", "crate"], "train", 2)
    assert [(name, len(p)) for name, p in data.categories.items()] == [("chair", 4), ("crate", 1)]
    assert sorted(shape.category for shape in data.shapes) == ["chair"] * 2 + ["crate"] * 2


def test_training_imports_no_reader_that_it_may_not_need():
    code = "import sys, spovt_model.data.sources; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"open3d", "trimesh", "pypcd4"} & set(loaded)
