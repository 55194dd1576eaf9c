"""The refiner (section 3.2.2): a displacement for each input point and each coarse point."""

import torch
from torch import Tensor, nn

from spovt_model.config import ModelConfig
from spovt_model.geometry.neighbours import gather
from spovt_model.networks.inputs import Cloud
from spovt_model.networks.layers import (
    MLP,
    POSITION_FEATURES,
    Transformer,
    offset_features,
    position_features,
)


class Refiner(nn.Module):
    """Besides the paper's coordinates and prototype, a point brings its feature so far, and
    those of the nearest input token on its own side and on the opposite one."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.width
        self.position = MLP(POSITION_FEATURES + 8, width, width)
        self.nearby = MLP(2 * width, width)
        self.transformer = Transformer(
            config.refiner_layers, width, config.decoder_heads, config.decoder_feedforward
        )
        self.displacement = MLP(width, 3)

    def forward(
        self, points: Tensor, parts: Tensor, features: Tensor, tokens: Cloud, memory: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Refine `points` (B, T, 3), given the input's `tokens` and their features `memory`.

        Returns:
            Displacements (B, T, 3) and new features (B, T, D).
        """
        index, offsets = tokens.nearest_and_mirrored(points)
        hints = offset_features(offsets, 0.08)
        x = self.position(torch.cat([position_features(points), hints.flatten(2)], 2))
        nearby = gather(memory.to(x.dtype), index) * hints[..., 3:].to(x.dtype)
        x = self.transformer(x + self.nearby(nearby.flatten(2)) + 0.5 * features.to(x.dtype), parts)
        return 0.03 * self.displacement(x).float(), x
