import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as in the node: spinning crawls on busy cores

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    """The folder of real data named by SPOVT_TEST_DATA. Without one the test is skipped."""
    if not (folder := os.environ.get("SPOVT_TEST_DATA")):
        pytest.skip("SPOVT_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def completer():
    """The shipped model, on the CPU."""
    from spovt_model import Completer

    return Completer.pretrained(device="cpu")
