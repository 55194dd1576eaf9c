"""One module a command, each with a `run` that takes the parsed options."""
