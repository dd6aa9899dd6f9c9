"""Change one operator or number at a time, and list the changes that no test notices.

    python scripts/mutate.py src/rocwise/_intervals/normal.py -- tests/intervals tests/core

All that follows `--` goes to pytest. No file is written: each function's code is swapped in memory,
and only the tests that reach the changed line are run. `--only FILE` repeats an earlier output.
"""

import argparse
import ast
import gc
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol

PAIRS = (
    "Add:Sub Mult:Div And:Or BitAnd:BitOr Eq:NotEq Is:IsNot In:NotIn Lt:GtE Gt:LtE "
    "min:max fmin:fmax minimum:maximum any:all argmax:argmin"
)
OPPOSITE = dict(pair.split(":")[::step] for pair in PAIRS.split() for step in (1, -1))
NEARLY = {"Lt": "LtE", "LtE": "Lt", "Gt": "GtE", "GtE": "Gt"}


def changes(node):
    """Each is a field of the node, and another value for it."""
    if isinstance(node, ast.UnaryOp):  # Twice over, it cancels.
        yield "operand", ast.UnaryOp(node.op, node.operand)
    elif other := OPPOSITE.get(type(getattr(node, "op", None)).__name__):
        yield "op", getattr(ast, other)()
    elif isinstance(node, ast.Compare):
        for table in OPPOSITE, NEARLY:
            if other := table.get(type(node.ops[0]).__name__):
                yield "ops", [getattr(ast, other)(), *node.ops[1:]]
    elif isinstance(node, ast.Constant) and isinstance(value := node.value, int | float):
        yield "value", type(value)(1 - value if value in (0, 1) else value + 1)
    elif other := OPPOSITE.get(getattr(node, "attr", None) or getattr(node, "id", None)):
        yield "attr" if isinstance(node, ast.Attribute) else "id", other


def sites(node, statement=None):
    """The nodes of a function's body, each with the lines that a test must reach."""
    for field, children in ast.iter_fields(node):
        for child in children if isinstance(children, list) else [children]:
            if isinstance(child, ast.expr | ast.stmt | ast.keyword | ast.comprehension) and (
                field not in ("annotation", "returns", "decorator_list")
            ):
                own = child if isinstance(child, ast.stmt) else statement
                yield child, range(own.lineno, getattr(child, "end_lineno", own.end_lineno) + 1)
                yield from sites(child, own)


def compiled(function, path):
    module = ast.parse("class Holder: pass")  # Only in a class does `super()` compile as it did.
    module.body[0].body = [function]
    codes = compile(ast.fix_missing_locations(module), path, "exec").co_consts[0].co_consts
    return next(own for own in codes if isinstance(own, CodeType) and own.co_name == function.name)


class Mutator:
    def __init__(self, paths, only):
        self.trees = {str(own.resolve()): ast.parse(own.read_text("utf-8")) for own in paths}
        self.only, self.reach, self.seconds = only, {}, {}

    def passes(self, item, limit):
        for own in self.caches:
            own.cache_clear()
        signal.setitimer(signal.ITIMER_REAL, limit)
        passed = item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        signal.setitimer(signal.ITIMER_REAL, 0)
        return passed

    def pytest_runtest_protocol(self, item):
        return not any(report.failed for report in runtestprotocol(item, log=False))

    def measure(self, item):
        def trace(frame, event, _):
            if frame.f_code.co_filename not in self.trees:
                return None
            self.reach.setdefault((frame.f_code.co_filename, frame.f_lineno), set()).add(item)
            return trace

        start = time.perf_counter()
        sys.settrace(trace)
        passed = self.passes(item, 0)
        sys.settrace(None)
        self.seconds[item] = time.perf_counter() - start
        if not passed:
            pytest.exit(f"{item.nodeid} fails without any change")

    def survivors(self, path, function, live):
        kills, original = Counter(), live.__code__
        for node, lines in sites(function):
            for field, other in changes(node):
                before, text = getattr(node, field), ast.unparse(node)
                setattr(node, field, other)
                name = f"{Path(path).name} {function.name} +{node.lineno - function.lineno}"
                name += f":{node.col_offset} {text[:60]} -> {ast.unparse(node)[:60]}"
                if self.only is None or name in self.only:
                    live.__code__ = compiled(function, path)
                    items = set().union(*(self.reach.get((path, line), ()) for line in lines))
                    order = sorted(items, key=lambda own: (-kills[own], self.seconds[own]))
                    failed = (
                        own for own in order if not self.passes(own, 5 + 5 * self.seconds[own])
                    )
                    kills[killer := next(failed, None)] += 1
                    live.__code__ = original
                    yield None if killer else name
                setattr(node, field, before)

    def pytest_runtestloop(self, session):
        signal.signal(signal.SIGALRM, lambda *_: pytest.fail("It hangs."))
        self.caches = []
        self.passes(session.items[0], 0)
        modules = [m for m in sys.modules.values() if getattr(m, "__file__", "") in self.trees]
        self.caches = [x for m in modules for x in vars(m).values() if hasattr(x, "cache_clear")]
        for item in session.items:
            self.measure(item)
        functions = (own for own in gc.get_objects() if type(own) is FunctionType)
        live = {(f.__code__.co_filename, f.__code__.co_firstlineno): f for f in functions}
        gc.freeze()
        for path, tree in self.trees.items():
            found = []
            for top in tree.body:
                for own in top.body if isinstance(top, ast.ClassDef) else [top]:
                    if isinstance(own, ast.FunctionDef):
                        first = (own.decorator_list or [own])[0].lineno
                        found += self.survivors(path, own, live[path, first])
            left = list(filter(None, found))
            print(*left, f"# {Path(path).name}: {len(left)} of {len(found)}", sep="\n", flush=True)
        return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--only", type=lambda name: set(Path(name).read_text("utf-8").splitlines()))
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:split])
    options = ["-qs", "--tb=no", "-p", "no:cacheprovider", *sys.argv[split + 1 :]]
    sys.exit(pytest.main(options, plugins=[Mutator(given.files, given.only)]))
