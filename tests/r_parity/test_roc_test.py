"""`roc_test` against pROC's `roc.test`, seeded bootstraps included."""

from r_parity.support import (
    RELATIVE,
    build,
    close_to,
    curve_options,
    for_each_case,
    observe,
    quietly,
    sample,
)

import rocwise as rw

# A difference of two areas keeps their absolute error, a few units in the last place of 1.
DIFFERENCE_ERROR = 1e-15


def run(case):
    first, second, options = case["first"], case["second"], case["options"]
    if case["form"] == "raw":
        columns = sample(first["sample"]).get_columns()
        return observe(rw.roc_test, *columns, **curve_options(first), **options)
    return observe(rw.roc_test, quietly(build, first), quietly(build, second), **options)


@for_each_case("roc_test")
def test_comparison(case):
    result, warned = run(case)
    options, expected = case["options"], case["expected"]
    assert result.paired == expected["paired"]
    assert result.method == options.get("method", "delong")
    assert result.alternative == options.get("alternative", "two-sided")
    assert list(result.estimate) == close_to(expected["estimate"])
    assert result.df == close_to(expected.get("df"))
    limits = None if result.conf_int is None else list(result.conf_int)
    assert limits == close_to(expected.get("conf_int"), absolute=DIFFERENCE_ERROR)

    # The statistic divides that difference by a standard error, here about 0.001 or more, so
    # near 0 only its absolute error is small. An error e in z moves a normal tail by a share of at
    # most (|z| + 1) e.
    size = abs(expected["statistic"])
    statistic_error = RELATIVE * max(size, 1)
    assert result.statistic == close_to(expected["statistic"], absolute=statistic_error)
    assert result.p_value == close_to(expected["p_value"], relative=(size + 1) * statistic_error)
    assert warned == list(result.warnings) == case["warnings"]
