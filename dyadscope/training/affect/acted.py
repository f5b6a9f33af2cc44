"""Training the shipped kind of model, which hears positive, neutral or negative in a voice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dyadscope.training.affect import Options
from dyadscope.training.affect.classes import (
    Shape,
    balanced_accuracy,
    calibrate,
    calibration_error,
    fit_classes,
    tracked,
)
from dyadscope.training.affect.clips import Take
from dyadscope.training.affect.head import averaged, train_head
from dyadscope.training.affect.sessions import (
    CLASSES,
    Sessions,
    by_class,
    joined,
    shifted,
    simulate,
)
from processors.affect.cues import VoiceCues
from processors.affect.model import Model
from processors.affect.tracker import FEWEST_TURNS, Classifier, Reference
from streamer.event import Array

FOLDS = 4
REFERENCE = Reference(share=0.75, opening=6.0)
HALF_LIFE = 4.0
SHAPE = Shape(chains=2, states=Options.states, components=1)
"""`python -m benchmarks.affect choices` sets these three against their alternatives."""
SESSIONS = 1000
"""About how many are simulated for each class."""
RELATIVE_TO = (
    "mostly each speaker's own first turns in this session, so a mood that is there from the "
    "start shows only faintly"
)


class Fold(NamedTuple):
    """Some speakers, and a network that never trained on them."""

    takes: list[Take]
    head: VoiceCues


def train_folds(
    takes: Sequence[Take],
    *,
    encoder: str,
    layers: Sequence[int],
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> list[Fold]:
    speakers = np.random.default_rng(seed).permutation(sorted({take.speaker for take in takes}))
    fold_of = {speaker: index % FOLDS for index, speaker in enumerate(speakers)}
    emotions = ["neutral", *sorted({c.emotion for take in takes for c in take.clips} - {"neutral"})]
    folds = []
    for fold in range(FOLDS):
        held_out = [take for take in takes if fold_of[take.speaker] == fold]
        head = train_head(
            [take for take in takes if fold_of[take.speaker] != fold],
            held_out,
            emotions=emotions,
            encoder=encoder,
            layers=layers,
            seed=seed * FOLDS + fold,
        )
        folds.append(Fold(held_out, head))
        advance()
    return folds


def fit_classifier(
    folds: Sequence[Fold],
    *,
    seed: int,
    reference: Reference = REFERENCE,
    half_life: float = HALF_LIFE,
    shape: Shape = SHAPE,
) -> Classifier:
    """Fitted to the cues of voices that the networks did not hear, as live voices will be."""
    generator = np.random.default_rng(seed)
    rounds = _rounds(sum(len(fold.takes) for fold in folds))

    def draw() -> Sessions:
        return shifted(joined([simulate(*f, generator, rounds=rounds) for f in folds]), generator)

    models = fit_classes(by_class(draw(), reference), shape, seed=seed)
    classifier = Classifier(models, reference, half_life, 1.0, np.zeros(len(CLASSES)))
    fresh, shown = draw(), slice(int(FEWEST_TURNS) - 1, None)
    scores = tracked(classifier, fresh.cues, fresh.weights)[:, shown]
    return calibrate(classifier, np.concatenate(scores), fresh.labels[:, shown].ravel())


def acted_model(folds: Sequence[Fold], *, credit: str, seed: int, shape: Shape) -> Model:
    originals = [take for fold in folds for take in fold.takes if take.number == 0]
    clips = sum(len(take.clips) for take in originals)
    return Model(
        name="Affect from the sound of the voice",
        trained_on=f"{clips:,} acted clips by {len(originals)} actors"
        + (f", from {credit}" if credit else ""),
        relative_to=RELATIVE_TO,
        observer=averaged([fold.head for fold in folds]),
        classifier=fit_classifier(folds, seed=seed, shape=shape),
    )


def cross_validated(folds: Sequence[Fold], *, seed: int, shape: Shape) -> dict[str, float]:
    """The figures of each fold's speakers, under a classifier that was fitted to the others."""
    others = [[other for other in folds if other is not fold] for fold in folds]
    classifiers = [fit_classifier(rest, seed=seed, shape=shape) for rest in others]
    return figures(list(zip(folds, classifiers, strict=True)), seed=seed)


def figures(trials: Sequence[tuple[Fold, Classifier]], *, seed: int) -> dict[str, float]:
    """How well the classifiers do on their folds, eight turns into a mood."""
    generator = np.random.default_rng(seed)
    result: dict[str, float] = {}
    rounds = _rounds(sum(len(fold.takes) for fold, _ in trials))
    for name, lasting in (("after a neutral opening", False), ("from the first word", True)):
        labels, posteriors = [], []
        for fold, classifier in trials:
            sessions = simulate(*fold, generator, rounds=rounds, lasting=lasting)
            scores = tracked(classifier, sessions.cues, sessions.weights)
            labels.append(sessions.settled(sessions.labels))
            posteriors.append(classifier.posterior(sessions.settled(scores)))
        scored = score(np.concatenate(labels), np.concatenate(posteriors))
        result |= {f"{figure}, {name}": value for figure, value in scored.items()}
    return result


def score(labels: Array, posteriors: Array) -> dict[str, float]:
    """Figures for `labels` as places in `CLASSES`, and posteriors of shape (n, classes)."""
    poles = [CLASSES.index("positive"), CLASSES.index("negative")]
    polar = np.isin(labels, poles)
    pole, odds = (labels[polar] == poles[1]).astype(int), posteriors[polar][:, poles]
    between = odds / odds.sum(axis=1, keepdims=True)
    return {
        "Positive against negative: balanced accuracy": balanced_accuracy(pole, odds.argmax(1)),
        "Positive against negative: calibration error": calibration_error(pole, between),
        "Three classes: balanced accuracy": balanced_accuracy(labels, posteriors.argmax(axis=1)),
        "Three classes: calibration error": calibration_error(labels, posteriors),
    }


def _rounds(takes: int) -> int:
    return min(-(-SESSIONS // takes), 20)
