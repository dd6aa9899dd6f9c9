"""The user's own function as a metric."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.distributions import below, t_value
from rocwise._inference.estimates import Estimates
from rocwise._inference.intervals import bca
from rocwise._inference.moments import small_sample_factor
from rocwise._inference.resamples import Resamples
from rocwise._lazy import lazy
from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._metrics.skewed import Skewed
from rocwise._options import Interval, check_choice
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study

Better = Literal["higher", "lower"]


def metric(
    function: Callable[..., Any], *, better: Better | None = None, name: str | None = None
) -> "Function":
    """Make a metric of a function, to pass in `metrics`.

    A bare function can be passed there too. This adds what a `margin` needs: which way is better.

    Parameters
    ----------
    function
        Called as in scikit-learn: ``function(labels, scores, sample_weight=weights)``, with labels
        of 0 and 1, on the data and on each resample. It returns one number. Without weights, it
        need not take `sample_weight`.
    better
        "higher" or "lower".
    name
        In the tables. By default, the function's own.

    Examples
    --------
    >>> import rocwise as rw
    >>> error = rw.metric(lambda y, risk: abs(y - risk).mean(), better="lower", name="error")
    >>> labels, risks = [0, 0, 0, 1, 1, 1] * 8, [0.1, 0.2, 0.6, 0.4, 0.8, 0.7] * 8
    >>> result = rw.compare(labels, risks, metrics=error)
    >>> result.estimates.select("metric", "estimate").row(0)
    ('error', 0.333...)
    """
    if not callable(function):
        raise InputTypeError(f"`function` is of type {type(function).__name__}. Pass a function.")
    if better is not None:
        check_choice("better", better, Better)
    own = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return Function(function=function, name=str(name or own), better=better)


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Skewed):
    """It is given rows, repeated as they were drawn, so it cannot miss a resample's weights."""

    function: Callable[..., Any]
    name: str
    better: Better | None
    bounds = -np.inf, np.inf
    has_influence = False

    def __post_init__(self) -> None:
        vars(self).update(title=self.name, definition=f"the function {self.name}")

    @lazy
    def _takes_weights(self) -> bool:
        try:
            inspect.signature(self.function).bind_partial(sample_weight=None)
        except (TypeError, ValueError):
            return False
        return True

    def values(self, study: Study) -> Floats:
        if study.weights is not None and not self._takes_weights:
            raise InputError(
                f"The function {self.name!r} takes no `sample_weight`, so it cannot go with "
                f"{arg.weights}. Give it that argument."
            )
        if lower := [score.name for score in study.scores if score.lower_is_positive]:
            raise InputError(
                f"The function {self.name!r} gets the scores as they are, so it cannot go with "
                f"{arg.lower_is_positive}. Reverse {lower[0]!r} yourself."
            )
        return study.remember(
            self, lambda: self._of_counts(study, np.ones((1, len(study))))[..., 0]
        )

    def _of_counts(self, study: Study, counts: Floats) -> Floats:
        values = np.full((len(study.counts), len(study.scores), len(counts)), np.nan)
        scores = [score.on_axis(score.values) for score in study.scores]
        weights, shuffle = study.weighted(np.ones(len(study))), np.random.default_rng(0).permutation
        for segment, run in enumerate(study.segments.slices):
            # A study's negatives come first, which would favour them or the positives in a tie.
            order = run.start + shuffle(run.stop - run.start)
            for resample, drawn in enumerate(counts[:, order].astype(np.intp)):
                labels = study.labels.take(rows := order.repeat(drawn))
                if labels.any() and not labels.all():
                    values[segment, :, resample] = [
                        self._call(labels.astype(np.int64), own.take(rows), weights.take(rows))
                        for own in scores
                    ]
        return values

    def _call(self, labels: Any, scores: Floats, weights: Floats) -> float:
        try:
            value = self.function(
                labels, scores, **({"sample_weight": weights} if self._takes_weights else {})
            )
        except Exception as error:
            raise InputError(
                f"The function {self.name!r} raised {type(error).__name__}: {error}. It is called "
                "as function(labels, scores, sample_weight=), on the data and on each resample."
            ) from error
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
            raise InputError(
                f"The function {self.name!r} returned a {type(value).__name__}. Have it return "
                "one number."
            )
        return float(value)

    def influence(self, study: Study, model: int, out: Floats) -> None:
        raise NotImplementedError

    def replicates(self, family: Sequence[Self], study: Study, resamples: Resamples) -> Floats:
        self.values(study)  # Its faults show on the data first.
        # The function may not be safe in threads.
        alone = replace(resamples, resampling=resamples.resampling._replace(threads=1))
        return alone.reweighted(study, partial(self._of_counts, study))[None]

    def limits(self, estimates: Estimates, conf_level: float) -> Limits:
        """BCa limits, moved outward as far as Student's t is beyond the normal.

        The acceleration comes from the replicates' skewness, which costs no further calls.
        """
        replicates, fewer = estimates.replicates, estimates.sizes.fewer
        assert replicates is not None
        kept = np.isfinite(replicates)
        deviations = np.where(kept, replicates - estimates.replicate_means, 0.0)
        second, third = ((deviations**power).sum(axis=-1) / kept.sum(axis=-1) for power in (2, 3))
        skewness = np.nan_to_num(third / second**1.5)
        reach = small_sample_factor(fewer) * t_value(conf_level, estimates.class_df[:, :1])
        levels = np.fmin(1 - 2 * below(-reach), 1 - 1e-12).ravel()
        lower, upper = np.stack(list(map(bca, estimates.values, replicates, skewness, levels)), 1)
        return lower, upper

    def cautions(self, estimates: Estimates, names: Sequence[str], interval: Interval) -> list[str]:
        failed = [n for n, x in zip(names, estimates.values[0], strict=True) if not np.isfinite(x)]
        text = f"The function {self.name!r} gave no finite number for {listing(failed)}. Check it."
        return [text] if failed else []

    def interval(self, estimates: Estimates) -> str:
        return "expanded BCa"

    def interval_sentence(self, sizes: Sizes) -> str:
        return "BCa bootstrap intervals (Efron 1987), expanded for small samples (Hesterberg 2015)"
