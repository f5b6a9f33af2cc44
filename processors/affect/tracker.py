"""From one speaker's cues to a calibrated posterior over the classes.

Cues may have any leading shape, so that training follows many speakers at once with this code.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from processors.affect.fhmm import FactorialHMM
from streamer.event import Array

MOST_NATS = 6.0
"""The most that one turn can count against a class, so that a cough decides nothing."""
FEWEST_TURNS = 3.0
"""Full turns of evidence before there is a posterior worth showing."""


class Reference(NamedTuple):
    """What cues are relative to: a mean of the speaker's own, in which early turns count most."""

    share: float = 0.0
    """How much of that mean is taken away. At 1, a mood that lasts all session vanishes."""
    opening: float = 1.0
    """Full turns after which a turn counts half as much towards the mean as the first did."""


@dataclass(frozen=True)
class Classifier:
    models: dict[str, FactorialHMM]
    """One for each class."""
    reference: Reference
    half_life: float
    """Full turns after which evidence counts half."""
    sharpness: float
    """Nats of posterior per nat of likelihood: below 1, since a speaker's turns share errors."""
    bias: Array
    """Shape (classes,)."""

    def posterior(self, scores: Array) -> Array:
        """Probabilities for `Tracker.scores`, of shape (…, classes)."""
        logits = self.sharpness * scores + self.bias
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)


class Baseline:
    """One speaker's running `Reference`."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._sum = self._count = self.turns = np.zeros(1)

    def relative(self, cues: Array, weight: Array | float) -> Array:
        """Take in a turn whose `weight` is above 0, and return its cues less the baseline."""
        weight = np.expand_dims(weight, -1)
        counts = weight / (1 + (self.turns / self._reference.opening) ** 2)
        self._sum, self._count = self._sum + counts * cues, self._count + counts
        self.turns = self.turns + weight
        return cues - self._reference.share * self._sum / self._count


class Tracker:
    """Each class's forward filter over one speaker's turns, and its fading log-likelihood."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._baseline = Baseline(classifier.reference)
        self._beliefs: list[Array | None] = [None] * len(classifier.models)
        self.scores = np.zeros(len(classifier.models))

    @property
    def ready(self) -> Array:
        """Whether the speaker has said enough."""
        return self._baseline.turns[..., 0] >= FEWEST_TURNS

    def add(self, cues: Array, weight: Array | float = 1.0) -> None:
        """Take in a turn. A `weight` between 0 and 1 both adds less and forgets less."""
        observation = self._baseline.relative(cues, weight)
        steps = [
            model.step(belief, observation, weight=weight)
            for model, belief in zip(self._classifier.models.values(), self._beliefs, strict=True)
        ]
        self._beliefs = [belief for belief, _ in steps]
        gains = np.stack([gain for _, gain in steps], axis=-1)
        gains = np.maximum(gains - gains.max(axis=-1, keepdims=True), -MOST_NATS)
        weight = np.expand_dims(weight, -1)
        self.scores = 0.5 ** (weight / self._classifier.half_life) * self.scores + weight * gains
