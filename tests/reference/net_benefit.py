"""The decision curves of the rows in risks.json, by dcurves."""

import json
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from dcurves import dca

THRESHOLDS = [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 0.9, 0.99]

rows = pd.DataFrame(json.loads(Path("risks.json").read_text())["cases"]["rows"])
cases = {}
for prevalence in None, 0.1:
    curves = dca(rows, "y", ["a", "b"], thresholds=THRESHOLDS, prevalence=prevalence)
    cases[str(prevalence)] = {
        "prevalence": prevalence,
        "thresholds": THRESHOLDS,
        "net_benefit": {model: own.net_benefit.tolist() for model, own in curves.groupby("model")},
    }
record = {"versions": {"dcurves": version("dcurves")}, "cases": cases}
Path("net_benefit.json").write_text(json.dumps(record) + "\n")
