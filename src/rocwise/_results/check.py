"""One test that a gate made."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from rocwise._arrays import Floats
from rocwise._inference.metric import Metric
from rocwise._metrics.cutoff_rules import Chosen, Transferred
from rocwise._results.base import Row

Status = Literal["cleared", "worse", "open", "untested"]

RARE_FAILURES = "so few cases cannot rule out rare failures that cost the margin"
WORSE = "a loss beyond the margin is shown"


@dataclass(frozen=True, eq=False)
class Check:
    """Until it is judged, it is untested and fails the gate."""

    metric: Metric
    #: The subgroup and the outcome, or None for all.
    group: Any
    outcome: Any
    difference: float
    lower: float
    upper: float
    margin: float
    #: The negative and the positive rows.
    counts: Floats
    against: Literal["reference", "baseline"] = "reference"
    status: Status = "untested"
    reason: str = ""
    failed: bool = True
    #: The name of its limits.
    interval: str | None = None
    #: That the candidate is worse by more than the margin.
    p_inferior: float = math.nan
    #: If it is open, how many times as many cases would clear it.
    growth: float = math.nan

    @property
    def of_slice(self) -> bool:
        return self.group is not None or self.outcome is not None

    @property
    def loss(self) -> float:
        return -self.metric.sign * self.difference

    @property
    def gains(self) -> list[float]:
        """The least and the most."""
        return sorted(self.metric.sign * limit for limit in (self.lower, self.upper))

    @property
    def cutoff(self) -> Literal["given", "overall", "own"] | None:
        rule = getattr(self.metric, "rule", None)
        if isinstance(rule, Chosen | Transferred):
            return "own" if isinstance(rule, Chosen) and self.group is not None else "overall"
        return None if rule is None else "given"

    def row(self) -> Row:
        names = "group outcome cutoff against difference lower upper interval margin status reason"
        needed = self.growth * self.counts.sum()
        return {
            "metric": self.metric.name,
            **{name: getattr(self, name) for name in [*names.split(), "failed"]},
            "n_positive": self.counts[1],
            "n_negative": self.counts[0],
            "n_needed": math.ceil(needed) if needed < 2**62 else None,
        }


def verdict_of(checks: Sequence[Check]) -> Literal["non-inferior", "worse", "inconclusive"]:
    if any(check.status == "worse" for check in checks):
        return "worse"
    return "inconclusive" if any(check.failed for check in checks) else "non-inferior"


def one_a_slice(checks: Iterable[Check]) -> list[Check]:
    """The first of each."""
    firsts: dict[str, Check] = {}
    for check in checks:
        if check.of_slice:
            firsts.setdefault(repr((check.group, check.outcome)), check)
    return list(firsts.values())


def worse_slices(checks: Iterable[Check]) -> list[Check]:
    """The surest check of each, with the surest first."""
    worse = (check for check in checks if check.status == "worse")
    return one_a_slice(sorted(worse, key=lambda check: check.p_inferior))
