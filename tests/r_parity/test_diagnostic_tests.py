"""`diagnostic_tests` against epiR's `epi.tests`."""

from r_parity.support import close_to, for_each_case, quietly

import rocwise as rw


@for_each_case("diagnostic_tests")
def test_measures(case):
    tp, fp, fn, tn = case["counts"]
    as_table = quietly(rw.diagnostic_tests, [[tp, fp], [fn, tn]], **case["options"])
    by_name = quietly(rw.diagnostic_tests, tp=tp, fp=fp, fn=fn, tn=tn, **case["options"])
    for result in (as_table, by_name):
        for name, expected in case["expected"].items():
            measure = getattr(result, name)
            assert [measure.estimate, *measure.conf_int] == close_to(expected), name


def test_predictive_values_at_the_tables_own_prevalence_are_its_own():
    result = rw.diagnostic_tests(tp=26, fp=14, fn=15, tn=58, prevalence=41 / 113)
    assert result.ppv_at_prevalence == close_to(26 / 40)
    assert result.npv_at_prevalence == close_to(58 / 73)


def test_predictive_values_at_another_prevalence_follow_bayes_rule():
    result = rw.diagnostic_tests(tp=90, fp=5, fn=10, tn=95, prevalence=0.01)
    assert result.ppv_at_prevalence == close_to(90 / (90 + 495))
    assert result.npv_at_prevalence == close_to(9405 / (9405 + 10))
