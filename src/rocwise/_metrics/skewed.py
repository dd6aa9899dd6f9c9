"""Differences of a metric whose rare bad rows a sample may lack."""

from dataclasses import replace

import numpy as np

from rocwise._inference.distributions import t_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Metric
from rocwise._inference.pivots import Pivot


class Skewed(Metric):
    def differences(self, estimates: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
        found = super().differences(estimates, pairs, conf_level)
        reaches = estimates.reaches(pairs, conf_level) / t_value(conf_level, found.df)
        down, up = np.fmax(reaches, found.std_errors)
        return replace(found, spreads=(down, up), method="MOVER")

    def differences_sentence(self) -> str:
        return (
            "the difference over its standard error, widened as far as the models' own limits "
            "combine to (MOVER; Zou and Donner 2008)"
        )
