"""Installs as a user would, but borrows the dependencies of the environment under test."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check")
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "GIT_"))}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A repository of what git would take of the working tree."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    folder = tmp_path_factory.mktemp("repository")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0")[:-1]:
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Test"]):
        run("git", *identity, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """An environment that sees the dependencies, but not the checkout's editable install."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    borrowed = [path for path in sys.path if Path(path).resolve() != ROOT and Path(path).is_dir()]
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (site / "borrowed.pth").write_text("\n".join(filter(None, borrowed)))
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_gives_the_command_and_the_weights(repository, venv, tmp_path, view, route):
    pip, source = venv / "bin" / "pip", f"git+{repository.as_uri()}"
    if route == "wheel":
        run(pip, "wheel", *OFFLINE, repository, cwd=tmp_path)
        (source,) = tmp_path.glob("*.whl")
    run(pip, "install", *OFFLINE, "--ignore-installed", "--no-compile", source, cwd=tmp_path)

    where = "import spovt_model; print(spovt_model.__file__)"
    package = Path(run(venv / "bin" / "python", "-c", where, cwd=tmp_path).strip()).parent
    assert package.is_relative_to(venv)
    np.savetxt(tmp_path / "car.xyz", view("car", (8, 4, -1.7))[0])
    line = "complete car.xyz --category car -o whole.xyz"
    run(venv / "bin" / "spovt", *line.split(), cwd=tmp_path)
    assert np.loadtxt(tmp_path / "whole.xyz").shape == (2048, 5)
    run(pip, "uninstall", "--yes", "spovt_ros", cwd=tmp_path)
    assert not (package / "weights").exists()
