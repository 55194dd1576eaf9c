import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from spovt_model.geometry.rotations import about_z
from spovt_model.objects import Box
from spovt_model.scene import SensorPose
from spovt_model.scene.cropping import Crop
from spovt_model.scene.settings import TrackingSettings
from spovt_model.scene.tracking import Tracker

SIZE = np.array([4.4, 1.8, 1.5])
SHAPE = np.random.default_rng(0).uniform(-0.5, 0.5, (400, 3)) * SIZE
ROW = [np.array([2.6 * i, 6.0, 0.0]) for i in range(6)]  # parked side by side


def driving(x, heading=0.0, pitch=0.0):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[0, 3] = Rotation.from_euler("yz", [pitch, heading]).as_matrix(), x
    return matrix


def see(tracker, stamp, places, instances, sensor=None, known=True, category="car"):
    """Show the tracker cars at places in the world, and return their tracks."""
    sensor = np.eye(4) if sensor is None else sensor
    crops = [
        Crop((SHAPE + place - sensor[:3, 3]) @ sensor[:3, :3], None, category, 10, instance)
        for place, instance in zip(places, instances, strict=True)
    ]
    pose = SensorPose.in_world(sensor) if known else SensorPose()
    return tracker.follow(crops, pose, stamp, TrackingSettings())


def ids(tracker, *arguments, **options):
    tracks = see(tracker, *arguments, **options)
    for track in tracks:
        tracker.steady(track, Box(track.crop.points.mean(axis=0), SIZE, np.eye(3)), 1.0)
    return [track.id for track in tracks]


@pytest.mark.parametrize(
    ("known", "labels", "speed"),
    [
        (True, "shuffled", 30),
        (True, "none", 30),
        (False, "lasting", 15),
        (False, "none", 10),
        (False, "shuffled", 5),
    ],
)
def test_ids_stay_with_their_cars_from_a_moving_sensor(known, labels, speed):
    tracker, rng = Tracker(), np.random.default_rng(1)
    for frame in range(12):
        order = rng.permutation(6) if frame else np.arange(6)
        instances = {"lasting": order, "shuffled": rng.permutation(6), "none": [None] * 6}[labels]
        sensor = driving(speed * frame / 10, 0.01 * frame)
        found = ids(tracker, frame / 10, [ROW[i] for i in order], instances, sensor, known)
        assert found == list(order + 1)


def test_an_object_is_remembered_for_a_while_and_not_mistaken_for_another():
    tracker = Tracker()
    assert ids(tracker, 0.0, ROW[:1], [None]) == [1]
    assert ids(tracker, 0.5, ROW[5:], [None]) == [2]
    assert ids(tracker, 0.7, ROW[:1], [None], category="table") == [3]
    assert ids(tracker, 1.0, ROW[:1], [None]) == [1]
    assert ids(tracker, 4.0, ROW[:1], [None]) == [4]


def test_a_jump_back_in_time_resets_and_equal_stamps_do_not():
    tracker = Tracker()
    assert ids(tracker, 9.0, ROW[:2], [1, 2]) == [1, 2]
    assert ids(tracker, 9.0, ROW[1:2], [2]) == [2]
    assert ids(tracker, 1.0, ROW[1:2], [2]) == [1]


def steadied(headings, sensors=None, sizes=None):
    """The steady boxes, with headings in the world, for one estimate a tenth of a second."""
    tracker, boxes = Tracker(), []
    for frame, heading in enumerate(headings):
        sensor = np.eye(4) if sensors is None else sensors[frame]
        (track,) = see(tracker, frame / 10, ROW[:1], [1], sensor)
        turn, size = sensor[:3, :3], SIZE if sizes is None else sizes[frame]
        estimate = Box((ROW[0] - sensor[:3, 3]) @ turn, size, turn.T @ about_z(heading))
        box = tracker.steady(track, estimate, 0.9)
        boxes.append(Box(turn @ box.center + sensor[:3, 3], box.size, turn @ box.rotation))
    return boxes


def errors(boxes, headings):
    forwards = np.array([complex(*box.rotation[:2, 0]) for box in boxes])
    return np.degrees(np.abs(np.angle(forwards / np.exp(1j * np.asarray(headings)))))


@given(st.integers(0, 999), st.floats(-np.pi, np.pi))
def test_a_parked_car_neither_flips_nor_wobbles(seed, heading):
    rng = np.random.default_rng(seed)
    noisy = heading + rng.normal(0, 0.04, 30)
    wobble = np.degrees(np.abs(np.diff(noisy[10:]))).mean()
    worst = np.degrees(np.abs(noisy - heading)).max()
    noisy[3::4] += np.pi
    noisy[9::8] += np.pi / 2
    sensors = [driving(frame, 0.05 * frame, 0.3) for frame in range(30)]
    boxes = steadied(noisy, sensors, SIZE * rng.uniform(0.9, 1.1, (30, 1)))
    assert errors(boxes, heading).max() < worst + 3
    assert np.abs(np.diff(errors(boxes[10:], heading - 1))).mean() < 0.6 * wobble
    assert all(box.rotation[2, 2] == pytest.approx(1) for box in boxes)
    np.testing.assert_allclose(boxes[-1].size, SIZE, rtol=0.05)


def test_a_turning_car_is_followed_without_lag():
    headings = np.radians(3.0) * np.arange(60)
    assert errors(steadied(headings), headings)[15:].max() < 1


@pytest.mark.parametrize(("wrong", "frames"), [(np.pi, 15), (np.pi / 2, 5)])
def test_a_wrong_first_estimate_is_given_up(wrong, frames):
    assert errors(steadied([wrong] + [0.0] * 20), 0.0)[frames:].max() < 1


def test_the_measured_face_stays_when_the_size_is_steadied():
    *_, box = steadied([0.0] * 6, sizes=[SIZE] * 5 + [SIZE + np.array([0, 0.4, 0])])
    assert box.size[1] < 1.9
    assert box.center[1] - box.size[1] / 2 == pytest.approx(6.0 - 2.2 / 2)
