"""The examples of the README and the docs run, and print what the pages say they print."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"\| `((?:compare|cutoffs|gate)\b[^`]*)`")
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


@pytest.mark.parametrize("call", CALL.findall((ROOT / "docs" / "questions.md").read_text("utf-8")))
def test_questions(call, tmp_path):
    rng, rows = np.random.default_rng(1), np.arange(400)
    ill = rows % 2
    shifts = {"new": 2.5, "old": 1.5, "r1": 1.5, "r2": 2.0, "r3": 2.5}
    risks = {name: 1 / (1 + np.exp(rng.normal(1 - shift * ill))) for name, shift in shifts.items()}
    design = {
        "site": rng.choice(["Leeds", "York"], rows.size),
        "sex": rng.choice(["F", "M"], rows.size),
        "patient": rows // 4,
        "weight": 1 + rng.random(rows.size),
        "n": 1 + rows % 3,
        "fold": rows % 5,
    }
    pl.DataFrame({"ill": ill} | risks | design).write_csv(tmp_path / "study.csv")
    command, *options = call.split()
    scores = [] if command == "gate" else ["--scores", "new", "old"]
    arguments = [command, "study.csv", "--label", "ill", *scores, *options]
    done = subprocess.run(
        [sys.executable, "-m", "rocwise", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "new" in done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings}


def test_links():
    links = [
        (page.parent / (path or page.name), anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    ]
    assert links
    assert [path for path, _ in links if not path.exists()] == []
    assert [(path, to) for path, to in links if to and to not in anchors(path)] == []
