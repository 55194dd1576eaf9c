"""The coarse decoder (section 3.2.2)."""

from torch import Tensor, nn

from spovt_model.config import ModelConfig
from spovt_model.networks.layers import MLP, Transformer


class CoarseDecoder(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.transformer = Transformer(
            config.decoder_layers, config.width, config.decoder_heads, config.decoder_feedforward
        )
        self.position = MLP(config.width, 3)

    def forward(self, features: Tensor, parts: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """Decode `features` (B, T, D) of `parts` (B, T), attending to the input's (B, N, D).

        Returns:
            Points (B, T, 3) and their features (B, T, D).
        """
        features = self.transformer(features, parts, memory)
        return 0.2 * self.position(features).float(), features
