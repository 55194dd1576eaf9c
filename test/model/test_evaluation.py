import json

import numpy as np
import pytest

from spovt_model.__main__ import main
from spovt_model.data.generated import generate


def test_evaluate_prints_table_2_and_writes_scores_and_a_gallery(tmp_path, capsys):
    assert main(["evaluate", "--categories", "chair", "--limit", "3", "--out", str(tmp_path)]) == 0
    scores = json.loads((tmp_path / "scores.json").read_text())["chair"]
    assert scores["SPoVT*"]["views"] == 3
    assert 0 < scores["SPoVT*"]["cd_l2"] < 15
    assert scores["SPoVT"]["miou"] > 60
    row = next(line for line in capsys.readouterr().out.splitlines() if "SPoVT* CD-L2" in line)
    assert float(row.split("|")[2]) == pytest.approx(scores["SPoVT*"]["cd_l2"], rel=0.01)
    assert {path.name for path in tmp_path.glob("*.png")} == {
        "chair-aligned.png",
        "chair-sensor.png",
    }


def test_shapes_without_part_labels_get_no_miou(tmp_path):
    (tmp_path / "chair").mkdir()
    (tmp_path / "dataset.toml").write_text('up = "z"\nforward = "x"')
    for seed in range(12):
        np.save(
            tmp_path / f"chair/{seed}.npy", generate("chair", np.random.default_rng(seed), 900)[0]
        )
    out = tmp_path.with_name("unlabelled_scores")
    options = ["--categories", "chair", "--limit", "1", "--split", "val", "--out", str(out)]
    assert main(["evaluate", "--data", str(tmp_path), *options]) == 0
    scores = json.loads((out / "scores.json").read_text())["chair"]
    assert scores["sensor"]["cd_l1"] > 0
    assert [way["miou"] for way in scores.values()] == [None] * 4


def test_robustness_shows_that_fewer_points_cost_accuracy(capsys):
    assert main(["robustness", "--categories", "chair", "--limit", "2"]) == 0
    rows = [line.split("|") for line in capsys.readouterr().out.split("\n\n")[0].splitlines()[2:]]
    errors = {row[1].strip(): float(row[2]) for row in rows}
    assert errors["20 points"] > errors["1,000 points"]


def test_an_unknown_category_is_one_line(capsys):
    assert main(["evaluate", "--categories", "boat"]) == 1
    assert "not ['boat']" in capsys.readouterr().err
