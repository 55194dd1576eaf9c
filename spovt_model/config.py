"""The sizes of the networks. A model file stores them."""

from dataclasses import dataclass

Categories = dict[str, tuple[str, ...]]
"""Each category's part names, in the order of their indices."""


@dataclass(frozen=True)
class ModelConfig:
    """The defaults are the shipped preset."""

    input_points: int = 1024
    """Measured points that the networks see, drawn at random."""
    samples: int = 256
    """Farthest-point samples of those, which the pose network and the DGCNN work on."""
    tokens: int = 124
    """Encoder tokens besides the prototypes: the paper's N."""
    patch: int = 16
    """Neighbours that a token describes. With 0 it is one point, as in the paper."""
    coarse: int = 144
    """Points of the coarse completion: the paper's N^c."""
    anchors: int = 48
    """Input tokens that join the coarse points in the refiner."""
    surfels: int = 10
    """Planar patches for each refined point. With 0, decoding repeats, as in the paper."""

    width: int = 128
    latent: int = 3
    """Dimensions of the Semantic VAE's samples."""
    encoder_layers: int = 4
    """Each of the three counts includes the label-wise last layer."""
    decoder_layers: int = 3
    refiner_layers: int = 3
    encoder_heads: int = 2
    decoder_heads: int = 2
    """Heads of the decoder and of the refiner."""
    encoder_feedforward: int = 384
    decoder_feedforward: int = 384
    pose_width: int = 96
    labeler_width: int = 64
    labeler_neighbours: int = 10

    min_share: float = 0.012
    """A part whose predicted share is smaller is left out."""
    ratio_predictor: bool = True
    """Table 3. Without it, all parts get equal shares."""
    semantic_vae: bool = True
    """Table 3. Without it, the decoder starts from noise and labels, and there is no KL term."""


PRESETS = {
    "shipped": ModelConfig(),
    "paper": ModelConfig(
        samples=512,
        tokens=512,
        patch=0,
        coarse=512,
        anchors=512,
        surfels=0,
        width=512,
        latent=512,
        encoder_layers=6,
        decoder_layers=8,
        refiner_layers=5,
        encoder_heads=4,
        decoder_heads=8,
        encoder_feedforward=2048,
        decoder_feedforward=1024,
        labeler_neighbours=20,
        min_share=0.07,
    ),
    "tiny": ModelConfig(
        input_points=128,
        samples=48,
        tokens=28,
        patch=6,
        coarse=48,
        anchors=16,
        surfels=4,
        width=48,
        encoder_layers=2,
        refiner_layers=1,
        encoder_feedforward=64,
        decoder_feedforward=64,
        pose_width=32,
        labeler_width=32,
        labeler_neighbours=6,
    ),
}
