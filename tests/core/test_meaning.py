"""Nothing is guessed about what the data mean, and no row is merged or lost unseen."""

import datetime as dt
import json
import uuid
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocwise as rw

Y = np.repeat([0, 1], 5)
P = np.array([0.1, 0.2, 0.4, 0.6, 0.9, 0.3, 0.5, 0.7, 0.8, 0.95])
Q = np.array([0.2, 0.1, 0.3, 0.7, 0.5, 0.6, 0.4, 0.9, 0.8, 0.85])
FUNCTIONS = [rw.compare, rw.auc_boot, rw.auc_delong, rw.cutoffs]

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")


def areas(labels, scores, **options):
    return rw.auc_delong(labels, scores, **options).observed["estimate"].to_list()


def coded(negative, positive):
    return [positive if y else negative for y in Y]


class TestThePositiveClass:
    @pytest.mark.parametrize("form", [list, pd.Categorical, pl.Series, pa.array])
    @pytest.mark.parametrize(
        "pair", [(0, 1), (-1, 1), (0, 2), (0.0, 0.5), (False, True), ("0", "1"), ("-1", "+1")]
    )
    def test_is_plain_against_0_or_minus_1(self, pair, form):
        assert areas(form(coded(*pair)), P) == [0.72]

    @pytest.mark.parametrize("form", [list, pd.Categorical, pl.Series, pa.array])
    @pytest.mark.parametrize(
        "pair", [(2, 1), (1, 2), (2.0, 4.0), (-1, 0), (-2, 1), ("2", "1"), ("1.0", "2.0")]
    )
    def test_is_otherwise_asked_for(self, pair, form):
        labels = form(coded(*pair))
        with pytest.raises(ValueError, match="Name it with `positive`"):
            areas(labels, P)
        assert areas(labels, P, positive=pair[1]) == areas(labels, P, negative=pair[0]) == [0.72]

    @pytest.mark.parametrize("function", FUNCTIONS)
    def test_is_asked_for_everywhere(self, function):
        with pytest.raises(ValueError, match="Name it with `positive`"):
            function(2 - Y, -P)

    @pytest.mark.parametrize("pair", [(1, 2), ("1", "2")])
    def test_is_the_second_level_in_proc(self, pair):
        assert rw.roc(coded(*pair), P).levels == pair
        assert rw.roc_test(coded(*pair), P, Q).estimate[0] == 0.72

    def test_true_and_1_are_one_class(self):
        assert areas([0, False, 0.0, 0, 0, True, 1, 1.0, 1, 1], P) == [0.72]


class TestTwoColumnsThatAddUpTo1:
    @pytest.mark.parametrize(
        "scores",
        [
            ["p0", "p1"],
            ["p1", "other", "p0"],
            {"no": "p0", "yes": P},
            [1 - P, P],
            [(1 - P).astype(np.float32), P.astype(np.float32)],
            [[None, *(1 - P[1:])], P],
            [(1 - P / 7).round(3), (P / 7).round(5)],
            [1 - P / 1e5, P / 1e5],
            np.array([1 - P, P]).T,
            np.array([1 - P, P]).T.tolist(),
            np.array([1 - P.round(), P.round()]).T,
            pl.DataFrame({"p0": 1 - P, "p1": P}),
        ],
    )
    @pytest.mark.parametrize("function", FUNCTIONS)
    def test_are_refused(self, function, scores):
        with pytest.raises(ValueError, match=r"add up to 1.*predict_proba"):
            function(Y, scores, data={"p0": 1 - P, "p1": P, "other": Q})

    @pytest.mark.parametrize(
        "scores",
        [
            {"a": P > 0.5, "b": P <= 0.5},
            {"a": P.round(), "b": 1 - P.round()},
            {"a": P * 10, "b": 1 - P * 10},
            {"a": P, "b": np.where(P == 0.2, 0.5, 1 - P)},
            {"a": 0.5 + P / 1e4, "b": 0.5 + Q / 1e4},
            {"a": P * 0 + 0.5, "b": P * 0 + 0.5},
            {"a": P / 2, "b": Q / 2, "c": 1 - P / 2 - Q / 2},
        ],
    )
    def test_are_not_confused_with_other_scores(self, scores):
        assert areas(Y, scores) == [areas(Y, score)[0] for score in scores.values()]

    def test_are_used_once_their_directions_are_named(self):
        assert areas(Y, {"p0": 1 - P, "p1": P}, lower_is_positive="p0") == [0.72, 0.72]


class TestDroppedRows:
    @pytest.mark.parametrize("argument", ["cluster", "fold"])
    @pytest.mark.parametrize("missing", ["drop", "raise", "worst"])
    @pytest.mark.parametrize("gap", [None, np.nan, "", pd.NA, pd.NaT])
    def test_a_missing_id_is_an_error(self, argument, missing, gap):
        data = {"y": [0, 1] * 6, "s": range(12), "id": [gap if i % 3 else i for i in range(12)]}
        message = rf"`{argument}` \('id'\) is missing in 8 of the rows, first at position 1.*Give"
        with pytest.raises(ValueError, match=message):
            rw.compare("y", "s", data=data, missing=missing, **{argument: "id"})

    def test_a_row_that_is_not_used_needs_no_id(self):
        labels, scores, weights = [*Y, None, 1, 2, 0], [*P, 1, None, 1, 1], [1] * 13 + [0]
        options = {"cluster": [*range(10), *[None] * 4], "positive": 1, "negative": 0}
        assert areas(labels, scores, weights=weights, **options) == [0.72]

    @pytest.mark.parametrize("by_name", [True, False])
    def test_each_column_is_named_with_its_count(self, by_name, tmp_path):
        data = pd.DataFrame(
            {
                "died": [*Y, None, 1, 0, 1, 1],
                "crp": [*P, 1, None, None, 1, 1],
                "age": [*Q, 1, None, 1, 1, 1],
                "whole": 1.0,
                "w": [1] * 13 + [0, 0],
            }
        )
        pick = (lambda name: name) if by_name else data.get
        scores = {"CRP": pick("crp"), "age": pick("age"), "whole": pick("whole")}
        result = rw.compare(pick("died"), scores, data=data, weights=pick("w"), boot_n=50)
        gaps = (
            "3 rows with a missing value (1 positive, 1 negative, 1 unlabelled; "
            "2 in 'crp', 1 in 'age', 1 in 'died')"
        )
        zeros = "2 rows with a weight of zero (2 positive, 0 negative; 2 in 'w')"
        assert f"Dropped {gaps}, for all models." in result.warnings
        for text in " ".join(str(result).split()), result.methods:
            assert gaps in text
            assert zeros in text
        result.save(tmp_path / "result.json")
        assert json.loads((tmp_path / "result.json").read_text())["dropped"][0] == {
            "reason": "a missing value",
            "n_positive": 1,
            "n_negative": 1,
            "n_other": 1,
            "columns": {"crp": 2, "age": 1, "died": 1},
        }

    def test_series_of_one_name_go_by_their_models(self):
        old, new = pd.Series([None, *P[1:]], name="p"), pd.Series([None, None, *Q[2:]], name="p")
        assert "2 in 'new', 1 in 'old'" in rw.auc_delong(Y, {"old": old, "new": new}).warnings[0]

    def test_roc_names_the_columns_too(self):
        gap = [None, *P[1:]]
        assert "1 in 'crp'" in str(rw.roc("y ~ crp", {"y": Y, "crp": gap}))
        assert "1 in 'cases'" in str(rw.roc(controls=Q, cases=gap))

    def test_rows_of_another_label_are_not_unlabelled(self):
        labels, scores = [1, 1, 1, 1, 3, 3, 3, 2, 2], [1, 2, 4, None, 3, 5, 6, None, 7]
        for result, name in [
            (rw.auc_delong(labels, scores, positive=3, negative=1), "m1"),
            (rw.roc(labels, scores, levels=[1, 3]), "score"),
        ]:
            assert (
                f"dropped: 1 row with a missing value (0 positive, 1 negative; 1 in {name!r}); "
                "2 rows with another label (2 in 'labels')."
            ) in " ".join(str(result).split())

    def test_rows_in_no_subgroup_are_counted(self):
        result = rw.auc_delong(Y, P, by=pl.Series("site", ["a", "a", None, "a", None] * 2))
        assert "Rows in no subgroup, which count overall only: 4." in str(result)
        assert "`by` ('site') is missing in 4 of the rows" in result.warnings[0]
        with pytest.raises(ValueError, match="`by` is missing in every row"):
            rw.auc_delong(Y, P, by=[None] * 10)


TICKS = np.array([0, 1, 1000]) + 1_700_000_000 * 10**9
NANOSECONDS, DURATIONS = TICKS.astype("M8[ns]"), TICKS.astype("m8[ns]")
BERLIN = ZoneInfo("Europe/Berlin")
#: The first two are both at 2:30, as the clocks go back.
AUTUMN = pd.date_range("2023-10-29 00:30", periods=3, freq="h", tz="UTC").tz_convert(BERLIN)
LONG = [2**60, 2**60 + 1, 2**60 + 2]
DECIMALS = [Decimal(f"1.{i:025}") for i in range(3)]
BYTES = [b"\xff", b"\\xff", b"\xff\n"]
SINGLES = np.float32(1) + np.arange(3, dtype=np.float32) * np.float32(2**-23)
DATES = [dt.date(2024, 1, day) for day in (1, 2, 3)]
PERIODS = pd.period_range("2024-01", periods=3, freq="M")
INTERVALS = pd.IntervalIndex.from_breaks([1, 1 + 1e-12, 1 + 2e-12, 2])
IN_OBJECTS = {
    "1 and text": [1, "1", 2],
    "true and 1": [True, 1, 0],
    "true and text": ["True", True, 1.0],
    "bytes and text": [b"a", "a", b" "],
    "bytes": BYTES,
    "nul": ["a\0b", "a\0c", "a"],
    "long": LONG,
    "long and float": [*LONG[:2], 0.5],
    "huge": [2**130, 2**130 + 1, 1],
    "decimals": DECIMALS,
    "dates": DATES,
    "date and midnight": [DATES[0], dt.datetime(2024, 1, 1), "2024-01-01"],
    "times": [dt.time(9, 0, 0, i) for i in range(3)],
    "folds": list(AUTUMN.to_pydatetime()),
    "zones": [dt.datetime(2024, 1, 1, tzinfo=zone) for zone in (None, dt.UTC, BERLIN)],
    "numpy times": list(NANOSECONDS),
    "numpy durations": list(DURATIONS),
    "timestamps": list(pd.DatetimeIndex(NANOSECONDS)),
    "uuids": [uuid.UUID(int=i) for i in range(3)],
    "tuples": [(1, "a"), (1, "b"), (2, "a")],
}
IN_ARROW = {
    "nanoseconds": pa.array(NANOSECONDS),
    "offset": pa.array(TICKS, pa.timestamp("ns", "+05:30")),
    "autumn": pa.array(AUTUMN),
    "durations": pa.array(DURATIONS),
    "times": pa.array([0, 1, 1000], pa.time64("ns")),
    "milliseconds": pa.array([0, 1, 1000], pa.time32("ms")),
    "dates": pa.array(DATES),
    "date64": pa.array(DATES, pa.date64()),
    "long": pa.array(LONG),
    "unsigned": pa.array([2**64 - 1, 2**64 - 2, 1], pa.uint64()),
    "decimals": pa.array(DECIMALS),
    "wide decimals": pa.array(DECIMALS, pa.decimal256(50, 25)),
    "bytes": pa.array(BYTES),
    "singles": pa.array(SINGLES),
    "nul": pa.array(IN_OBJECTS["nul"]),
    "dictionary": pa.array([0, 1, 1000], pa.time64("ns")).dictionary_encode(),
}
IN_PANDAS = {
    "nanoseconds": NANOSECONDS,
    "autumn": AUTUMN,
    "zoned": pd.DatetimeIndex(NANOSECONDS, tz="UTC"),
    "durations": DURATIONS,
    "periods": PERIODS,
    "intervals": INTERVALS,
    "long": pd.array(LONG, "Int64"),
    "singles": SINGLES,
    "nul": pd.array(IN_OBJECTS["nul"], "string[python]"),
}
NOT_IN_POLARS = "offset", "wide decimals", "dictionary"
#: Six rows for each of three values, and then a row without one.
ROWS = [0, 1, 2] * 6 + [None]
LABELS, SCORES = [0] * 9 + [1] * 9, np.arange(18) * 7 % 18


def in_pandas(values):
    return pd.Series(values).reindex([-1 if row is None else row for row in ROWS]).array


def id_columns():
    for name, values in IN_OBJECTS.items():
        column = [None if row is None else values[row] for row in ROWS]
        yield pytest.param(column, id=f"list {name}")
        yield pytest.param(pd.Series(column, dtype=object), id=f"object {name}")
    for name, values in IN_ARROW.items():
        column = values.take(pa.array(ROWS))
        yield pytest.param(pa.chunked_array([column[:5], column[5:]]), id=f"arrow {name}")
        yield pytest.param(pd.Series(pd.arrays.ArrowExtensionArray(column)), id=f"backed {name}")
        if name not in NOT_IN_POLARS:
            yield pytest.param(pl.Series(column), id=f"polars {name}")
    for name, values in IN_PANDAS.items():
        column = pd.Series(in_pandas(values))
        yield pytest.param(column, id=f"pandas {name}")
        if name != "nul":  # pandas merges these itself
            yield pytest.param(column.astype("category"), id=f"category {name}")
            yield pytest.param(pa.array(column), id=f"converted {name}")
    for values in NANOSECONDS, DURATIONS, np.array([1, 2, 12], "m8[M]"), np.array(BYTES):
        hidden = [row is None for row in ROWS]
        column = np.ma.MaskedArray(values[[row or 0 for row in ROWS]], hidden)
        yield pytest.param(column, id=f"numpy {values.dtype}")
    yield pytest.param(pl.DataFrame({"id": pl.Series(LONG)[ROWS[:-1]].extend_constant(None, 1)}))


class TestValuesThatDiffer:
    @pytest.mark.parametrize("column", list(id_columns()))
    def test_stay_apart(self, column):
        labels, scores = [*LABELS, None], [*SCORES, 0]
        expected = sorted(areas(LABELS, SCORES, by=ROWS[:-1]))
        result = rw.compare([*LABELS, 1], scores, by=column, metrics="roc_auc")
        names = result.estimates["group"].drop_nulls().to_list()
        assert len({str(name).strip() for name in names}) == 3
        assert all(str(name) in str(result) for name in names if str(name).isprintable())
        assert sorted(areas(labels, scores, by=column)) == expected
        for role in "cluster", "fold":
            found = rw.auc_delong(labels, scores, **{role: column})
            assert found.cov == pytest.approx(rw.auc_delong(labels, scores, **{role: ROWS}).cov)
            with pytest.raises(ValueError, match="missing in 1 of the rows, first at position 18"):
                rw.auc_delong([*LABELS, 1], scores, **{role: column})

    @pytest.mark.parametrize(
        ("values", "names"),
        [
            (np.array([0.3, 0.1, 0.2], np.float32), [0.1, 0.2, 0.3]),
            ([Decimal("10.5"), Decimal("2"), Decimal("0.1")], [0.1, 2.0, 10.5]),
            ([1, "1", "a"], ["'1'", "'a'", "1"]),
            ([b"b", b"a", b"c"], ["a", "b", "c"]),
            (pd.Categorical([1, 2, 3], [3, 2, 1], ordered=True), [3, 2, 1]),
            (pd.to_timedelta([240, 36, 48], "h"), ["36 hours", "2 days", "10 days"]),
            (pd.DatetimeIndex(DATES), ["2024-01-01", "2024-01-02", "2024-01-03"]),
            (np.array(DATES, ">M8[D]"), ["2024-01-01", "2024-01-02", "2024-01-03"]),
            (AUTUMN, [f"2023-10-29T{time}00" for time in ("02:30 +02", "02:30 +01", "03:30 +01")]),
            (pd.IntervalIndex.from_breaks([0, 5, 10, 20]), ["(0, 5]", "(5, 10]", "(10, 20]"]),
        ],
    )
    def test_are_named_in_their_own_order(self, values, names):
        column = values * 6 if isinstance(values, list) else values.take(ROWS[:-1])
        assert rw.auc_delong(LABELS, SCORES, by=column).observed["group"].to_list()[1:] == names

    def test_equal_numbers_and_stray_spaces_are_one(self):
        ids = [7, "a", 1, 7.0, "a ", np.int8(1)] * 3
        assert "in 3 clusters" in str(rw.auc_delong(LABELS, SCORES, cluster=ids))

    @pytest.mark.parametrize(
        "form",
        [
            lambda values: values,
            pa.array,
            lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
        ],
    )
    def test_ordered_integer_categories_rank_in_their_order(self, form):
        grades = pd.Categorical([3, 3, 3, 2, 1, 3, 2, 1, 1, 1], [3, 2, 1], ordered=True)
        assert areas(Y, form(grades)) == areas(Y, grades.codes) == [0.74]
        assert rw.roc(Y, form(grades), direction="<").auc == 0.74
