import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from spovt_model.scene import LabelledCloud, SceneSettings
from spovt_model.scene.clustering import cluster
from spovt_model.scene.cropping import crop_objects

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(0, 200), st.sampled_from(["u1", "i2", ">u4", "i8", "u8"]))
def test_crops_are_those_of_one_mask_an_object(seed, count, kind):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 3))
    points[rng.random(count) < 0.2] = rng.choice([np.nan, np.inf, 0])
    classes, instances = rng.choice([10, 40, 252], count), rng.integers(1, 4, count)
    parts = rng.choice([0, 3, 255], count)
    cloud = LabelledCloud(points, *(labels.astype(kind) for labels in (classes, instances, parts)))

    valid = np.isfinite(points).all(axis=1) & points.any(axis=1)
    masks = {
        (c, i): valid & (classes == c) & (instances == i) for c in (10, 252) for i in (1, 2, 3)
    }
    crops = crop_objects(cloud, SceneSettings())
    assert [(c.class_id, c.instance_id) for c in crops] == [k for k in masks if masks[k].any()]
    for crop in crops:
        mask = masks[crop.class_id, crop.instance_id]
        assert (crop.points == points[mask]).all()
        assert (crop.parts == np.where(parts == 255, -1, parts)[mask]).all()


@given(seeds, st.integers(1, 150), st.sampled_from([0.0, -50.0, 5e6]))
def test_clusters_lie_between_those_of_a_shorter_and_the_exact_distance(seed, count, offset):
    points = np.random.default_rng(seed).uniform(0, 6, (count, 3)) * [1, 1, 0.2] + offset
    together = np.equal.outer(*[cluster(points, 1.0)] * 2)

    def linked(distance):
        return np.equal.outer(*[connected_components(cdist(points, points) <= distance)[1]] * 2)

    assert (together <= linked(1.0)).all()
    assert (together >= linked(0.3)).all()


def test_points_without_an_instance_are_clustered_apart_from_those_with_one():
    blob = np.random.default_rng(0).uniform(1, 1.5, (50, 3))
    points = np.r_[blob, blob + 5, blob + 10, blob[:2] + 20]
    instances = np.repeat([1, 0, -1, 0], [50, 50, 50, 2])
    crops = crop_objects(LabelledCloud(points, np.full(152, 10), instances), SceneSettings())
    assert [(crop.instance_id, len(crop.points)) for crop in crops] == [(1, 50), *[(None, 50)] * 2]


def test_a_leg_below_its_seat_joins_it_and_one_beside_it_does_not():
    seat = np.random.default_rng(0).uniform(1, 1.2, (50, 3))
    cloud = LabelledCloud(np.r_[seat, seat + np.array([0, 1.5, 0])], np.full(100, 10))
    assert len(crop_objects(cloud, SceneSettings(), up=(0, -2, 0))) == 1
    assert len(crop_objects(cloud, SceneSettings(), up=(0, 0, 1))) == 2


def test_instance_zero_can_be_an_object():
    cloud = LabelledCloud(np.eye(3), np.full(3, 10), np.zeros(3, int))
    (crop,) = crop_objects(cloud, SceneSettings().updated({"labels.no_instance": -1}))
    assert crop.instance_id == 0


def test_too_many_objects_are_refused():
    def cloud(count):
        return LabelledCloud(np.ones((count, 3)), np.full(count, 10), np.arange(1, count + 1))

    assert len(crop_objects(cloud(1000), SceneSettings())) == 1000
    with pytest.raises(ValueError, match=r"1,001 objects .* limits\.objects"):
        crop_objects(cloud(1001), SceneSettings())


def test_clustering_recovers_real_cars_from_classes_alone(test_data):
    sequence = test_data / "semantickitti/sequences/00"
    points = np.fromfile(sequence / "velodyne/000000.bin", "<f4").reshape(-1, 4)[:, :3]
    labels = np.fromfile(sequence / "labels/000000.label", "<u4")
    cars = crop_objects(LabelledCloud(points, labels & 0xFFFF, labels >> 16), SceneSettings())
    clusters = crop_objects(LabelledCloud(points, labels & 0xFFFF), SceneSettings())

    def overlap(a, b):
        a, b = ({*map(tuple, crop.points)} for crop in (a, b))
        return len(a & b) / len(a | b)

    best = [max(overlap(car, c) for c in clusters) for car in cars if len(car.points) >= 30]
    assert np.mean(np.greater(best, 0.7)) >= 0.8
