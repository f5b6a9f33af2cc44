"""Training Lee et al.'s model, which tells positive from negative affect by entrainment alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from dyadscope.training.affect.classes import (
    COMPONENTS,
    STATES,
    Shape,
    balanced_accuracy,
    calibrate,
    calibration_error,
    fit_classes,
    log_loss,
    most_likely,
    tracked,
)
from dyadscope.training.affect.rated import CLASSES, ENTRAINMENT, RatedSpeaker, deal_couples
from processors.affect.cues import EntrainmentCues
from processors.affect.estimator import standardisation
from processors.affect.fhmm import FactorialHMM
from processors.affect.model import Model
from processors.affect.tracker import FEWEST_TURNS, Classifier, Reference
from streamer.event import Array

FOLDS = 5
HALF_LIVES = (4.0, 8.0, 16.0, 32.0)


def train_paper_model(
    speakers: Sequence[RatedSpeaker],
    *,
    seed: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
    states: Iterable[int] = STATES,
    components: Iterable[int] = COMPONENTS,
) -> tuple[Model, dict[str, float]]:
    """The model of all `speakers`, and its figures in fivefold validation by couple.

    The same folds choose the size, the forgetting and the calibration.
    """
    raw = [speaker.sequence(ENTRAINMENT) for speaker in speakers]
    mean, scale = standardisation(raw)
    sequences = [(sequence - mean) / scale for sequence in raw]
    labels = np.array([speaker.label for speaker in speakers])
    folds = deal_couples(speakers, FOLDS, seed=seed)

    def among(chosen: Array) -> list[Array]:
        return [sequences[index] for index in np.flatnonzero(chosen)]

    def fitted(chosen: Array, shape: Shape) -> dict[str, FactorialHMM]:
        return fit_classes({c: among(chosen & (labels == c)) for c in CLASSES}, shape, seed=seed)

    shapes = [Shape(2, *size) for size in product(states, components)]
    tried = []
    for shape in shapes:
        by_fold = [fitted(folds != fold, shape) for fold in range(FOLDS)]
        predicted = labels.copy()
        for fold, models in enumerate(by_fold):
            predicted[folds == fold] = most_likely(models, among(folds == fold))
        tried.append((balanced_accuracy(labels, predicted), shape, by_fold))
        progress(len(tried), len(shapes))
    accuracy, shape, by_fold = max(tried, key=lambda trial: trial[0])

    final = fitted(folds >= 0, shape)
    skipped = int(FEWEST_TURNS) - 1
    truth = np.repeat([CLASSES.index(c) for c in labels], [len(s) - skipped for s in sequences])
    candidates = []
    for half_life in HALF_LIVES:
        classifier = Classifier(final, Reference(), half_life, 1.0, np.zeros(len(CLASSES)))
        scores = np.concatenate(
            [
                tracked(replace(classifier, models=by_fold[fold]), sequence)[skipped:]
                for fold, sequence in zip(folds, sequences, strict=True)
            ]
        )
        classifier = calibrate(classifier, scores, truth)
        candidates.append((classifier, classifier.posterior(scores)))
    classifier, live = min(candidates, key=lambda candidate: log_loss(truth, candidate[1]))

    couples = len({speaker.couple for speaker in speakers})
    model = Model(
        name="Affect from entrainment (Lee et al. 2014)",
        trained_on=f"{len(speakers)} ratings of people in {couples} couples",
        relative_to="the people rated most positive and most negative there; it has no neutral",
        observer=EntrainmentCues(ENTRAINMENT, speakers[0].measured_with, mean, scale),
        classifier=classifier,
    )
    return model, {
        "Balanced accuracy, whole sessions": accuracy,
        "Balanced accuracy, each live turn": balanced_accuracy(truth, live.argmax(axis=1)),
        "Calibration error, each live turn": calibration_error(truth, live),
    }
