"""Every shape of labels and scores gives the answer of plain arrays, or a clear error."""

import copy
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocwise as rw

Y = [0, 0, 1, 0, 1, 1, 0, 1]
S = [1, 4, 3, 2, 6, 5, 7, 8]
AUC = (2 + 3 + 3 + 4) / 16
WORDS = ["yes" if y else "no" for y in Y]
GRADES = list("hgfedcba")
GRADED = [GRADES[s - 1] for s in S]


def aucs(labels, scores, **options):
    observed = rw.auc_delong(labels, scores, **options).observed
    return dict(observed.select("model", "estimate").rows())


@pytest.mark.parametrize(
    "labels",
    [
        Y,
        tuple(Y),
        np.array(Y, bool),
        np.array(Y, np.float32),
        np.array(Y)[:, None],
        [2 * y - 1 for y in Y],
        [str(y) for y in Y],
        WORDS,
        [" No", "NO", "yes ", "no", "Yes", "YES", "no", "yes"],
        ["case" if y else "control" for y in Y],
        ["not healthy" if y else "healthy" for y in Y],
        np.array(WORDS),
        np.array(WORDS, "S"),
        np.array(WORDS, object),
        *([np.array(WORDS, "T")] if hasattr(np.dtypes, "StringDType") else []),
        *(pd.Series(Y, dtype=dtype) for dtype in ("Int8", "boolean", object, "int64[pyarrow]")),
        *(pd.Series(WORDS, dtype=dtype) for dtype in ("category", "string", object, None)),
        pd.Categorical(WORDS, ["yes", "unused", "no"]),
        pd.Index(WORDS),
        *(pl.Series(WORDS, dtype=t) for t in (pl.String, pl.Categorical, pl.Enum(["yes", "no"]))),
        pl.Series(Y).cast(pl.Boolean),
        pa.array(WORDS),
        pa.chunked_array([WORDS[:3], WORDS[3:]]).dictionary_encode(),
    ],
)
def test_labels(labels):
    assert aucs(labels, S) == {"m1": AUC}


@pytest.mark.parametrize(
    "scores",
    [
        *(np.array(S, dtype) for dtype in ("f2", "f4", ">f8", "u1", ">i4", object, np.longdouble)),
        np.array(S) + 2**62,
        np.array(S, np.uint64) + np.uint64(2**63 - 4),
        [s + 10**30 for s in S],
        [0.5] + [s + 2**60 for s in S[1:]],
        [Decimal(f"1.{s:030}") for s in S],
        [-np.inf, 4, 3, 2, 6, 5, 7, np.inf],
        np.array([S, S]).T[:, 0],
        pd.Series(S, dtype="Float64"),
        pd.Series([s + 2**62 for s in S], dtype="Int64"),
        pd.Categorical(GRADED, GRADES, ordered=True),
        pl.Series(GRADED, dtype=pl.Enum(GRADES)),
        pl.Series(S).cast(pl.Decimal(9, 2)),
        pa.array(S),
        pa.DictionaryArray.from_arrays([s - 1 for s in S], GRADES, ordered=True),
    ],
)
def test_scores(scores):
    assert aucs(Y, scores) == {"m1": AUC}


TWO = {"a": S, "b": [1, 2, 4, 3, 6, 7, 5, 8]}


@pytest.mark.parametrize(
    ("scores", "names"),
    [
        (TWO, "ab"),
        (pd.DataFrame(TWO), "ab"),
        (pl.DataFrame(TWO, strict=False), "ab"),
        (pa.table(TWO), "ab"),
        ([pd.Series(s, name=name) for name, s in TWO.items()], "ab"),
        (list(TWO.values()), ["m1", "m2"]),
        (np.array(list(TWO.values())).T, ["m1", "m2"]),
        (np.array(list(TWO.values())).T.tolist(), ["m1", "m2"]),
    ],
)
def test_several_models(scores, names):
    assert aucs(Y, scores) == dict(zip(names, [AUC, 15 / 16], strict=True))


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_column_names(frame):
    data = frame({"outcome": WORDS, "marker": S})
    assert aucs("outcome", "marker", data=data) == {"marker": AUC}
    assert aucs("outcome", {"nice name": "marker"}, data=data) == {"nice name": AUC}
    with pytest.raises(ValueError, match=r"'outcome', 'marker'\. Did you mean 'marker'"):
        aucs("outcome", ["markr"], data=data)


@pytest.mark.parametrize(
    "scores",
    [
        [*S, None],
        [*S, pd.NA],
        np.array([*S, np.nan]),
        np.ma.MaskedArray([*S, 0], [0] * 8 + [1]),
        pd.Series([*S, None], dtype="Int64"),
        pd.Series([*S, None], dtype="double[pyarrow]"),
        pd.Categorical([*GRADED, None], GRADES, ordered=True),
        pl.Series([*S, None]),
        pl.Series([*GRADED, None], dtype=pl.Enum(GRADES)),
        pa.array([*S, None]),
    ],
)
def test_missing_scores(scores):
    labels, before = [*Y, 1], copy.deepcopy(scores)
    with pytest.warns(rw.RocwiseWarning, match=r"1 row with a missing value \(1 positive, 0 neg"):
        result = rw.auc_delong(labels, {"gap": scores, "whole": [*S, 0]})
    assert result.observed["estimate"].to_list() == [AUC, AUC]
    assert result.n_dropped == 1
    assert aucs(labels, scores, missing="worst") == {"m1": 12 / 20}
    assert aucs(labels, scores, missing="best") == {"m1": 16 / 20}
    with pytest.raises(ValueError, match="position 8"):
        aucs(labels, scores, missing="raise")
    assert str(scores) == str(before)


@pytest.mark.parametrize(
    "labels",
    [
        [*WORDS, None],
        [*WORDS, float("nan")],
        [*WORDS, " "],
        pd.Series([*WORDS, None]),
        pd.Series([*Y, None], dtype="boolean"),
        pl.Series([*WORDS, None]),
        pl.Series([*Y, None]).cast(pl.Boolean),
    ],
)
def test_missing_labels(labels):
    with pytest.warns(rw.RocwiseWarning, match="1 row with a missing value"):
        assert aucs(labels, [*S, 0]) == {"m1": AUC}


def test_a_missing_score_is_worse_than_minus_infinity():
    scores = [None, -np.inf, -np.inf, 1, 2, 3]
    assert aucs([0, 0, 1, 0, 1, 1], scores, missing="worst") == {"m1": 7.5 / 9}
    flipped = [None if s is None else -s for s in scores]
    options = {"missing": "worst", "lower_is_positive": True}
    assert aucs([0, 0, 1, 0, 1, 1], flipped, **options) == {"m1": 7.5 / 9}


def test_three_labels():
    labels, scores = [*("b" if y else "a" for y in Y), "c"], [*S, 0]
    assert aucs(labels, scores, positive="b", negative="a") == {"m1": AUC}
    assert aucs(labels, scores, positive="B ", one_vs_rest=True) == {"m1": 16 / 20}
    with pytest.raises(ValueError, match="'a', 'b', 'c'"):
        aucs(labels, scores, positive="b")


def test_direction_is_named_and_never_guessed():
    scores = {"up": S, "down": [-s for s in S]}
    assert aucs(Y, scores, lower_is_positive="down") == {"up": AUC, "down": AUC}
    with pytest.warns(rw.RocwiseWarning, match="'down' is below chance"):
        assert aucs(Y, scores) == {"up": AUC, "down": 1 - AUC}


def test_a_result_does_not_follow_later_changes_to_the_data():
    labels, scores = np.array(Y, bool), np.array(S, float)
    boot, curve = rw.auc_boot(labels, scores, seed=1), rw.roc(labels, scores)
    expected = rw.auc_boot(Y, S, seed=1).ci(interval="bca")
    labels[:], scores[:] = False, 0
    assert boot.ci(interval="bca").equals(expected)
    assert rw.roc_test(curve, rw.roc(Y, S)).paired


PROBABILITIES = np.array([[1 - s / 10, s / 10] for s in S])


@pytest.mark.parametrize(
    ("labels", "scores", "options", "message"),
    [
        ([1] * 8, S, {}, "only one class, 1"),
        ([], [], {}, "no rows"),
        (Y, S[1:], {}, "7 values but `labels` has 8"),
        (Y, GRADED, {}, "text or unordered categories such as 'h'"),
        (Y, pd.Categorical(GRADED), {}, "unordered"),
        (Y, [*S[1:], "<0.05"], {}, "'<0.05'"),
        (Y, [None] * 8, {}, "No rows of the class"),
        (Y, PROBABILITIES, {}, "predict_proba"),
        (Y, pd.DataFrame(PROBABILITIES), {}, "predict_proba"),
        (Y, np.array([S, S, S]), {}, r"scores\.T"),
        (Y, {}, {}, "0 models"),
        (Y, [pd.Series(S, name="a")] * 2, {}, "more than once"),
        (pd.Series(Y), pd.Series(S)[::-1], {}, "different pandas indexes"),
        ("y", "s", {}, "`data=`"),
        ("y", "s", {"data": "file.csv"}, "`data` is of type str"),
        (["M", "F"] * 4, S, {}, "Name it with `positive`"),
        (Y, S, {"positive": 2}, "Choose from 0, 1"),
        (Y, S, {"lower_is_positive": "x"}, "Choose from 'm1'"),
        (Y, S, {"boot_n": 10**12}, "to 1,000,000"),
        (Y, S, {"boot_n": 0}, "`boot_n` is 0"),
        (Y, S, {"boot_n": 10.5}, "whole number"),
        (Y, S, {"threads": 0}, "`threads`"),
        (Y, S, {"metrics": "auc"}, "Here it is called 'roc_auc'"),
        (Y, S, {"metrics": "partial_auc"}, "needs its range"),
        (Y, S, {"partial_auc": (90, 100)}, "0.9 for 90%"),
        (Y, S, {"metrics": "roc_auc", "prevalence": 0.1}, "changes no ROC area"),
        (Y, S, {"weights": [1] * 7 + [-1]}, "negative in 1 of the rows"),
        (Y, S, {"weights": [1] * 7 + [None]}, "missing in 1 of the rows"),
        (Y, S, {"cluster": Y}, "in one cluster"),
        (Y, S, {"fold": range(8)}, "in fold 0"),
    ],
)
@pytest.mark.parametrize("function", [rw.compare, rw.auc_boot])
def test_bad_input(function, labels, scores, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        function(labels, scores, **options)


def test_a_lazy_query_runs_once_for_all_columns():
    rows = pl.LazyFrame({"y": Y, "s": S}).select(pl.struct("y", "s").shuffle()).unnest("y")
    assert aucs("y", "s", data=rows) == {"s": AUC}


def test_columns_named_by_numbers_and_several_columns_for_one_role():
    data = pd.DataFrame(zip(Y, S, TWO["b"], strict=True))
    assert aucs(0, [1, 2], data=data) == {"1": AUC, "2": 15 / 16}
    with pytest.raises(ValueError, match="Name one"):
        aucs(0, 1, data=data, weights=[1, 2])
