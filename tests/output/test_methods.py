"""The methods paragraph, and the works that it cites."""

import ast
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import rocwise as rw
from rocwise._results.references import ROCWISE, cited_in

PACKAGE = Path(rw.__file__).parent
ENTRIES = (PACKAGE / "_data" / "references.txt").read_text("utf-8").splitlines()
NAME = r"[A-Z][^\W\d]+(?:-\w+)?"
CITATION = re.compile(rf"({NAME})(?:, {NAME})*(?: and {NAME})?(?:'s)? \(?((?:19|20)\d\d)\b")


def phrases():
    """All the package's strings but its docstrings."""
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
        yield from (value for value in constants if isinstance(value, str))


def test_each_citation_has_one_entry_and_each_entry_is_cited():
    cited = set()
    for found in (found for phrase in phrases() for found in CITATION.finditer(phrase)):
        _, entry = cited_in(found[0])
        assert re.match(rf"{found[1]} .* {found[2]}[;:]", entry)
        cited.add(entry)
    assert cited == set(ENTRIES)


def test_a_paragraph_cites_each_work_once_and_lists_it(studies):
    for result in studies.values():
        counts = Counter(CITATION.findall(result.methods))
        assert set(counts.values()) == {1}
        assert result.references[0] == ROCWISE
        assert len(result.references) == 1 + len(counts)
        for opening in "Cut-offs were", "The 95% confidence intervals are", "seed 1":
            assert result.methods.count(opening) <= 1


def test_an_adjustment_is_named_only_if_there_is_one(studies):
    named = {name for name, result in studies.items() if "Holm" in result.methods}
    assert named == {"biomarkers", "slices"}


def test_the_outcome_and_the_groups_are_named(data):
    table = {"died": np.where(data[0], "yes", "no"), "site": ["a", "b"] * 60, **data[1]}
    methods = rw.compare("died", "m1", data=table, by="site", metrics="roc_auc").methods
    assert "The outcome was 'died', with 'yes' as positive and 'no' as negative." in methods
    assert "The subgroups of 'site' were 'a', 'b'." in methods


def labelled_delong(result, ax):
    return [
        "Intervals: DeLong" in " ".join(repr(result).split("Paired")[0].split()),
        "DeLong" in result.plot(ax=ax, band=None).get_legend().get_title().get_text(),
        "are DeLong intervals" in result.methods,
    ]


def test_wald_limits_of_the_roc_area_are_called_delongs(data, ax):
    result = rw.compare(*data, metrics="roc_auc", interval="wald")
    curves = [rw.roc(data[0], scores) for scores in data[1].values()]
    limits = [rw.ci_auc(curve).conf_int for curve in curves]
    assert np.allclose(result.estimates.select("lower", "upper").rows(), limits)
    gaps = result.differences.select("lower", "upper").row(0)
    assert gaps == pytest.approx(rw.roc_test(*curves).conf_int)
    assert all(labelled_delong(result, ax))
    assert "by DeLong's test." in result.methods
    assert "Areas, DeLong limits" in repr(rw.auc_delong(*data))


@pytest.mark.parametrize(
    "options",
    [
        {"interval": "auto"},
        {"interval": "logit"},
        {"method": "bootstrap", "boot_n": 200, "seed": 1},
        {"cluster": np.arange(120) // 2},
        {"weights": np.resize([1.0, 2.0, 2.5], 120)},
        {"fold": np.arange(120) % 3},
    ],
)
def test_no_other_limits_are(data, ax, options):
    result = rw.compare(*data, **{"metrics": "roc_auc", "interval": "wald"} | options)
    assert not any(labelled_delong(result, ax))
