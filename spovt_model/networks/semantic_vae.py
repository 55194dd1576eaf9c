"""The Semantic VAE (section 3.2.1): a part's features are spread around its prototype."""

import torch
from torch import Tensor, nn

from spovt_model.geometry.sampling import quasi_random
from spovt_model.networks.layers import MLP

_LEAST_SPREAD = 0.1  # keeps the division by a prototype's entries bounded


class SemanticVAE(nn.Module):
    """Here `prototypes` is (B, N, D): for each point, that of its part."""

    def __init__(self, width: int, latent: int) -> None:
        super().__init__()
        self.moments = MLP(width, 2 * latent)
        self.lift = MLP(latent, width)

    def posterior(self, features: Tensor, prototypes: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and log variance (B, N, latent) of `features` normalised by their prototypes."""
        normalised = (features - prototypes) / (prototypes.abs() + _LEAST_SPREAD)
        mean, log_variance = self.moments(normalised).float().chunk(2, -1)
        return mean, log_variance.clamp(-12, 4)

    def denormalise(self, samples: Tensor, prototypes: Tensor) -> Tensor:
        """Turn `samples` (B, N, latent) into point features (B, N, D)."""
        lifted = self.lift(samples)
        prototypes = prototypes.to(lifted.dtype)
        return torch.addcmul(prototypes, lifted, prototypes.abs() + _LEAST_SPREAD)


def sample_prior(count: int, shift: Tensor) -> Tensor:
    """(B, count, latent) standard normal samples for uniform random numbers `shift` (B, L).

    In few dimensions they are quasi-random, so that those of each part cover it without gaps.
    """
    uniform = 0.001 + 0.998 * quasi_random(count, shift)
    # Tukey's lambda approximation of the normal quantile: ONNX has no inverse error function.
    return 4.91 * (uniform**0.14 - (1 - uniform) ** 0.14)
