import pytest
import torch

from spovt_model.config import PRESETS
from spovt_model.networks.decoder import CoarseDecoder
from spovt_model.networks.dgcnn import EdgeConv
from spovt_model.networks.layers import TransformerLayer
from spovt_model.networks.model import Model
from spovt_model.networks.ratio_predictor import assign_parts, drop_small, part_shares
from spovt_model.networks.semantic_vae import sample_prior


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_label_wise_attention_never_crosses_labels():
    layer, parts = TransformerLayer(16, 2, 32), torch.randint(3, (1, 12))
    jacobian = torch.autograd.functional.jacobian(
        lambda x: layer(x, parts=parts), torch.randn(1, 12, 16)
    )
    depends = jacobian.abs().sum((0, 2, 3, 5)) > 0
    assert torch.equal(depends, parts[0, :, None] == parts[0])


def test_the_decoder_attends_to_every_input_feature():
    config = PRESETS["tiny"]
    memory = torch.randn(1, 9, config.width, requires_grad=True)
    points, _ = CoarseDecoder(config)(
        torch.randn(1, 5, config.width), torch.zeros(1, 5).long(), memory
    )
    points[0, 0].sum().backward()
    assert (memory.grad.abs().sum(2) > 0).all()


def test_edge_convolution_is_the_maximum_over_edges():
    conv, x, graph = EdgeConv(8), torch.randn(1, 10, 8), torch.randint(10, (1, 10, 3))
    a, b = conv.linear.weight.chunk(2)
    edges = (x[0] @ a.T + conv.linear.bias[:8])[:, None] + (x[0][graph[0]] - x[0, :, None]) @ b.T
    naive = conv.norm(edges.amax(1)).relu()
    assert torch.allclose(conv(x, graph)[0], naive, atol=1e-5)
    with torch.no_grad():
        assert torch.allclose(conv(x, graph)[0], naive, atol=1e-5)


def test_labels_follow_the_ratios_and_small_shares_vanish():
    ratios = drop_small(torch.tensor([[0.45, 0.05, 0.0, 0.5], [0.0, 0.0, 1.0, 0.0]]), 0.07)
    assert ratios[0, 1] == 0
    shares = part_shares(assign_parts(ratios, 200), 4)
    assert torch.allclose(shares, ratios, atol=1 / 200)
    assert torch.equal(shares == 0, ratios == 0)


@pytest.mark.parametrize("latent", [3, 512])
def test_prior_samples_are_standard_normal(latent):
    samples = sample_prior(512, torch.rand(4, latent))
    assert samples.mean().abs() < 0.02
    assert samples.std().item() == pytest.approx(1, abs=0.03)


def test_the_paper_preset_has_the_published_sizes():
    with torch.device("meta"):
        spovt = Model(PRESETS["paper"], {"chair": ("back", "seat", "leg", "arm")}).spovt
    stacks = spovt.encoder, spovt.decoder, spovt.refiner
    assert [len(stack.transformer.layers) for stack in stacks] == [5 + 1, 7 + 1, 4 + 1]
    assert sum(p.numel() for p in spovt.parameters()) == pytest.approx(49e6, rel=0.05)
