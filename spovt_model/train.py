"""`python -m spovt_model.train` is `spovt train`."""

import sys

from spovt_model.__main__ import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
