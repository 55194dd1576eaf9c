"""Choosing the device and the number format."""

import torch


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a card, else the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number or "0").isdecimal()):
        raise ValueError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise ValueError(f"device is {name}, but PyTorch finds {torch.cuda.device_count()} cards")
    return torch.device(name)


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device) >= (8, 0)
    else:
        wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = wide and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
