"""Nodes with other parameters, and the ways to start and stop one."""

import importlib.util
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

pytest.importorskip("spovt_ros.msg", reason="run `make build` and `source scripts/activate`")

from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.parameter import Parameter
from samples import as_ros, camera_info, image_message, odometry, two_cars
from sensor_msgs.msg import CameraInfo, PointCloud2
from sensor_msgs.msg import Image as ImageMessage

from spovt_model.palette import PART_COLORS
from spovt_ros.harness import Client, header_at
from spovt_ros.node import CompletionNode

HAS_TF = importlib.util.find_spec("tf2_ros") is not None


def up_of(entry):
    turn = entry.pose.orientation
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()[:, 2]


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"completion.num_pints": 64}, "did you mean completion.num_points"),
        ({"pose.up": "z"}, "pose.up must be a list"),
        ({"model": "/no/such/model.safetensors"}, "/no/such/model.safetensors"),
        *([] if HAS_TF else [({"pose.source": "tf"}, "needs tf2_ros")]),
    ],
)
def test_a_wrong_start_is_one_line_and_a_failure(start, parameters, complaint):
    with start(parameters=parameters) as client:
        assert client.process.wait(90) == 1
    (line,) = client.log().splitlines()
    assert complaint in line


def test_ctrl_c_while_the_model_loads_exits_with_zero(start):
    with start() as client:
        process = psutil.Process(client.process.pid)
        assert client.wait(60, lambda: any("torch" in m.path for m in process.memory_maps()))
        client.process.send_signal(signal.SIGINT)
    assert client.process.returncode == 0


def test_a_pitched_depth_camera_with_odometry_gives_upright_objects(start):
    depth = np.linspace(2500, 1800, 120, dtype="u2")[:, None].repeat(160, axis=1)
    labels = np.zeros((120, 160), np.uint8)
    labels[40:80, 20:50] = labels[40:80, 100:130] = 5
    images = {
        "depth": as_ros(image_message(depth, "16UC1", frame="optical"), ImageMessage),
        "camera_info": as_ros(camera_info(160, 120, 130.0), CameraInfo),
        "labels": as_ros(image_message(labels, "mono8"), ImageMessage),
    }
    pose = {"odometry": as_ros(odometry(0, [1, 2, 0], [0, 0, 0, 1]), Odometry)}
    mount = [-np.pi / 2 - 0.5, 0, -np.pi / 2]  # looking ahead, and half a radian down
    parameters = {"pose.source": "odometry", "pose.mount_rpy": list(map(float, mount))}
    with start("nyu40_depth", parameters) as client:
        client.listen("completed_objects")
        chairs = client.ask(images | pose, "completed_objects").objects
        assert [(chair.category, chair.points_seen) for chair in chairs] == [("chair", 1200)] * 2
        np.testing.assert_allclose(up_of(chairs[0]), [0, -np.cos(0.5), -np.sin(0.5)], atol=1e-4)

        stamp = client.send(images, step=1.0)
        assert client.wait(30, lambda: f"no odometry around the stamp {stamp:.3f}" in client.log())
        assert stamp not in client.latencies
        again = client.ask(images | pose, "completed_objects").objects
        assert {chair.id for chair in again} == {chair.id for chair in chairs}


@pytest.mark.skipif(not HAS_TF, reason="tf2_ros is not installed")
def test_tf_gives_the_pose_also_after_a_jump_back_in_time(start):
    from tf2_ros import TransformBroadcaster

    transform, cloud = TransformStamped(child_frame_id="velodyne"), as_ros(two_cars(), PointCloud2)
    transform.transform.rotation.x, transform.transform.rotation.w = np.sin(0.1), np.cos(0.1)
    with start(parameters={"pose.source": "tf"}) as client:
        client.listen("completed_objects")
        inbox, broadcaster = client.inbox["completed_objects"], TransformBroadcaster(client.node)

        def exchange(step, with_transform=True):
            stamp = client.send({"points": cloud}, step)
            transform.header = header_at(stamp, "odom")
            if with_transform:
                broadcaster.sendTransform(transform)
            return client.wait(0.5, lambda: inbox and inbox[-1].header == cloud.header)

        assert any(exchange(100.0) for _ in range(100))
        np.testing.assert_allclose(
            up_of(inbox[-1].objects[0]), [0, np.sin(0.2), np.cos(0.2)], atol=1e-4
        )
        assert not exchange(0.1, with_transform=False)
        assert client.wait(10, lambda: "no transform from 'velodyne' to 'odom'" in client.log())
        exchange(-90.0)
        assert any(exchange(0.1) for _ in range(10))


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_running_out_of_memory_costs_one_cloud(namespace, monkeypatch, capfd, device):
    """On a card the allocator really fails. Without one, the network raises its error."""
    import torch

    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no CUDA card")
    from spovt_model import Completer

    def exhausted(*_, **__):
        if device == "cuda":
            torch.empty(2**45, dtype=torch.uint8, device=device)
        raise torch.OutOfMemoryError("CUDA out of memory.\nTried to allocate 2.00 GiB")

    name, frame = namespace(), {"points": as_ros(two_cars(), PointCloud2)}
    node = CompletionNode(namespace=name, parameter_overrides=[Parameter("device", value=device)])
    client = Client(name)
    client.listen("completed_points")
    client.executor.add_node(node)
    try:
        before = client.ask(frame)
        client.wait(0.5)
        with monkeypatch.context() as patch:
            patch.setattr(Completer, "complete_batch", exhausted)
            lost = client.send(frame)
            assert client.wait(30, lambda: "OutOfMemoryError: CUDA" in capfd.readouterr().err)
        stamp = client.send(frame)
        assert client.wait(30, lambda: stamp in client.latencies)
        assert lost not in client.latencies
        assert client.inbox["completed_points"][-1].width == before.width
    finally:
        client.close()
        node.destroy_node()


def test_the_launch_file_runs_the_node_with_its_arguments(namespace):
    pytest.importorskip("ros2launch")
    name = namespace()
    command = ["ros2", "launch", "spovt_ros", "complete.launch.py", "preset:=single_object"]
    command += [f"topic:={name}/scan", "up:=[0,0,1]", "device:=cpu", "use_sim_time:=true"]
    with subprocess.Popen(command, start_new_session=True) as launch:
        client = Client("/", launch)
        client.listen("completed_objects")
        try:
            listed = client.ask(
                {f"{name}/scan": as_ros(two_cars(), PointCloud2)}, "completed_objects"
            )
        finally:
            client.close()
            os.killpg(launch.pid, signal.SIGINT)  # as a terminal does
    assert [item.category for item in listed.objects] == ["chair"]
    assert launch.returncode == 0


def test_the_demo_prints_timings_and_draws_parts(tmp_path):
    command = [sys.executable, "-m", "spovt_ros.demo", "--picture", tmp_path / "demo.png"]
    printed = subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=300
    ).stdout
    assert "latency" in printed
    pixels = np.asarray(Image.open(tmp_path / "demo.png").convert("RGB"))
    assert sum((pixels == color).all(axis=2).any() for color in PART_COLORS[:4]) >= 2
