"""`ci_auc` against pROC's `ci.auc` and `var`, seeded bootstraps included."""

from r_parity.support import build, close_to, for_each_case, observe, quietly

import rocwise as rw


@for_each_case("ci_auc")
def test_interval(case):
    options, expected = case["options"], case["expected"]
    result, warned = observe(rw.ci_auc, quietly(build, case["curve"]), **options)
    assert result.method == options.get("method", "delong")
    assert result.conf_level == options.get("conf_level", 0.95)
    assert result.estimate == close_to(expected["estimate"])
    assert list(result.conf_int) == close_to(expected["conf_int"])
    assert result.median == close_to(expected.get("median"))
    # Equal replicates that differ by rounding alone have a variance of about (1e-16)^2.
    assert result.variance == close_to(expected["variance"], absolute=1e-30)
    assert warned == list(result.warnings) == case["warnings"]
