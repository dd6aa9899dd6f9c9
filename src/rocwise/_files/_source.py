"""The bytes of a file or of standard input, unpacked and, for text, recoded as UTF-8."""

import codecs
import gzip
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from rocwise._messages import InputError

_GZIP_SIGNATURE = b"\x1f\x8b"
_HEAD_BYTES = 2**22
# Tables hold too few words to tell other code pages apart, so those need --encoding.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@dataclass(frozen=True)
class Source:
    """Content of which `head` is the whole or, if there is a `path`, the start.

    A large file stays on disk, where Polars maps it faster than Python can copy it.
    """

    head: bytes
    path: Path | None = None

    def read(self) -> bytes:
        return self.path.read_bytes() if self.path else self.head


def open_source(path: str, name: str) -> Source:
    """Open a file, or standard input if `path` is "-"."""
    try:
        source = Source(sys.stdin.buffer.read()) if path == "-" else _open_file(Path(path), name)
        if source.head.startswith(_GZIP_SIGNATURE):
            source = Source(gzip.decompress(source.read()))
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check its name and folder.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read {name}: {error.strerror}. Check the path and its permissions."
        ) from None
    if not source.head or source.head.isspace():
        raise InputError(f"{name} is empty. Export the data again.")
    return source


def as_utf8(source: Source, name: str, encoding: str | None) -> tuple[Source, list[str]]:
    """The text as UTF-8, and a note if its encoding is a guess."""
    notes = []
    if encoding is None:
        head = source.head[:_HEAD_BYTES]
        # Plain ASCII is spared the detector's start-up. Zero bytes may be UTF-16.
        if head.isascii() and b"\0" not in head:
            return source, []
        import chardet

        encoding = chardet.detect(head, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)[
            "encoding"
        ]
        if encoding is None:
            raise InputError(
                f"{name} is not text, or in another known format. Save it as CSV, Excel, Parquet "
                "or JSON Lines. If it is text, pass --encoding."
            )
        if not encoding.lower().startswith("utf"):
            notes.append(f"Read the text as {encoding}. If names look wrong, pass --encoding.")
    try:
        if not codecs.lookup(encoding).name.startswith("utf-8"):
            source = Source(source.read().decode(encoding).encode())
    except LookupError:
        raise InputError(
            f"--encoding is {encoding!r}. Pass a name such as utf-8, cp1252 or utf-16."
        ) from None
    return source, notes


def _open_file(path: Path, name: str) -> Source:
    if path.is_dir():
        raise InputError(f"{name} is a folder without Parquet files. Name a file in it.")
    with path.open("rb") as stream:
        if path.is_file() and path.stat().st_size > _HEAD_BYTES:
            return Source(stream.read(_HEAD_BYTES), path.absolute())
        return Source(stream.read())
