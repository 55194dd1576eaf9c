"""Faster linear layers for inference on a CPU.

PyTorch's default products go through MKL, which is slow on AMD processors, and copy the bias and
reorder the weights at every call. These go through oneDNN with the weights laid out once.
"""

import torch
from torch import Tensor, nn

from spovt_model.networks.layers import MLP

_USUAL_ROWS = 512


class PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear, relu: bool) -> None:
        super().__init__()
        self.weight, self.bias, self.relu = linear.weight, linear.bias, relu
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight, _USUAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() == 2:  # one row for each object: less work than oneDNN's set-up
            x = nn.functional.linear(x, self.weight, self.bias)
            return x.relu_() if self.relu else x
        activation = "relu" if self.relu else "none"
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, activation, [], "")


def pack(module: nn.Module) -> None:
    """Replace the linear layers inside `module`. In an `MLP` they take over the ReLU too."""
    if isinstance(module, MLP):
        layers = [layer for layer in module if isinstance(layer, nn.Linear)]
        del module[:]
        module.extend(PackedLinear(layer, layer is not layers[-1]) for layer in layers)
        return
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, PackedLinear(child, relu=False))
        else:
            pack(child)
