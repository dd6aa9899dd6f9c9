"""The `rocwise` command: it parses, reads the file, calls the library and prints.

Python exits with status 1 on an exception, which `rocwise gate` means as a verdict. So everything
that could fail, imports included, happens inside `main`.
"""

import atexit
import gc
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rocwise._messages import BadInputError

BAD_INPUT, CRASHED, INTERRUPTED, PIPE_CLOSED = 2, 3, 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        for name, mode in ("stdin", "r"), ("stderr", "w"):
            if getattr(sys, name) is None:  # It was closed, and `print` would fall back on stdout.
                setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
        if arguments is None:
            _own_the_process()
        from rocwise._cli.commands import run

        with _no_plot_backend():
            return run(arguments)
    except KeyboardInterrupt:
        return _stop(INTERRUPTED, "rocwise: interrupted")
    except BrokenPipeError:
        return _stop(PIPE_CLOSED)
    except MemoryError:
        remedy = "For Parquet files, --scheduler local works from disk."
        return _stop(BAD_INPUT, f"rocwise: error: The data do not fit in memory. {remedy}")
    except BaseException as error:  # A panic in a compiled library is no `Exception`.
        if not _user_can_mend(error):
            return _stop(CRASHED, f"{traceback.format_exc()}rocwise: crashed, and gave no result.")
        from rocwise._cli.console import one_line

        return _stop(BAD_INPUT, f"rocwise: error: {one_line(str(error))}")


def _own_the_process() -> None:
    """Clean up when told to stop. Skip the search for garbage at exit, which is slow with Numba."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    atexit.register(gc.freeze)


def _user_can_mend(error: BaseException) -> bool:
    """Bad input, or a refusal by the system, such as a full disk.

    An `OSError` without a number is a library's own: a time-out, or code that does not load.
    """
    return isinstance(error, BadInputError) or (isinstance(error, OSError) and bool(error.errno))


@contextmanager
def _no_plot_backend() -> Iterator[None]:
    """Hide MPLBACKEND. Files need no backend, and importing Matplotlib fails on an unknown one."""
    backend = os.environ.get("MPLBACKEND")
    if not backend or "matplotlib" in sys.modules:
        yield
        return
    del os.environ["MPLBACKEND"]
    try:
        yield
    finally:
        os.environ["MPLBACKEND"] = backend
        if matplotlib := sys.modules.get("matplotlib"):  # It reads the variable only on import.
            with suppress(ValueError):
                matplotlib.rcParams["backend"] = backend


def _stop(status: int, message: str = "") -> int:
    for stream, text in (sys.stdout, ""), (sys.stderr, message and message + "\n"):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            # Python flushes once more as it exits, and that failure would change the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status
