"""Which runs of different models are one reader or seed."""

from rocwise._messages import InputError, arg, listing
from rocwise._study.score import Run


def _panels(runs: dict[str, Run]) -> dict[str, list[Run]]:
    """The models that have several runs."""
    panels: dict[str, list[Run]] = {}
    for run in runs.values():
        panels.setdefault(run.model, []).append(run)
    return {model: own for model, own in panels.items() if len(own) > 1}


def pair_wide_runs(runs: dict[str, Run], wide: bool) -> dict[str, Run]:
    """By their names where two models' runs have the same, and else by their order."""
    panels = _panels(runs)
    if not wide or len(panels) < 2:
        raise InputError(
            f"{arg.paired_runs} pairs the runs that {arg.runs} gives for two or more models. Leave "
            "it out: in long data, runs are paired by their names."
        )
    if len(set(map(len, panels.values()))) > 1:
        counts = ", ".join(f"{model!r} has {len(own)}" for model, own in panels.items())
        raise InputError(
            f"{arg.paired_runs} needs as many runs of each model, and {counts}. Give each the same "
            "readers or seeds, or leave it out."
        )
    orders: dict[frozenset[str], list[str]] = {}
    keys: dict[Run, int] = {}
    for own in panels.values():
        names = [run.name for run in own]
        order = orders.setdefault(frozenset(names), names)
        keys |= {run: order.index(run.name) for run in own}
    return {name: run._replace(key=keys.get(run, run.key)) for name, run in runs.items()}


def pairing_sentence(runs: dict[str, Run]) -> str:
    """Empty unless several models have several runs."""
    panels = _panels(runs)
    kinds = {frozenset(run.key for run in own) for own in panels.values()}
    if len(panels) < 2:
        return ""
    if len(kinds) == 1:
        return f"The runs of {listing(panels)} were paired, as the same readers or seeds."
    if sum(map(len, kinds)) == len(frozenset().union(*kinds)) and len(kinds) == len(panels):
        return f"The runs of {listing(panels)} were unpaired, as different readers or seeds."
    return (
        "Runs were paired where two models had just the same ones, overall or in a subgroup, and "
        "were else taken as different readers or seeds."
    )
