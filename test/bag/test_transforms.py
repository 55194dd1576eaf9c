import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from spovt_ros.bag.messages import SECOND, header_at, record_of, tf_message
from spovt_ros.bag.reading import open_bag
from spovt_ros.bag.transforms import RecordedTransforms, tf_topics
from spovt_ros.poses import PoseUnavailable, rigid


def link(parent, child, pose, seconds=1.0, topic="/tf"):
    time = round(seconds * SECOND)
    return record_of(topic, time, tf_message(header_at(time, parent), child, pose))


def pose(x=0.0, degrees=0.0):
    return rigid([x, 0, 0], Rotation.from_euler("z", degrees, degrees=True))


def recorded(*records):
    transforms = RecordedTransforms()
    for record in records:
        transforms.add(record)
    return transforms


def lookup(transforms, target, source, seconds):
    return transforms.lookup(target, source, header_at(round(seconds * SECOND), "").stamp)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(2, 8))
def test_any_two_frames_of_any_tree(seed, count):
    rng = np.random.default_rng(seed)
    poses = [rigid(rng.normal(0, 10, 3), Rotation.random(rng=rng)) for _ in range(count)]
    links = []
    for child in range(1, count):
        parent, topic = rng.integers(child), str(rng.choice(["/tf", "/tf_static"]))
        relative = np.linalg.inv(poses[parent]) @ poses[child]
        links.append(link(f"/f{parent}", f"f{child}", relative, topic=topic))
    target, source = rng.integers(count, size=2)
    found = lookup(recorded(*links), f"f{target}", f"/f{source}", 1.0)
    np.testing.assert_allclose(found, np.linalg.inv(poses[target]) @ poses[source], atol=1e-9)


def test_interpolates_the_short_way_and_never_extrapolates():
    transforms = recorded(link("odom", "a", pose(4, -170), 2), link("odom", "a", pose(0, 170), 1.2))
    np.testing.assert_allclose(lookup(transforms, "odom", "a", 1.4), pose(1, 175), atol=1e-9)
    np.testing.assert_allclose(lookup(transforms, "odom", "a", 0), pose(4, -170), atol=1e-9)
    for seconds in (1.1, 2.1):
        with pytest.raises(PoseUnavailable, match=f"'a' to 'odom' at the stamp {seconds}"):
            lookup(transforms, "odom", "a", seconds)


def test_links_above_the_common_ancestor_play_no_part():
    transforms = recorded(link("map", "odom", pose(), 1), link("odom", "a", pose(3), 5))
    assert lookup(transforms, "odom", "a", 5)[0, 3] == 3


def test_a_long_gap_is_not_bridged():
    transforms = recorded(link("odom", "a", pose(0), 1), link("odom", "a", pose(1), 30))
    with pytest.raises(PoseUnavailable):
        lookup(transforms, "odom", "a", 15)


def test_a_clock_that_starts_over_forgets_the_first_run():
    first = [link("odom", "a", pose(100), seconds) for seconds in (1, 2, 3, 4)]
    second = [link("odom", "a", pose(7), seconds) for seconds in (1.5, 2.5)]
    assert lookup(recorded(*first, *second), "odom", "a", 2)[0, 3] == 7


def test_separate_trees_and_loops_are_refused():
    transforms = recorded(link("a", "b", pose()), link("b", "a", pose()), link("odom", "c", pose()))
    assert transforms.joins("odom", "c")
    assert not transforms.joins("odom", "a")
    assert not transforms.joins("map", "map")
    with pytest.raises(PoseUnavailable, match="from 'a' to 'odom'"):
        lookup(transforms, "odom", "a", 1)


def test_static_transforms_count_however_late_and_in_a_namespace(write):
    moving = link("odom", "base", pose(1), 1, "/robot/tf")
    static = link("base", "lidar", pose(2), 60, "/robot/tf_static")
    transforms = recorded(moving)
    with open_bag(write([moving, static])) as bag:
        transforms.look_ahead(bag)
    assert lookup(transforms, "odom", "lidar", 1)[0, 3] == 3


def test_the_tree_of_a_real_humanoid(test_data):
    transforms = RecordedTransforms()
    with open_bag(test_data / "clouds/rgbd_cluster_ros1.bag") as bag:
        for record in bag.records(tf_topics(bag)):
            transforms.add(record)
    camera = lookup(transforms, "/ground", "left_camera_optical_frame", 1527240260.0)
    assert 1.4 < camera[2, 3] < 1.9  # at the height of its head
    assert camera[2, 1] < -0.5  # an optical frame's y points down
