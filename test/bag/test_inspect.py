"""`bag inspect`, and the command line as a whole."""

import shlex
import subprocess
import sys

import numpy as np
import pytest
from samples import car_side, layout, records

from spovt_ros.bag.messages import BUILDER, CLOUD, Record, header_at, record_of


def cloud_record(cloud, topic="/points"):
    return record_of(topic, 1, BUILDER.cloud(header_at(1, "lidar"), cloud))


def test_lists_topics_fields_labels_and_preset(bag, write, drive):
    text = " ".join(bag("inspect", write(drive), "--clouds", 2).out.split())
    assert "9 messages in 0.2 s" in text
    assert "/points 3 sensor_msgs/msg/PointCloud2" in text
    assert "'velodyne', which TF places in 'odom'" in text
    assert "z (float32), label (uint32)" in text
    assert "in 2 of 3 clouds label & 0xFFFF 10: 800 label >> 16 1: 800" in text
    assert "preset semantickitti, which finds 2 objects" in text


@pytest.mark.parametrize(
    ("fields", "values", "expected"),
    [
        ("ObjIdx:u4@12 ObjTag:u4@16", {"ObjIdx": 7, "ObjTag": 14}, "preset carla"),
        ("class_id:u1@12", {"class_id": 0}, "class_id 0: 400 preset autoware"),
        ("label:u2@12", {"label": 5}, "label 5: 400 preset nyu40"),
        ("label:u4@12", {"label": 99}, "label 99: 400 preset none finds an object"),
        ("intensity@12", {}, "labels none preset single_object if"),
    ],
)
def test_the_preset_that_fits(bag, write, fields, values, expected):
    points = np.random.default_rng(0).uniform(1, 1.2, (400, 3))
    path = write([cloud_record(records(points, layout(f"xyz {fields}", 20), **values))])
    assert expected in " ".join(bag("inspect", path).out.split())


def test_names_stay_text_and_the_suggested_command_works(bag, write, tmp_path, monkeypatch):
    cloud = records(car_side(), label=10 + (1 << 16))
    content = [cloud_record(cloud, "/a; echo $HOME"), Record("/b\x1b[2J", CLOUD, 2, b"damaged")]
    out = bag("inspect", write(content, "it's a bag")).out
    assert "\x1b" not in out
    assert "unreadable a message on '/b\\x1b[2J' is damaged" in out
    monkeypatch.chdir(tmp_path)
    assert bag(*shlex.split(out.split("spovt_ros.bag")[1].splitlines()[0])).code == 0


def test_paths_that_are_no_bag(refused, tmp_path):
    assert "does not exist" in refused("inspect", tmp_path / "absent")
    assert "no metadata.yaml" in refused("inspect", tmp_path)
    for name in ("a.txt", "a.bag", "a.db3", "a.mcap"):
        (tmp_path / name).write_text("no bag")
        assert f"{name}: it is damaged or no bag" in refused("inspect", tmp_path / name)


def test_real_bags(bag, test_data):
    ouster = bag("inspect", test_data / "clouds/ouster_os1_64_ros1.mcap").out
    assert "131,072 (2048 x 64)" in ouster
    assert "ring (uint8)" in ouster
    cluster = bag("inspect", test_data / "clouds/rgbd_cluster_ros1.bag").out
    assert "'/ground', which TF places in 'odom'" in cluster


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "spovt_ros.bag", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}


def test_help_imports_no_library():
    assert not imported("complete", "--help") & {"numpy", "rosbags", "torch"}


def test_a_whole_run_needs_nothing_of_ros(write, drive, tmp_path):
    modules = imported("complete", write(drive), "-o", tmp_path / "output")
    assert "torch" in modules
    assert not modules & {"rclpy", "sensor_msgs", "ament_index_python"}


def test_a_wrong_argument_is_one_line(bag, capsys):
    with pytest.raises(SystemExit, match="2"):
        bag("demo", "-o", "unused", "--scans", "0")
    assert capsys.readouterr().err.count("\n") == 1
