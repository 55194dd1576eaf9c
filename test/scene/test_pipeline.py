from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from spovt_model.data.street import generate_street
from spovt_model.scene import (
    UNKNOWN_PART,
    LabelledCloud,
    ScenePipeline,
    SceneSettings,
    SensorPose,
    Status,
)

TRUSTING = SceneSettings().updated({"completion.min_confidence": 0.0})


@pytest.fixture(scope="module")
def street():
    return generate_street(cars=3)


def labelled(scan):
    points = np.c_[scan["x"], scan["y"], scan["z"]].astype(float)
    return LabelledCloud(points, scan["label"] & 0xFFFF, scan["label"] >> 16)


def test_the_generated_scan_lies_on_the_true_cars_and_misses_their_far_sides(street):
    scan, truth = labelled(street.scan(0.5)), labelled(street.truth(0.5, 30_000))
    seen = scan.points[scan.classes == 10]
    assert 100_000 < len(scan.points) < 130_000
    assert KDTree(truth.points).query(seen)[0].max() < 0.06
    assert 0.3 < np.mean(KDTree(seen).query(truth.points)[0] > 0.15) < 0.9


def test_turning_and_moving_the_frame_moves_the_result_with_it(street, completer):
    cloud, sensor = labelled(street.scan(0)), street.pose(0)
    expected = ScenePipeline(completer, TRUSTING).complete(cloud, SensorPose.in_world(sensor), 0.0)

    change = np.eye(4)
    change[:3, :3] = Rotation.from_euler("xyz", [-2.0, 0.4, 1.0]).as_matrix()
    change[:3, 3] = 4e5, 5e6, 100
    moved = replace(cloud, points=cloud.points @ change[:3, :3].T + change[:3, 3])
    pose = SensorPose.in_world(sensor, sensor @ np.linalg.inv(change))
    found = ScenePipeline(completer, TRUSTING).complete(moved, pose, 0.0)

    assert [item.status for item in found] == [Status.COMPLETED] * 3
    for item, twin in zip(found, expected, strict=True):
        back = (item.points - change[:3, 3]) @ change[:3, :3]
        assert np.median(KDTree(twin.points).query(back)[0]) < 0.06
        np.testing.assert_allclose(
            change[:3, :3].T @ item.box.rotation, twin.box.rotation, atol=0.03
        )


@pytest.mark.parametrize("with_instances", [True, False])
def test_ids_and_fronts_last_while_the_sensor_drives_past(street, completer, with_instances):
    pipeline, histories = ScenePipeline(completer, TRUSTING), {}
    for time in np.arange(8) / 10:
        cloud, sensor = labelled(street.scan(time)), street.pose(time)
        cloud = cloud if with_instances else replace(cloud, instances=None)
        for item in pipeline.complete(cloud, SensorPose.in_world(sensor), time):
            if item.points_seen > 300:
                histories.setdefault(item.id, []).append(sensor[:3, :3] @ item.box.rotation[:, 0])
    assert [len(forwards) for forwards in histories.values()] == [8] * 3
    for forwards in map(np.array, histories.values()):
        assert (np.sum(forwards[1:] * forwards[:-1], axis=1) > -0.5).all()


def fresh_counts(pipeline, clouds, step=0.1):
    """How many objects of each cloud get a new surface, and the last cloud's objects."""
    counts = []
    for frame, cloud in enumerate(clouds):
        objects = pipeline.complete(cloud, stamp=frame * step)
        pipeline.catch_up()
        counts.append(sum(t.completed_at == t.time for t in pipeline.tracker.tracks))
    return counts, objects


def test_tracked_objects_take_turns_in_the_networks(street, completer):
    clouds = [labelled(street.scan(time / 100)) for time in range(4)]
    pipeline = ScenePipeline(completer, TRUSTING.updated({"tracking.refresh": 1}))
    counts, objects = fresh_counts(pipeline, clouds)
    assert counts == [3, 1, 1, 1]
    ages = sorted(track.time - track.completed_at for track in pipeline.tracker.tracks)
    assert ages == pytest.approx([0, 0.1, 0.2])
    always = TRUSTING.updated({"tracking.refresh": 3})
    _, twins = fresh_counts(ScenePipeline(completer, always), clouds)
    for item, twin in zip(objects, twins, strict=True):
        assert np.median(KDTree(twin.points).query(item.points)[0]) < 0.1
        assert KDTree(clouds[-1].points).query(item.points[item.observed])[0].max() == 0


def test_catching_up_between_clouds_changes_no_result(street, completer):
    clouds = [labelled(street.scan(time / 100)) for time in range(4)]
    _, objects = fresh_counts(ScenePipeline(completer, TRUSTING), clouds)
    lazy = ScenePipeline(completer, TRUSTING)
    twins = [lazy.complete(cloud, stamp=frame * 0.1) for frame, cloud in enumerate(clouds)][-1]
    for item, twin in zip(objects, twins, strict=True):
        np.testing.assert_array_equal(item.points, twin.points)


def test_an_old_surface_is_not_kept(street, completer):
    never, scan = TRUSTING.updated({"tracking.refresh": 0}), street.scan(0)
    assert fresh_counts(ScenePipeline(completer, never), [labelled(scan)] * 3, 1.1)[0] == [3, 0, 3]


def test_an_object_of_which_much_more_is_seen_gets_the_next_turn(street, completer):
    scan = street.scan(0)
    for car in (1, 2, 3):
        pipeline = ScenePipeline(completer, TRUSTING.updated({"tracking.refresh": 1}))
        thinned = scan[(scan["label"] >> 16 != car) | (np.arange(len(scan)) % 2 == 0)]
        fresh_counts(pipeline, [labelled(thinned), labelled(scan)])
        fresh = [t.crop.instance_id for t in pipeline.tracker.tracks if t.completed_at == t.time]
        assert fresh == [car]


def test_a_doubtful_object_is_passed_on_exactly_as_measured(street, completer):
    scan = street.scan(0)
    cloud = replace(labelled(scan), parts=scan["part"])
    doubting = SceneSettings().updated({"completion.min_confidence": 1.0})
    for item in ScenePipeline(completer, doubting).complete(cloud):
        own = cloud.instances == item.instance_id
        assert item.status == Status.LOW_CONFIDENCE
        assert (item.points == cloud.points[own]).all()
        assert (item.parts == cloud.parts[own]).all()
        assert item.observed.all()
        np.testing.assert_allclose(item.box.size, np.ptp(item.points, axis=0))


@pytest.mark.parametrize("points", [np.eye(3), np.tile(np.eye(3)[:2], (50, 1))])
def test_too_few_distinct_points_are_passed_on(completer, points):
    (item,) = ScenePipeline(completer).complete(LabelledCloud(points), stamp=0.0)
    assert (item.status, len(item.points)) == (Status.TOO_FEW_POINTS, len(points))
    assert (item.parts == UNKNOWN_PART).all()


def test_more_objects_than_one_batch_keep_their_order(completer):
    shape = np.random.default_rng(0).uniform(0, 1, (30, 3)) * [4, 2, 1.5]
    points = np.concatenate([shape + np.array([10.0 * i, 5, 0]) for i in range(70)])
    cloud = LabelledCloud(points, instances=np.arange(len(points)) // 30 + 1)
    objects = ScenePipeline(completer, TRUSTING).complete(cloud, stamp=0.0)
    assert [round((item.box.center[0] - 2) / 10) for item in objects] == list(range(70))


def test_what_the_model_lacks_is_refused(completer):
    with pytest.raises(ValueError, match=r"labels\.classes: the model has no 'boat'"):
        ScenePipeline(completer, SceneSettings().updated({"labels.classes": ["1=boat"]}))
    with pytest.raises(ValueError, match=r"a car has the parts 0 to 3 .* not 9"):
        ScenePipeline(completer).complete(LabelledCloud(np.eye(3), parts=np.array([0, 255, 9])))
