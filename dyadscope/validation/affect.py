"""Lee's analysis III: telling positive from negative affect by entrainment, couple by couple."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations, product

import numpy as np
from scipy.stats import binom

from dyadscope.training.affect.classes import COMPONENTS, STATES
from dyadscope.training.affect.rated import (
    CLASSES,
    ENTRAINMENT,
    SELF_SIMILARITY,
    RatedSpeaker,
    deal_couples,
    usable,
)
from dyadscope.validation.findings import Row
from dyadscope.validation.statistics import clustered_mean, evenly, holm, jackknife
from processors.affect.estimator import FHMMClassifier
from streamer.event import Array

COMBINED = [*ENTRAINMENT, *SELF_SIMILARITY]
PAPERS_BEST = "FHMM (entrainment)"
MODELS = {
    "HMM (entrainment)": (1, ENTRAINMENT),
    "HMM (self similarity)": (1, SELF_SIMILARITY),
    "HMM (combined)": (1, COMBINED),
    PAPERS_BEST: (2, ENTRAINMENT),
    "FHMM (combined)": (2, COMBINED),
}
"""The rows of the paper's table 5: how many chains, and which measures."""
SUBSETS = {"all": "", "directional": "dsim", "symmetric": "ssim"}
"""Its columns, by what a measure's name must contain."""
BLOCKS = 6


def analysis_three(
    speakers: Sequence[RatedSpeaker],
    *,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
    states: Iterable[int] = STATES,
    components: Iterable[int] = COMPONENTS,
) -> dict[str, list[Row]]:
    """Tables of each model's accuracy, of McNemar's tests, and of every held-out prediction."""
    speakers = usable(speakers, COMBINED)
    sizes = list(product(states, components))
    labels = np.array([speaker.label for speaker in speakers])
    accuracy, predictions, correct = [], [], {}
    for done, (model, subset) in enumerate(product(MODELS, SUBSETS), 1):
        chains, measures = MODELS[model]
        measures = [measure for measure in measures if SUBSETS[subset] in measure]
        outcomes = leave_one_couple_out(speakers, measures, chains=chains, sizes=sizes, seed=seed)
        correct[model, subset] = labels == [outcome["predicted"] for outcome in outcomes]
        which = {"model": model, "measures": subset}
        accuracy.append(which | _accuracy(speakers, correct[model, subset]))
        predictions += [which | outcome for outcome in outcomes]
        progress(done, len(MODELS) * len(SUBSETS))
    return {
        "affect_accuracy": accuracy,
        "affect_comparisons": _comparisons(speakers, {m: correct[m, "all"] for m in MODELS}),
        "affect_predictions": predictions,
    }


def leave_one_couple_out(
    speakers: Sequence[RatedSpeaker],
    measures: Sequence[str],
    *,
    chains: int,
    sizes: Sequence[tuple[int, int]],
    seed: int,
) -> list[Row]:
    """Each speaker's class by models of all other couples, whose size that couple did not sway.

    Couples are dealt into six blocks, and a couple's size is chosen by fivefold validation on the
    five blocks without it. That takes 15 fits a size, where new folds for each couple take 5 each.
    """
    sequences = [speaker.sequence(measures) for speaker in speakers]
    labels = np.array([speaker.label for speaker in speakers])

    def predict(held_out: Array, size: tuple[int, int]) -> Array:
        classifier = FHMMClassifier(chains, *size, random_state=seed)
        classifier.fit([sequences[i] for i in np.flatnonzero(~held_out)], labels[~held_out])
        return classifier.predict([sequences[i] for i in np.flatnonzero(held_out)])

    blocks = deal_couples(speakers, BLOCKS, seed=seed)
    hits = np.zeros((BLOCKS, len(sizes)))
    for pair in combinations(range(BLOCKS), 2) if len(sizes) > 1 else ():
        held_out = np.isin(blocks, pair)
        for column, size in enumerate(sizes):
            right = predict(held_out, size) == labels[held_out]
            for block in pair:
                hits[block, column] += right[blocks[held_out] != block].sum()

    couples = np.array([speaker.couple for speaker in speakers])
    chosen = [sizes[column] for column in hits.argmax(axis=1)[blocks]]
    predicted = np.empty(len(speakers), dtype=object)
    for couple, first in zip(*np.unique(couples, return_index=True), strict=True):
        predicted[couples == couple] = predict(couples == couple, chosen[first]).tolist()
    return [
        {"session": speaker.session, "role": speaker.role, "rated": speaker.label}
        | {"predicted": guess, "states": size[0], "components": size[1]}
        for speaker, guess, size in zip(speakers, predicted, chosen, strict=True)
    ]


def mcnemar(first: Array, second: Array) -> float:
    """The exact one-sided p that `first` is right more often than `second`, on paired outcomes."""
    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return float(binom.sf(wins - 1, wins + losses, 0.5))


def _accuracy(speakers: Sequence[RatedSpeaker], correct: Array) -> Row:
    """Balanced, so that chance is a half even where ties left the classes unequal."""
    labels = np.array([speaker.label for speaker in speakers])

    def balanced(*sums: Array) -> Array:
        return np.nanmean(np.divide(sums[::2], sums[1::2]), axis=0)

    terms = [term for label in CLASSES for term in (correct & (labels == label), labels == label)]
    by_couple = jackknife(balanced, terms, [speaker.couple for speaker in speakers], evenly(labels))
    therapists = [speaker.therapist or speaker.couple for speaker in speakers]
    by_therapist = jackknife(balanced, terms, therapists, evenly(labels))
    # The wider interval, since either kind of cluster may be the one that matters.
    widest = min(by_couple, by_therapist, key=lambda e: np.inf if e.low is None else e.low)
    low, high = (end and float(np.clip(end, 0, 1)) for end in (widest.low, widest.high))
    by_class = {label: float(correct[labels == label].mean()) for label in CLASSES}
    return {"n": len(speakers), "accuracy": by_couple.value, "low": low, "high": high} | by_class


def _comparisons(speakers: Sequence[RatedSpeaker], correct: dict[str, Array]) -> list[Row]:
    best, others = correct[PAPERS_BEST], {m: c for m, c in correct.items() if m != PAPERS_BEST}
    couples = [speaker.couple for speaker in speakers]
    p_values = [mcnemar(best, other) for other in others.values()]
    return [
        {
            "model": PAPERS_BEST,
            "against": model,
            "only_model_right": int((best & ~other).sum()),
            "only_other_right": int((other & ~best).sum()),
            "p_mcnemar": p,
            "p_mcnemar_holm": corrected,
            "p_dyad": clustered_mean(best.astype(float) - other, couples).p,
        }
        for (model, other), p, corrected in zip(
            others.items(), p_values, holm(p_values), strict=True
        )
    ]
