"""Files are written whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from rocwise._messages import InputError, InputTypeError, listing

IMAGES = ".png", ".svg", ".pdf", ".tif", ".tiff"
ILLUSTRATED = ".html", ".docx", *IMAGES
EXTENSIONS = ".html", ".docx", ".md", ".tex", ".xlsx", ".json", ".csv", *IMAGES

Place = str | os.PathLike[str]


def check_destination(path: Place, inputs: Iterable[Place] = ()) -> Path:
    """The file that saving would write, past any links. It must be none of the `inputs`."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"`path` is of type {type(path).__name__}. Pass a file's name.")
    try:
        target = Path(os.path.realpath(Path(path).expanduser()))
        fault = _fault(Path(path).suffix, target, inputs)
    except (OSError, RuntimeError) as error:  # such as a name that is too long
        fault = f"{getattr(error, 'strerror', None) or error}. Choose another name"
    if fault:
        raise InputError(f"Cannot save to {os.fspath(path)!r}: {fault}.")
    return target


def _fault(extension: str, target: Path, inputs: Iterable[Place]) -> str | None:
    if target.is_dir():
        return "it is a folder. Name a file, such as 'report.html'"
    sources = (Path(source).expanduser() for source in inputs)
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        return "it is the input file. Choose another name"
    if extension.lower() not in EXTENSIONS:
        found = f"the extension {extension!r} is unknown" if extension else "it has no extension"
        return f"{found}. Choose from {listing(EXTENSIONS, len(EXTENSIONS))}"
    if not target.parent.is_dir():
        return f"there is no folder {str(target.parent)!r}. Create it first"
    if os.path.lexists(target) and not target.is_file():
        return "it is not an ordinary file. Choose another name"
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        return "it or its folder is read-only. Choose another place"
    return None


def write_whole(target: Path, contents: bytes) -> None:
    """Write beside the target, then rename, so that a failure leaves what was there."""
    # Not `tempfile`, whose files only their owner may read.
    temporary = target.with_name(f".rocwise-{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        temporary.unlink(missing_ok=True)
