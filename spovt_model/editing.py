"""Interpolation between two objects, or of one part, through prototypes (section 4.3)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from spovt_model import inference
from spovt_model.assembly import assemble
from spovt_model.completer import Completer
from spovt_model.geometry.frames import Pose
from spovt_model.networks.inputs import Views
from spovt_model.networks.model import Model
from spovt_model.networks.ratio_predictor import drop_small
from spovt_model.networks.spovt import Code
from spovt_model.objects import Completion, Partial
from spovt_model.observation import stack


def interpolate(
    completer: Completer,
    source: Partial,
    target: Partial,
    weights: Sequence[float],
    part: str | None = None,
    num_points: int = 2048,
    up: ArrayLike = (0, 0, 1),
    viewpoint: ArrayLike = (0, 0, 0),
    canonical: bool = False,
    seed: int = 0,
) -> list[Completion]:
    """Turn `source` into `target`, or only its `part` into the target's.

    There is one result for each of `weights`: 0 is the source and 1 the target. All stand where
    the source does, and none of their points is marked as observed. A part that the target lacks
    fades out. The other arguments are those of `Completer.complete`.
    """
    shifts = completer.shifts(num_points, seed)
    seen = [completer.observe(p, 1, up, viewpoint, canonical, seed) for p in (source, target)]
    names = completer.categories[source.category]
    if target.category != source.category:
        raise ValueError(f"a {source.category} cannot turn into a {target.category}")
    if part is not None and part not in names:
        raise ValueError(f"{source.category} has no part {part!r}: its parts are {names}")
    if not all(0 <= weight <= 1 for weight in weights):
        raise ValueError(f"weights must be between 0 and 1, not {list(weights)}")

    model = completer.model
    slots = torch.arange(model.part_exists.shape[1])[None]
    chosen = slots >= 0 if part is None else slots == names.index(part)
    inputs = [stack([one], model.config.input_points) for one in seen]
    unseen = replace(seen[0], points=seen[0].points[:0], parts=seen[0].parts[:0])

    def step(weight: float) -> Completion:
        amount = torch.tensor([[float(weight)]])
        prediction = completer.engine.run(_predict, *inputs, chosen, amount, shifts)
        return assemble(unseen, prediction, 0, num_points, seed)

    return [step(weight) for weight in weights]


def blend(source: Code, target: Code, chosen: Tensor, weight: Tensor, min_share: float) -> Code:
    """Move the prototypes and ratios of the `chosen` (B, M) parts by `weight` (B, 1).

    Those parts are withheld from the decoder's input, so that their prototypes alone shape them.
    """
    own, other = drop_small(source.ratios, min_share), drop_small(target.ratios, min_share)
    ratios = own.lerp(other, weight * chosen)
    # The prototype of a part that is not there says nothing of its shape.
    amount = (weight * (other > 0)).where(own > 0, 1) * chosen
    prototypes = source.prototypes.lerp(target.prototypes, amount[..., None].to(source.prototypes))
    return source._replace(prototypes=prototypes, ratios=ratios, withheld=chosen)


def _predict(
    model: Model,
    source: tuple[Views, Pose],
    target: tuple[Views, Pose],
    chosen: Tensor,
    weight: Tensor,
    shifts: Tensor,
) -> inference.Prediction:
    code, pose = inference.encode(model, *source)
    other, _ = inference.encode(model, *target)
    return inference.decode(
        model, blend(code, other, chosen, weight, model.config.min_share), pose, shifts
    )
