import itertools
import os
from contextlib import contextmanager

import pytest

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def namespace():
    """Starts ROS, and gives a function that names a namespace which nothing else uses."""
    from spovt_ros.harness import local_ros

    with local_ros():
        yield lambda: f"/test_{os.getpid()}_{next(NUMBERS)}"


@pytest.fixture(scope="session")
def start(namespace, tmp_path_factory):
    """Starts a real node and gives its client, whose `log()` is the node's output so far."""
    from spovt_ros.harness import connected

    @contextmanager
    def started(preset="semantickitti", parameters=None):
        path = tmp_path_factory.mktemp("node") / "log"
        parameters = {"completion.min_confidence": 0.0, **(parameters or {})}
        with path.open("w") as log, connected(namespace(), preset, parameters, log) as client:
            client.log = path.read_text
            try:
                yield client
            finally:
                print(client.log())
        assert "Traceback" not in client.log()

    return started
