"""What the timing benchmarks share."""

import time

import numpy as np


def make_data(n, models=1, prevalence=0.3, seed=0):
    rng = np.random.default_rng([seed, n])
    y = rng.random(n) < prevalence
    y[:4] = True, False, True, False
    shared = rng.normal(size=n)
    return y, [(shared + rng.normal(size=n)) / 2**0.5 + y * 1.2 * 0.9**k for k in range(models)]


def side_by_side(*calls, seconds=2.0):
    """Each call's value and its best time.

    The calls take turns, so that a busy spell slows them alike. One that has used up its time is
    not repeated, so a slow peer runs once.
    """
    values, times = [None] * len(calls), [[] for _ in calls]
    for turn in range(200):
        for i, call in enumerate(calls):
            if sum(times[i]) < seconds or (turn < 3 and min(times[i]) < 2 * seconds):
                start = time.perf_counter()
                values[i] = call()
                times[i].append(time.perf_counter() - start)
    return values, [min(some) for some in times]


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"
