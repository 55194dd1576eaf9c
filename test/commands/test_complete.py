from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from spovt_model.io import read_cloud, write_cloud
from spovt_model.io.ply import read_ply_surface
from spovt_model.palette import PART_COLORS

UTM = np.array([512_345.0, 5_412_345.0, 300.0])
CAR = "complete car.npy --category car"


@pytest.fixture
def car(spovt, view):
    points, _ = view("car", (8, 4, -1.7))
    np.save("car.npy", points)
    return points


@pytest.fixture
def expected(car, completer):
    return completer.complete(car, "car")


def assert_same_shape(points, other, tolerance=0.06):
    """Rounding may reorder points, so this compares surfaces."""
    assert points.shape == other.shape
    assert KDTree(other).query(points)[0].mean() < tolerance
    np.testing.assert_allclose(points.mean(0), other.mean(0), rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", ["a.ply", "a.PCD", "a.npy", "new/folder/a.xyz"])
def test_each_format_holds_what_python_gives(spovt, expected, name):
    assert spovt(f"{CAR} -o {name}").code == 0
    cloud = read_cloud(Path(name))
    np.testing.assert_allclose(cloud.points, expected.points, atol=2e-6)
    *_, parts, observed = cloud.fields.values()
    np.testing.assert_array_equal(parts, expected.parts)
    np.testing.assert_array_equal(observed, expected.observed)


def test_millimetres_are_named_and_then_right(spovt, refused, car, expected):
    np.save("car.npy", car * 1000)
    assert "millimetres, give --units mm" in refused(f"{CAR} -o a.npy")
    spovt(f"{CAR} --units mm -o a.npy")
    assert_same_shape(np.load("a.npy")[:, :3] / 1000, expected.points)
    np.savetxt("car.csv", car * 1000, "%.1f", ";", header="X [mm];Y [mm];Z [mm]", comments="")
    spovt("complete car.csv --category car -o b.npy")
    assert_same_shape(np.load("b.npy")[:, :3] / 1000, expected.points)


@pytest.mark.parametrize("name", ["a.ply", "a.pcd", "a.xyz"])
def test_utm_keeps_every_digit(spovt, car, expected, name):
    np.save("car.npy", car + UTM)
    assert spovt(f"{CAR} -o {name} --viewpoint", *UTM).code == 0
    cloud = read_cloud(Path(name))
    assert_same_shape(cloud.points - UTM, expected.points)
    *_, observed = cloud.fields.values()
    assert KDTree(car).query(cloud.points[observed == 1] - UTM)[0].max() < 1e-5


@pytest.mark.parametrize("shift", [UTM, (-8, -4, 1)], ids=["UTM", "centred"])
def test_an_unknown_viewpoint_is_estimated_and_told(spovt, car, shift):
    np.save("car.npy", car + shift)
    code, _, err = spovt(f"{CAR} -o a.npy")
    assumed = np.array(err.partition("assuming --viewpoint")[2].split()[:3], float) - shift
    assert code == 0
    assert (assumed - car.mean(0))[:2] @ -car.mean(0)[:2] > 0


def test_coordinates_that_lost_the_shape_are_refused(refused, car):
    np.save("car.npy", (car + UTM).astype(np.float32))
    assert "32-bit coordinates come in steps of 0.5 m" in refused(f"{CAR} -o a.npy")
    np.save("car.npy", car / (75_000, 111_000, 1) + (11.5, 48.1, 500))
    assert "degrees" in refused(f"{CAR} -o a.npy")


def test_an_optical_frame_needs_up(spovt, refused, car, expected):
    to_optical = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    np.save("car.npy", car @ to_optical)
    assert "--up -y" in refused(f"{CAR} -o a.npy")
    for name, up in [("a.npy", "-y"), ("b.npy", "0 -2 0")]:
        spovt(f"{CAR} --up {up} -o {name}")
        assert_same_shape(np.load(name)[:, :3] @ to_optical.T, expected.points)


def test_given_parts_are_kept(spovt, refused, view):
    points, parts = view("chair", (2, 1, -1))
    write_cloud(Path("chair.ply"), points, {"part": parts, "Label": parts[::-1]})
    line = "complete chair.ply --category chair -o a.npy"
    assert "its field Label has" in refused(line)
    spovt(f"{line} --part-field label")
    rows = np.load("a.npy")
    seen = rows[rows[:, 4] == 1]
    assert len(seen) > 100
    np.testing.assert_array_equal(seen[:, 3], parts[::-1][KDTree(points).query(seen[:, :3])[1]])


def test_300000_distinct_points(spovt, car):
    spovt(f"{CAR} --num-points 300000 -o a.ply")
    assert len(np.unique(read_cloud(Path("a.ply")).points, axis=0)) == 300_000


def test_samples_are_the_completions_of_their_seeds(spovt, car, completer):
    spovt(f"{CAR} --seed 4 --samples 2 -o a.npy --picture a.png")
    first, second = (np.load(f"a_{seed}.npy")[:, :3] for seed in (4, 5))
    np.testing.assert_array_equal(second, completer.complete(car, "car", seed=5).points)
    assert not np.allclose(first, second)
    with Image.open("a.png") as picture:
        assert np.ptp(np.asarray(picture.convert("RGB")), axis=2).max() > 100


def test_a_mesh_is_coloured_by_part(spovt, car, expected):
    spovt(f"{CAR} --mesh -o a.ply")
    cloud, faces, _ = read_ply_surface(Path("a.ply"))
    assert len(faces) > len(cloud.points) > 300
    assert KDTree(expected.points).query(cloud.points[faces.ravel()])[0].max() < 1e-5
    colors = np.column_stack([cloud.fields[name] for name in ("red", "green", "blue")])
    np.testing.assert_array_equal(colors, PART_COLORS[cloud.fields["part"]])


def test_nothing_is_overwritten_unasked_and_an_input_never(spovt, refused, car):
    Path("old.xyz").write_text("mine")
    Path("link.npy").symlink_to("car.npy")
    assert "--overwrite" in refused(f"{CAR} -o old.xyz")
    for name in ("car.npy", "./sub/../car.npy", "link.npy"):
        assert "is an input" in refused(f"{CAR} --overwrite -o {name}")
    assert spovt(f"{CAR} -o old.xyz --overwrite").code == 0
    assert np.loadtxt("old.xyz").shape == (2048, 5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("complete gone.ply --category car -o a.ply", "gone.ply"),
        ("complete car.npy -o a.ply", "--category"),
        ("complete car.npy --category kar --units m -o a.ply", "no 'kar', only airplane, car"),
        (f"{CAR} -o a.las", "none of .ply"),
        (f"{CAR} -o a.pcd --mesh", "a mesh is written as .ply"),
        (f"{CAR} -o a.ply --mesh --alpha 1e-9", "larger --alpha"),
        (f"{CAR} -o a.ply --picture a.doc", "a picture ends in"),
        (f"{CAR} -o a.ply --num-points 0", "--num-points"),
        (f"{CAR} -o a.ply --num-points 99999999999", "num_points must be"),
        (f"{CAR} -o a.ply --samples 0", "1 to 1000 files"),
        (f"{CAR} -o a.ply --up 0 0 0", "up has no direction"),
        (f"{CAR} -o a.ply --up sky", "--up"),
        (f"{CAR} -o a.ply --viewpoint nan 0 0", "viewpoint"),
        (f"{CAR} -o a.ply --part-field part", "no field part: its fields are x y z"),
        (f"{CAR} -o a.ply --canonical", "canonical points lie within"),
        (f"{CAR} -o a.ply --model car.npy", "car.npy"),
        (f"{CAR} -o a.ply --colour", "--colour"),
        (CAR, "--out"),
        ("compleet", "compleet"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_file(refused, car, line, cause):
    assert cause in refused(line)


@pytest.mark.parametrize("points", [np.zeros((9, 3)), np.ones((9, 3)), np.empty((0, 3))])
def test_a_cloud_without_a_shape(refused, points):
    np.save("car.npy", points)
    assert "car.npy: " in refused(f"{CAR} -o a.ply")


def test_a_folder_goes_on_past_a_bad_file(spovt, refused, car):
    Path("in").mkdir()
    np.save("in/a.npy", car)
    np.savetxt("in/a.XYZ", car)
    Path("in/b.pcd").write_text("broken")
    np.savetxt("in/c.pts", car)
    assert "holds the inputs" in refused("complete in --category car -o in --overwrite")
    code, _, err = spovt("complete in --category car -o out --format pcd")
    assert code == 1
    assert "in/b.pcd: it is damaged" in err
    assert "1 of 4 files" in err
    assert sorted(p.name for p in Path("out").iterdir()) == ["a.XYZ.pcd", "a.npy.pcd", "c.pcd"]


def test_a_real_depth_image_comes_close_to_the_whole_scan(spovt, refused, test_data):
    folder = test_data / "redwood" / "05117_chair"
    line = "complete --category chair -o a.npy --num-points 8192"
    files = [folder / "depth_mm.png", "--mask", folder / "mask.png", "--intrinsics"]
    assert "--up" in refused(line, *files, 525, 525, 319.5, 239.5)
    assert spovt(line, *files, folder / "meta.json").code == 0
    rows, truth = np.load("a.npy"), read_cloud(folder / "complete.ply").points
    before, after = (KDTree(p[:, :3]).query(truth)[0].mean() for p in (rows[rows[:, 4] == 1], rows))
    assert after < 0.8 * before
    assert KDTree(truth).query(rows[:, :3])[0].mean() < 0.04
