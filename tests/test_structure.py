"""Imports flow one way, and the docstrings' examples run."""

import ast
import doctest
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import rocwise as rw
from rocwise._inference.metric import Metric
from rocwise._metrics.registry import METRICS

PACKAGE = Path(rw.__file__).parent
LAYERS = [
    "_lazy _messages _progress _threads _version",
    "_arrays _options",
    "_ranking",
    "_study _resampling",
    "_files _inference",
    "_metrics _report",
    "_intervals",
    "_dask _results",
    "_api _proc",
    "_cli",
    "_app",
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names.split()}
SOURCES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")
}


def imported(tree):
    """The parts of rocwise that the code imports, if only for their types."""
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return {node.module.split(".")[1] for node in nodes if node.module.startswith("rocwise.")}


def test_imports_run_downward():
    upward = []
    for path, tree in SOURCES.items():
        part = path.parts[0].removesuffix(".py")
        if not part.startswith("__"):
            upward += [(path, to) for to in imported(tree) - {part} if HEIGHT[to] >= HEIGHT[part]]
    assert upward == []


def test_no_files_import_each_other_in_a_circle():
    """Even inside a function, or only for types."""
    modules = {
        ".".join(["rocwise", *path.with_suffix("").parts]).removesuffix(".__init__"): tree
        for path, tree in SOURCES.items()
    }
    graph = {name: set() for name in modules}
    for name, tree in modules.items():
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)):
            each = (f"{node.module}.{alias.name}" for alias in node.names)
            graph[name] |= {own if own in modules else node.module for own in each}
    assert set(TopologicalSorter(graph).static_order()) >= set(modules)


def test_a_metric_declares_little():
    members = {name for name in [*dir(Metric), *Metric.__annotations__] if name[0] != "_"}
    assert len(members) <= 20


def test_renderers_import_nothing_that_computes():
    used = set().union(*(imported(t) for path, t in SOURCES.items() if path.parts[0] == "_report"))
    assert used <= {"_report", "_arrays", *LAYERS[0].split()}


def test_only_a_metric_knows_which_metric_it_is():
    known = {word for kind in METRICS for word in (kind.__name__, repr(kind.name))}
    tests = [
        (path, ast.unparse(node))
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if path.parts[0] != "_metrics"
        and (
            isinstance(node, ast.Compare)
            or getattr(getattr(node, "func", None), "id", "") == "isinstance"
        )
        and known & {ast.unparse(part) for part in ast.walk(node)}
        and "focus" not in ast.unparse(node)
    ]
    assert tests == []


@pytest.mark.parametrize("name", [name for name in rw.__all__ if name[0].islower()])
def test_docstring_examples(name):
    (example,) = doctest.DocTestFinder().find(getattr(rw, name))
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert outcome.attempted
    assert not outcome.failed
