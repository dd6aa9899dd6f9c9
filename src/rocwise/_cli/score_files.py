"""Which of several files hold scores, when the user names none. Doubt is an error."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import polars as pl

from rocwise._cli.console import tell
from rocwise._cli.score_choice import NO_DATA
from rocwise._cli.scores import read_score
from rocwise._cli.source import Source
from rocwise._messages import InputError, listing


class _Guess(NamedTuple):
    source: Source
    taken: list[str]
    #: The other unused columns, each with the reason why it is no score.
    left_out: dict[str, str]

    def those(self, *reasons: str) -> list[str]:
        return [name for name, why in self.left_out.items() if why in reasons]


def scoring_sources(sources: Sequence[Source]) -> list[Source]:
    """A file that alone has the labels holds none, if the others agree on the name of theirs."""
    guesses = [_Guess(source, *source.likely_scores()) for source in sources]
    counts = Counter(name for guess in guesses for name in guess.taken)
    shared = {name for name, count in counts.items() if count > 1}
    labelled, *also = (guess for guess in guesses if guess.source.roles["labels"])
    if not also and shared and not shared & {*labelled.taken, *labelled.left_out}:
        guesses.remove(labelled)
        if labelled.taken:
            tell([f"Took no scores from {labelled.source.path!r}; --scores chooses others."])
    for doubt in _doubts(guesses, shared):
        raise InputError(f"{doubt}. Name the columns of scores with --scores.")
    return [guess.source for guess in guesses]


def _doubts(guesses: Sequence[_Guess], shared: set[str]) -> Iterator[str]:
    for guess in guesses:
        (source, taken, _), path = guess, repr(guess.source.path)
        words, labelled = guess.those("text", "categories"), source.roles["labels"]
        if empty := guess.those("empty"):
            yield f"The column {empty[0]!r} of {path} is empty, and may be its scores"
        if labelled and shared & set(taken) and set(taken) - shared:
            yield f"Any of {listing(taken)} could be the scores in {path}"
        if words and not (taken or labelled or shared):
            yield f"{path} has no column of numbers, and {words[0]!r} may be its scores"
        if words and len(taken) == 1 and source.table.cells(taken[0]).n_unique() == 2:
            yield f"{taken[0]!r} in {path} has two values, and may be the labels"
    # What the files agree on is no new model's scores, unless they hold nothing else.
    if any(own.taken[1:] or set(own.left_out.values()) - set(NO_DATA) for own in guesses):
        for one, other in combinations(guesses, 2):
            for a, b in product(one.taken, other.taken):
                alone = len(one.taken) == len(other.taken) == 1
                if (a == b or alone) and _values(one, a).equals(_values(other, b)):
                    yield f"{b!r} in {other.source.path!r} repeats {a!r} in {one.source.path!r}"


def _values(guess: _Guess, name: str) -> pl.Series:
    return read_score(guess.source.table, name).values.alias("").cast(pl.Float64).sort()
