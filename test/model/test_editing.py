"""The prototypes steer the shipped model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from spovt_model import Partial
from spovt_model.data.generated import box
from spovt_model.editing import interpolate
from spovt_model.geometry.rotations import SHAPENET_AXES

BACK, SEAT, LEG, ARM = range(4)


def chair(back=0.36, arms=False, legs=4):
    """A whole chair in ShapeNet's frame, with its part labels."""
    corners = [(x, y) for x in (-0.2, 0.2) for y in (-0.2, 0.2)] if legs == 4 else []
    pieces = [
        box(BACK, (-0.21, 0, back / 2), (0.04, 0.44, back)),
        box(SEAT, (0, 0, -0.02), (0.46, 0.44, 0.05)),
        *(box(LEG, (x, y, -0.2), (0.04, 0.04, 0.34)) for x, y in corners),
        *(
            box(LEG, (0, 0, z), s)
            for z, s in [(-0.2, (0.05, 0.05, 0.34)), (-0.36, (0.3, 0.3, 0.02))]
            if legs == 1
        ),
        *(box(ARM, (0, y, 0.08), (0.4, 0.03, 0.16)) for y in (-0.23, 0.23) if arms),
    ]
    rng = np.random.default_rng(0)
    samples = [piece.sample(rng, int(3000 * piece.area)) for piece in pieces]
    parts = np.repeat([piece.part for piece in pieces], list(map(len, samples)))
    return Partial(np.concatenate(samples) @ SHAPENET_AXES.T, "chair", parts)


def morph(completer, source, target, weights, part=None):
    return interpolate(completer, source, target, weights, part, 8192, canonical=True)


def movement(before, after, part):
    a, b = (out.points[out.parts == part] for out in (before, after))
    return (KDTree(a).query(b)[0].mean() + KDTree(b).query(a)[0].mean()) / 2


def test_swapping_a_prototype_moves_that_part_and_leaves_the_others(completer):
    start, end = morph(completer, chair(), chair(legs=1), [0, 1], "leg")
    moved = movement(start, end, LEG)
    assert moved > 0.04
    assert max(movement(start, end, part) for part in (BACK, SEAT)) < moved / 4


def test_a_part_that_the_target_lacks_fades_out(completer):
    steps = morph(completer, chair(arms=True), chair(), [0, 0.5, 1], "arm")
    shares = [(out.parts == ARM).mean() for out in steps]
    assert shares[0] > shares[1] > shares[2] == 0
    where_arms_were = [(out.points[:, 1] > 0.06) & (out.points[:, 0] > -0.1) for out in steps]
    assert where_arms_were[2].sum() < 0.1 * where_arms_were[0].sum()


def test_a_whole_object_turns_into_the_target_step_by_step(completer):
    target = chair(legs=1, arms=True)
    steps = morph(completer, chair(), target, [0, 0.5, 1])
    gaps = [KDTree(out.points).query(target.points)[0].mean() for out in steps]
    assert gaps[0] > gaps[1] > gaps[2]
    assert not steps[0].observed.any()


@pytest.mark.parametrize(
    ("target", "weights", "part", "message"),
    [
        (replace(chair(), category="lamp"), [0], None, "cannot turn into"),
        (chair(), [0], "wing", "no part 'wing'"),
        (chair(), [1.5], None, "between 0 and 1"),
    ],
)
def test_bad_requests_are_refused(completer, target, weights, part, message):
    with pytest.raises(ValueError, match=message):
        morph(completer, chair(), target, weights, part)
