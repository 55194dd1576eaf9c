"""The Semantic-Prototype Variational Transformer: Figure 1 of the paper."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from spovt_model.config import ModelConfig
from spovt_model.networks.decoder import CoarseDecoder
from spovt_model.networks.encoder import Encoder
from spovt_model.networks.inputs import Cloud
from spovt_model.networks.layers import MLP, of_parts, one_hot
from spovt_model.networks.ratio_predictor import RatioPredictor, assign_parts, drop_small
from spovt_model.networks.refiner import Refiner
from spovt_model.networks.semantic_vae import SemanticVAE, sample_prior
from spovt_model.networks.upsampler import Surface, Upsampler

_POINT_RADIUS = 1e-3  # of the surfel that stands for a bare point


class Code(NamedTuple):
    """All that the decoder knows of each object. Editing changes the first three."""

    prototypes: Tensor  # (B, M, D)
    ratios: Tensor  # (B, M)
    withheld: Tensor  # (B, M) bool: parts to draw from the prototype alone, not the input
    category: Tensor  # (B,)
    features: Tensor  # (B, N, D) of `tokens`
    tokens: Cloud
    cloud: Cloud


class Decoded(NamedTuple):
    coarse: Tensor  # (B, Nc, 3): the paper's X^c
    joined: Tensor  # (B, anchors + Nc, 3): X^cat
    displacements: Tensor  # d, so that X^out = joined + displacements
    parts: Tensor  # (B, anchors + Nc)
    surface: Surface
    genuine_logit: Tensor  # (B,) that the object is of its stated category
    log_error: Tensor  # (B,) expected distance to the true surface, in the object frame


class SPoVT(nn.Module):
    def __init__(self, config: ModelConfig, categories: int, parts: int) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config, categories, parts)
        self.semantic_vae = SemanticVAE(config.width, config.latent)
        self.ratio_predictor = RatioPredictor(config.width) if config.ratio_predictor else None
        self.decoder = CoarseDecoder(config)
        self.refiner = Refiner(config)
        self.upsampler = (
            Upsampler(config.width, config.surfels, categories, parts) if config.surfels else None
        )
        self.critic = MLP(2 * config.width, config.width, 2)

    def encode(
        self,
        tokens: Cloud,
        cloud: Cloud,
        hints: Tensor,
        category: Tensor,
        context: Tensor,
        exists: Tensor,
    ) -> Code:
        """Arguments are as for `Encoder` and `RatioPredictor`."""
        prototypes, features = self.encoder(tokens, cloud, hints, category, context)
        if self.ratio_predictor is None:
            ratios = exists / exists.sum(1, keepdim=True)
        else:
            ratios = self.ratio_predictor(prototypes, tokens.parts, exists)
        return Code(prototypes, ratios, torch.zeros_like(exists), category, features, tokens, cloud)

    def decode(self, code: Code, shift: Tensor) -> Decoded:
        """One decoding pass; `shift` (B, latent) holds its uniform random numbers."""
        config = self.config
        ratios = drop_small(code.ratios.detach(), config.min_share)
        withheld = code.withheld | (code.ratios == 0)
        hidden = withheld.gather(1, code.tokens.parts)
        tokens = code.tokens.without(hidden)
        memory = code.features.where(~hidden[..., None], of_parts(code.prototypes, tokens.parts))

        parts = assign_parts(ratios, config.coarse)
        samples = sample_prior(config.coarse, shift)
        coarse, features = self.decoder(self._queries(code, samples, parts), parts, memory)

        # Input tokens join the coarse points; in place of a withheld one comes a coarse copy.
        anchors = config.anchors
        copies = torch.arange(anchors, device=parts.device) * config.coarse // anchors
        absent = hidden[:, :anchors]

        def join(inputs: Tensor, decoded: Tensor) -> Tensor:
            kept = ~absent.reshape(*absent.shape, *[1] * (inputs.dim() - 2))
            return torch.cat([inputs[:, :anchors].where(kept, decoded[:, copies]), decoded], 1)

        joined, parts = join(tokens.points, coarse), join(tokens.parts, parts)
        features = join(memory, features) + of_parts(code.prototypes, parts)
        displacements, features = self.refiner(joined, parts, features, tokens, memory)

        cloud = code.cloud.without(withheld.gather(1, code.cloud.parts))
        surface = self._surface(joined + displacements, parts, features, cloud, code)
        genuine, error = self.critic(torch.cat([features.mean(1), memory.mean(1)], 1)).float().T
        return Decoded(coarse, joined, displacements, parts, surface, genuine, error - 4.5)

    def reconstruct(self, code: Code, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The reconstruction branch (section 3.3), with standard normal `noise` (B, N, latent).

        Returns:
            The input tokens' points (B, N, 3), and the posterior's mean and log variance.
        """
        parts = code.tokens.parts
        mean, log_variance = self.semantic_vae.posterior(
            code.features, of_parts(code.prototypes, parts)
        )
        samples = mean + noise * (0.5 * log_variance).exp() if self.config.semantic_vae else mean
        points, _ = self.decoder(self._queries(code, samples, parts), parts, code.features)
        return points, mean, log_variance

    def _queries(self, code: Code, samples: Tensor, parts: Tensor) -> Tensor:
        if self.config.semantic_vae:
            return self.semantic_vae.denormalise(samples, of_parts(code.prototypes, parts))
        return self.semantic_vae.lift(samples) + of_parts(self.encoder.label(code.category), parts)

    def _surface(
        self, points: Tensor, parts: Tensor, features: Tensor, cloud: Cloud, code: Code
    ) -> Surface:
        own = one_hot(parts, code.ratios.shape[1]).float()
        if self.upsampler is None:
            tangents = _POINT_RADIUS * torch.eye(2, 3, device=points.device)
            return Surface(points, tangents.expand(*parts.shape, 2, 3), own)
        surface = self.upsampler(points, features, cloud, code.category)
        # A surfel may cross the border of its point's part, but only into a part that is there.
        prior = 2 * own - 30 * (code.ratios == 0)[:, None]
        logits = surface.part_logits.unflatten(1, (parts.shape[1], -1)) + prior[:, :, None]
        return surface._replace(part_logits=logits.flatten(1, 2))
