"""A training batch: simulated views, impostors, and the edits that make prototypes matter."""

from typing import NamedTuple

import torch
from torch import Tensor

from spovt_model.config import ModelConfig
from spovt_model.data.dice import Dice
from spovt_model.data.simulator import Example, Simulator
from spovt_model.geometry.neighbours import cycle, gather
from spovt_model.networks.inputs import Views
from spovt_model.networks.layers import one_hot
from spovt_model.networks.ratio_predictor import part_shares

GRAFT_STRIDE = 16
"""The first of every so many objects takes a part from the second."""

_IMPOSTORS = 0.06
_ONE_WITHHELD = 0.05
_ALL_WITHHELD = 0.03


class Batch(NamedTuple):
    """All that a step needs, random numbers too, so that its loss is a mean over objects."""

    example: Example
    genuine: Tensor  # (B,) false where the shape is not of the category that it is passed off as
    ratios: Tensor  # (B, M) of the shape that was seen
    withheld: Tensor  # (B, M) parts to draw from their prototypes alone
    grafted: Tensor  # (B, M) parts whose prototype and truth are the next object's
    target_ratios: Tensor  # (B, M) after grafting
    shift: Tensor  # (B, latent) uniform
    noise: Tensor  # (B, tokens, latent) normal
    uv: Tensor  # (B, 2) uniform


def draw_batch(simulator: Simulator, config: ModelConfig, size: int, canonical: float) -> Batch:
    """Simulate `size` views, of which the share `canonical` are aligned."""
    bank = simulator.bank
    row = torch.arange(size, device=bank.count.device)
    dice, clutter = Dice(row), len(bank.part_count)
    donor = row % GRAFT_STRIDE == 1
    paired = donor | donor.roll(-1) & (row < size - 1)

    def draw_category() -> Tensor:
        bounds = bank.profiles[:-1, 5].cumsum(0)
        return (dice.uniform()[:, None] * bounds[-1] > bounds[:-1]).sum(1)

    category = draw_category()
    category = category.roll(1).where(donor, category)
    other = draw_category().where(dice.chance(0.35), clutter)
    group = other.where(dice.chance(_IMPOSTORS) & ~paired, category)
    genuine = group == category
    aligned = paired | dice.chance(canonical - 2 / GRAFT_STRIDE) & (genuine | dice.chance(0.3))
    example = simulator(bank.draw(group).where(aligned, bank.draw_as_met(group)), group, aligned)

    parts, counts = simulator.most_parts, bank.part_count[category]
    points, given, lengths, _, to_sensor, _ = example.views
    views = Views(points, given.where(genuine[:, None], -1), lengths, category, to_sensor, aligned)
    seen_parts, own_parts = (
        p * genuine[:, None] for p in (example.true_parts, example.truth_parts)
    )
    part = one_hot(dice.below(counts), parts)
    truth, truth_parts, grafted = _graft(
        example.truth, own_parts, part & (paired & ~donor)[:, None]
    )
    withheld = grafted | part & dice.chance(_ONE_WITHHELD, 1) | dice.chance(_ALL_WITHHELD, 1)
    return Batch(
        Example(views, seen_parts, example.outlier, truth, truth_parts, example.pose),
        genuine,
        part_shares(own_parts, parts),
        withheld & genuine[:, None],
        grafted,
        part_shares(truth_parts, parts),
        shift=dice.uniform(0, 1, config.latent),
        noise=dice.normal(config.tokens, config.latent),
        uv=dice.uniform(0, 1, 2),
    )


def _graft(truth: Tensor, labels: Tensor, part: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Replace the marked `part` (B, M) of the truth with the next object's, or with nothing.

    Without such targets the decoder would ignore a prototype, and infer its part from the rest.
    """
    count = labels.shape[1]
    takers = torch.arange(0, len(labels), GRAFT_STRIDE, device=labels.device)
    donors = (takers + 1).clamp(max=len(labels) - 1)
    dice = Dice(takers)
    own = ~part[takers].gather(1, labels[takers])
    taken = part[takers].gather(1, labels[donors]) & dice.chance(0.8, 1)
    valid = torch.stack([own, taken], 2).flatten(1)
    possible = valid.sum(1) > 0
    valid = valid | ~possible[:, None] & (torch.arange(2 * count, device=labels.device) % 2 == 0)
    order = cycle((~valid).byte().argsort(dim=1, stable=True), valid.sum(1), count)

    def mixed(values: Tensor) -> Tensor:
        both = torch.stack([values[takers], values[donors]], 2).flatten(1, 2)
        return values.index_copy(0, takers, gather(both, order))

    part = part.index_copy(0, takers, part[takers] & possible[:, None])
    return mixed(truth), mixed(labels), part
