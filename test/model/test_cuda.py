"""CUDA gives what the CPU gives. These tests skip without a card."""

import numpy as np
import pytest
import torch

from spovt_model import Completer, Partial
from spovt_model.editing import interpolate
from spovt_model.geometry.neighbours import farthest_points, gather, nearest, nearest_k
from spovt_model.metrics import compare
from spovt_model.model_file import load_training
from spovt_model.training.config import TrainConfig
from spovt_model.training.loop import CHECKPOINT, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


@pytest.fixture(scope="module")
def on_cuda():
    return Completer.pretrained()


@pytest.mark.parametrize(("queries", "points"), [(1, 5), (70, 100), (3000, 1024)])
def test_kernels_match_the_cpu(queries, points):
    torch.manual_seed(0)
    asked, cloud = torch.rand(3, queries, 3), torch.rand(3, points, 3)
    lengths = torch.tensor([points, points // 2 + 2, 4])

    def distances(search, device):
        index = search(asked.to(device), cloud.to(device), lengths.to(device)).cpu()
        return (gather(cloud, index) - asked[:, :, None]).norm(dim=3)

    for search in (
        lambda q, p, n: nearest(q, p, n)[..., None],
        lambda q, p, n: nearest_k(q, p, 4, n),
    ):
        assert torch.allclose(distances(search, "cuda"), distances(search, "cpu"), atol=1e-3)
    sample = farthest_points(cloud.cuda(), 32, lengths.cuda())
    assert torch.equal(sample.cpu(), farthest_points(cloud, 32, lengths))


def test_completions_match_the_cpu(completer, on_cuda, side_view):
    assert on_cuda.device.type == "cuda"
    partials = [Partial(side_view("car", seed)[0], "car") for seed in range(27)]
    both = zip(on_cuda.complete_batch(partials), completer.complete_batch(partials), strict=True)
    differences = [compare(a.points, b.points).cd_l1 for a, b in both]
    assert np.median(differences) < 0.06  # metres; two seeds differ as much


def test_a_replayed_graph_forgets_the_batch_before(on_cuda, side_view):
    car, chair = Partial(side_view("car")[0], "car"), Partial(side_view("chair")[0], "chair")
    first = on_cuda.complete_batch([car, chair])
    on_cuda.complete_batch([chair, car, car, chair])
    for before, after in zip(first, on_cuda.complete_batch([car, chair]), strict=True):
        np.testing.assert_array_equal(before.points, after.points)


def test_editing_runs_on_cuda(on_cuda, side_view):
    chairs = [Partial(side_view("chair", seed)[0], "chair") for seed in (0, 1)]
    start, end = interpolate(on_cuda, *chairs, [0, 1], part="back")
    assert np.isfinite(end.points).all()
    assert not np.array_equal(start.points, end.points)


def test_training_learns_and_resumes(tmp_path):
    options = {"out": tmp_path, "preset": "tiny", "categories": ("chair",), "max_shapes": 8}
    scores = []
    for steps in (20, 400):
        train(TrainConfig(**options, steps=steps, batch=32, validations=1, dense_points=4096))
        progress = load_training(tmp_path / CHECKPOINT)[0]["progress"]
        assert progress["step"] == steps
        scores.append(progress["best"])
    assert scores[1] < 0.6 * scores[0]
