"""One real node with the default preset, over DDS."""

from contextlib import contextmanager

import numpy as np
import pytest

pytest.importorskip("spovt_ros.msg", reason="run `make build` and `source scripts/activate`")

from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from samples import as_ros, car_side, cloud_message, layout, mutated, records, two_cars
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import Marker

from spovt_ros.clouds import decode_cloud, positions
from spovt_ros.msg import CompletedObject
from spovt_ros.srv import CompleteCloud


def cloud(message=None):
    return {"points": as_ros(message or two_cars(), PointCloud2)}


@pytest.fixture(scope="module")
def client(start):
    with start() as client:
        client.ask(cloud())
        yield client
    assert client.process.returncode == 0


@contextmanager
def listening(client, topic):
    subscription = client.listen(topic)
    yield
    client.node.destroy_subscription(subscription)


def call(client, kind, name, **request):
    service = client.node.create_client(kind, name)
    assert service.wait_for_service(30)
    future = service.call_async(kind.Request(**request))
    assert client.wait(60, future.done)
    client.node.destroy_client(service)
    return future.result()


def set_parameter(client, name, value):
    change = Parameter(name, value=value).to_parameter_msg()
    return call(
        client, SetParameters, "completion_node/set_parameters", parameters=[change]
    ).results[0]


def test_points_and_objects_describe_the_same_cars(client, completer):
    with listening(client, "completed_objects"):
        listed = client.ask(cloud(), "completed_objects")
    inbox = client.inbox["completed_points"]
    (message,) = client.wait(10, lambda: [m for m in inbox if m.header == listed.header])
    points = decode_cloud(message)

    assert message.header.frame_id == "velodyne"
    assert [(o.class_id, o.instance_id, o.points_seen, o.status) for o in listed.objects] == [
        (10, 1, 400, CompletedObject.COMPLETED),
        (10, 3, 10, CompletedObject.TOO_FEW_POINTS),
        (252, 2, 400, CompletedObject.COMPLETED),
    ]
    whole, few, _ = (points[points["instance"] == item.id] for item in listed.objects)
    assert (len(whole), len(few), len(points)) == (2048, 10, 4106)
    np.testing.assert_allclose(positions(few), car_side(30, 4, 10), atol=1e-5)
    assert 0 < whole["observed"].sum() <= 400
    assert listed.objects[0].part_names == list(completer.categories["car"])
    assert listed.objects[0].pose.position.x == pytest.approx(8, abs=1)


def test_a_cloud_with_no_objects_is_answered_and_clears_the_markers(client):
    with listening(client, "markers"):
        full = client.ask(cloud(), "markers").markers
        empty = client.ask(cloud(cloud_message(records(np.empty((0, 3))))), "markers").markers
    assert [marker.type for marker in full[1::2]] == [Marker.CUBE] * 3
    assert [marker.action for marker in (full[0], *empty)] == [Marker.DELETEALL] * 2
    assert client.wait(10, lambda: client.inbox["completed_points"][-1].width == 0)


def test_meshes_are_computed_only_for_a_subscriber(client):
    client.ask(cloud())
    assert "meshes_ms" not in client.diagnostics()
    with listening(client, "completed_meshes"), listening(client, "mesh_markers"):
        meshes = client.ask(cloud(), "completed_meshes").meshes
        markers = client.ask(cloud(), "mesh_markers").markers[1:]
        assert "meshes_ms" in client.diagnostics()
    assert len(meshes) == 2
    for entry, marker in zip(meshes, markers, strict=True):
        corners = [triangle.vertex_indices for triangle in entry.mesh.triangles]
        assert np.max(corners) + 1 == len(entry.mesh.vertices) == len(entry.vertex_parts) > 100
        assert (marker.id, len(marker.points) % 3) == (entry.id, 0)
        assert len(marker.colors) == len(marker.points) > 300


def test_a_bad_message_gets_one_line_and_the_node_goes_on(client):
    carla = cloud(cloud_message(records(car_side(), layout("xyz ObjIdx:u4@12 ObjTag:u4@16", 20))))
    for _ in range(3):
        client.send(carla)
        client.wait(0.2)
    assert "ObjTag (uint32), which fits the preset carla" in client.diagnostics()["message"]
    assert client.log().count("preset carla") == 1
    assert client.ask(cloud()).width == 4106


def test_a_frame_name_that_is_not_text_does_not_stop_the_node(client):
    raw = serialize_message(cloud()["points"]).replace(b"velodyne", b"velo\xff\xfene")
    publisher, inbox = client.advertise("points", PointCloud2), client.inbox["completed_points"]
    assert client.wait(30, lambda: publisher.publish(raw) or "\ufffd" in inbox[-1].header.frame_id)
    assert client.ask(cloud()).width == 4106


def test_mutated_messages_do_not_stop_the_node(client):
    rng = np.random.default_rng(0)
    for _ in range(200):
        client.send(cloud(mutated(two_cars(), rng)))
        client.wait(0.01)
    assert client.ask(cloud()).width == 4106


@pytest.mark.parametrize("offer", [ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE])
def test_the_subscription_follows_a_restarted_publisher_of_large_clouds(client, offer):
    client.advertise("points", PointCloud2, QoSProfile(depth=1, reliability=offer))
    large = cloud_message(records(np.full((200_000, 3), -1)))
    assert client.ask(cloud(large)).width == 0
    assert any(client.diagnostics()["reliability"] == offer.name.lower() for _ in range(5))


def test_a_latched_cloud_is_completed(client):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    client.advertise("points", PointCloud2, latched)
    stamp = client.send(cloud())
    assert client.wait(30, lambda: stamp in client.latencies)
    client.advertise("points", PointCloud2)


def test_a_flood_is_dropped_and_counted_and_its_last_cloud_answered(client):
    client.ask(message := cloud())
    before = client.diagnostics()
    stamps = client.play((message for _ in range(100)), rate=1000)
    after = client.diagnostics()
    answered = sum(stamp in client.latencies for stamp in stamps)
    grown = {
        key: int(after[key]) - int(before[key]) for key in ("received", "dropped", "processed")
    }
    assert stamps[-1] in client.latencies
    assert answered == grown["processed"] == grown["received"] - grown["dropped"] < 60
    assert (after["objects_completed"], after["objects_too_few_points"]) == ("2", "1")
    assert float(after["rate_hz"]) > 0 < float(after["complete_ms"])


def test_parameters_change_at_run_time(client):
    assert set_parameter(client, "completion.num_points", 512).successful
    assert client.ask(cloud()).width == 2 * 512 + 10
    assert set_parameter(client, "completion.num_points", 2048).successful


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("completion.num_points", 1),
        ("completion.num_points", "many"),
        ("completion.numpoints", 512),
        ("labels.classes", ["10=boat"]),
        ("pose.up", [0.0, 1.0]),
        ("device", "cpu"),
    ],
)
def test_a_wrong_change_is_refused_by_name(client, name, value):
    result = set_parameter(client, name, value)
    assert not result.successful
    assert name in result.reason


def test_parameters_are_described(client):
    name = "completion_node/describe_parameters"
    (entry,) = call(
        client, DescribeParameters, name, names=["completion.min_confidence"]
    ).descriptors
    assert "confidence" in entry.description
    assert entry.type == Parameter.Type.DOUBLE.value
    assert entry.floating_point_range[0].to_value == 1.0


def test_the_service_completes_one_cloud(client):
    bare = as_ros(cloud_message(records(car_side(), layout("xyz", 12))), PointCloud2)
    options = {"category": "car", "num_points": 1000, "with_meshes": True}
    one = call(client, CompleteCloud, "complete_cloud", cloud=bare, **options)
    assert (one.success, one.points.width, len(one.objects), len(one.meshes)) == (True, 1000, 1, 1)
    scene = call(client, CompleteCloud, "complete_cloud", cloud=cloud()["points"])
    assert (scene.points.width, len(scene.objects), len(scene.meshes)) == (4106, 3, 0)
    refused = call(client, CompleteCloud, "complete_cloud", cloud=bare, category="boat")
    assert not refused.success
    assert "no 'boat'" in refused.message
