"""The result of `gate`. Its verdict, sentence, report and JSON all come from its checks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from rocwise._lazy import lazy
from rocwise._report import markdown
from rocwise._report.document import Document, printable
from rocwise._report.numbers import rounding
from rocwise._report.report import REPORT_ROWS, SCREEN_ROWS
from rocwise._results.base import CohortResult, Row
from rocwise._results.check import Check, verdict_of, worse_slices
from rocwise._results.comparison import Comparison
from rocwise._results.disagreements import OTHER
from rocwise._results.frames import frame_of
from rocwise._results.gate_checks import Checker
from rocwise._results.gate_wording import GateWording
from rocwise._results.references import cited_in
from rocwise._study.cohort import Cohort

if TYPE_CHECKING:
    import polars as pl

    from rocwise._report.plots.canvas import Picture


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Gate(CohortResult):
    """Whether a candidate model may replace the reference. It is true if the candidate passed."""

    reference: str
    candidate: str
    #: As it was given: a number, or a dict by metric.
    margin: float | dict[str, float]
    #: The estimates, differences and figures.
    comparison: Comparison
    _checker: Checker
    _checks: list[Check]

    @property
    def passed(self) -> bool:
        return not any(check.failed for check in self._checks)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> Literal["non-inferior", "worse", "inconclusive"]:
        return verdict_of(self._checks)

    @property
    def _wording(self) -> GateWording:
        return GateWording(self.comparison, self._checks, self.candidate, self.reference)

    @lazy
    def sentence(self) -> str:
        """The verdict, and what decided it."""
        sentence = self._wording.verdict()
        if self._checker.interval not in OTHER:
            return sentence
        interval, which = OTHER[self._checker.interval]
        other = verdict_of(replace(self._checker, interval=interval).checks())
        return sentence + (
            f" With {which}, the verdict would be: {other}." * (other != self.verdict)
        )

    @lazy
    def checks(self) -> "pl.DataFrame":
        """A row for each test, with its `status` and `reason`, and whether it `failed` the gate."""
        rows = [check.row() for check in self._checks]
        names = (name for name in rows[0] if name != "outcome" or self._cohort.n_outcomes)
        return frame_of({name: [row[name] for row in rows] for name in names})

    @property
    def methods(self) -> str:
        """A paragraph for a paper, with the version and the seed."""
        return " ".join([self.comparison.methods, *self._wording.methods()])

    @property
    def references(self) -> list[str]:
        """rocwise, and the works that `methods` cites."""
        return cited_in(self.methods)

    def _with_cohort(self, cohort: Cohort) -> Self:
        return replace(self, _cohort=cohort, comparison=self.comparison._with_cohort(cohort))

    def _tables(self) -> Mapping[str, list[Row]]:
        return {**self._own_tables(), **self.comparison._tables()}

    def _all_tables(self) -> Mapping[str, list[Row]]:
        return {**self._own_tables(), **self.comparison._all_tables()}

    def _own_tables(self) -> Mapping[str, list[Row]]:
        return {"gate": [self._verdict()], "checks": self.checks.to_dicts()}

    def _verdict(self) -> Row:
        names = "passed", "verdict", "sentence", "candidate", "reference"
        return {name: getattr(self, name) for name in names}

    def _record(self) -> Row:
        record, checks = self._verdict() | {"margin": self.margin}, self.checks.to_dicts()
        if any(own.of_slice for own in self._checks):
            rows = dict(zip(self._checks, checks, strict=True))
            record["worse_slices"] = [
                rows[own] | {"at_overall_cutoffs": own.cutoff == "overall"}
                for own in worse_slices(self._checks)
            ]
        return record | {"checks": checks} | self.comparison._record()

    def flat(self) -> dict[str, float]:
        return {"passed": float(self.passed), **super().flat()}

    def _document(self, most_rows: int = REPORT_ROWS) -> Document:
        # The sentence names the files' columns already.
        document = self.comparison._with_cohort(replace(self._cohort, sources={}))._document(
            most_rows
        )
        return replace(
            document,
            title="Release gate",
            facts=[self.sentence, *document.facts],
            tables=[self._wording.table(), *document.tables],
            methods=self.methods,
            references=self.references,
            n_leading=document.n_leading + 1,
        )

    def to_markdown(self, *, digits: int | None = None) -> str:
        with rounding(digits):
            document = self._finished(SCREEN_ROWS)
            lead = markdown.escape(printable(self.sentence))
        return f"**{lead}**\n\n{markdown.render(replace(document, facts=document.facts[1:]))}"

    def _pictures(self) -> Iterator["Picture"]:
        return self.comparison._pictures()

    def _chosen_pictures(self, **options: Any) -> Iterator["Picture"]:
        return self.comparison._chosen_pictures(**options)
