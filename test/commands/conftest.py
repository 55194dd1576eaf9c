from typing import NamedTuple

import numpy as np
import pytest

from spovt_model.__main__ import main
from spovt_model.data.generated import generate


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def spovt(capsys, monkeypatch, tmp_path, completer):
    """Runs a command line in this process and in `tmp_path`, with the model loaded only once."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(type(completer), "pretrained", lambda device: completer)

    def run(line, *more):
        try:
            code = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def refused(spovt, tmp_path):
    """Checks that a command fails with one line and changes no file, and gives that line."""

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(line, *more):
        before = files()
        code, _, err = spovt(line, *more)
        assert code != 0
        assert len(err.splitlines()) == 1
        assert files() == before
        return err

    return run


@pytest.fixture(scope="session")
def view():
    """Makes the points and parts of the near half of a generated object that stands at `place`."""

    def make(kind, place, seed=0):
        points, parts = generate(kind, np.random.default_rng(seed), 1600)
        depth = points[:, :2] @ place[:2]
        near = depth < np.median(depth)
        return (points[near] + place).round(4), parts[near]

    return make
