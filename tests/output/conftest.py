import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from brute import make_data
from matplotlib.figure import Figure

import rocwise as rw


@pytest.fixture(autouse=True)
def _no_figures_left():
    yield
    plt.close("all")


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="session")
def data():
    """Labels, and two models' scores with many ties."""
    return make_data(3, 120)


@pytest.fixture(scope="session")
def comparison(data):
    return rw.compare(*data, boot_n=128, seed=1)


@pytest.fixture(scope="session")
def odd_names():
    return ["<b>x</b>", "$x_{", "$a$", "_hidden", "[red]", "=1+1", "bell\x07\n", "模型"]


@pytest.fixture(scope="session")
def oddly_named(odd_names):
    """Odd names as the models, the groups and the positive class, with a row dropped."""
    y, scores = make_data(5, 200, models=2, ties=False)
    scores = {name: scores["m1"] + i * scores["m2"] for i, name in enumerate(odd_names)}
    scores["_hidden"][0] = np.nan
    with pytest.warns(rw.RocwiseWarning, match="1 row"):
        return rw.compare(
            np.where(y, "<i>ill</i>", "well"),
            scores,
            positive="<i>ill</i>",
            by=np.resize(["$g_{", "<script>组</script>"], y.size),
            metrics="roc_auc",
            reference="$a$",
            boot_n=64,
            seed=7,
        )


@pytest.fixture(scope="session")
def studies():
    """The usual kinds of study, by name."""
    rng, common = np.random.default_rng(1), {"boot_n": 64, "seed": 1}
    x = rng.normal(size=300)
    y = rng.random(300) < 1 / (1 + np.exp(-1.5 * x))
    risks = {"old": 1 / (1 + np.exp(-x - rng.normal(size=300))), "new": 1 / (1 + np.exp(-1.5 * x))}
    readers = {f"r{i}": (x + rng.normal(size=300) > i / 4).astype(int) for i in range(3)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rw.RocwiseWarning)
        return {
            "biomarkers": rw.compare(
                y, risks | {"grade": np.digitize(x, [-1, 0, 1])}, cutoffs=True, **common
            ),
            "validation": rw.compare(
                y,
                risks,
                metrics=["brier", "oe_ratio", "calibration_slope", "net_benefit"],
                threshold=0.2,
            ),
            "yes/no": rw.compare(y, {name: readers[name] for name in ("r0", "r1")}, **common),
            "readers": rw.compare(
                "y",
                ["new", "readers"],
                data={"y": y, **risks, **readers},
                runs={"readers": list(readers)},
                metrics=["sensitivity", "specificity"],
                threshold={"new": 0.5, "readers": 1},
            ),
            "slices": rw.compare(
                y,
                risks,
                by=np.resize(["ios", "web"], 300),
                metrics="sensitivity",
                specificity=0.8,
                reference="old",
                margin=0.05,
                **common,
            ),
            "cut-offs": rw.cutoffs(y, risks, sensitivity=0.9, **common),
        }
