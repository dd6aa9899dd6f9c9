"""What must hold for any data, tried on small samples with many ties."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

seeded = settings(
    phases=[Phase.generate],  # Shrinking a seed does not make its sample any simpler.
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=HealthCheck,
)
AREAS = {"metrics": ("roc_auc", "pr_auc", "average_precision"), "partial_auc": (0.6, 0.95)}
CELLS = ["tp", "fp", "fn", "tn"]

designs = st.sampled_from(
    [{}, {"weights": "w"}, {"cluster": "id"}, {"weights": "w", "cluster": "id"}]
)
methods = st.sampled_from(["influence", "bootstrap"])
rules = st.sampled_from(
    [{}, {"best_method": "closest-topleft"}, {"sensitivity": 0.8}, {"specificity": 0.7}]
)


@st.composite
def tables(draw):
    """Each of two sites has both classes, in two clusters at least."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, rows = draw(st.integers(8, 40)), np.arange(8)
    table = pd.DataFrame(
        {
            "y": np.append(rows % 2, rng.integers(0, 2, n - 8)),
            "site": np.append(rows // 4, rng.integers(0, 2, n - 8)),
            "id": np.append(rows // 2, rng.integers(0, 9, n - 8)),
            "w": rng.integers(1, 5, n),
        }
    )
    for name in "ab":
        levels, shift = (
            draw(st.sampled_from([9, 3, 100, 1])),
            draw(st.sampled_from([2, 0, 200, -1])),
        )
        table[name] = rng.integers(0, levels, n) + shift * table["y"]
    return table


def compare(table, **options):
    defaults = {"method": "influence", "boot_n": 64, "seed": 1, "threads": 1, **AREAS}
    return rw.compare("y", ["a", "b"], data=table, **defaults | options)


def cutoffs(table, **options):
    return rw.cutoffs("y", "a", data=table, boot_n=64, seed=1, threads=1, **options)


def assert_same(first, second, columns=None):
    assert first.height == second.height
    for name in columns or first.columns:
        if first[name].dtype.is_float():
            np.testing.assert_allclose(first[name], second[name], 1e-6, 1e-7, err_msg=name)
        else:
            assert first[name].to_list() == second[name].to_list()


def assert_same_comparison(first, second):
    for name in "estimates", "differences", "tests":
        assert_same(getattr(first, name), getattr(second, name))


def counts(result):
    return [result.estimates.filter(measure=cell)["estimate"].item() for cell in CELLS]


TRANSFORMS = [
    lambda x: np.exp(x / 10),
    lambda x: 2**60 + x,
    lambda x: (x / 7).astype(np.float32),
    lambda x: np.where(x == x.max(), np.inf, x),
    lambda x: pd.Categorical.from_codes(x + 1, [f"g{-n}" for n in range(302)], ordered=True),
]


@seeded
@given(tables(), designs, methods, rules, st.sampled_from(TRANSFORMS))
def test_only_the_order_of_the_scores_counts(table, design, method, rule, transform):
    changed = table.assign(a=transform(table["a"].to_numpy()), b=-table["b"])
    assert_same_comparison(
        compare(table, method=method, **design),
        compare(changed, method=method, lower_is_positive="b", **design),
    )
    first, second = (cutoffs(t, **design, **rule).estimates[1:] for t in (table, changed))
    assert_same(first, second, ["measure", "estimate", "lower", "upper"])


@seeded
@given(tables(), designs)
def test_swapping_the_classes_mirrors_the_roc_area(table, design):
    options = {"metrics": "roc_auc", "partial_auc": None, **design}
    plain, swapped = compare(table, **options), compare(table, positive=0, **options)
    mirrored = 1 - swapped.estimates["estimate", "upper", "lower"].to_numpy()
    assert mirrored == pytest.approx(plain.estimates["estimate", "lower", "upper"].to_numpy())
    both = compare(table, positive=0, lower_is_positive=True, **options)
    assert_same(plain.differences, both.differences)


@seeded
@given(tables(), designs, st.integers(0, 99), st.integers(-1, 9))
def test_the_order_of_the_rows_does_not_count(table, design, seed, threshold):
    shuffled = table.sample(frac=1, random_state=seed)
    assert_same_comparison(*(compare(t, by="site", **design) for t in (table, shuffled)))
    assert_same(
        *(cutoffs(t, threshold=threshold, by="site", **design).estimates for t in (table, shuffled))
    )


@seeded
@given(tables(), st.integers(-1, 9))
def test_whole_weights_are_repeated_rows(table, threshold):
    """Copies are no new evidence, so standard errors agree only if they share a cluster."""
    repeated = table.loc[table.index.repeat(table["w"])]
    weighted = compare(table, weights="w", cluster="id").estimates
    assert_same(weighted, compare(repeated).estimates, ["estimate", "baseline"])
    assert_same(
        weighted, compare(repeated, cluster="id").estimates, ["std_error", "lower", "upper"]
    )
    first = cutoffs(table, weights="w", threshold=threshold).estimates
    assert_same(first[5:], cutoffs(repeated, threshold=threshold).estimates[5:], ["estimate"])


@seeded
@given(tables(), methods)
def test_copies_within_a_cluster_add_nothing(table, method):
    once, thrice = (
        compare(t, cluster="id", method=method) for t in (table, pd.concat([table] * 3))
    )
    assert_same(once.estimates, thrice.estimates, ["estimate", "std_error", "lower", "upper"])
    assert_same(once.differences, thrice.differences)


@seeded
@given(tables(), designs, methods, rules)
def test_each_subgroup_is_its_own_analysis(table, design, method, rule):
    grouped = compare(table, by="site", method=method, **design)
    cuts = cutoffs(table, by="site", **design, **rule).estimates
    for site, rows in table.groupby("site"):
        alone = compare(rows, method=method, **design)
        assert_same(alone.estimates, grouped.estimates.filter(group=site))
        assert_same(alone.differences.drop("p_adjusted"), grouped.differences.filter(group=site))
        assert_same(cutoffs(rows, **design, **rule).estimates, cuts.filter(group=site))


@settings(seeded, max_examples=8)
@given(tables(), designs, st.lists(st.integers(0, 40), max_size=3), st.integers(5, 50))
def assert_partitions_do_not_count(dask, dd, table, design, cuts, block_rows):
    parts = [table.iloc[start:stop] for start, stop in pairwise([0, *sorted(cuts), 40])]
    frame = dd.from_delayed([dask.delayed(part, pure=False) for part in parts], table[:0])
    with dask.config.set({"rocwise.block-rows": block_rows, "scheduler": "synchronous"}):
        assert_same_comparison(compare(table, **design), compare(frame, **design))


def test_any_split_into_partitions_gives_the_same_answer():
    dask, dd = map(pytest.importorskip, ("dask", "dask.dataframe"))
    assert_partitions_do_not_count(dask, dd)


@seeded
@given(tables(), designs, methods, st.sampled_from(["score", "logit", "wald"]))
def test_limits_of_areas_surround_them_and_grow_with_the_level(table, design, method, interval):
    narrow, wide = (
        compare(table, by="site", method=method, interval=interval, conf_level=level, **design)
        for level in (0.8, 0.99)
    )
    for name, value, least in ("estimates", "estimate", 0), ("differences", "difference", -1):
        inner, outer = getattr(narrow, name), getattr(wide, name)
        for found in inner, outer:
            ordered = found["lower", value, "upper"].to_numpy()
            assert (np.diff(ordered, prepend=least, append=1) >= 0).all()
        assert (outer["lower"] < inner["lower"] + 1e-12).all()
        assert (outer["upper"] > inner["upper"] - 1e-12).all()


@seeded
@given(tables(), designs, rules | st.builds(dict, threshold=st.integers(-1, 9)))
def test_limits_at_a_cut_off_surround_their_measures(table, design, rule):
    for row in cutoffs(table, **design, **rule).estimates[5:].drop_nulls("estimate").to_dicts():
        if (name := row["measure"]) != "optimism":
            least, most = -name.startswith("youden"), np.inf if name.startswith("lr") else 1
            assert least <= row["lower"] <= row["estimate"] <= row["upper"] <= most, row


@seeded
@given(tables(), rules, st.booleans(), st.sampled_from([32, 64]), st.data())
def test_a_printed_threshold_gives_the_printed_table(table, rule, lower, width, data):
    finite = st.floats(allow_nan=False, allow_infinity=False, width=width)
    values = np.sort(data.draw(st.lists(finite, min_size=6, max_size=6))).astype(f"float{width}")
    table["a"] = values[table["a"] % 6]
    found = cutoffs(table, lower_is_positive=lower, **rule)
    if printed := re.search(r"[<>]= (\S+)", repr(found)):
        again = cutoffs(table, lower_is_positive=lower, threshold=float(printed[1]))
        assert counts(again) == counts(found)
    else:
        assert counts(found)[:2] == [0, 0]
