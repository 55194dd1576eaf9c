"""Each score, on objects for which the right figure is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import cloud_message, layout, records
from scipy.spatial.transform import Rotation

from spovt_model.metrics import mean_iou
from spovt_model.objects import Box
from spovt_model.scene import SceneObject, Status
from spovt_ros.bag.evaluation.consistency import Histories, score_fidelity
from spovt_ros.bag.evaluation.truth import score_frame, upright_diagonal
from spovt_ros.bag.evaluation.views import moved, view_of
from spovt_ros.poses import rigid

SIZE = np.array([4.0, 2.0, 2.0])
GRID = np.mgrid[0:4:9j, 0:2:5j, 0:2:5j].reshape(3, -1).T + 10  # half a metre apart
PARTS = (GRID[:, 0] > 12).astype(np.uint8)
TRUTH = layout("xyz instance:u4@12 part:u1@16", 20)


def turned(degrees):
    return Rotation.from_euler("z", degrees, degrees=True)


def view(completed=GRID, measured=GRID[:50], heading=0, size=SIZE, parts=PARTS, frame=None):
    box = Box(completed.mean(axis=0), size, turned(heading).as_matrix())
    names, observed = ("front", "rear"), np.zeros(len(completed), bool)
    item = SceneObject(
        1, Status.COMPLETED, 10, 1, "car", 0, names, completed, parts, observed, box, 1.0, 50
    )
    return view_of(item, measured, np.eye(4) if frame is None else frame)


@settings(max_examples=25)
@given(st.floats(0, 360))
def test_the_diagonal_does_not_depend_on_the_heading(degrees):
    points = moved(GRID, rigid([5, -7, 1], turned(degrees)))
    assert upright_diagonal(points) == pytest.approx(np.linalg.norm(SIZE), rel=0.025)


@settings(max_examples=10)
@given(st.sampled_from([0.03, 0.1]), st.integers(0, 3))
def test_scores_against_truth(shift, quarter_turns):
    frame = rigid([100, 0, 0], turned(90 * quarter_turns))
    scored = view(GRID + np.array([shift, 0, 0]), frame=frame)
    instances, parts = np.repeat([1, 2], len(GRID)), np.tile(PARTS, 2)
    # The view's id is that of the other object, which must not mislead.
    truth = records(np.r_[GRID + 20, GRID], TRUTH, instance=instances, part=parts)
    ((category, confusion),) = score_frame([scored], cloud_message(truth), frame)
    assert scored.scores["cd_l1_cm"] == pytest.approx(100 * shift)
    assert scored.scores["cd_l2"] == pytest.approx(1e4 * 2 * shift**2 / 24)
    assert scored.scores["f_score"] == (shift < 0.049)
    assert scored.scores["f_score_input"] == pytest.approx(2 * 50 / (50 + len(GRID)))
    assert (category, mean_iou(confusion)) == ("car", 1.0)


def test_swapped_parts_have_no_iou_and_unlabelled_truth_has_no_confusion():
    truth = cloud_message(records(GRID, TRUTH, part=1 - PARTS))
    assert mean_iou(score_frame([view()], truth, np.eye(4))[0][1]) == 0
    assert not score_frame([scored := view()], cloud_message(records(GRID)), np.eye(4))
    assert scored.scores["cd_l1_cm"] == 0


def test_an_object_that_the_truth_lacks_is_not_scored():
    for truth in (GRID + 20, GRID[:0]):
        score_frame([scored := view()], cloud_message(records(truth)), np.eye(4))
        assert not scored.scores


def test_fidelity():
    score_fidelity(scored := view(GRID + np.array([0, 0, 0.02])))
    assert scored.scores["fidelity_cm"] == pytest.approx(2)


def follow(views, stamps=None, in_world=True):
    histories = Histories(max_age=2.0)
    for stamp, one in zip(stamps or np.arange(len(views)) / 10, views, strict=True):
        histories.add(stamp, {1: one}, in_world)
    histories.close()
    return [one.scores for one in views]


def test_steadiness():
    first, second, third = follow([view(), view(heading=3, size=SIZE + 0.1), view(heading=178)])
    assert not first
    assert second == pytest.approx({"wobble_deg": 3, "flips_percent": 0, "size_change_cm": 10})
    assert (third["wobble_deg"], third["flips_percent"]) == pytest.approx((5, 100))


def test_a_turning_sensor_is_no_wobble():
    views = [view(), view(heading=-30, frame=rigid([0, 0, 0], turned(30)))]
    assert follow(views)[1]["wobble_deg"] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("stamps", [(5.0, 1.0), (1.0, 5.0)])
def test_an_id_is_another_object_after_a_jump_in_time(stamps):
    assert follow([view(), view(heading=180)], stamps) == [{}, {}]


def slices(speed=0.0):
    """Four views of one slice each, whose outputs are 7 cm too high."""
    shifts = np.outer(np.arange(4), [speed, 0, 0])
    high = GRID + np.array([0, 0, 0.07])
    return [view(high + at, GRID[50 * i : 50 * i + 50] + at) for i, at in enumerate(shifts)]


def test_unseen_surface():
    rows = follow(slices())
    assert [row["unseen_cm"] for row in rows] == pytest.approx([7] * 4)
    assert rows[0]["unseen_cm_input"] == pytest.approx(175)


def test_unseen_surface_needs_a_standing_object_and_a_known_pose():
    assert not any("unseen_cm" in row for row in follow(slices(speed=0.5)))
    assert not any("unseen_cm" in row for row in follow(slices(), in_world=False))
    same = [replace(one, measured=GRID[:50]) for one in slices()]
    assert not any("unseen_cm" in row for row in follow(same))
