"""One factorial HMM per class: fitting them, choosing their size and calibrating them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from processors.affect.em import fit
from processors.affect.fhmm import FactorialHMM
from processors.affect.sequences import Batch, log_likelihoods
from processors.affect.tracker import Classifier, Tracker
from streamer.event import Array

STATES = range(3, 8)
COMPONENTS = range(1, 5)
"""The sizes among which Lee et al. chose."""


class Shape(NamedTuple):
    chains: int
    states: int
    components: int


def fit_classes(
    sequences: dict[str, Sequence[Array]],
    shape: Shape,
    *,
    seed: int,
    held_out: dict[str, Sequence[Array]] | None = None,
) -> dict[str, FactorialHMM]:
    """A model of each class's sequences, stopped early on `held_out` ones if there are any."""
    return {
        label: fit(
            Batch(own),
            **shape._asdict(),
            seed=seed,
            held_out=Batch(held_out[label]) if held_out else None,
        )
        for label, own in sequences.items()
    }


def most_likely(models: dict[str, FactorialHMM], sequences: Sequence[Array]) -> Array:
    """The label of each whole sequence, with equal priors (Lee's equation 17)."""
    batch = Batch(sequences)
    likelihoods = [log_likelihoods(model, batch) for model in models.values()]
    return np.array(list(models))[np.argmax(likelihoods, axis=0)]


def class_weights(labels: Array) -> Array:
    """Weights that sum to 1 and give every class the same share."""
    _, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return 1 / (counts[which] * len(counts))


def balanced_accuracy(labels: Array, predicted: Array) -> float:
    return float(class_weights(labels) @ (labels == predicted))


def log_loss(labels: Array, probabilities: Array) -> float:
    """In nats, with classes weighted equally. `labels` are column numbers."""
    return float(-class_weights(labels) @ np.log(probabilities[np.arange(len(labels)), labels]))


def calibration_error(labels: Array, probabilities: Array, *, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, with classes weighted equally.

    `labels` are column numbers of `probabilities`, whose shape is (n, classes).
    """
    confidence = probabilities.max(axis=1)
    gaps = class_weights(labels) * (confidence - (probabilities.argmax(axis=1) == labels))
    return float(np.abs(np.histogram(confidence, bins, range=(0, 1), weights=gaps)[0]).sum())


def calibrate(classifier: Classifier, scores: Array, labels: Array) -> Classifier:
    """The sharpness and bias that best predict `labels`, as column numbers, from `scores`."""
    classes = len(classifier.models)
    # Softened targets keep the sharpness finite when the held-out classes do not overlap.
    targets = class_weights(labels)[:, None] * (0.98 * np.eye(classes)[labels] + 0.02 / classes)

    def loss(parameters: Array) -> float:
        return -(targets * log_softmax(parameters[0] * scores + parameters[1:], axis=1)).sum()

    bounds = [(0, 1), *[(None, None)] * classes]
    best = minimize(loss, np.zeros(1 + classes), bounds=bounds).x
    return replace(classifier, sharpness=float(best[0]), bias=best[1:])


def tracked(classifier: Classifier, cues: Array, weights: Array | None = None) -> Array:
    """The live tracker's scores (…, turns, classes) for cues of shape (…, turns, cues)."""
    tracker, scores = Tracker(classifier), []
    for turn in range(cues.shape[-2]):
        tracker.add(cues[..., turn, :], 1.0 if weights is None else weights[..., turn])
        scores.append(tracker.scores)
    return np.stack(scores, axis=-2)
