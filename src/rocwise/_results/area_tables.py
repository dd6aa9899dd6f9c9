"""The rows of the tables of areas and of their differences, and how they are shown."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rocwise._messages import InputError, arg, listing
from rocwise._metrics.areas import Metric
from rocwise._options import Interval, check_number
from rocwise._output.summary import (
    METRIC_TITLES,
    Table,
    count_text,
    level_text,
    number,
    p_text,
    span,
    table,
)
from rocwise._results.base import Row
from rocwise._uncertainty.evidence import Difference, Evidence
from rocwise._uncertainty.findings import Finding

FOLD_CAVEAT = (
    "Estimates are means of the folds' areas. Their intervals leave out the variability of "
    "training, so differences get no interval and no test."
)
MARGIN_COLUMNS = ["margin", "p_non_inferior", "non_inferior", "p_superior", "superior"]


@dataclass(frozen=True)
class Contrasts:
    """Which models are compared, and against what margin."""

    pairs: list[tuple[int, int]]
    margin: float | None


def choose_contrasts(
    names: Sequence[str], metrics: Sequence[Metric], reference: Any, margin: Any, folded: bool
) -> Contrasts:
    if margin is not None:
        margin = check_number("margin", margin)
        if not 0 <= margin < 1:
            raise InputError(
                f"{arg.margin} is {margin!r}. Pass the loss that you can accept, from 0 to below "
                "1, such as 0.01."
            )
        if any(margin >= metric.span - 1e-12 for metric in metrics):
            raise InputError(
                f"{arg.margin} is {margin:g}, and the partial area cannot differ by more than "
                f"that, so any model would pass. Pass a smaller one, or set {arg.correct} for a "
                "scale up to 1."
            )
        if folded:
            raise InputError(
                f"{arg.margin} cannot go with {arg.fold}. {FOLD_CAVEAT} Use a held-out set."
            )
    if len(names) < 2 and (reference is not None or margin is not None):
        raise InputError(
            f"{arg.reference} and {arg.margin} compare models. Pass at least two in {arg.scores}."
        )
    if reference is None:
        return Contrasts(list(itertools.combinations(range(len(names)), 2)), margin)
    if str(reference) not in names:
        raise InputError(f"{arg.reference} is {reference!r}. Choose from {listing(names)}.")
    base = names.index(str(reference))
    return Contrasts([(model, base) for model in range(len(names)) if model != base], margin)


def each_model(
    findings: Sequence[Finding], names: Sequence[str], key: str | None
) -> Iterator[tuple[Finding, Evidence, int, Row]]:
    """Each estimate, with the start of its row. `key` names the column of groups, if any."""
    for finding, (model, name) in itertools.product(findings, enumerate(names)):
        for evidence in finding.evidence:
            start = {"model": name, "metric": evidence.metric.name}
            value = float(evidence.values[model])
            row = {
                **_keyed(finding, key),
                **start,
                "estimate": None if math.isnan(value) else value,
            }
            yield finding, evidence, model, row


def each_pair(
    finding: Finding, evidence: Evidence, names: Sequence[str], pairs: Contrasts, key: str | None
) -> Iterator[tuple[int, int, Row]]:
    for a, b in pairs.pairs:
        value = float(evidence.values[a] - evidence.values[b])
        start = {"metric": evidence.metric.name, "model_a": names[a], "model_b": names[b]}
        yield (
            a,
            b,
            {**_keyed(finding, key), **start, "difference": None if math.isnan(value) else value},
        )


def _keyed(finding: Finding, key: str | None) -> Row:
    return {key: finding.group} if key else {}


def baseline(finding: Finding, evidence: Evidence) -> float | None:
    return float(evidence.baseline) if finding.size.n_positive + finding.size.n_negative else None


def interval_columns(
    finding: Finding, evidence: Evidence, model: int, interval: Interval, conf_level: float
) -> Row:
    if finding.shortfall:
        return dict.fromkeys(["std_error", "lower", "upper"])
    lower, upper = evidence.limits(model, interval, conf_level)
    return {"std_error": evidence.std_error(model), "lower": lower, "upper": upper}


def difference_columns(difference: Difference, evidence: Evidence, conf_level: float) -> Row:
    lower, upper = difference.limits(conf_level, evidence.metric.span)
    spread = {"std_error": difference.std_error, "lower": lower, "upper": upper}
    return {"difference": difference.value, **spread}


def margin_columns(row: Row, margin: float, p_non_inferior: float, p_superior: float) -> Row:
    """One-sided tests of model_a against model_b less the margin, and plus the margin."""
    verdicts = row["lower"] > -margin, row["lower"] > margin
    values = margin, p_non_inferior, bool(verdicts[0]), p_superior, bool(verdicts[1])
    return dict(zip(MARGIN_COLUMNS, values, strict=True))


def group_text(row: Row, key: str = "group") -> str:
    name = row.get(key, "")
    return "Overall" if name is None else repr(name) if name == "Overall" else str(name)


_WORDS = ["Group", "Fold", "Model", "Metric", "Method", "Note", "Comparison", "Verdict", "Test"]
_METHOD_TITLES = {"delong": "DeLong"}


def estimates_table(caption: str, rows: Sequence[Row], conf_level: float, counts: bool) -> Table:
    shown = (
        {
            "Group": group_text(row),
            "Fold": group_text(row, "fold"),
            "Model": row["model"],
            "Metric": METRIC_TITLES[row["metric"]],
            "Estimate": number(row["estimate"]),
            f"{level_text(conf_level)} CI": span(row["lower"], row["upper"]),
            "Baseline": number(row.get("baseline")),
            "Pos.": count_text(row["n_positive"]) if counts else "",
            "Neg.": count_text(row["n_negative"]) if counts else "",
            "Method": _METHOD_TITLES.get(row.get("method") or "", row.get("method") or ""),
            "Note": row.get("note") or "",
        }
        for row in rows
    )
    return table(caption, shown, _WORDS)


def differences_table(caption: str, rows: Sequence[Row], conf_level: float) -> Table:
    shown = (
        {
            "Group": group_text(row),
            "Metric": METRIC_TITLES[row["metric"]],
            "Comparison": f"{row['model_a']} - {row['model_b']}",
            "Difference": number(row["difference"]),
            f"{level_text(conf_level)} CI": span(row["lower"], row["upper"]),
            "p": p_text(row["p_value"]),
            "Holm p": p_text(row.get("p_adjusted")),
            "Verdict": _verdict(row),
        }
        for row in rows
    )
    return table(caption, shown, _WORDS)


def _verdict(row: Row) -> str:
    if row.get("non_inferior") is None:
        return ""
    if row["superior"]:
        return "superior"
    return "non-inferior" if row["non_inferior"] else "not shown non-inferior"


def tests_table(rows: Sequence[Row]) -> Table:
    shown = (
        {
            "Test": row["test"],
            "Metric": METRIC_TITLES[row["metric"]],
            "Model": row["model"] or "",
            "Statistic": number(row["statistic"], 3),
            "df": "" if row["df"] is None else f"{row['df']:.4g}",
            "p": p_text(row["p_value"]),
            "Method": row["method"],
        }
        for row in rows
    )
    return table("Tests", shown, _WORDS)
