"""The encoder (section 3.2.1): a feature for each input point and a prototype for each part."""

import torch
from torch import Tensor, nn

from spovt_model.config import ModelConfig
from spovt_model.geometry.neighbours import gather, nearest_k
from spovt_model.networks.inputs import Cloud
from spovt_model.networks.layers import (
    MLP,
    POSITION_FEATURES,
    CategoryTable,
    Transformer,
    of_parts,
    offset_features,
    position_features,
)


class PatchEmbedding(nn.Module):
    """Describes the surface around a token, so that few tokens can stand for many points."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.size = config.patch
        self.edge = MLP(8, 32, 32)
        self.mix = MLP(32 + 2 * config.labeler_width, config.width)

    def forward(self, centers: Tensor, cloud: Cloud, labeler_features: Tensor) -> Tensor:
        patch = gather(cloud.points, nearest_k(centers, cloud.points, self.size, cloud.lengths))
        offsets = patch - centers[:, :, None]
        edges = torch.cat([offset_features(offsets, 0.025), offset_features(offsets, 0.1)], 3)
        return self.mix(torch.cat([self.edge(edges).amax(2), labeler_features], 2))


class Encoder(nn.Module):
    def __init__(self, config: ModelConfig, categories: int, parts: int) -> None:
        super().__init__()
        width = config.width
        self.prototype_tokens = CategoryTable(categories, parts, width)
        self.label = CategoryTable(categories, parts, width)
        self.position = MLP(POSITION_FEATURES, width, width)
        self.patch = PatchEmbedding(config) if config.patch else None
        self.transformer = Transformer(
            config.encoder_layers, width, config.encoder_heads, config.encoder_feedforward
        )

    def forward(
        self, tokens: Cloud, cloud: Cloud, hints: Tensor, category: Tensor, context: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Encode the N `tokens` of `cloud`, of which the labeler saw `hints` (B, N, H).

        Returns:
            Prototypes (B, M, D) and point features (B, N, D).
        """
        x = self.position(position_features(tokens.points))
        x = x + of_parts(self.label(category), tokens.parts)
        if self.patch is not None:
            x = x + self.patch(tokens.points, cloud, hints)
        prototypes = self.prototype_tokens(category).to(x.dtype)
        batch, count = prototypes.shape[:2]
        parts = torch.cat([torch.arange(count, device=x.device).expand(batch, -1), tokens.parts], 1)
        x = self.transformer(torch.cat([prototypes, x], 1) + context[:, None], parts)
        return x[:, :count], x[:, count:]
