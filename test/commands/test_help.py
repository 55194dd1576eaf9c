import subprocess
import sys

from spovt_model.__main__ import COMMANDS

HELP = """
import sys
from contextlib import suppress
from spovt_model.__main__ import COMMANDS, main
for command in ([], *([name] for name in COMMANDS)):
    with suppress(SystemExit):
        main([*command, "--help"])
print(*sys.modules, file=sys.stderr)
"""


def test_help_imports_nothing_slow():
    done = subprocess.run([sys.executable, "-c", HELP], capture_output=True, text=True, check=True)
    assert all(f"usage: spovt {name}" in done.stdout for name in COMMANDS)
    slow = {"torch", "scipy", "numba", "matplotlib", "open3d", "trimesh", "pypcd4", "onnx"}
    assert not slow & set(done.stderr.split())
