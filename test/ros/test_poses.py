import numpy as np
import pytest
from samples import Message, car_side, header, odometry
from scipy.spatial.transform import Rotation

from spovt_ros.frames import Frame
from spovt_ros.parameters import PoseSettings
from spovt_ros.poses import PoseFinder, PoseUnavailable, rigid

SIDEWAYS = car_side()
AHEAD = SIDEWAYS[:, [1, 2, 0]] * [-1, -1, 1]  # the same in an optical frame


def find(finder, frame="lidar", stamp=1.0, points=SIDEWAYS, **settings):
    return finder.find(
        Frame(Message(header=header(stamp, frame))), points, PoseSettings(**settings)
    )


@pytest.fixture
def driving():
    """From the origin to (2, 0, 0) in a tenth of a second, turning left by 90 degrees."""
    finder = PoseFinder()
    finder.add_odometry(odometry(1.0, [0, 0, 0], [0, 0, 0, 1]))
    finder.add_odometry(odometry(1.1, [2, 0, 0], [0, 0, 0.5**0.5, 0.5**0.5]))
    return finder


@pytest.mark.parametrize(("frame", "points"), [("camera_optical", SIDEWAYS), ("camera", AHEAD)])
def test_an_optical_frame_is_refused_until_up_is_given(frame, points):
    with pytest.raises(ValueError, match=r"pose\.up"):
        find(PoseFinder(), frame, points=points)
    assert find(PoseFinder(), frame, points=points, up=(0, -1, 0)).up == (0, -1, 0)


def test_a_camera_with_x_forward_has_z_up():
    assert find(PoseFinder(), "zed_left_camera_frame").up == (0, 0, 1)


def test_odometry_is_interpolated_and_the_mount_applied(driving):
    mount = {"mount_position": (1, 0, 2), "mount_rpy": (0, np.pi / 6, 0)}
    pose = find(driving, stamp=1.05, source="odometry", **mount)
    np.testing.assert_allclose(pose.to_world[:3, 3], [1 + 0.5**0.5, 0.5**0.5, 2], atol=1e-6)
    np.testing.assert_allclose(pose.up, [-0.5, 0, 0.75**0.5], atol=1e-9)  # pitched down
    np.testing.assert_allclose(pose.viewpoint, 0, atol=1e-9)


@pytest.mark.parametrize(("frame", "viewpoint"), [("odom", [2, 1, 2]), ("base", [1, 0, 2])])
def test_a_cloud_in_another_frame_is_seen_from_the_sensor(driving, frame, viewpoint):
    pose = find(driving, frame, 1.1, source="odometry", mount_position=(1, 0, 2))
    np.testing.assert_allclose([pose.viewpoint, pose.up], [viewpoint, [0, 0, 1]], atol=1e-9)


@pytest.mark.parametrize("stamp", [0.9, 1.2])
def test_odometry_is_not_extrapolated(driving, stamp):
    with pytest.raises(PoseUnavailable):
        find(driving, stamp=stamp, source="odometry")


def test_odometry_starts_over_with_a_looping_bag(driving):
    driving.add_odometry(odometry(0.5, [7, 0, 0], [0, 0, 0, 1]))
    assert find(driving, stamp=0.5, source="odometry").to_world[0, 3] == 7


def test_odometry_refuses_a_camera_without_its_mount_and_a_broken_pose(driving):
    with pytest.raises(ValueError, match="mount_rpy"):
        find(driving, "camera_optical", source="odometry")
    advised = find(driving, "camera_optical", source="odometry", mount_rpy=(-1.5708, 0, -1.5708))
    np.testing.assert_allclose(advised.up, [0, -1, 0], atol=1e-4)
    driving.add_odometry(odometry(1.2, [np.nan, 0, 0], [0, 0, 0, 1]))
    with pytest.raises(ValueError, match="no pose"):
        find(driving, stamp=1.2, source="odometry")


def test_transforms_give_up_and_viewpoint():
    transforms = {("map", "lidar"): rigid([5, 6, 2], Rotation.from_euler("x", 90, degrees=True))}
    finder = PoseFinder(lambda target, source, _: transforms[target, source])
    settings = {"source": "tf", "world_frame": "map"}
    np.testing.assert_allclose(find(finder, **settings).up, [0, 1, 0], atol=1e-9)
    assert find(finder, "map", sensor_frame="lidar", **settings).viewpoint.tolist() == [5, 6, 2]
    with pytest.raises(ValueError, match="sensor_frame"):
        find(finder, "map", **settings)
