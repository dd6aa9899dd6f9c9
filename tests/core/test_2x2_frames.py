"""A labelled 2x2 frame is read by its labels, or refused."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

TEST = np.repeat([1, 1, 0, 0], [4, 2, 1, 3])
DISEASE = np.repeat([1, 0, 1, 0], [4, 2, 1, 3])
CELLS = [[4, 2], [1, 3]]


def crosstab(tests=(0, 1), diseases=(0, 1), names=("rapid", "pcr"), **options):
    rows = pd.Series(np.take(tests, TEST), name=names[0])
    return pd.crosstab(rows, pd.Series(np.take(diseases, DISEASE), name=names[1]), **options)


class TestA2x2Frame:
    @pytest.mark.parametrize(
        "table",
        [
            CELLS,
            np.array(CELLS),
            pd.DataFrame(CELLS),
            pl.DataFrame(np.array(CELLS)),
            pd.DataFrame(CELLS, columns=["Dis+", "Dis-"]),
            pd.DataFrame(CELLS, ["Test +", "Test -"], ["Outcome +", "Outcome -"]),
            pd.DataFrame(CELLS, [1, 0], [1, 0]),
            pd.crosstab(TEST, DISEASE),
            pd.crosstab(TEST == 1, DISEASE == 1),
            crosstab().iloc[::-1],
            crosstab().iloc[:, ::-1],
            crosstab((-1, 1), (0.0, 1.0)),
            crosstab(("neg", "pos"), ("control", "case")),
            crosstab(("No", "Yes"), ("No disease", "Disease")),
            crosstab(("healthy", "sick"), ("healthy", "sick")),
            crosstab(("T\N{MINUS SIGN}", "T+"), ("D\N{MINUS SIGN}", "D+")),
            crosstab(("Test negative", "Test positive"), ("Disease absent", "Disease present")),
            crosstab(("pred_0", "pred_1"), ("true_0", "true_1")),
            crosstab(names=("y_pred", "y_test")),
            crosstab(names=("rapid_test", "reference_test")),
            crosstab(names=("test_outcome", "disease")),
            crosstab(margins=True),
            crosstab(margins=True, margins_name="Gesamt"),
            crosstab(margins=True).iloc[:2],
            crosstab().reset_index(),
            crosstab(margins=True).reset_index(),
            pd.DataFrame({"t": TEST, "d": DISEASE}).value_counts().to_frame().unstack(),
            pa.table(crosstab().rename(columns=str)),
            pl.DataFrame({"test": [0, 1], "0": [3, 2], "1": [1, 4]}),
            pl.DataFrame({"test": [True, False], "false": [2, 3], "true": [4, 1]}),
            pa.table({"": ["neg", "pos", "Total"], "yes": [1, 4, 5], "no": [3, 2, 5]}),
            # The disease in the rows, as in scikit-learn's confusion matrix.
            crosstab(names=("test", "disease")).T,
            crosstab(names=("Predicted label", "True label"), margins=True).T,
            crosstab(names=("y_pred", "y_test")).T,
            pd.DataFrame(CELLS, ["Test +", "Test -"], ["Disease +", "Disease -"]).T,
            pd.DataFrame([[3, 2], [1, 4]], ["Actual 0", "Actual 1"], ["Pred 0", "Pred 1"]),
            pl.DataFrame({"disease": [0, 1], "test_0": [3, 1], "test_1": [2, 4]}),
        ],
    )
    def test_is_read_by_its_labels(self, table):
        result = rw.diagnostic_tests(table)
        assert [[result.tp, result.fp], [result.fn, result.tn]] == CELLS
        assert (result.sensitivity.estimate, result.specificity.estimate) == (0.8, 0.6)

    def test_counts_of_0_and_1_are_not_taken_for_labels(self):
        result = rw.diagnostic_tests(pl.DataFrame({"test": [0, 1], "0": [9, 2], "1": [0, 1]}))
        assert (result.tp, result.fp, result.fn, result.tn) == (1, 2, 0, 9)

    @pytest.mark.parametrize(
        ("table", "message"),
        [
            (crosstab((2, 1)), "rows 1, 2, and either could be"),
            (crosstab(diseases=("A", "B")), "columns 'A', 'B', and either could be"),
            (crosstab(("(0, 5]", "(5, 10]")), "either could be"),
            (crosstab().reset_index(drop=True), "no labels on its other axis"),
            (pl.DataFrame({"0": [3, 2], "1": [1, 4]}), "no labels on its other axis"),
            (crosstab(names=("elisa", "disease")).T, "disease in its rows"),
            (crosstab(("neg", "pos"), ("control", "case")).T, "disease in its rows"),
            (pd.DataFrame([*CELLS, [5, 5]], ["pos", "neg", "unsure"], [1, 0]), r"shape \(3, 2\)"),
            (pd.DataFrame([*CELLS, [6, 5]], ["pos", "neg", "Total"], [1, 0]), r"shape \(3, 2\)"),
            (pl.DataFrame({"t": [0, 0, 1, 1], "d": [0, 1, 0, 1], "n": [3, 1, 2, 4]}), "shape"),
            (pd.DataFrame(), "shape"),
            (pl.DataFrame(), "shape"),
        ],
    )
    def test_is_refused_where_they_do_not_tell(self, table, message):
        with pytest.raises(ValueError, match=f"{message}.*`tp`, `fp`, `fn` and `tn`"):
            rw.diagnostic_tests(table)
