"""Setting recordings aside, so that nobody is heard on both sides."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

SHARE = 0.2
ATTEMPTS = 50
STEPS = 100
"""In a larger corpus than this, several recordings' people are set aside at a time."""


class Peopled(Protocol):
    @property
    def people(self) -> frozenset[str]: ...


Example = TypeVar("Example", bound=Peopled)


def apart_from(examples: Sequence[Example], others: Sequence[Example]) -> list[Example]:
    """The examples that share nobody with `others`."""
    heard = frozenset().union(*(other.people for other in others))
    return [example for example in examples if heard.isdisjoint(example.people)]


def split(examples: Sequence[Example], *, seed: int) -> tuple[list[Example], list[Example]]:
    """Examples to train on, and about a fifth to validate on, or none if no such split exists.

    A recording with a person from each side is in neither, and the split loses few of those.
    """
    rng = np.random.default_rng(seed)
    wanted = max(1, round(SHARE * len(examples)))
    best: tuple[list[Example], list[Example]] = (list(examples), [])
    best_worth = 0
    for _ in range(ATTEMPTS):
        people: frozenset[str] = frozenset()
        for group in np.array_split(rng.permutation(len(examples)), STEPS):
            people = people.union(*(examples[index].people for index in group))
            validation = [example for example in examples if example.people <= people]
            training = apart_from(examples, validation)
            if (worth := len(training) * min(len(validation), wanted)) > best_worth:
                best, best_worth = (training, validation), worth
            if len(validation) >= wanted:
                break
    return best
