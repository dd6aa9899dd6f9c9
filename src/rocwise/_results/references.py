"""The works that a methods paragraph can cite."""

import re
from functools import cache
from importlib.resources import files

from rocwise._version import __version__

ROCWISE = (
    f"rocwise, version {__version__}: inference for classifiers and diagnostic tests. Python "
    "software. Please cite it by this name and version."
)


@cache
def _works() -> dict[str, re.Pattern[str]]:
    """Each one's entry, and how a sentence cites it: the first author, and soon the year."""
    entries = (files("rocwise") / "_data" / "references.txt").read_text("utf-8").splitlines()
    years = (re.findall(r" (\d{4})[;:]", entry)[0] for entry in entries)
    return {
        entry: re.compile(rf"{entry.split()[0]}[^\d.;]{{0,45}}{year}")
        for entry, year in zip(entries, years, strict=True)
    }


def cited_in(methods: str) -> list[str]:
    return [ROCWISE, *(entry for entry, citation in _works().items() if citation.search(methods))]


def citation_ends(text: str) -> set[int]:
    return {found.end() for citation in _works().values() for found in citation.finditer(text)}
