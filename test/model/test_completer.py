"""The promises of `Completer`, with the shipped weights."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from spovt_model import Completer, Partial
from spovt_model.config import PRESETS
from spovt_model.data.generated import generate
from spovt_model.geometry.rotations import SHAPENET_AXES
from spovt_model.metrics import compare
from spovt_model.networks.model import Model
from spovt_model.objects import LOW_CONFIDENCE, Box

PLACE = np.array([8.0, 3.0, -1.7])


@pytest.fixture(scope="module")
def car(side_view):
    return side_view("car")[0]


def test_one_side_of_a_car_becomes_the_whole_car(completer, car):
    whole = generate("car", np.random.default_rng(0), 20_000)[0] + PLACE
    out = completer.complete(car, "car")
    assert compare(out.points, whole).cd_l2 < 0.3 * compare(car, whole).cd_l2
    assert abs(out.rotation[0, 0]) > 0.98
    np.testing.assert_allclose(out.size, np.ptp(whole, axis=0), rtol=0.15)
    roof, hood, wheel = (out.points[out.parts == part, 2].mean() for part in range(3))
    assert roof > hood > wheel
    assert out.confidence > LOW_CONFIDENCE


@pytest.mark.parametrize(("seen", "wanted"), [(3, 1), (20, 2048), (500, 77), (60_000, 300_000)])
def test_exactly_so_many_distinct_points_come_back(completer, car, seen, wanted):
    rng = np.random.default_rng(0)
    points = rng.choice(car, seen) + rng.normal(0, 0.01, (seen, 3))
    out = completer.complete(points, "car", num_points=wanted)
    assert out.points.shape == (wanted, 3)
    assert out.parts.shape == out.observed.shape == (wanted,)
    assert np.isfinite(out.points).all()
    assert len(np.unique(out.points, axis=0)) >= 0.99 * wanted


def test_observed_points_are_unmoved_and_keep_their_labels(completer, side_view):
    points, parts = side_view("car")
    out = completer.complete(points, "car", parts=parts, num_points=8192)
    distance, source = KDTree(points).query(out.points[out.observed])
    assert len(source) > 0.7 * len(points)
    assert distance.max() == 0
    assert np.array_equal(out.parts[out.observed], parts[source])


def test_far_outliers_are_left_out(completer, car):
    stray = car[::25] * 2.2  # a wall, from 3 m behind the car
    out = completer.complete(np.r_[car, stray], "car")
    assert KDTree(stray).query(out.points)[0].min() > 1


def test_a_surface_used_again_follows_the_points_and_not_the_jitter_of_the_box(completer, car):
    earlier, step = completer.complete(car, "car"), np.array([0.7, 0.1, 0])
    box = Box(earlier.center + step + (0, 0.1, 0.06), earlier.size, earlier.rotation)
    out = completer.reuse(earlier, Partial(car + step, "car", box=box))
    assert abs(out.points.mean(0) - earlier.points.mean(0) - step)[1:].max() < 0.04
    assert KDTree(car + step).query(out.points[out.observed])[0].max() == 0
    assert (len(out.points), out.confidence) == (2048, earlier.confidence)


def test_a_surface_is_not_used_again_for_points_that_lie_off_it(completer, car):
    earlier = completer.complete(car, "car")
    loaded = np.r_[car, car[::4] + np.array([0, 0, 1.6])]
    box = Box(earlier.center, earlier.size, earlier.rotation)
    assert completer.reuse(earlier, Partial(loaded, "car", box=box)) is None
    with pytest.raises(ValueError, match="known box"):
        completer.reuse(earlier, Partial(car, "car"))


def test_rows_that_are_not_finite_are_ignored(completer, car):
    spoiled = np.r_[[[np.nan, 0, 0]], car, [[1, np.inf, 2]]]
    assert np.array_equal(*(completer.complete(p, "car").points for p in (car, spoiled)))


def test_a_seed_fixes_the_result_and_seeds_differ(completer, car):
    first, again, other = (completer.complete(car, "car", seed=seed).points for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert 0.01 < compare(first, other).cd_l1 < 0.15


@pytest.mark.parametrize("seed", range(4))
def test_moving_sensor_and_scene_together_moves_the_result(completer, car, seed):
    turn = Rotation.random(rng=seed)
    shift = np.random.default_rng(seed).normal(size=3) * 10 ** (2 * seed)  # up to UTM's size
    here = completer.complete(car, "car")
    there = completer.complete(
        turn.apply(car) + shift, "car", up=turn.apply([0, 0, 1]), viewpoint=shift
    )
    np.testing.assert_allclose(there.center, turn.apply(here.center) + shift, atol=0.02)
    np.testing.assert_allclose(there.rotation, turn.as_matrix() @ here.rotation, atol=0.01)
    assert compare(there.points, turn.apply(here.points) + shift).cd_l1 < 0.05


def test_a_ragged_batch_gives_what_single_calls_give(completer, side_view):
    kinds = ["car", "chair", "table", "lamp", "airplane"] * 2
    partials = [Partial(side_view(k, i)[0][:: 1 + 3 * i], k) for i, k in enumerate(kinds)]
    for partial, out in zip(partials, completer.complete_batch(partials), strict=True):
        alone = completer.complete(partial.points, partial.category)
        assert compare(out.points, alone.points).cd_l1 < 0.012 * np.linalg.norm(alone.size)
    assert completer.complete_batch([]) == []


def test_a_given_box_is_used_and_returned(completer, car):
    [(box, front)] = completer.estimate_boxes([Partial(car, "car")])
    assert 0.5 <= front <= 1
    np.testing.assert_allclose(box.center, completer.complete(car, "car").center, atol=0.02)
    reversed_box = replace(box, rotation=box.rotation * [-1, -1, 1])
    [out] = completer.complete_batch([Partial(car, "car", box=reversed_box)])
    assert np.array_equal(out.rotation, reversed_box.rotation)


def test_canonical_points_stay_in_shapenets_frame(completer):
    whole = generate("chair", np.random.default_rng(0), 8000)[0]
    whole -= (whole.min(0) + whole.max(0)) / 2
    whole = whole / np.linalg.norm(np.ptp(whole, axis=0)) @ SHAPENET_AXES.T
    half = whole[whole[:, 2] > 0]
    out = completer.complete(half, "chair", canonical=True, up=(1, 0, 0), viewpoint=(9, 9, 9))
    assert compare(out.points, whole).cd_l2 < 0.25 * compare(half, whole).cd_l2
    assert out.rotation[:, 2].tolist() == [0, 1, 0]


def test_without_surfels_decoding_repeats_until_there_are_enough_points(car):
    sizes = replace(PRESETS["tiny"], patch=0, surfels=0, latent=48)
    completer = Completer(Model(sizes, {"car": ("roof", "body")}), "cpu")
    assert completer.shifts(1000, 0).shape[1] == 16
    assert len(np.unique(completer.complete(car, "car", num_points=1000).points, axis=0)) == 1000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"category": "boat"}, "unknown category 'boat'"),
        ({"points": np.ones((9, 4))}, r"\(N, 3\)"),
        ({"points": np.ones((9, 3))}, "3 distinct"),
        ({"points": np.empty((0, 3))}, "3 distinct"),
        ({"points": np.eye(3) * 1e30}, "beyond the limit"),
        ({"points": np.eye(3), "parts": [0, 1, 4]}, "no part 4"),
        ({"parts": [0, 1]}, "parts must be"),
        ({"num_points": 0}, "num_points"),
        ({"num_points": 10**9}, "num_points"),
        ({"up": (0, 0, 0)}, "up must not be zero"),
        ({"viewpoint": (0, np.nan, 0)}, "viewpoint"),
        ({"canonical": True}, "leave canonical off"),
    ],
)
def test_bad_input_is_refused_by_cause(completer, car, change, message):
    with pytest.raises(ValueError, match=message):
        completer.complete(**{"points": car, "category": "car"} | change)


def test_an_unknown_device_is_refused():
    with pytest.raises(ValueError, match="auto, cpu, cuda"):
        Completer.pretrained("gpu")


def test_the_model_package_needs_no_ros():
    code = "import sys, spovt_model.completer; print({'rclpy', 'spovt_ros'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
