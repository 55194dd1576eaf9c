import json
import platform
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from spovt_model import Completer, Partial
from spovt_model.config import PRESETS
from spovt_model.data.bank import ShapeBank
from spovt_model.data.generated import generated_shapes
from spovt_model.data.simulator import CLEAN, Simulator
from spovt_model.metrics import compare
from spovt_model.model_file import SHIPPED, load_model, load_training
from spovt_model.networks.model import Model
from spovt_model.training.config import TrainConfig
from spovt_model.training.loop import CHECKPOINT, MODEL, train
from spovt_model.training.optimizer import orthogonalise
from spovt_model.training.start import with_categories
from spovt_model.training.trainer import Trainer

TINY = TrainConfig(
    preset="tiny", categories=("chair",), max_shapes=6, dense_points=1024, batch=8, device="cpu"
)


def trainer_for(sizes, config):
    torch.manual_seed(0)
    shapes = generated_shapes(["chair"], "train", 2)
    simulator = Simulator(ShapeBank(shapes, 1024, torch.device("cpu")), CLEAN, sizes.input_points)
    return Trainer(Model(sizes, shapes.categories), simulator, config)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    config = replace(TINY, out=tmp_path_factory.mktemp("run"), steps=200, learning_rate=6e-3)
    train(replace(config, validations=8))
    return config


def test_a_tiny_model_learns_generated_shapes(run):
    curves = EventAccumulator(str(run.out)).Reload()
    errors = [event.value for event in curves.Scalars("canonical/cd_l2")]
    assert errors[-1] < 0.4 * errors[0]
    assert curves.Scalars("canonical/part_accuracy")[-1].value > 0.55  # chance is about 0.35
    assert curves.Images("views")


def test_the_kept_model_is_the_best_and_completes(run, side_view):
    scores = [event.value for event in EventAccumulator(str(run.out)).Reload().Scalars("score")]
    assert load_training(run.out / MODEL)[0]["validation"]["score"] == pytest.approx(min(scores))
    out = Completer.load(run.out / MODEL, "cpu").complete(side_view("chair")[0], "chair")
    assert out.points.shape == (2048, 3)


@pytest.mark.parametrize("networks", ["pose", "completion"])
def test_only_the_chosen_networks_learn(networks):
    trainer = trainer_for(PRESETS["tiny"], replace(TINY, networks=networks))
    before = {name: weight.clone() for name, weight in trainer.model.state_dict().items()}
    trainer.schedule(100, 0.5)
    trainer.step()
    moved = {k for k, v in trainer.model.state_dict().items() if not torch.equal(v, before[k])}
    assert {name.startswith("pose_network") for name in moved} == {networks == "pose"}


def test_a_killed_run_resumes(tmp_path):
    command = [sys.executable, "-m", "spovt_model.train", "--out", tmp_path, "--device", "cpu"]
    command += ["--preset", "tiny", "--categories", "chair", "--max-shapes", "2"]
    process = subprocess.Popen([*command, "--steps", "1000", "--validations", "500"])
    while not (tmp_path / CHECKPOINT).exists() and process.poll() is None:
        time.sleep(0.05)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    reached = load_training(tmp_path / CHECKPOINT)[0]["progress"]["step"]
    train(replace(TINY, out=tmp_path, steps=reached + 1))
    record, state = load_training(tmp_path / CHECKPOINT)
    assert record["progress"]["step"] == state["category.table/step"] == reached + 1


def test_a_time_limit_ends_the_run(tmp_path):
    train(replace(TINY, out=tmp_path, minutes=0.005, validations=1))
    assert 0.3 <= load_training(tmp_path / CHECKPOINT)[0]["progress"]["seconds"] < 10


def test_a_finished_model_is_never_overwritten(tmp_path):
    (tmp_path / MODEL).write_bytes(b"precious")
    with pytest.raises(ValueError, match="another --out"):
        train(replace(TINY, out=tmp_path, steps=1))
    assert (tmp_path / MODEL).read_bytes() == b"precious"


@pytest.mark.parametrize(
    "off", ["reconstruction", "ratio_predictor", "semantic_vae", "gated_chamfer"]
)
def test_each_switch_of_table_3_changes_the_loss(off):
    def terms(**switch):
        sizes = replace(
            PRESETS["tiny"],
            **{k: v for k, v in switch.items() if k in ("ratio_predictor", "semantic_vae")},
        )
        trainer = trainer_for(sizes, replace(TINY, **switch))
        trainer.schedule(0, 0.5)
        return {name: term.item() for name, term in trainer.step().items()}

    term = {"ratio_predictor": "ratio", "semantic_vae": "kl", "gated_chamfer": "refined"}.get(
        off, off
    )
    assert terms(**{off: False}).get(term) != terms()[term]


def test_the_papers_form_overfits_one_batch():
    """The preset's structure and optimiser, narrowed: its full size takes minutes on a CPU."""
    sizes = replace(
        PRESETS["paper"], width=32, latent=32, samples=64, tokens=64, coarse=64, anchors=64
    )
    sizes = replace(sizes, encoder_feedforward=64, decoder_feedforward=64)
    trainer = trainer_for(
        sizes, replace(TINY, preset="paper", batch=1, canonical_share=2, learning_rate=2e-3)
    )
    batch = trainer.draw()
    trainer.schedule(2000, 0.5)
    errors = [trainer.update(batch)["surface"].item() for _ in range(100)]
    assert errors[-1] < 0.45 * errors[0]


def test_orthogonalising_evens_out_singular_values():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalise(torch.randn(3, 96, 32) * torch.logspace(-1, 0, 32)))
    assert ((values > 0.6) & (values < 1.3)).all()


def test_adding_a_category_keeps_what_the_model_knew(completer, side_view):
    old = load_model(SHIPPED)
    grown = with_categories(old, {"motorbike": tuple("abcdef"), **old.categories})
    chair = [Partial(side_view("chair")[0], "chair")]
    before, after = (c.complete_batch(chair)[0] for c in (completer, Completer(grown, "cpu")))
    assert compare(before.points, after.points).cd_l1 < 0.015
    assert set(after.parts) == set(before.parts)


def test_a_model_file_describes_itself():
    with safe_open(SHIPPED, "pt") as file:
        metadata = file.metadata()
    assert metadata["format_version"] == "1"
    assert json.loads(metadata["categories"])["car"] == ["roof", "hood", "wheel", "body"]
    assert json.loads(metadata["config"]) == vars(PRESETS["shipped"])
    assert SHIPPED.stat().st_size < 15e6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": "2"}, "format version 2"),
        ({"format": "pt"}, "not a SPoVT"),
        ({"config": '{"width": 64}'}, "damaged"),
    ],
)
def test_other_files_are_refused_by_cause(tmp_path, change, message):
    with safe_open(SHIPPED, "pt") as file:
        save_file(load_file(SHIPPED), tmp_path / "m", file.metadata() | change)
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "m")


def test_a_pickle_is_refused(tmp_path):
    torch.save({"weight": torch.ones(3)}, tmp_path / "model.pt")
    with pytest.raises(ValueError, match="not a safetensors file"):
        load_model(tmp_path / "model.pt")


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the setting is glibc's")
def test_freed_memory_is_reused_without_page_faults():
    program = """
import resource
from spovt_model.training.heap import keep_freed_memory
keep_freed_memory()
for _ in range(3):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    len(b"x" * 100_000_000)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) < 10


def test_a_run_that_goes_on_from_a_model_sees_new_views(tmp_path):
    def seed_of(name, start=None):
        train(replace(TINY, out=tmp_path / name, steps=2, validations=1, start_from=start))
        return torch.initial_seed()

    first = seed_of("first")
    assert seed_of("again") == first
    assert seed_of("second", str(tmp_path / "first" / MODEL)) != first
