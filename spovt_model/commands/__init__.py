"""One module for each command: a dataclass of its options, and `run(options)`.

A module imports heavy libraries inside `run`, so that `--help` answers at once.
"""
