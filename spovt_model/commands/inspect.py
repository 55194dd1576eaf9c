"""`spovt inspect`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from spovt_model.commands.file_options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """Print a cloud's points, fields, extent and labels, and the command that completes it."""

    input: Annotated[Positional[Path], arg(metavar="FILE")]
    """A file that `spovt complete` reads, or a folder of them."""


def run(options: Options) -> None:
    from spovt_model.commands.description import describe
    from spovt_model.commands.inputs import input_files, read_file
    from spovt_model.commands.outputs import note

    files, failed = input_files(options.input, options), 0
    for file in files:
        try:
            print(*describe(file, read_file(file, options), options), sep="\n")
        except (ValueError, OSError) as error:
            if not options.input.is_dir():
                raise
            note(str(error))
            failed += 1
    if failed:
        raise ValueError(f"{failed} of {len(files)} files could not be read")
