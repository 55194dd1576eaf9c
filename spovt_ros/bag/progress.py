"""Progress, shown on a terminal. A log file gets only results and errors."""

from functools import partial

from tqdm import tqdm

progress_bar = partial(tqdm, unit="frame", disable=None, leave=False)
