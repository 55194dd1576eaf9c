import json

import numpy as np
import pytest
from PIL import Image

from spovt_model.io.depth import read_depth

CAMERA = (200.0, 210.0, 79.5, 59.5)
K = [200, 0, 79.5, 0, 210, 59.5, 0, 0, 1]
MASK = np.zeros((120, 160), np.uint8)
MASK[50:70, 70:90] = 255


def room(folder, pitch, mask=MASK):
    """A board before a floor and a wall, from a camera that looks down. Returns the true up."""
    rows, columns = np.indices(MASK.shape)
    rays = np.dstack([(columns - 79.5) / 200, (rows - 59.5) / 210, np.ones(MASK.shape)])
    sin, cos = np.sin(np.radians(pitch)), np.cos(np.radians(pitch))
    up, ahead = np.array([0, -cos, -sin]), np.array([0, -sin, cos])
    depth = np.minimum(1 / (-rays @ up).clip(1e-9), 3 / (rays @ ahead))
    depth += np.random.default_rng(0).normal(0, 0.005, depth.shape)
    depth[MASK > 0] = 0.9
    Image.fromarray((depth * 1000).astype(np.uint16)).save(folder / "depth.png")
    Image.fromarray(mask).save(folder / "mask.png")
    return up


def read(folder, camera=CAMERA):
    return read_depth(folder / "depth.png", camera, folder / "mask.png", 0.001)


@pytest.mark.parametrize("pitch", [12, 30, 55])
def test_up_is_the_floors_normal_and_not_the_walls(tmp_path, pitch):
    up = room(tmp_path, pitch)
    assert read(tmp_path).up @ up > np.cos(np.radians(1.5))


def test_a_wall_alone_gives_no_up(tmp_path):
    room(tmp_path, -10)
    assert read(tmp_path).up is None


@pytest.mark.parametrize(
    "mask",
    [MASK, MASK > 0, np.dstack([MASK, 0 * MASK, MASK]), np.dstack([0 * MASK] * 3 + [MASK])],
    ids=["grey", "bits", "colour", "alpha"],
)
def test_masked_pixels_become_points(tmp_path, mask):
    room(tmp_path, 30, mask)
    points = read(tmp_path).points
    assert len(points) == 400
    np.testing.assert_allclose(points[0], [-9.5 / 200 * 0.9, -9.5 / 210 * 0.9, 0.9], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(dict(zip(["fx", "fy", "cx", "cy"], CAMERA, strict=True)))),
        ("a.JSON", json.dumps(dict(zip(["fx", "fy", "ppx", "ppy"], CAMERA, strict=True)))),
        ("open3d.json", json.dumps({"intrinsic_matrix": np.reshape(K, (3, 3)).T.ravel().tolist()})),
        ("calibration.yaml", f"image_width: 160\ncamera_matrix: {{rows: 3, cols: 3, data: {K}}}"),
        ("echo.yaml", f"height: 120\nK: {K}\n---\n"),
        ("matrix.txt", "200 0 79.5 0\n0 210 59.5 0\n0 0 1 0\n0 0 0 1\n"),
    ],
)
def test_forms_of_intrinsics(tmp_path, name, content):
    room(tmp_path, 30)
    (tmp_path / name).write_text(content)
    np.testing.assert_array_equal(read(tmp_path, tmp_path / name).points, read(tmp_path).points)


def test_mistakes_are_named(tmp_path):
    room(tmp_path, 30)
    for entries, cause in [({"K": K, "width": 640}, "are for 640 x 120"), ({}, "neither fx")]:
        (tmp_path / "a.json").write_text(json.dumps(entries))
        with pytest.raises(ValueError, match=cause):
            read(tmp_path, tmp_path / "a.json")
    with pytest.raises(ValueError, match="16 bits"):
        read_depth(tmp_path / "mask.png", CAMERA, None, 0.001)
    for mask, cause in [(MASK[::2], "mask is 160 x 60"), (0 * MASK, "no pixel")]:
        room(tmp_path, 30, mask)
        with pytest.raises(ValueError, match=cause):
            read(tmp_path)
