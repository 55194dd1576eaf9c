import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import samples
import torch
from scipy.spatial.transform import Rotation

from spovt_model.scene import SensorPose, Status
from spovt_ros.bag.drive import START, drive_records
from spovt_ros.bag.messages import BUILDER, OBJECTS, SECOND, header_at, new, record_of
from spovt_ros.bag.reading import Topic, open_bag
from spovt_ros.clouds import decode_cloud, output_points, positions
from spovt_ros.frames import Frame
from spovt_ros.poses import PoseFinder, rigid
from spovt_ros.presets import load_preset
from spovt_ros.processor import Processor


@pytest.fixture
def output(tmp_path):
    return tmp_path / "output"


def up_of(entry):
    turn = entry.pose.orientation
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()[:, 2]


def without(content, *topics):
    return [record for record in content if record.topic not in topics]


@pytest.mark.parametrize(("source", "target"), [("a", "b.bag"), ("a.bag", "b.db3"), ("a.db3", "b")])
def test_the_output_is_the_nodes(bag, write, read, drive, completer, tmp_path, source, target):
    assert bag("complete", write(drive, source), "-o", tmp_path / target).code == 0
    written, poses = read(tmp_path / target), PoseFinder()
    assert written.keys() == {"/points", "/tf", "/completed_points", "/completed_objects"}

    changes = {"pose.source": "odometry", "completion.min_confidence": 0.0}
    node = Processor(load_preset("semantickitti", changes), completer, poses)
    for record in without(drive, "/tf", "/points"):
        poses.add_odometry(record.message())
    for record, cloud, listed in zip(
        without(drive, "/tf", "/odometry"),
        written["/completed_points"],
        written["/completed_objects"],
        strict=True,
    ):
        expected = output_points(node.process(Frame(record.message())))
        assert cloud.header == listed.header == record.message().header
        np.testing.assert_array_equal(positions(decode_cloud(cloud)), positions(expected))
        assert [(entry.id, entry.status) for entry in listed.objects] == [(1, Status.COMPLETED)]


def test_ros_reads_the_written_messages(bag, write, drive, output):
    serialization = pytest.importorskip("rclpy.serialization")
    generated = pytest.importorskip("spovt_ros.msg")
    assert bag("complete", write(drive), "-o", output).code == 0
    with open_bag(output) as written:
        record = next(written.records([Topic("/completed_objects", OBJECTS)]))
    listed = serialization.deserialize_message(record.data, generated.CompletedObjectArray)
    assert listed.header.frame_id == "velodyne"
    assert listed.objects[0].part_names == ["roof", "hood", "wheel", "body"]
    assert listed.objects[0].points_seen == 400


@pytest.mark.parametrize("options", [(), ("--odometry-topic", "odometry")])
def test_a_pitched_sensor_is_levelled_by_a_pose_that_comes_late(bag, write, read, output, options):
    pose = rigid([0, 0, 1], Rotation.from_euler("y", 40, degrees=True))
    cloud = samples.records(samples.car_side() @ pose[:3, :3], label=10 + (1 << 16))
    *poses, points = drive_records(0, pose, {"/points": cloud})
    content = [points, *(replace(record, time=record.time + SECOND) for record in poses)]
    assert bag("complete", write(content), "-o", output, *options).code == 0
    (car,) = read(output)["/completed_objects"][0].objects
    np.testing.assert_allclose(up_of(car), SensorPose.in_world(pose).up, atol=1e-5)


def test_a_stated_up_comes_before_tf(bag, write, read, drive, output):
    options = ("--set", "pose.up=[0, 0.6, 0.8]", "--results-only")
    assert bag("complete", write(drive), "-o", output, *options).code == 0
    written = read(output)
    assert written.keys() == {"/completed_points", "/completed_objects"}
    (car,) = written["/completed_objects"][0].objects
    np.testing.assert_allclose(up_of(car), [0, 0.6, 0.8], atol=1e-5)


def test_bad_frames_are_counted_and_the_rest_goes_on(bag, write, read, drive, output):
    content = list(drive)
    content[2] = replace(content[2], data=content[2].data[:100])
    del content[6]  # the last transform
    result = bag("complete", write(content), "-o", output, "--results-only")
    assert result.code == 0
    assert "Skipped 1 of 3 frames: a message on '/points' is damaged" in result.err
    assert "Skipped 1 of 3 frames: the bag has no transform from 'velodyne' to 'odom'" in result.err
    assert len(read(output)["/completed_points"]) == 1


def test_running_out_of_gpu_memory_costs_one_frame(
    bag, write, drive, output, completer, monkeypatch
):
    def fail_once(*arguments, **options):
        monkeypatch.undo()
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(completer, "complete_batch", fail_once)
    result = bag("complete", write(drive), "-o", output)
    assert result.err == "Skipped 1 of 3 frames: CUDA out of memory\n"
    assert "Wrote 2 of 3 frames" in result.out


def test_a_cloud_in_a_far_off_world_frame(bag, refused, write, read, output):
    pose = rigid([500_000, 4_000_000, 0], Rotation.identity())
    kind = samples.layout("x:f8@0 y:f8@8 z:f8@16 label:u4@24", 32)
    cloud = samples.records(samples.car_side() + pose[:3, 3], kind, label=10 + (1 << 16))
    points = record_of("/points", START, BUILDER.cloud(header_at(START, "odom"), cloud))
    command = ("complete", write([*drive_records(0, pose, {}), points]), "-o", output)
    assert "name its sensor in pose.sensor_frame" in refused(*command)
    assert "steps of 0.25 m" in bag(*command, "--set", "pose.sensor_frame=velodyne").err
    place = read(output)["/completed_objects"][0].objects[0].pose.position
    assert (place.x, place.y) == pytest.approx((500_008, 4_000_004), abs=2)


def test_a_completed_bag_can_be_completed_again(bag, write, read, drive, output):
    first = output.with_name("first")
    assert bag("complete", write(drive), "-o", first).code == 0
    assert bag("complete", first, "-o", output, "--set", "completion.num_points=100").code == 0
    assert [cloud.width for cloud in read(output)["/completed_points"]] == [100] * 3


def depth_records(label_delay=0):
    """A level camera that sees a slanted patch of NYU40's class 5, a chair."""
    depth, labels = np.zeros((48, 64), "<u2"), np.zeros((48, 64), "u1")
    depth[10:40, 20:44], labels[10:40, 20:44] = 1500 + 8 * np.arange(30)[:, None], 5

    def image(pixels, encoding, time):
        plain = vars(samples.image_message(pixels, encoding))
        header = header_at(time, "camera")
        return new(
            "sensor_msgs/Image", **plain | {"header": header, "data": pixels.view("u1").ravel()}
        )

    plain = vars(samples.camera_info(64, 48, 60.0))
    info = plain | {name: np.array(plain[name]) for name in "kp"}
    info |= {"header": header_at(START, "camera"), "distortion_model": "", "d": np.zeros(0)}
    info["roi"] = new("sensor_msgs/RegionOfInterest", **vars(plain["roi"]), do_rectify=False)
    return [
        record_of("/camera/info", START, new("sensor_msgs/CameraInfo", **info, r=np.zeros(9))),
        record_of("/camera/depth", START, image(depth, "16UC1", START)),
        record_of("/mask", START + SECOND, image(labels, "mono8", START + label_delay)),
    ]


DEPTH = ("--preset", "nyu40_depth", "--depth-topic", "/camera/depth", "--labels-topic", "/mask")
LEVEL = ("--set", "pose.up=[0,-1,0]")


@pytest.mark.parametrize("name", ["a", "a.bag"])
def test_depth_and_label_images(bag, write, read, output, name):
    assert bag("complete", write(depth_records(), name), "-o", output, *DEPTH, *LEVEL).code == 0
    (chair,) = read(output)["/completed_objects"][0].objects
    assert (chair.category, chair.points_seen) == ("chair", 720)
    np.testing.assert_allclose(up_of(chair), [0, -1, 0], atol=1e-5)


def test_depth_that_cannot_be_used_says_why(refused, write, output):
    command = ("complete", write(depth_records()), "-o", output)
    assert "up is unknown in 'camera'" in refused(*command, *DEPTH)
    assert "--depth-topic one of '/camera/depth', '/mask'" in refused(*command, *DEPTH[:2])
    assert "has no sensor_msgs/msg/PointCloud2" in refused(*command)
    late = write(depth_records(SECOND), "late")
    assert "stamp_tolerance" in refused("complete", late, "-o", output, *DEPTH, *LEVEL)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--preset", "carla"), "fits the preset semantickitti"),
        (("--preset", "kitty"), "neither a file nor a preset"),
        (("--topic", "/tf"), "give --topic one of '/points'"),
        (("--labels-topic", "/mask"), "--labels-topic has no use"),
        (("--set", "completion.numpoints=9"), "did you mean completion.num_points"),
        (("--set", "completion.num_points=many"), "must be of type int"),
        (("--set", "pose.up=[0,"), "pose.up cannot be"),
        (("--set", "labels.classes=[10=boat]"), "the model has no 'boat'"),
        (("--set", "pose.world_frame=map"), "no transform from 'velodyne' to 'map'"),
    ],
)
def test_wrong_options(refused, write, drive, output, options, message):
    assert message in refused("complete", write(drive), "-o", output, *options)


def test_two_cloud_topics_are_not_guessed_between(refused, write, output):
    cloud = BUILDER.cloud(header_at(START, "lidar"), samples.records(samples.car_side()))
    path = write([record_of(topic, START, cloud) for topic in ("/front", "/rear")])
    assert "--topic one of '/front', '/rear'" in refused("complete", path, "-o", output)


@pytest.mark.parametrize("command", ["complete", "evaluate"])
def test_nothing_is_overwritten(refused, write, drive, output, command):
    path = write(drive, "a.mcap")
    before = path.read_bytes()
    output.symlink_to("nowhere")
    for existing in (path, path.parent, output):
        assert "exists already" in refused(command, path, "-o", existing)
    assert path.read_bytes() == before


def test_a_kill_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "spovt_ros.bag", "demo", "--scans", "500", "--cars", "1"]
    with subprocess.Popen([*command, "-o", tmp_path / "a"], stderr=subprocess.PIPE) as process:
        while not any(tmp_path.rglob("*.mcap")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert process.stderr.read() == b"bag demo: interrupted\n"
    assert process.returncode == 130
    assert not list(tmp_path.iterdir())


def test_a_real_cluster_in_a_ros_1_bag(bag, refused, read, test_data, output):
    command = ("complete", test_data / "clouds/rgbd_cluster_ros1.bag", "-o", output)
    command += ("--preset", "single_object")
    # Its cloud is stamped six seconds before its first transform.
    assert "--set pose.source=parameters" in refused(*command)
    assert bag(*command, "--set", "pose.up=[0,0,1]", "--set", "pose.viewpoint=[0,0,1.6]").code == 0
    written = read(output)
    assert written["/completed_objects"][0].objects[0].points_seen == 13_966
    assert len(written["/tf"]) == 3532


def test_real_scans_in_an_mcap_in_ros_1_encoding(bag, refused, read, test_data, output):
    command = ("complete", test_data / "clouds/ouster_os1_64_ros1.mcap", "-o", output)
    assert "no field 'label'" in refused(*command)
    rings = ("labels.encoding=class", "labels.field=ring", "labels.classes=[20=car]")
    assert bag(*command, *(f"--set={setting}" for setting in rings)).code == 0
    written = read(output)
    assert [cloud.width * cloud.height for cloud in written["/os1_cloud_node/points"]] == [
        2**17
    ] * 2
    assert all(cloud.width for cloud in written["/completed_points"])
