"""The simulated data: dense shapes, and views that hide what a sensor hides."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from spovt_model.config import PRESETS
from spovt_model.data.bank import ShapeBank
from spovt_model.data.densify import densify
from spovt_model.data.generated import generate, generated_shapes
from spovt_model.data.sensor import Sensor, render
from spovt_model.data.simulator import CLEAN, Conditions, Simulator
from spovt_model.training.batches import draw_batch


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def bank():
    return ShapeBank(generated_shapes(["car", "chair"], "train", 4), 4096, torch.device("cpu"))


def unit(kind, count):
    points, _ = generate(kind, np.random.default_rng(0), count)
    points -= (points.min(0) + points.max(0)) / 2
    return points / np.linalg.norm(np.ptp(points, axis=0))


def densified(points):
    sparse = torch.tensor(points[None]).float()
    return densify(sparse, torch.zeros(1, len(points)), torch.tensor([len(points)]), 16384)[0][0]


@pytest.mark.parametrize("kind", ["car", "chair", "table"])
def test_densifying_stays_on_the_surface_and_fills_it(kind):
    surface = unit(kind, 200_000)
    dense, probes = densified(surface[:2700]), surface[-3000:]
    assert np.quantile(KDTree(surface).query(dense)[0], 0.98) < 0.006
    gaps = [KDTree(cloud).query(probes)[0].mean() for cloud in (dense, surface[:2700])]
    assert gaps[0] < 0.65 * gaps[1]


def test_densifying_does_not_mirror_a_one_sided_part():
    cord = np.linspace((0, 0.25, 0), (0, 0.4, 0), 40)
    assert (
        densified(np.r_[unit("lamp", 2660), cord][np.random.default_rng(0).permutation(2700)])[
            :, 1
        ].min()
        > -0.24
    )


def test_a_sensor_sees_only_the_near_side():
    ball = 0.3 * torch.nn.functional.normalize(torch.randn(1, 32768, 3), dim=2)
    sensor = Sensor(*torch.tensor([[1.0], [0.4], [3.0], [0.0], [0.0]]))
    image, seen = render(ball, torch.zeros(1, 32768, dtype=torch.bool), sensor, 128)
    toward = ball[0, image[seen]] @ sensor.direction()[0]
    assert len(toward) > 2000
    assert (toward > -0.02).float().mean() > 0.995


def test_views_lie_on_their_truth_inside_their_box(bank):
    group = torch.arange(32) % 2
    example = Simulator(bank, CLEAN, 256)(bank.draw(group), group, torch.arange(32) % 4 > 1)
    views, truth = (example.pose.to_object(p) for p in (example.views.points, example.truth))
    assert torch.cdist(views, truth).amin(2).quantile(0.99) < 0.02
    half = example.pose.size / example.pose.scale()[:, None] / 2
    assert torch.allclose(truth.abs().amax(1), half, atol=0.015)
    assert ((example.pose.size[::4, 0] > 3) & (example.pose.size[::4, 0] < 6.6)).all()


def test_open_cars_are_met_less_often_than_closed_ones():
    data = generated_shapes(["car", "chair"], "train", 2)
    for row in (0, 2):
        shape = data.shapes[row]
        kept = (shape.points[:, 0] > 0) | (shape.points[:, 2] < 0.6 * shape.points[:, 2].max())
        data.shapes[row] = replace(shape, points=shape.points[kept], parts=shape.parts[kept])
    bank = ShapeBank(data, 2048, torch.device("cpu"))
    shares = bank.draw_as_met(torch.arange(4000) % 2).bincount() / 2000
    assert shares.tolist() == pytest.approx([0.25, 0.75, 0.5, 0.5], abs=0.04)


def test_a_graft_replaces_one_part_of_the_truth(bank):
    batch = draw_batch(Simulator(bank, Conditions(), 128), PRESETS["tiny"], 64, 0.4)
    example = batch.example
    assert batch.grafted.any(1).nonzero().flatten().tolist() == [0, 16, 32, 48]
    for row, part in batch.grafted.nonzero().tolist():
        assert example.views.category[row] == example.views.category[row + 1]
        assert batch.withheld[row, part]
        own, donor = (example.truth[r][example.truth_parts[r] == part] for r in (row, row + 1))
        assert set(map(tuple, own.tolist())) <= set(map(tuple, donor.tolist()))
