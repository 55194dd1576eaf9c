"""Generated shapes, built from boxes, cones and ellipsoids at real sizes.

They let tests and a first try train with no download. The clutter kinds teach a model what is
none of its categories.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from spovt_model.data.shapenetpart import PART_NAMES
from spovt_model.data.shapes import Shape, ShapeSet, Split

Points = NDArray[np.float64]
SIDES = (-1, 1)


class Piece(NamedTuple):
    part: int
    area: float
    sample: Callable[[Generator, int], Points]


def box(part: int, center: ArrayLike, size: ArrayLike, taper: ArrayLike = 1) -> Piece:
    """A box whose top is `taper` times as long and wide as its bottom."""
    extent = np.asarray(size, float)
    faces = extent.prod() / extent

    def sample(rng: Generator, count: int) -> Points:
        points = rng.uniform(-0.5, 0.5, (count, 3))
        axes = rng.choice(3, count, p=faces / faces.sum())
        points[np.arange(count), axes] = rng.choice([-0.5, 0.5], count)
        points[:, :2] *= 1 + (np.asarray(taper) - 1) * (points[:, 2:] + 0.5)
        return points * extent + np.asarray(center)

    return Piece(part, 2 * faces.sum(), sample)


def cone(
    part: int, center: ArrayLike, length: float, radius: float, taper: float = 1, axis: int = 2
) -> Piece:
    """A closed cylinder along `axis`, whose far end has `taper` times the radius."""
    side, caps = 2 * np.pi * radius * length, 2 * np.pi * radius**2

    def sample(rng: Generator, count: int) -> Points:
        on_cap = rng.random(count) < caps / (side + caps)
        along, angle, inward = rng.random((3, count))
        along = np.where(on_cap, along.round(), along)
        reach = radius * (1 + (taper - 1) * along) * np.where(on_cap, inward**0.5, 1)
        ring = reach * np.exp(2j * np.pi * angle)
        points = np.column_stack([length * (along - 0.5), ring.real, ring.imag])
        return np.roll(points, axis, 1) + np.asarray(center)

    return Piece(part, side + caps, sample)


def ellipsoid(part: int, center: ArrayLike, size: ArrayLike) -> Piece:
    extent = np.asarray(size, float)

    def sample(rng: Generator, count: int) -> Points:
        rays = rng.normal(size=(count, 3))
        return rays / np.linalg.norm(rays, axis=1, keepdims=True) * extent / 2 + np.asarray(center)

    return Piece(part, (extent.prod() / extent).sum(), sample)


def _legs(part: int, length: float, width: float, height: float, thick: float) -> list[Piece]:
    corners = [(x * (length - thick) / 2, y * (width - thick) / 2) for x in SIDES for y in SIDES]
    return [box(part, (x, y, height / 2), (thick, thick, height)) for x, y in corners]


def _car(rng: Generator) -> list[Piece]:
    length, width, height, belt = rng.uniform((3.7, 1.65, 1.4, 0.85), (4.7, 1.85, 1.65, 1.0))
    cabin, middle, wheel = length * rng.uniform(0.55, 0.65), -0.1 * length, rng.uniform(0.29, 0.35)
    hood = length / 2 - middle - cabin / 2
    return [
        box(3, (0, 0, (belt + 0.22) / 2), (length, width, belt - 0.22), 0.96),
        box(3, (middle, 0, (belt + height) / 2), (cabin, 0.94 * width, height - belt), (0.6, 0.8)),
        box(0, (middle, 0, height), (0.6 * cabin, 0.75 * width, 0.03)),
        box(1, (0.48 * length - hood / 2, 0, belt), (hood, 0.9 * width, 0.03)),
        *(
            cone(2, (x * 0.3 * length, y * (width / 2 - 0.09), wheel), 0.22, wheel, axis=1)
            for x in SIDES
            for y in SIDES
        ),
    ]


def _chair(rng: Generator) -> list[Piece]:
    depth, width, seat, back, thick = rng.uniform(
        (0.4, 0.4, 0.38, 0.3, 0.025), (0.6, 0.6, 0.5, 0.6, 0.06)
    )
    arms = [box(3, (0, y * width / 2, seat + 0.12), (depth, thick, 0.24)) for y in SIDES]
    return [
        box(0, ((thick - depth) / 2, 0, seat + back / 2), (thick, width, back)),
        box(1, (0, 0, seat), (depth, width, thick)),
        *_legs(2, depth, width, seat, thick),
        *(arms if rng.random() < 0.5 else []),
    ]


def _table(rng: Generator) -> list[Piece]:
    depth, width, height, thick = rng.uniform((0.5, 0.8, 0.45, 0.03), (1.0, 1.8, 0.8, 0.08))
    shelf = [box(2, (0, 0, 0.3 * height), (0.9 * depth, 0.9 * width, 0.02))]
    return [
        box(0, (0, 0, height), (depth, width, thick)),
        *_legs(1, 0.92 * depth, 0.92 * width, height, thick),
        *(shelf if rng.random() < 0.3 else []),
    ]


def _lamp(rng: Generator) -> list[Piece]:
    height, shade, radius, taper = rng.uniform((0.4, 0.15, 0.1, 0.4), (1.5, 0.3, 0.25, 1.0))
    hangs = rng.random() < 0.3
    return [
        cone(2 if hangs else 0, (0, 0, height if hangs else 0.015), 0.03, 0.6 * radius),
        cone(1, (0, 0, shade / 2 if hangs else height), shade, radius, taper),
        cone(3, (0, 0, height / 2), height, 0.015),
    ]


def _airplane(rng: Generator) -> list[Piece]:
    length, span, body, wing = rng.uniform((25, 22, 2.5, -1), (40, 38, 4, 3))
    tail = -0.42 * length
    return [
        ellipsoid(0, (0, 0, body), (length, body, body)),
        box(1, (wing, 0, body), (0.14 * length, span, 0.3)),
        box(2, (tail, 0, 1.7 * body), (0.1 * length, 0.3, 1.4 * body), (0.5, 1)),
        box(2, (tail, 0, body), (0.07 * length, 0.3 * span, 0.3)),
        *(cone(3, (wing + 2, y * span / 5, 0.35 * body), 4, 0.35 * body, axis=0) for y in SIDES),
    ]


def _wall(rng: Generator) -> list[Piece]:
    size = rng.uniform((0.05, 1.5, 0.8), (0.4, 8, 3.5))
    return [box(0, (0, 0, size[2] / 2), size)]


def _pole(rng: Generator) -> list[Piece]:
    height, radius = rng.uniform((1, 0.04), (5, 0.3))
    return [cone(0, (0, 0, height / 2), height, radius)]


def _person(rng: Generator) -> list[Piece]:
    h, girth, stride = rng.uniform((1.2, 0.8, 0), (1.95, 1.3, 0.25))
    limbs = [
        ellipsoid(0, (y * swing, y * out * girth, z * h), (thick, thick, long * h))
        for y in SIDES
        for swing, out, z, thick, long in (
            (stride, 0.1, 0.27, 0.19, 0.54),
            (-stride / 2, 0.24, 0.62, 0.1, 0.4),
        )
    ]
    torso = ellipsoid(0, (0, 0, 0.66 * h), (0.28 * girth, 0.42 * girth, 0.42 * h))
    return [torso, ellipsoid(0, (0, 0, 0.93 * h), (0.2, 0.17, 0.14 * h)), *limbs]


def _sofa(rng: Generator) -> list[Piece]:
    depth, width, seat, back, thick = rng.uniform(
        (0.75, 1.7, 0.35, 0.7, 0.12), (1.05, 2.8, 0.48, 1.0, 0.28)
    )
    return [
        box(0, (0, 0, seat / 2), (depth, width, seat)),
        box(0, ((thick - depth) / 2, 0, back / 2), (thick, width, back)),
        *(box(0, (0, y * width / 2, 0.3), (depth, thick, 0.6)) for y in SIDES),
    ]


def _bush(rng: Generator) -> list[Piece]:
    spread, blobs = rng.uniform(0.3, 1.2, 3), rng.uniform(0.3, 1.2, (14, 3))
    return [ellipsoid(0, rng.uniform((-1, -1, 0), 1) * spread + (0, 0, 0.5), b) for b in blobs]


CATEGORIES = {"airplane": _airplane, "car": _car, "chair": _chair, "lamp": _lamp, "table": _table}
CLUTTER = {"wall": _wall, "pole": _pole, "person": _person, "sofa": _sofa, "bush": _bush}


def generate(kind: str, rng: Generator, count: int) -> tuple[Points, NDArray[np.uint8]]:
    """`count` surface points in random order and their parts: metres, x forward, on z = 0."""
    pieces = (CATEGORIES | CLUTTER)[kind](rng)
    areas = np.array([piece.area for piece in pieces])
    counts = rng.multinomial(count, areas / areas.sum())
    points = np.concatenate([piece.sample(rng, n) for piece, n in zip(pieces, counts, strict=True)])
    parts = np.repeat([piece.part for piece in pieces], counts).astype(np.uint8)
    points[:, 2] -= points[:, 2].min()
    order = rng.permutation(count)
    return points[order], parts[order]


def generate_shapes(kinds: Sequence[str], each: int, points: int, seed: int) -> list[Shape]:
    rng = np.random.default_rng(seed)
    made = [(kind, i, *generate(kind, rng, points)) for kind in kinds for i in range(each)]
    return [Shape(f"{k}-{i}", k, xyz.astype(np.float32), parts) for k, i, xyz, parts in made]


def generated_shapes(categories: Sequence[str], split: Split, limit: int | None) -> ShapeSet:
    """A data set that is the same on every call."""
    if missing := set(categories) - set(CATEGORIES):
        raise ValueError(f"only {list(CATEGORIES)} can be generated, not {sorted(missing)}")
    each = limit or (100 if split == "train" else 16)
    shapes = generate_shapes(categories, each, 4096, get_args(Split).index(split))
    return ShapeSet({category: PART_NAMES[category] for category in categories}, shapes)
