"""Time the Python interface and a training step: `python benchmarks/model.py [--device cuda]`."""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from spovt_model import Completer, Partial, inference
from spovt_model.config import PRESETS
from spovt_model.data.bank import ShapeBank
from spovt_model.data.generated import generate, generated_shapes
from spovt_model.data.simulator import Conditions, Simulator
from spovt_model.devices import fast_dtype
from spovt_model.model_file import SHIPPED, load_model
from spovt_model.networks.model import Model
from spovt_model.observation import stack
from spovt_model.training.config import TrainConfig
from spovt_model.training.trainer import Trainer


def milliseconds(call: Callable[[], object], repeat: int = 25) -> float:
    call()
    return 1e3 * float(np.median(timeit.repeat(call, number=1, repeat=repeat)))


def row(work: str, figure: str) -> None:
    print(f"| {work} | {figure} |", flush=True)


def view(kind: str, count: int, seed: int = 0) -> Partial:
    """`count` points of the half of a generated shape that is nearer to the origin."""
    points = generate(kind, np.random.default_rng(seed), 2 * count)[0] + np.array([9, 4, -1.7])
    return Partial(points[np.linalg.norm(points, axis=1).argsort()[:count]], kind)


def pcn_sized(device: torch.device, dtype: torch.dtype) -> Callable[[], object]:
    """The products of PCN (Yuan et al. 2018) for 2,048 points in and 16,384 out: 29 GFLOP."""
    stacks = {
        2048: [(3, 128), (128, 256), (512, 512), (512, 1024)],
        1: [(1024, 1024), (1024, 1024), (1024, 3072)],
        16384: [(1029, 512), (512, 512), (512, 3)],
    }
    rand = partial(torch.rand, device=device, dtype=dtype)
    layers = [(rand(n, a), rand(b, a), rand(b)) for n, sizes in stacks.items() for a, b in sizes]
    return lambda: [torch.nn.functional.linear(*layer).relu_() for layer in layers][-1].cpu()


def flops(completer: Completer) -> int:
    """Of the matrix products for one object."""
    model = load_model(SHIPPED).requires_grad_(False)
    seen = completer.observe(view("car", 1024), 1, (0, 0, 1), (0, 0, 0))
    inputs = *stack([seen], model.config.input_points), completer.shifts(1, 0)
    with FlopCounterMode(display=False) as counter:
        inference.predict(model, *inputs)
    return counter.get_total_flops()


def time_completion(completer: Completer) -> None:
    device, dtype = completer.device, fast_dtype(completer.device)
    car, cars = (
        [view("car", 400)],
        [view("car", int(n), int(n)) for n in np.geomspace(30, 2000, 20)],
    )
    one = milliseconds(lambda: completer.complete_batch(car, 16384))
    row("One car of 400 points to 16,384", f"{one:.1f} ms")
    peer = min(milliseconds(pcn_sized(device, d), 5) for d in {dtype, torch.float32})
    row(
        "The products of a PCN-sized network alone",
        f"{peer:.1f} ms, {peer / one:.1f} times as long",
    )
    batch = milliseconds(lambda: completer.complete_batch(cars))
    square = torch.rand(2048, 2048, device=device, dtype=dtype)
    products = 50 if device.type == "cuda" else 1
    peak = products * 2.0 * 2048**3
    peak /= milliseconds(lambda: [square @ square for _ in range(products)][-1][0, 0].item(), 5)
    share = 20 * flops(completer) / batch / peak
    row(
        "20 cars of 30 to 2,000 points to 2,048 each",
        f"{batch:.1f} ms, {share:.0%} of the {peak / 1e6:,.0f} GFLOP/s of a large product",
    )
    row("Their boxes alone", f"{milliseconds(lambda: completer.estimate_boxes(cars)):.1f} ms")
    for count, wanted in ((20, 2048), (60_000, 16384), (1_000_000, 300_000)):
        spent = milliseconds(partial(completer.complete_batch, [view("chair", count)], wanted), 7)
        row(f"One chair of {count:,} points to {wanted:,}", f"{spent:.1f} ms")
    paper = Completer(Model(PRESETS["paper"], completer.categories), str(device))
    spent = milliseconds(lambda: paper.complete_batch(car, 16384), 1)
    row("The `paper` preset, one car to 16,384", f"{spent:,.0f} ms")


def time_training(device: torch.device) -> None:
    model = load_model(SHIPPED).to(device)
    shapes = generated_shapes(list(model.categories), "train", 2)
    bank = ShapeBank(shapes, 32768 if device.type == "cuda" else 8192, device)
    trainer = Trainer(model, Simulator(bank, Conditions(), 1024), TrainConfig())
    trainer.prepare()
    spent = milliseconds(lambda: trainer.step()["surface"].item(), 5)
    figure = f"{spent:,.0f} ms, {1e3 * trainer.batch / spent:,.0f} views a second"
    row(f"A training step of {trainer.batch} views, not compiled", figure)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    start = time.perf_counter()
    shipped = Completer.pretrained(parser.parse_args().device)
    shipped.warm_up()
    row("Load and warm up", f"{time.perf_counter() - start:.1f} s")
    time_completion(shipped)
    time_training(shipped.device)
