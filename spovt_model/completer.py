"""The pipeline: level, estimate the pose, label, complete, map back."""

from collections.abc import Sequence
from operator import index
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike

from spovt_model import inference
from spovt_model.assembly import assemble, spread
from spovt_model.config import Categories
from spovt_model.devices import fast_dtype, pick_device
from spovt_model.engines import CpuEngine, CudaEngine, Engine
from spovt_model.model_file import SHIPPED, load_model
from spovt_model.networks.model import Model
from spovt_model.objects import Box, Completion, Partial
from spovt_model.observation import Observation, observe, stack

MAX_OUTPUT_POINTS = 10_000_000


class Completer:
    """Gives the whole object, labelled by part, for the points of one side of it."""

    def __init__(self, model: Model, device: str = "auto", threads: int | None = None) -> None:
        """Take over `model`. `threads` is for the CPU, and defaults to PyTorch's number."""
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self.device = pick_device(device)
        self.model = model.to(self.device, fast_dtype(self.device)).requires_grad_(False).eval()
        self.engine: Engine = (
            CudaEngine(self.model, self.device)
            if self.device.type == "cuda"
            else CpuEngine(self.model, threads or torch.get_num_threads())
        )

    @classmethod
    def pretrained(cls, device: str = "auto", threads: int | None = None) -> Self:
        """The shipped model, which is for non-commercial research: see its model card."""
        return cls.load(SHIPPED, device, threads)

    @classmethod
    def load(cls, path: Path | str, device: str = "auto", threads: int | None = None) -> Self:
        return cls(load_model(Path(path)), device, threads)

    @property
    def categories(self) -> Categories:
        return self.model.categories

    def complete(
        self,
        points: ArrayLike,
        category: str,
        parts: ArrayLike | None = None,
        num_points: int = 2048,
        up: ArrayLike = (0, 0, 1),
        viewpoint: ArrayLike = (0, 0, 0),
        canonical: bool = False,
        seed: int = 0,
    ) -> Completion:
        """Complete one object.

        Args:
            points: (N, 3) in metres. Rows that are not finite are ignored.
            category: one of `categories`.
            parts: (N,) part indices, -1 where unknown. The DGCNN labels the unknown ones.
            num_points: exactly this many come back.
            up: the direction against gravity, in the points' frame.
            viewpoint: where the sensor is, in the points' frame.
            canonical: the points are in ShapeNet's frame, so pose, up and viewpoint play no part.
            seed: the same input and seed give the same output.

        Raises:
            ValueError: the input is not as described, or has under 3 distinct points.
        """
        partial = Partial(points, category, parts)
        return self.complete_batch([partial], num_points, up, viewpoint, canonical, seed)[0]

    def complete_batch(
        self,
        partials: Sequence[Partial],
        num_points: int = 2048,
        up: ArrayLike = (0, 0, 1),
        viewpoint: ArrayLike = (0, 0, 0),
        canonical: bool = False,
        seed: int = 0,
    ) -> list[Completion]:
        """`complete` for several objects in one frame, of any sizes and categories."""
        shifts = self.shifts(num_points, seed)

        def work(chunk: Sequence[Partial]) -> list[Completion]:
            seen = [self.observe(p, num_points, up, viewpoint, canonical, seed) for p in chunk]
            views, known = stack(seen, self.model.config.input_points)
            placed = all(one.box is not None for one in seen)
            predict = inference.predict_in_boxes if placed else inference.predict
            prediction = self.engine.run(predict, views, known, shifts.expand(len(seen), -1, -1))
            return [
                assemble(one, prediction, row, num_points, seed) for row, one in enumerate(seen)
            ]

        return self.engine.map(work, partials)

    def reuse(
        self, earlier: Completion, partial: Partial, num_points: int = 2048, seed: int = 0
    ) -> Completion | None:
        """Complete a new view with the surface of an `earlier` completion, without the networks.

        `partial` needs a box. The result is None where its points do not lie on that surface.
        """
        if (box := partial.box) is None:
            raise ValueError("a surface can be used again only in a known box")
        _check_count(num_points)
        seen = self.observe(partial, num_points, box.rotation[:, 2], box.center, seed=seed)
        patches = earlier.patches.fitted(seen.in_box(box), box.size)
        return None if patches is None else spread(seen, box, patches, num_points, seed)

    def estimate_boxes(
        self,
        partials: Sequence[Partial],
        up: ArrayLike = (0, 0, 1),
        viewpoint: ArrayLike = (0, 0, 0),
    ) -> list[tuple[Box, float]]:
        """The pose network alone: each box, and the chance (0.5 to 1) that it is not reversed."""

        def work(chunk: Sequence[Partial]) -> list[tuple[Box, float]]:
            seen = [self.observe(Partial(p.points, p.category), 1, up, viewpoint) for p in chunk]
            views, _ = stack(seen, self.model.config.input_points)
            poses, fronts = self.engine.run(inference.estimate, views)
            return [(s.box_of(p), float(f)) for s, p, f in zip(seen, poses, fronts, strict=True)]

        return self.engine.map(work, partials)

    def warm_up(self) -> None:
        """Run each kind of call once, so that no later one waits for a compiler."""
        points, category = np.random.default_rng(0).random((64, 3)), next(iter(self.categories))
        boxed = Partial(points, category, box=Box(np.zeros(3), np.ones(3), np.eye(3)))
        for count in self.engine.batches:
            self.estimate_boxes([boxed] * count)
            self.complete_batch([boxed] * count)
            self.complete_batch([Partial(points, category)] * count)

    def observe(
        self,
        partial: Partial,
        num_points: int,
        up: ArrayLike,
        viewpoint: ArrayLike,
        canonical: bool = False,
        seed: int = 0,
    ) -> Observation:
        """Check and level an input, keeping enough of it for the networks and the output."""
        keep = max(self.model.config.input_points, 2 * num_points)
        return observe(partial, self.categories, up, viewpoint, canonical, keep, seed)

    def shifts(self, num_points: int, seed: int) -> torch.Tensor:
        """(1, passes, latent) random numbers. Without surfels, passes repeat as in the paper."""
        _check_count(num_points)
        config = self.model.config
        passes = 1 if config.surfels else -(-num_points // (config.anchors + config.coarse))
        rng = np.random.default_rng(seed)
        return torch.from_numpy(rng.random((1, passes, config.latent), np.float32))


def _check_count(num_points: int) -> None:
    if not 1 <= index(num_points) <= MAX_OUTPUT_POINTS:
        raise ValueError(f"num_points must be 1 to {MAX_OUTPUT_POINTS:,}, not {num_points}")
