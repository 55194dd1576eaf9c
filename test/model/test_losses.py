"""Each loss against its equation, written out one point at a time."""

import math

import pytest
import torch
from torch.distributions import Normal, kl_divergence

from spovt_model.training import losses, schedules


@pytest.fixture(autouse=True, params=range(3))
def _seed(request):
    torch.manual_seed(request.param)


def cd(point, cloud):
    """Equation 3."""
    return min(math.dist(point, other) for other in cloud)


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def test_kl_is_equation_1():
    mu, log_variance, parts = (
        torch.randn(2, 20, 5),
        torch.randn(2, 20, 5),
        torch.randint(3, (2, 20)),
    )
    each = kl_divergence(Normal(mu, (log_variance / 2).exp()), Normal(0.0, 1.0)).sum(2)
    naive = [sum(each[b][parts[b] == m].mean().item() for m in parts[b].unique()) for b in range(2)]
    assert losses.kl_divergence(mu, log_variance, parts, 4).tolist() == pytest.approx(naive, 1e-4)


def test_chamfer_is_equation_2():
    points, truth = torch.rand(2, 15, 3), torch.rand(2, 40, 3)
    naive = [
        mean(cd(p, t) for p in c) + mean(cd(q, c) for q in t)
        for c, t in zip(points.tolist(), truth.tolist(), strict=True)
    ]
    assert losses.chamfer(points, truth).tolist() == pytest.approx(naive, 1e-4)


def test_gated_chamfer_is_equation_4():
    joined, moves, truth = torch.rand(1, 30, 3), 0.05 * torch.randn(1, 30, 3), torch.rand(1, 40, 3)
    before, after, true = joined[0].tolist(), (joined + moves)[0].tolist(), truth[0].tolist()
    threshold = mean(cd(p, true) for p in after)
    gates = [cd(p, true) >= threshold for p in before]
    assert any(gates)
    assert not all(gates)
    terms = zip(gates, before, after, strict=True)
    naive = mean(cd(q, true) if far else math.dist(p, q) for far, p, q in terms)
    naive += mean(cd(q, after) for q in true)
    assert losses.gated_chamfer(joined, moves, truth).item() == pytest.approx(naive, 1e-4)


def test_part_chamfer_matches_within_parts_and_skips_missing_ones():
    points, truth = torch.rand(1, 20, 3), torch.rand(1, 30, 3)
    parts, true_parts = torch.arange(20)[None] % 3, torch.arange(30)[None] % 2

    def one_way(a, a_parts, b, b_parts):
        pairs = zip(a[0].tolist(), a_parts[0], strict=True)
        return mean(cd(p, b[b_parts == m].tolist()) if m in b_parts else 0 for p, m in pairs)

    naive = one_way(points, parts, truth, true_parts) + one_way(truth, true_parts, points, parts)
    result = losses.part_chamfer(points, parts, truth, true_parts)
    assert result.item() == pytest.approx(naive, 1e-4)


def test_reconstruction_and_ratio_losses():
    a, b = torch.rand(2, 1, 7, 3)
    naive = mean(float(x - y) ** 2 for x, y in zip(a.flatten(), b.flatten(), strict=True))
    assert losses.reconstruction(a, b).item() == pytest.approx(naive, 1e-5)
    assert losses.ratio_loss(a[0], b[0]).tolist() == pytest.approx(list(map(math.dist, a[0], b[0])))


def test_chamfer_has_a_gradient_where_points_coincide():
    points = torch.rand(1, 5, 3, requires_grad=True)
    losses.chamfer(points, points.detach()).backward()
    assert points.grad.isfinite().all()


def test_kl_weight_cycles_twice_and_then_rests():
    weights = [schedules.kl_weight((step + 0.5) / 1000) for step in range(1000)]
    falls = [step for step in range(1, 1000) if weights[step] < weights[step - 1]]
    assert len(falls) == 2
    assert set(weights[falls[1] :]) == {1e-5}
    assert weights[0] < max(weights) / 50


def test_warm_up_is_linear_over_the_untuned_period():
    assert schedules.warm_up(999, beta2=0.999) == pytest.approx(0.5)
    assert schedules.warm_up(2000, beta2=0.999) == 1
