"""What changes over a run. `progress` goes from 0 to 1."""

PRETRAINING = 0.015
"""The share of a run in which SPoVT only reconstructs its input (section 3.3)."""

_KL_CYCLE = 0.1
_KL_PEAK = 1e-3
_KL_FINAL = 1e-5


def warm_up(step: int, beta2: float) -> float:
    """The untuned linear warm-up of Ma and Yarats (2021): it lasts 2 / (1 - beta2) steps."""
    return min(1.0, (step + 1) * (1 - beta2) / 2)


def cool_down(progress: float) -> float:
    """Constant for the first third, then linearly to almost zero."""
    return max(min(1.0, 1.5 * (1 - progress)), 0.005)


def kl_weight(progress: float) -> float:
    """Cyclical annealing (Fu et al. 2019): two cycles of a ramp and a hold, then a constant."""
    cycle, phase = divmod(progress / _KL_CYCLE, 1)
    return _KL_PEAK * min(1.0, 2 * phase) if cycle < 2 else _KL_FINAL
