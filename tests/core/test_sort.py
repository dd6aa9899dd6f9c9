import numpy as np
import pytest

from rocwise._ranking.ranking import rank
from rocwise._ranking.sort import from_keys, order_keys, sort_keys, to_keys

RNG = np.random.default_rng(0)
AWKWARD = [0.0, -0.0, np.inf, -np.inf, 5e-324, -5e-324, 1.7e308, -1.7e308, 1.0, 1 + 2**-52]
SCORES = {
    "normal": RNG.normal(size=5000),
    "awkward": RNG.choice(AWKWARD, 5000),
    "close beside far": np.append(1 + RNG.integers(0, 900, 5000) * 2.0**-52, [-1e300, 1e300]),
    "float32": RNG.normal(size=5000).astype(np.float32),
    "float16": RNG.normal(size=5000).astype(np.float16),
    "int64": np.append(2**62 + RNG.integers(0, 99, 5000), [-(2**63), 2**63 - 1]),
    "uint64": RNG.integers(0, 2**64 - 1, 5000, np.uint64),
    "bool": RNG.random(5000) < 0.5,
    "constant": np.ones(5000),
    "rising": np.sort(RNG.normal(size=5000)),
    "falling, with ties": -np.sort(RNG.normal(size=5000).round(2)),
    "rising but for one": np.insert(np.arange(5000), 3000, 7),
    "short": RNG.integers(-3, 3, 20),
}


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("name", SCORES)
def test_order_is_pythons_stable_sort(name, lower):
    scores = SCORES[name]
    order, keys = order_keys(to_keys(scores, lower))
    values = scores.tolist()
    assert order.tolist() == sorted(range(len(values)), key=values.__getitem__, reverse=not lower)
    assert from_keys(keys, scores.dtype, lower).tolist() == scores[order].tolist()
    assert sort_keys(to_keys(scores, lower)).tolist() == keys.tolist()


def test_a_ranking_does_not_depend_on_the_threads():
    scores = RNG.normal(size=150_000).round(5)
    one, several = (rank(scores, 70_000, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(several.stairs, one.stairs)
    np.testing.assert_array_equal(several.positives, one.positives)
