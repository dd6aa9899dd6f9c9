"""Worker processes, with the installed rocwise or with that of another checkout."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def pool(checkout=None, processes=None):
    return ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _use, (checkout,))


def _use(checkout):
    if checkout:
        sys.path.insert(0, str(checkout / "src"))
    import rocwise

    if checkout and not Path(rocwise.__file__).is_relative_to(checkout):
        raise RuntimeError(f"rocwise came from {rocwise.__file__}, and not from {checkout}.")
