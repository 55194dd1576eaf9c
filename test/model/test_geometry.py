"""Properties of the geometry, against naive versions."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from spovt_model.geometry.frames import Pose
from spovt_model.geometry.neighbours import farthest_points, gather, nearest, nearest_k
from spovt_model.geometry.rotations import SHAPENET_AXES, about_z, level
from spovt_model.geometry.sampling import quasi_random
from spovt_model.geometry.voxels import thin
from spovt_model.metrics import compare, mean_iou

seeds, counts = st.integers(0, 2**31), st.integers(1, 70)


def ragged(seed, size):
    """Two clouds of `size` points, the second of them shorter and padded by repetition."""
    torch.manual_seed(seed)
    lengths = torch.tensor([size, (size + 1) // 2])
    return gather(torch.rand(2, size, 3), torch.arange(size) % lengths[:, None]), lengths


@given(seeds, counts, counts)
def test_nearest_finds_the_least_distance(seed, asked, size):
    (points, lengths), queries = ragged(seed, size), torch.rand(2, asked, 3)
    found = (gather(points, nearest(queries, points, lengths)) - queries).norm(dim=2)
    assert torch.allclose(found, torch.cdist(queries, points).amin(2), atol=1e-3)


@pytest.mark.parametrize("size", [1, 37, 1024])
def test_pytorch3d_finds_equally_near_points(size):
    pytest.importorskip("pytorch3d")
    pytest.importorskip("triton")
    from spovt_model.geometry import pytorch3d_kernels

    (points, lengths), queries = ragged(0, size), torch.rand(2, 300, 3)
    theirs = torch.empty(2, 300, dtype=torch.int64)
    pytorch3d_kernels.nearest(queries, points, lengths, theirs)
    ours = nearest(queries, points, lengths)
    assert (theirs < lengths[:, None]).all()
    distances = [(gather(points, index) - queries).norm(dim=2) for index in (ours, theirs)]
    assert torch.allclose(*distances, atol=1e-4)


@given(seeds, counts, st.integers(8, 70))
def test_nearest_k_finds_the_least_distances_among_distinct_points(seed, asked, size):
    (points, lengths), queries = ragged(seed, size), torch.rand(2, asked, 3)
    found = (gather(points, nearest_k(queries, points, 4, lengths)) - queries[:, :, None]).norm(
        dim=3
    )
    for b in range(2):
        naive = KDTree(points[b, : lengths[b]]).query(queries[b], 4)[0]
        np.testing.assert_allclose(found[b], naive, atol=1e-3)


@given(seeds, counts, counts)
def test_farthest_points_are_greedy_and_repeat_when_they_run_out(seed, count, size):
    points, lengths = ragged(seed, size)
    for cloud, length, sample in zip(
        points, lengths, farthest_points(points, count, lengths), strict=True
    ):
        chosen = [0]
        while len(chosen) < min(count, length):
            gaps = (cloud[:length, None] - cloud[chosen]).norm(dim=2).amin(1)
            chosen.append(int(gaps.argmax()))
        assert sample.tolist() == np.resize(chosen, count).tolist()


@given(seeds, st.integers(0, 300), st.floats(0.01, 2))
def test_thinning_keeps_the_first_point_of_each_voxel(seed, count, cell):
    points = np.random.default_rng(seed).normal(size=(count, 3)).astype(np.float32)
    first = np.unique(np.floor(points.astype(float) / cell), axis=0, return_index=True)[1]
    assert thin(points, cell).tolist() == sorted(first)


@given(seeds)
def test_levelling_is_a_rotation_that_ends_in_up(seed):
    up = np.random.default_rng(seed).normal(size=3)
    up /= np.linalg.norm(up)
    axes = level(up)
    np.testing.assert_allclose(axes.T @ axes, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(axes[:, 2], up)
    assert np.linalg.det(axes) == pytest.approx(1)


@given(seeds, st.floats(-7, 7))
def test_the_object_frame_undoes_a_pose(seed, yaw):
    local, center, size = np.random.default_rng(seed).uniform(0.1, 1, (3, 3))
    world = about_z(yaw) @ local * np.linalg.norm(size) + center
    pose = Pose(torch.tensor(center)[None], torch.tensor(size)[None], torch.tensor([yaw]))
    np.testing.assert_allclose(
        pose.to_object(torch.tensor(world)[None, None])[0, 0], local, atol=1e-5
    )


def test_shapenet_is_x_forward_and_y_up():
    assert (np.eye(3)[:2] @ SHAPENET_AXES).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert np.linalg.det(SHAPENET_AXES) == pytest.approx(1)


@given(seeds, st.integers(0, 100))
def test_any_run_of_quasi_random_points_is_spread_out(seed, start):
    torch.manual_seed(seed)
    run = quasi_random(start + 64, torch.rand(1, 2))[0, start:]
    assert KDTree(run).query(run, 2)[0][:, 1].min() > 0.06  # random points: about 0.01


def test_metrics_on_a_case_worked_by_hand():
    points, truth = (
        np.array([[0.0, 0, 0], [1, 0, 0]]),
        np.array([[0.0, 0, 0], [1, 0, 0], [3, 0, 0]]),
    )
    match = compare(points, truth)
    assert match[:3] == pytest.approx((4 / 3, 1 / 3, 0.8))
    confusion = match.confusion(np.array([0, 1]), np.array([0, 1, 0]), 3)
    assert mean_iou(confusion) == pytest.approx((1 + 1 + 1 + 0.5 + 0.5 + 1) / 6)
