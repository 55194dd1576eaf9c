import json

import numpy as np
import pytest
from PIL import Image
from samples import Message, camera_info, cloud_message, header, image_message, records

from spovt_model.scene.cropping import crop_objects
from spovt_ros.frames import Frame, FrameMatcher, seconds
from spovt_ros.parameters import InputSettings
from spovt_ros.presets import load_preset

DEPTH = np.full((24, 32), 2.0)
DEPTH[4, 6] = 0
LABELS = np.zeros((24, 32), np.uint8)
LABELS[4:14, 6:16] = 5
INFO = camera_info(32, 24, 50.0)
ROWS, COLUMNS = np.nonzero(LABELS * DEPTH)
EXPECTED = np.c_[(COLUMNS - 15.5) / 25, (ROWS - 11.5) / 25, np.full(99, 2.0)]
DEPTH_IMAGE = image_message(DEPTH.astype("f4"), "32FC1")


def chair_points(frame, **changes):
    parameters = load_preset("nyu40_depth", changes)
    (crop,) = crop_objects(frame.decode(parameters), parameters)
    assert crop.category == "chair"
    return crop.points


@pytest.mark.parametrize(
    "depth",
    [
        image_message((1000 * DEPTH).astype("<u2"), "16UC1"),
        image_message((1000 * DEPTH).astype(">u2"), "16UC1", padding=3),
        *(
            image_message(np.where(DEPTH, DEPTH, gap).astype("f4"), "32FC1")
            for gap in (np.nan, np.inf, -np.inf, -1)
        ),
    ],
)
def test_depth_encodings_give_the_same_points(depth):
    frame = Frame(depth, INFO, image_message(LABELS, "mono8"))
    np.testing.assert_allclose(chair_points(frame), EXPECTED, atol=1e-6)


@pytest.mark.parametrize(
    ("encoding", "pixel"),
    [("rgb8", [1, 2, 3]), ("bgr8", [3, 2, 1]), ("rgba8", [1, 2, 3, 9]), ("bgra8", [3, 2, 1, 9])],
)
def test_label_images_in_colour(encoding, pixel):
    labels = image_message((LABELS[..., None] // 5) * np.uint8(pixel), encoding, padding=2)
    changes = {"labels.encoding": "color", "labels.classes": ["#010203=chair"]}
    points = chair_points(Frame(DEPTH_IMAGE, INFO, labels), **changes)
    np.testing.assert_allclose(points, EXPECTED, atol=1e-6)


def test_binning_and_region_shift_the_intrinsics():
    info = camera_info(100, 100, 100.0)
    info.p[2], info.p[6], info.binning_x, info.binning_y = 41.0, 43.0, 2, 2
    info.roi = Message(x_offset=10, y_offset=20, width=64, height=48)
    frame = Frame(DEPTH_IMAGE, info, image_message(LABELS.astype("i4"), "32SC1"))
    np.testing.assert_allclose(chair_points(frame), EXPECTED, atol=1e-6)


def test_an_organised_cloud_takes_a_label_image_and_an_unorganised_one_does_not():
    points = np.full((24, 32, 3), np.nan)
    points[ROWS, COLUMNS] = EXPECTED
    cloud, labels = records(points.reshape(-1, 3)), image_message(LABELS.astype("u2"), "mono16")
    found = chair_points(Frame(cloud_message(cloud, height=24), labels=labels))
    np.testing.assert_allclose(found, EXPECTED, atol=1e-6)
    with pytest.raises(ValueError, match="organised"):
        chair_points(Frame(cloud_message(cloud), labels=labels))


@pytest.mark.parametrize(
    ("depth", "info", "complaint"),
    [
        (DEPTH_IMAGE, camera_info(64, 48, 50.0), "64 x 48"),
        (DEPTH_IMAGE, camera_info(32, 24, 0.0), "not calibrated"),
        (image_message(LABELS, "mono8"), INFO, "16UC1 or 32FC1"),
    ],
)
def test_unusable_depth_is_refused(depth, info, complaint):
    with pytest.raises(ValueError, match=complaint):
        chair_points(Frame(depth, info, image_message(LABELS, "mono8")))


def test_a_real_depth_view_lands_on_its_whole_scan(test_data):
    from scipy.spatial import KDTree

    folder = test_data / "redwood/05117_chair"
    depth = np.asarray(Image.open(folder / "depth_mm.png")).astype("u2")
    info = camera_info(640, 480, json.loads((folder / "meta.json").read_text())["fx"])
    labels = image_message(np.uint8(5) * (depth > 0), "mono8")
    points = chair_points(Frame(image_message(depth, "16UC1"), info, labels))
    body = (folder / "complete.ply").read_bytes().split(b"end_header\n", 1)[1]
    assert np.median(KDTree(np.frombuffer(body, "<f4").reshape(-1, 3)).query(points)[0]) < 0.02


def feed(matcher, script):
    """The stamps of data and labels in the frames that entries like `depth@1.0` complete."""
    entries = (entry.split("@") for entry in script.split())
    frames = [matcher.add(topic, Message(header=header(float(at)))) for topic, at in entries]
    return [(round(seconds(f.header), 3), round(seconds(f.labels.header), 3)) for f in frames if f]


@pytest.mark.parametrize(
    ("script", "frames", "unmatched"),
    [
        ("camera_info@0 depth@1 depth@2 depth@3 labels@2 labels@3", [(2, 2), (3, 3)], 1),
        ("camera_info@0 labels@1 labels@2.005 depth@2", [(2, 2.005)], 0),
        ("depth@1 labels@1 camera_info@1", [(1, 1)], 0),
        ("camera_info@0 depth@1 labels@1.05", [], 0),
        ("camera_info@0 depth@8 labels@9 depth@1 labels@1", [(1, 1)], 1),
    ],
)
def test_messages_are_matched_by_stamp(script, frames, unmatched):
    matcher = FrameMatcher(InputSettings(source="depth", label_image=True))
    assert (feed(matcher, script), matcher.unmatched) == (frames, unmatched)


def test_a_stream_that_never_matches_says_why():
    matcher = FrameMatcher(InputSettings(source="depth", label_image=True, queue=2))
    assert not matcher.stalled()
    feed(matcher, " ".join(f"depth@{i}" for i in range(9)))
    assert "no camera_info" in matcher.stalled()
    feed(matcher, "camera_info@0")
    assert "no label images" in matcher.stalled()
    feed(matcher, "labels@7.5")
    assert "stamp_tolerance" in matcher.stalled()
    feed(matcher, "labels@8")
    assert not matcher.stalled()
