import shlex
from pathlib import Path

import numpy as np
import pytest

from spovt_model.io import read_cloud, write_cloud
from spovt_model.io.ply import read_ply_surface

PLACES = [(8, 4, -1.7), (-12, 3, -1.7)]
ALL = "--min-confidence 0 --num-points 500"


@pytest.fixture
def scene(view):
    """Points, classes and instances: a road, two cars, and five points of a third."""
    road = np.random.default_rng(0).uniform((-20, -20, -1.7), (20, 20, -1.7), (300, 3))
    pieces = [road, *(view("car", place)[0] for place in PLACES), view("car", (0, 30, 0))[0][:5]]
    instances = np.repeat(range(4), [len(piece) for piece in pieces]).astype(np.int32)
    return np.concatenate(pieces), np.where(instances, 10, 40).astype(np.int32), instances


def save_kitti(folder, name, points, classes, instances):
    for kind in ("velodyne", "labels"):
        Path(folder, kind).mkdir(parents=True, exist_ok=True)
    np.c_[points, np.ones(len(points))].astype("<f4").tofile(f"{folder}/velodyne/{name}.bin")
    (classes + (instances << 16)).astype("<u4").tofile(f"{folder}/labels/{name}.label")


def save_csv(points, **labels):
    rows, header = np.column_stack([points, *labels.values()]), ",".join([*"xyz", *labels])
    np.savetxt("scene.csv", rows, "%.12g", ",", header=header, comments="")


def assert_cars(path, scale=1):
    cloud = read_cloud(Path(path))
    ids, counts = np.unique(cloud.fields["instance"], return_counts=True)
    middles = [
        cloud.points[cloud.fields["instance"] == i].mean(0) / scale for i in ids[counts == 500]
    ]
    assert len(middles) == 2
    np.testing.assert_allclose(sorted(m[0] for m in middles), [-12, 8], atol=1.5)
    return cloud


def test_semantic_kitti_needs_no_options_and_small_objects_pass_as_measured(spovt, scene):
    save_kitti("00", "7", *scene)
    assert "too few points" in spovt(f"complete 00/velodyne/7.bin -o a.pcd {ALL}").out
    cloud = assert_cars("a.pcd")
    np.testing.assert_allclose(cloud.points[cloud.fields["part"] == 255], scene[0][-5:], atol=1e-5)


def test_a_sequence_may_have_scans_without_cars(spovt, refused, scene):
    points, classes, instances = scene
    save_kitti("00", "1", points, 0 * classes + 40, 0 * instances)
    save_kitti("00", "2", *scene)
    Path("00/times.txt").write_text("0.0\n0.1\n")
    assert "no points have the wanted labels" in refused("complete 00/velodyne/1.bin -o a.ply")
    assert "has no chair" in refused("complete 00/velodyne/2.bin --category chair -o a.ply")
    assert spovt(f"complete 00 --category car -o out --picture pictures {ALL}").code == 0
    assert_cars("out/2.ply")
    assert [path.name for path in Path("pictures").iterdir()] == ["2.png"]


def test_classes_instances_and_colours(spovt, refused, scene):
    points, classes, instances = scene
    save_csv(points, Classification=classes, thing=instances, r=classes, g=0 * classes, b=classes)
    assert "--classes N=car" in refused("complete scene.csv --category car -o a.ply")
    for labels in [
        "--classes 10=car",
        "--classes 10=car --instance-field thing",
        "--classes 1=car 2=car --label-field thing",
        "--classes #0a000a=car",
        "--category car --instance-field thing",
    ]:
        assert spovt(f"complete scene.csv {labels} -o a.ply --overwrite {ALL}").code == 0
        assert_cars("a.ply")


def test_a_scene_is_never_taken_for_one_object(refused, scene):
    save_csv(scene[0])
    assert "if it is a scene" in refused("complete scene.csv --category car -o a.ply")


def test_scenes_in_millimetres_and_utm(spovt, refused, scene):
    points, classes, _ = scene
    line = f"complete scene.csv --classes 10=car -o a.ply {ALL}"
    save_csv(points + np.array([5e5, 5e6, 0]), label=classes)
    assert "--viewpoint" in refused(line)
    save_csv(points * 1000, label=classes)
    assert "--units mm" in refused(line)
    spovt(f"{line} --units mm")
    assert_cars("a.ply", 1000)


def test_no_triangle_of_a_scene_joins_two_objects(spovt, scene):
    save_kitti(".", "7", *scene)
    spovt(f"complete velodyne/7.bin -o a.ply --mesh {ALL}")
    cloud, faces, _ = read_ply_surface(Path("a.ply"))
    owners = np.unique(cloud.fields["instance"][faces], axis=0)
    assert owners.tolist() == [[1, 1, 1], [2, 2, 2]]


def test_a_real_scan_gives_cars_of_real_size(spovt, test_data):
    scan = test_data / "semantickitti/sequences/00/velodyne/000000.bin"
    out = spovt("complete --category car -o a.ply", scan).out
    lengths = [
        float(line.partition("size ")[2].split()[0]) for line in out.split("\n") if "size" in line
    ]
    assert len(lengths) >= 10
    assert 3.5 < np.median(lengths) < 5


def test_inspect_counts_and_its_command_works(spovt, scene):
    save_kitti("my $scans", "7", *scene)
    out = spovt("inspect", "my $scans/velodyne/7.bin").out
    points, classes, _ = scene
    assert f"points    {len(points)}\n" in out
    assert "x y z (float32), intensity (float32), label (uint32)" in out
    assert f"extent x  {np.ptp(points[:, 0]):.3f}, from {points[:, 0].min():.3f}" in out
    assert f"10: {(classes == 10).sum()}, 40: 300" in out
    assert spovt("", *shlex.split(out.splitlines()[-1])[1:], *ALL.split()).code == 0
    assert_cars("completed.ply")


def test_inspect_counts_no_returns_and_suggests_the_frame(spovt, view):
    points, parts = view("chair", (2, 1, -1))
    optical = np.r_[points[:, [1, 2, 0]] * (-1000, -1000, 1000), [[np.nan] * 3, [0] * 3]]
    write_cloud(Path("a.pcd"), optical, {"part": np.r_[parts, parts[:2]]})
    out = spovt("inspect a.pcd").out
    assert f"{len(optical)} (2 zero or not finite)" in out
    assert "--category CATEGORY --part-field part --units mm --up -y" in out


def test_inspect_opens_every_real_cloud(spovt, test_data):
    code, out, _ = spovt("inspect", test_data / "clouds")
    assert code == 0
    assert out.count("  points  ") == 7
    assert "points    307200" in out
