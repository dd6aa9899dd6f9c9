"""The examples of the README and the docs run, and print what the pages say they print."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
#: Commands that install, test or benchmark the project.
UPKEEP = re.compile(r"pip install|pytest|\.ci/run|benchmarks[./]|scripts/|Rscript")


def examples(page):
    """Each script with the lines that it must print: those of a block marked `text output`."""
    python, found = None, []
    for language, mark, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            if python is None:
                found.append(python := ([sys.executable, "-c", ""], []))
            python[0][2] += code
            last = python
        elif language == "sh" and not UPKEEP.search(code):
            found.append(last := (["bash", "-ec", code], []))
        elif mark.strip() == "output":
            last[1].extend(line for line in code.splitlines() if line.strip() not in ("", "..."))
    return found


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    for command, expected in examples(page):
        if command[0] == sys.executable:  # As a file, which worker processes can import.
            (tmp_path / "example.py").write_text(command[2], "utf-8")
            command[1:] = ["example.py"]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        printed = " ".join(done.stdout.split())
        assert [line for line in expected if " ".join(line.split()) not in printed] == []


def test_links():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
