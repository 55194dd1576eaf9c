import numpy as np
import pytest

from spovt_model.geometry.meshing import alpha_shape
from spovt_model.palette import PART_COLORS


def ball(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True) * [1.0, 0.6, 0.4]


def crossings(mesh, origin, directions):
    """Whether each ray from `origin` meets a triangle."""
    corners = (mesh.vertices - origin)[mesh.triangles].transpose(0, 2, 1)
    return (np.linalg.solve(corners, directions.T[None]) >= 0).all(axis=1).any(axis=0)


@pytest.mark.parametrize(("scale", "offset"), [(1.0, 0.0), (0.02, 0.0), (3.0, 5e6)])
def test_a_mesh_encloses_its_object_and_keeps_its_parts(scale, offset):
    points = ball(2048) * scale + offset
    mesh = alpha_shape(points, points[:, 2] > offset, vertices=500)
    assert 350 < len(mesh.vertices) < 650
    assert crossings(mesh, offset, ball(300)).mean() > 0.98
    assert (mesh.colors == PART_COLORS[(mesh.vertices[:, 2] > offset).astype(int)]).all()


def test_separate_things_are_not_bridged():
    points = np.r_[ball(600), ball(600) + np.array([0, 0, 2.5])]
    mesh = alpha_shape(points, np.repeat([0, 1], 600))
    assert set(mesh.parts) == {0, 1}
    assert (np.ptp(mesh.parts[mesh.triangles], axis=1) == 0).all()


@pytest.mark.parametrize("points", [np.ones((9, 3)), np.full((9, 3), np.nan), np.ones((9, 2))])
def test_unusable_points_are_refused(points):
    with pytest.raises(ValueError, match="need"):
        alpha_shape(points, np.zeros(9))
