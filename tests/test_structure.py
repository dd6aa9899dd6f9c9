"""Imports flow one way, and the docstrings' examples run."""

import ast
import doctest
from pathlib import Path

import pytest

import rocwise as rw

PACKAGE = Path(rw.__file__).parent
LAYERS = [
    "_arrays _messages _progress _threads _version",
    "_options",
    "_ranking",
    "_metrics _sample",
    "_files _resampling",
    "_uncertainty",
    "_distributed _output",
    "_results",
    "_analyses",
    "_cli",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}


def imported(node):
    """The parts of rocwise that the code imports when it runs."""
    if isinstance(node, ast.ImportFrom) and node.module.startswith("rocwise."):
        yield node.module.split(".")[1]
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


def test_imports_run_downward():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            others = set(imported(ast.parse(path.read_text("utf-8")))) - {part}
            upward += [(path.name, other) for other in others if HEIGHT[other] >= HEIGHT[part]]
    assert upward == []


@pytest.mark.parametrize("name", [name for name in rw.__all__ if name[0].islower()])
def test_docstring_examples(name):
    (example,) = doctest.DocTestFinder().find(getattr(rw, name))
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted
    assert not outcome.failed
