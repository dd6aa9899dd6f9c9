"""What is measured of intervals in a cell, and summaries over the cells."""

import numpy as np

LEAST_COVERAGE = 92
_ROUNDING = 1e-9


def of_intervals(rows, truth, undefined=False):
    """Percentages, and the mean width and interval score.

    A missing limit is a miss, except in the rows whose measure is `undefined`, as 0 / 0 is.
    """
    lower, upper = rows["lower"].to_numpy(), rows["upper"].to_numpy()
    below = ~((lower <= truth + _ROUNDING) | undefined)
    above = ~((upper >= truth - _ROUNDING) | undefined)
    with np.errstate(invalid="ignore"):  # Likelihood ratios can be infinite.
        widths, misses = upper - lower, np.maximum(np.maximum(lower - truth, truth - upper), 0)
    return {
        "coverage": percent(~below & ~above),
        "below": percent(below),
        "above": percent(above),
        "width": widths.mean(),
        "score": (widths + 2 / 0.05 * misses).mean(),
    }


def percent(happened):
    return 100 * np.count_nonzero(happened) / len(happened)


def rejected(rows):
    """At the 5% level. A test without a p-value rejects nothing."""
    return percent(rows["p_value"].to_numpy() < 0.05)


def over_cells(found, key, figure):
    return np.array([figures[key][figure] for figures in found.values()])


def summary(values, *functions, digits=1):
    return " / ".join(f"{function(values):.{digits}f}" for function in functions)


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def print_shortfalls(found, keys):
    """For each cell, the intervals that cover too seldom."""
    for cell, figures in found.items():
        short = [
            "{} {coverage:.1f} ({below:.1f} below, {above:.1f} above)".format(
                " ".join(key), **figures[key]
            )
            for key in keys
            if key in figures and figures[key]["coverage"] < LEAST_COVERAGE
        ]
        if short:
            print(f"Under {LEAST_COVERAGE}% in {cell}: {', '.join(short)}", flush=True)
