import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from spovt_ros.clouds import decode_cloud, positions
from spovt_ros.frames import seconds
from spovt_ros.poses import pose_matrix, rigid

TO_CAMERA = np.array([[0, -1, 0, 0.1], [0, 0, -1, -0.1], [1, 0, 0, -0.3], [0, 0, 0, 1]])
LANDMARKS = np.random.default_rng(0).uniform(-20, 20, (50, 3))
LABELS = np.arange(50, dtype="<u4") * 65_537


def line(matrix):
    return " ".join(map(str, matrix[:3].ravel().tolist()))


@pytest.fixture
def sequence(tmp_path):
    """Three scans of the same landmarks, with the camera's poses as KITTI states them."""
    folder, lines = tmp_path / "08", []
    for name in ("velodyne", "labels"):
        (folder / name).mkdir(parents=True)
    for index in range(3):
        pose = rigid([2 * index, index, 0], Rotation.from_euler("zy", [0.3 * index, 0.02 * index]))
        scan = np.c_[(LANDMARKS - pose[:3, 3]) @ pose[:3, :3], np.full(50, 0.5)]
        scan.astype("<f4").tofile(folder / f"velodyne/{index:06}.bin")
        LABELS.tofile(folder / f"labels/{index:06}.label")
        lines.append(line(TO_CAMERA @ pose @ np.linalg.inv(TO_CAMERA)))
    (folder / "poses.txt").write_text("\r\n".join(lines) + "\r\n\r\n")
    (folder / "calib.txt").write_text(f"P0: {line(np.eye(4))}\nTr: {line(TO_CAMERA)}\n")
    (folder / "times.txt").write_text("0.0e+00\n1.04e-01\n2.07e-01\n")
    return folder


def test_poses_bring_every_scan_to_one_place(bag, read, sequence, tmp_path):
    (sequence / "velodyne/000001.bin").unlink()  # a scan's number picks its line, not its place
    assert bag("convert", sequence, "-o", tmp_path / "a").code == 0
    written = read(tmp_path / "a")
    stamps = [seconds(message.header) for message in written["/points"]]
    assert stamps[0] > 0
    assert np.diff(stamps) == pytest.approx([0.207], abs=1e-6)
    topics = (written[name] for name in ("/points", "/tf", "/odometry"))
    for message, tf, odometry in zip(*topics, strict=True):
        cloud, (link,) = decode_cloud(message), tf.transforms
        assert (link.header.stamp, link.child_frame_id) == (message.header.stamp, "velodyne")
        assert (cloud["label"] == LABELS).all()
        assert (cloud["intensity"] == 0.5).all()
        for pose in (
            pose_matrix(link.transform.translation, link.transform.rotation),
            pose_matrix(odometry.pose.pose.position, odometry.pose.pose.orientation),
        ):
            world = positions(cloud) @ pose[:3, :3].T + pose[:3, 3]
            np.testing.assert_allclose(world, LANDMARKS, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("poses.txt", None),
        ("poses.txt", ""),
        ("poses.txt", line(np.eye(4))),
        ("poses.txt", f"{line(np.eye(4))}\n1 2 3\n"),
        ("poses.txt", f"{line(2 * np.eye(4))}\n" * 3),
        ("calib.txt", f"P0: {line(np.eye(4))}"),
        ("times.txt", "0\nnan\n2"),
        ("times.txt", "0\n2\n1"),
        ("labels/000002.label", None),
        ("labels/000002.label", "four"),
        ("velodyne/000002.bin", "cut short"),
    ],
)
def test_a_bad_file_is_named(refused, sequence, tmp_path, name, content):
    (sequence / name).unlink()
    if content is not None:
        (sequence / name).write_text(content)
    assert name in refused("convert", sequence, "-o", tmp_path / "a")


def test_a_folder_that_is_no_sequence(refused, sequence, tmp_path):
    assert "sequences/08" in refused("convert", sequence.parent, "-o", tmp_path / "a")


def test_real_cars_come_nearer_to_their_unseen_surface(bag, test_data, tmp_path):
    assert bag("convert", test_data / "semantickitti/sequences/05", "-o", tmp_path / "a").code == 0
    assert bag("evaluate", tmp_path / "a", "-o", tmp_path / "report").code == 0
    scores = json.loads((tmp_path / "report/report.json").read_text())["scores"]
    assert "f_score" not in scores
    assert scores["fidelity_cm"]["mean"] < 5
    assert scores["unseen_cm"]["views"] >= 10
    assert scores["unseen_cm"]["mean"] < 0.6 * scores["unseen_cm"]["input"]
