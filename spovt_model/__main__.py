"""The `spovt` command."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr
from importlib import import_module
from io import StringIO
from typing import Any, NoReturn

COMMANDS = {
    "complete": "complete the objects in a file or folder",
    "inspect": "describe a cloud file and the settings that read it",
    "interpolate": "turn one object, or one of its parts, into another",
    "train": "train or fine-tune a model",
    "evaluate": "score a model on a data set",
    "robustness": "score a model on corrupted input",
    "export": "write a model as ONNX",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"spovt: {message}; see spovt --help\n")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = _Parser("spovt", description="Semantic point cloud completion.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(argv[:1]).command
    try:
        command = import_module(f"spovt_model.commands.{name}")
        command.run(_parse(command.Options, f"spovt {name}", argv[1:]))
    except (ValueError, OSError, ImportError) as error:
        print(f"spovt {name}: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parse(options: type, program: str, arguments: Sequence[str]) -> Any:
    """Fill in `options`. Of tyro's framed report of a mistake, keep the first panel as one line."""
    import tyro

    try:
        with redirect_stderr(StringIO()) as report:
            return tyro.cli(options, prog=program, args=arguments)
    except SystemExit as stop:
        if stop.code:
            panel = report.getvalue().partition("\n")[2].partition("─")[0]
            words = panel.partition("Got errors")[0].replace("│", " ").split()
            print(
                f"{program}: {' '.join(words).rstrip('.')}; see {program} --help", file=sys.stderr
            )
        raise


if __name__ == "__main__":
    sys.exit(main())
