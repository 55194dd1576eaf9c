import os
import subprocess
import sys
from pathlib import Path

import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from spovt_model.model_file import load_training

TORCHRUN = "-m torch.distributed.run --nproc-per-node 2 --local-addr 127.0.0.1"
RENDEZVOUS = "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
TRAIN = (
    "-m spovt_model.train --preset tiny --categories chair --max-shapes 2 --batch 4 --device cpu"
    " --dense-points 2048 --validations 1"
)


def torchrun(*arguments):
    done = subprocess.run(
        [sys.executable, *TORCHRUN.split(), *RENDEZVOUS.split(), *map(str, arguments)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr


def test_two_processes_update_like_one_with_the_doubled_batch(tmp_path):
    torchrun(Path(__file__).with_name("halves.py"), tmp_path)
    alone, first, second = (load_file(tmp_path / f"{name}.safetensors") for name in ("alone", 0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0)

    def joined(tensors, kind):
        return torch.cat([tensors[name].flatten() for name in sorted(alone) if kind in name])

    for kind, tolerance in [("gradient/", 1e-4), ("change/", 1e-2)]:
        assert joined(alone, kind).norm() > 0
        error = (joined(first, kind) - joined(alone, kind)).norm() / joined(alone, kind).norm()
        assert error < tolerance, kind


def test_two_processes_resume(tmp_path):
    for steps in (2, 5):
        torchrun(*TRAIN.split(), "--out", tmp_path, "--steps", steps)
        record, state = load_training(tmp_path / "checkpoint.safetensors")
        assert record["progress"]["step"] == steps
        assert {int(value) for name, value in state.items() if name.endswith("/step")} == {steps}
    curves = EventAccumulator(str(tmp_path)).Reload()
    loss = next(tag for tag in curves.Tags()["scalars"] if tag.startswith("loss/"))
    assert [event.step for event in curves.Scalars(loss)] == [1, 2, 3, 4, 5]
