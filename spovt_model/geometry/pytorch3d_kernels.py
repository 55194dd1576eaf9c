"""The CUDA kernels of `neighbours` where PyTorch3D is installed.

Its farthest-point sampling and its search for several neighbours wait for the device, which a
recorded graph cannot do. Those two stay in Triton.
"""

from pytorch3d.ops import knn_points
from torch import Tensor

from spovt_model.geometry.cuda_kernels import farthest, smallest

__all__ = ["farthest", "nearest", "smallest"]


def nearest(queries: Tensor, points: Tensor, lengths: Tensor, out: Tensor) -> None:
    found = knn_points(queries, points, lengths2=lengths.clamp(max=points.shape[1]))
    out.copy_(found.idx[..., 0])
