import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spovt_model.io import read_cloud, write_cloud
from spovt_model.io.writing import OUTPUT_SUFFIXES
from spovt_model.palette import PART_COLORS

POINTS = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
PARTS = (np.arange(50) % 4).astype(np.uint8)
UTM = np.array([512_345.678, 5_412_345.678, 300.0])


def pcd_header(fields, size, kind, count, data, points=50, viewpoint="0 0 0"):
    return (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS {fields}\nSIZE {size}\nTYPE {kind}\nCOUNT {count}\n"
        f"WIDTH {points}\nHEIGHT 1\nVIEWPOINT {viewpoint} 1 0 0 0\nPOINTS {points}\nDATA {data}\n"
    ).encode()


def ply_header(form, label):
    return (
        f"ply\nformat {form} 1.0\nelement vertex 50\nproperty float x\nproperty float y\n"
        f"property float z\nproperty {label} label\nend_header\n"
    ).encode()


def lines(ending="\n"):
    rows = zip(POINTS.tolist(), PARTS, strict=True)
    return "".join(f"{x} {y}  {z} {part}{ending}" for (x, y, z), part in rows).encode()


def packed(order, label, padding=0):
    rows = np.zeros(50, [("p", f"{order}f4", 3), ("a", "u1", padding), ("l", order + label)])
    rows["p"], rows["l"] = POINTS, PARTS
    return rows.tobytes()


LABELLED = ("x y z label", "4 4 4 4", "F F F U", "1 1 1 1")
FILES = {
    "ascii.pcd": pcd_header(*LABELLED, "ascii") + lines(),
    "windows.PCD": pcd_header(*LABELLED, "ascii").replace(b"\n", b"\r\n") + lines(" \r\n"),
    "binary.pcd": pcd_header(*LABELLED, "binary") + packed("<", "u4"),
    "padded.pcd": pcd_header(
        "x y z _ _ label", "4 4 4 1 1 2", "F F F U U U", "1 1 1 4 2 1", "binary"
    )
    + packed("<", "u2", 6),
    "ascii.ply": ply_header("ascii", "uint") + lines(),
    "pcl.PLY": ply_header("binary_little_endian", "uint") + packed("<", "u4"),
    "big.ply": ply_header("binary_big_endian", "ushort") + packed(">", "u2"),
}


@pytest.mark.parametrize("name", FILES)
def test_pcd_and_ply(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    cloud = read_cloud(tmp_path / name)
    np.testing.assert_array_equal(cloud.points, POINTS)
    assert {name: values.tolist() for name, values in cloud.fields.items()} == {
        "label": PARTS.tolist()
    }


@pytest.mark.parametrize("name", FILES)
def test_a_file_cut_short_is_refused(tmp_path, name):
    content = FILES[name]
    cut = content.rindex(b"\n", 0, -5) + 1 if b"ascii" in content else -len(content) // 10
    (tmp_path / name).write_bytes(content[:cut])
    with pytest.raises(ValueError, match=name):
        read_cloud(tmp_path / name)


@settings(max_examples=300)
@given(
    name=st.sampled_from(sorted(FILES)),
    edits=st.lists(st.tuples(st.integers(0, 260), st.binary(max_size=3)), min_size=1, max_size=3),
)
def test_any_damage_gives_points_or_a_message(tmp_path_factory, name, edits):
    content, path = bytearray(FILES[name]), tmp_path_factory.getbasetemp() / name
    for at, replacement in edits:
        content[at : at + 1] = replacement
    path.write_bytes(content)
    try:
        outcome = read_cloud(path).points.shape[1]
    except ValueError as error:
        outcome = str(error).startswith(str(path)) and 3
    assert outcome == 3


def test_a_header_past_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "a.pcd").write_bytes(pcd_header(*LABELLED, "binary", points=10**9))
    with pytest.raises(ValueError, match="1,000,000,000 points are more than the limit"):
        read_cloud(tmp_path / "a.pcd")
    (tmp_path / "a.ply").write_bytes(FILES["ascii.ply"].replace(b"vertex 50", b"vertex 50000000"))
    with pytest.raises(ValueError, match="50,000,000 points are more than the limit"):
        read_cloud(tmp_path / "a.ply")


def test_a_pcd_tells_its_viewpoint(tmp_path):
    (tmp_path / "a.pcd").write_bytes(pcd_header(*LABELLED, "ascii", viewpoint="1 -2 3") + lines())
    assert read_cloud(tmp_path / "a.pcd").viewpoint.tolist() == [1, -2, 3]


def test_every_real_pcd_and_ply_opens_as_in_open3d(test_data):
    import open3d

    paths = sorted((test_data / "clouds").glob("*.p[cl][dy]"))
    assert len(paths) >= 7
    for path in paths:
        expected = open3d.t.io.read_point_cloud(path).point.positions.numpy()
        np.testing.assert_array_equal(read_cloud(path).points, expected)


@pytest.mark.parametrize(
    "array",
    [
        POINTS,
        POINTS.T,
        np.c_[POINTS, PARTS],
        POINTS.reshape(5, 10, 3),
        POINTS[None],
        np.rec.fromarrays(POINTS.T, names="X,Y,Z"),
    ],
)
def test_npy_shapes(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(read_cloud(tmp_path / "a.npy").points, POINTS)


@pytest.mark.parametrize(
    "array", [np.array([{"x": 1}]), np.zeros((480, 640)), np.zeros(9), np.full((9, 3), "a")]
)
def test_npy_that_is_no_cloud(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=r"a\.npy"):
        read_cloud(tmp_path / "a.npy")


@pytest.mark.parametrize("folder", ["velodyne", "labels"])
def test_kitti_finds_and_checks_its_labels(tmp_path, folder):
    scan, labels = tmp_path / "velodyne" / "7.bin", tmp_path / folder / "7.label"
    for path in (scan, labels):
        path.parent.mkdir(exist_ok=True)
    np.c_[POINTS, np.ones(50, "f4")].tofile(scan)
    PARTS.astype("<u4").tofile(labels)
    np.testing.assert_array_equal(read_cloud(scan).fields["label"], PARTS)
    PARTS[1:].astype("<u4").tofile(labels)
    with pytest.raises(ValueError, match=r"50 points, but .*7\.label has 49"):
        read_cloud(scan)


def test_five_floats_a_point_are_not_read_as_four(tmp_path):
    np.c_[POINTS[:48], np.ones((48, 2), "f4")].tofile(tmp_path / "a.bin")
    with pytest.raises(ValueError, match="--columns"):
        read_cloud(tmp_path / "a.bin")
    cloud = read_cloud(tmp_path / "a.bin", ["x", "y", "z", "intensity", "ring"])
    np.testing.assert_array_equal(cloud.points, POINTS[:48])


@pytest.mark.parametrize("shift", [0, UTM])
@pytest.mark.parametrize("suffix", [*OUTPUT_SUFFIXES, ".NPY"])
def test_what_is_written_reads_back(tmp_path, suffix, shift):
    points, path = POINTS.astype(float) + shift, tmp_path / f"a{suffix}"
    write_cloud(path, points, {"part": PARTS})
    cloud = read_cloud(path)
    np.testing.assert_allclose(cloud.points, points, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(cloud.fields[cloud.find("part", "column4")], PARTS)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".ply", ".pcd"])
def test_open3d_sees_the_colours_and_parts(tmp_path, suffix):
    import open3d

    write_cloud(tmp_path / f"a{suffix}", POINTS, {"part": PARTS})
    point = open3d.t.io.read_point_cloud(tmp_path / f"a{suffix}").point
    np.testing.assert_array_equal(point.positions.numpy(), POINTS)
    np.testing.assert_array_equal(point.colors.numpy(), PART_COLORS[PARTS])
    np.testing.assert_array_equal(point.part.numpy().ravel(), PARTS)


def test_xyz_is_bare_space_separated_numbers(tmp_path):
    write_cloud(tmp_path / "a.xyz", POINTS, {"part": PARTS})
    assert re.fullmatch(r"((-?\d+\.\d+ ){3}\d\n){50}", (tmp_path / "a.xyz").read_text())


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "a.xyz").write_text("old")
    with pytest.raises(ValueError, match="NaN"):
        write_cloud(path, POINTS, {"part": PARTS, "instance": np.r_[np.ones(49), np.nan]})
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
