import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from samples import Message, car_side, cloud_message, layout, records

from spovt_model.objects import Box
from spovt_model.palette import PART_COLORS
from spovt_model.scene import SceneObject, Status
from spovt_model.scene.cropping import crop_objects, is_return
from spovt_ros.clouds import decode_cloud, output_points, positions
from spovt_ros.frames import Frame
from spovt_ros.messages import DEFINITIONS, MessageBuilder
from spovt_ros.presets import fitting_presets, load_preset

LAYOUTS = {
    "velodyne": layout("xyz intensity@12 ring:u2@16 time@18", 22),
    "ouster": layout("xyz intensity@16 t:u4@20 reflectivity:u2@24 ring:u2@26 range:u4@32", 48),
    "ouster_ros1": layout("xyz intensity@16 t:u4@20 ring:u1@26 noise:u2@28 range:u4@32", 48),
    "livox": layout("xyz intensity@12 tag:u1@16 line:u1@17 timestamp:f8@18", 26),
    "hesai": layout("xyz intensity@12 ring:u2@16 timestamp:f8@18", 26),
    "realsense": layout("xyz", 16),
    "realsense_texture": layout("xyz rgb@16", 20),
    "zed": layout("xyz rgb@12", 16),
    "depth_image_proc": layout("xyz rgb@16", 32),
    "pcl_xyzl": layout("xyz label:u4@16", 32),
    "pcl_xyzrgbl": layout("xyz rgba:u4@16 label:u4@20", 32),
    "carla": layout("xyz CosAngle@12 ObjIdx:u4@16 ObjTag:u4@20", 24),
    "autoware_irc": layout("xyz intensity:u1@12 return_type:u1@13 channel:u2@14", 16),
    "autoware_cpe": layout("xyz class_id:u1@12 probability@16 entropy@20", 24),
    "isaac": layout("xyz intensity@12 timestamp:2u4@16 object_id:4u4@24 echo_id:u1@40", 41),
    "gazebo": layout("xyz intensity@16 ring:u2@24", 32),
    "gazebo_9": layout("xyz intensity@12 ring:u2@16", 18),
    "gazebo_rgbd": layout("xyz rgb@16", 24),
    "float64": layout("x:f8@0 y:f8@8 z:f8@16 label:i4@24", 32),
    "shuffled": layout("z@0 label:u2@14 x@8 y@4", 16),
}
NO_RETURNS = [
    [np.nan] * 3,
    [np.inf, 0, 1],
    [1, -np.inf, 1],
    [0, 0, 0],
    [1, 1, np.nan],
    [1e30, 1, 1],
]


def crops(message, preset, **changes):
    parameters = load_preset(preset, {f"labels.{k}": v for k, v in changes.items()})
    return crop_objects(Frame(message).decode(parameters), parameters)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("form", [{}, {"big": True}, {"height": 4, "padding": 6}])
def test_every_driver_gives_its_points_and_no_no_returns(name, form):
    points = car_side(count=42)
    cloud = records(np.r_[NO_RETURNS, points], LAYOUTS[name])
    for field in {"rgb", "entropy"} & set(cloud.dtype.names):
        cloud[field] = np.nan
    (crop,) = crops(cloud_message(cloud, **form), "single_object")
    np.testing.assert_allclose(crop.points, points, atol=1e-5)


@st.composite
def random_messages(draw):
    names = draw(st.permutations(["x", "y", "z", "a", "b"]))
    fields, offset = [], 0
    for name in names:
        offset += draw(st.integers(0, 3))
        code, count = draw(st.integers(1, 8)), 1 if name in "xyz" else draw(st.integers(1, 3))
        fields.append(Message(name=name, offset=offset, datatype=code, count=count))
        offset += count * struct.calcsize("<" + " bBhHiIfd"[code])
    step, height, width = (
        offset + draw(st.integers(0, 5)),
        *draw(st.tuples(*[st.integers(0, 4)] * 2)),
    )
    row_step = width * step + draw(st.integers(0, 7))
    return Message(
        height=height,
        width=width,
        fields=draw(st.permutations(fields)),
        is_bigendian=draw(st.booleans()),
        point_step=step,
        row_step=row_step,
        data=np.random.default_rng(draw(st.integers(0, 99))).bytes(height * row_step),
    )


@given(random_messages())
def test_decoder_agrees_with_reading_each_number_by_its_offset(message):
    cloud = decode_cloud(message)
    assert len(cloud) == message.height * message.width
    for index in range(len(cloud)):
        row, column = divmod(index, message.width)
        start = row * message.row_step + column * message.point_step
        for field in message.fields:
            code = (
                f"{'>' if message.is_bigendian else '<'}{field.count}{' bBhHiIfd'[field.datatype]}"
            )
            expected = struct.unpack_from(code, message.data, start + field.offset)
            np.testing.assert_array_equal(np.ravel(cloud[field.name][index]), expected)
            if field.name in "xyz":
                np.testing.assert_equal(
                    positions(cloud)[index, "xyz".index(field.name)], expected[0]
                )


@pytest.mark.parametrize("row_step", [0, 16, 999_999])
def test_a_wrong_row_step_is_ignored_where_the_data_is_exact(row_step):
    cloud = records(car_side(count=40))
    message = cloud_message(cloud, height=4)
    message.row_step = row_step
    assert (decode_cloud(message) == cloud).all()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"width": 41}, "640 bytes of data"),
        ({"point_step": 10}, "field z"),
        ({"data": bytes(700)}, "700 bytes of data"),
        ({"fields": []}, "needs the fields x, y and z"),
    ],
)
def test_a_broken_message_is_refused_with_its_cause(change, complaint):
    message = cloud_message(records(car_side(count=40)))
    vars(message).update(change)
    with pytest.raises(ValueError, match=complaint):
        decode_cloud(message)


def test_a_cloud_past_the_limit_is_refused_before_its_data_is_read():
    message = cloud_message(records(car_side()))
    message.width, message.data = 10_000_001, None
    with pytest.raises(ValueError, match=r"limits\.points"):
        crops(message, "semantickitti")


@pytest.mark.parametrize(
    ("name", "preset", "labels", "changes"),
    [
        ("pcl_xyzl", "semantickitti", {"label": [10 + (1 << 16), 252 + (40000 << 16), 40]}, {}),
        ("float64", "semantickitti", {"label": [10 + (1 << 16), 10 - 2**31, 40]}, {}),
        ("pcl_xyzl", "semantickitti", {"label": [10, 10, 40]}, {}),
        ("carla", "carla", {"ObjTag": [14, 14, 10], "ObjIdx": [7, 0, 9]}, {}),
        ("autoware_cpe", "autoware", {"class_id": [0, 0, 255]}, {}),
        ("pcl_xyzl", "single_object", {"label": [3, 4, 0]}, {"encoding": "instance"}),
        ("hesai", "autoware", {"intensity": [0.0, 0.0, np.nan]}, {"field": "intensity"}),
        (
            "zed",
            "autoware",
            {"rgb": np.array([0xFF80008E, 0x80008E, 0xFF80008F], "u4").view("f4")},
            {"encoding": "color", "field": "rgb", "classes": ["#80008e=car"]},
        ),
        (
            "isaac",
            "single_object",
            {"object_id": [[5, 0, 0, 0], [5, 0, 0, 1], [0, 0, 0, 0]]},
            {"encoding": "instance", "field": "object_id"},
        ),
    ],
)
@pytest.mark.parametrize("big", [False, True])
def test_each_kind_of_label_gives_the_two_cars(name, preset, labels, changes, big):
    shapes = [car_side(), car_side(-9, -4), car_side(0, 9)]
    values = {field: np.repeat(value, 400, axis=0) for field, value in labels.items()}
    cloud = records(np.concatenate(shapes), LAYOUTS[name], **values)
    found = sorted(
        crops(cloud_message(cloud, big=big), preset, **changes), key=lambda c: -c.points[0, 0]
    )
    assert len(found) == 2
    for crop, shape in zip(found, shapes, strict=False):
        np.testing.assert_allclose(crop.points, shape, atol=1e-5)


def test_integer_bits_declared_as_floats_are_refused():
    cloud = records(car_side(), layout("xyz label@12", 16), label=np.uint32(10).view("f4"))
    with pytest.raises(ValueError, match="fractions"):
        crops(cloud_message(cloud), "semantickitti")


@pytest.mark.parametrize(
    ("name", "preset"),
    [
        ("carla", "carla"),
        ("autoware_cpe", "autoware"),
        ("shuffled", "nyu40"),
        ("zed", "single_object"),
    ],
)
def test_the_wrong_preset_is_told_the_fields_and_the_right_one(name, preset):
    with pytest.raises(ValueError, match=rf"'label'.* x \(float32\).* preset {preset}$"):
        crops(cloud_message(records(car_side(), LAYOUTS[name])), "semantickitti")


@pytest.mark.parametrize(("label", "preset"), [(10 + (1 << 16), "semantickitti"), (5, "nyu40")])
def test_label_values_decide_between_presets_of_the_same_field(label, preset):
    assert fitting_presets(records(car_side(), label=label))[0] == preset


def test_output_survives_serialisation_with_its_documented_fields():
    store = get_typestore(Stores.LATEST)
    for path in DEFINITIONS.glob("*.msg"):
        store.register(get_types_from_msg(path.read_text(), f"spovt_ros/msg/{path.stem}"))
    points, parts = car_side(count=4), np.array([0, 1, 3, 255], np.uint8)
    box = Box(np.ones(3), np.ones(3), np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]))
    item = SceneObject(
        7, Status.COMPLETED, 10, 3, "car", 1, ("roof",), points, parts, parts == 1, box, 0.5, 4
    )
    time = store.types["builtin_interfaces/msg/Time"](1, 2)
    header, builder = store.types["std_msgs/msg/Header"](time, "lidar"), MessageBuilder(store.types)

    def round_trip(message):
        kind = message.__msgtype__
        return store.deserialize_cdr(store.serialize_cdr(message, kind), kind)

    cloud = decode_cloud(round_trip(builder.cloud(header, output_points([item]))))
    assert cloud.dtype.names == ("x", "y", "z", "rgb", "instance", "category", "part", "observed")
    np.testing.assert_allclose(positions(cloud), points, atol=1e-5)
    assert cloud[["instance", "category", "part", "observed"]][1].item() == (7, 1, 1, 1)
    assert cloud["rgb"][1].tobytes()[2::-1] == PART_COLORS[1].tobytes()
    (entry,) = round_trip(builder.objects(header, [item])).objects
    assert (entry.pose.orientation.z, entry.pose.orientation.w) == pytest.approx([0.5**0.5] * 2)
    assert not len(decode_cloud(round_trip(builder.cloud(header, output_points([])))))


def test_real_messages_decode(test_data):
    raw = (test_data / "clouds/lidar_xyzirt26_ros2.cdr").read_bytes()
    messages = [get_typestore(Stores.LATEST).deserialize_cdr(raw, "sensor_msgs/msg/PointCloud2")]
    with AnyReader([test_data / "clouds/rgbd_cluster_ros1.bag"]) as reader:
        messages += [
            reader.deserialize(data, connection.msgtype)
            for connection, _, data in reader.messages()
            if connection.msgtype.endswith("PointCloud2")
        ]
    assert len(messages) > 1
    for message in messages:
        points = positions(decode_cloud(message))
        assert 0.3 < np.median(np.linalg.norm(points[is_return(points)], axis=1)) < 50
