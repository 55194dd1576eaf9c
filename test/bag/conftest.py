import json
from types import SimpleNamespace

import numpy as np
import pytest
from samples import car_side, records

from spovt_ros.bag.__main__ import main
from spovt_ros.bag.drive import drive_records
from spovt_ros.bag.reading import open_bag
from spovt_ros.bag.writing import new_bag

TRUSTING = ("--set", "completion.min_confidence=0", "--set", "device=cpu")


def run_bag(command, *arguments):
    trusting = TRUSTING if command in ("complete", "evaluate") else ()
    return main([command, *trusting, *map(str, arguments)])


@pytest.fixture(scope="package", autouse=True)
def one_model(completer):
    """Loading and warming up the shipped model for each command would be most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spovt_ros.bag.replay.load_completer", lambda parameters: completer)
        yield


@pytest.fixture
def bag(capsys):
    """Runs a command, and gives its exit `code`, `out` and `err`."""

    def run(*arguments):
        code = run_bag(*arguments)
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def refused(bag, tmp_path):
    """Runs a command that must fail in one line and change no file, and gives that line."""

    def run(*arguments):
        before = set(tmp_path.rglob("*"))
        result = bag(*arguments)
        assert (result.code, result.err.count("\n")) == (1, 1), result
        assert set(tmp_path.rglob("*")) == before
        return result.err

    return run


@pytest.fixture
def write(tmp_path):
    """Writes records as a bag in the test's folder, and gives its path."""

    def written(content, name="input", storage="mcap"):
        with new_bag(tmp_path / name, storage) as add:
            for record in content:
                add(record)
        return tmp_path / name

    return written


@pytest.fixture(scope="session")
def read():
    """Gives the messages of a bag, by topic."""

    def messages(path):
        with open_bag(path) as opened:
            return {t.name: [r.message() for r in opened.records([t])] for t in opened.counts}

    return messages


@pytest.fixture(scope="session")
def drive():
    """The records of three scans of one parked car, from a sensor that moves 1 m each time."""
    content = []
    for index in range(3):
        pose = np.eye(4)
        pose[0, 3] = index
        cloud = records(car_side() - pose[:3, 3], label=10 + (1 << 16))
        content += drive_records(index / 10, pose, {"/points": cloud})
    return content


@pytest.fixture(scope="package")
def demo(tmp_path_factory, one_model):
    """The demo bag, and the folder and content of its report."""
    folder = tmp_path_factory.mktemp("demo") / '<img src=x onerror="document.title=1">'
    assert run_bag("demo", "-o", folder / "bag", "--scans", 8, "--cars", 3) == 0
    assert run_bag("evaluate", folder / "bag", "-o", folder / "report") == 0
    report = json.loads((folder / "report/report.json").read_text())
    return SimpleNamespace(bag=folder / "bag", folder=folder / "report", report=report)
