"""The speed of words and measures, and of the PCA measures against plain scikit-learn.

Run `python -m benchmarks.measures`. Times are CPU seconds on one thread.
"""

import math
import time
from collections.abc import Sequence

import numpy as np
import typer
from sklearn.decomposition import PCA as ScikitPca
from threadpoolctl import threadpool_limits

from benchmarks import measures_common as common
from dyadscope import demo
from dyadscope.dialogues.features import build_words
from processors import entrainment, words
from processors.entrainment.measures import PCA
from processors.entrainment.pca import EXPLAINED, VARIANCE_FLOOR
from processors.entrainment.spaces import PcaStage
from processors.entrainment.voice import Voice, word_matrix
from processors.events import TurnWords
from streamer.event import Array, Event, to_seconds
from streamer.stage import Chain

SETTINGS = entrainment.EntrainmentSettings()
EXCHANGES_PER_MINUTE = 10
LEAST_MINUTES = 30


def main(minutes: list[int] = [1, 10, 100]) -> None:  # noqa: B006 (Typer's way to a default list)
    rows = []
    for length in minutes:
        ours, theirs = pca_against_scikit_learn(length)
        rows.append([length, f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.1f}×"])
    common.print_table(["Minutes", "dyadscope", "scikit-learn", "Ratio"], rows)
    with threadpool_limits(1):
        _time_from_speech()


def pca_against_scikit_learn(minutes: int) -> tuple[float, float]:
    """Our CPU seconds and scikit-learn's for a dialogue of this length, with the same values.

    How many windows a short dialogue has is luck, so `LEAST_MINUTES` of them are averaged.
    """
    seeds = range(math.ceil(LEAST_MINUTES / minutes))
    seconds = np.zeros(2)
    with threadpool_limits(1):
        for seed in seeds:
            turns = build_words(seed, exchanges=EXCHANGES_PER_MINUTE * minutes)
            began = time.process_time()
            reports = list(Chain([PcaStage(SETTINGS)]).run(turns))
            between = time.process_time()
            values = with_scikit_learn(turns)
            seconds += between - began, time.process_time() - between
            _check_same(reports, values)
    ours, theirs = (seconds / len(seeds)).tolist()
    return ours, theirs


def with_scikit_learn(turns: Sequence[TurnWords]) -> dict[int, list[float]]:
    """The same windows and pools, with one PCA fit for each window at each of its speaker's turns.

    It stops at the raw values, and is spared the z, bands and smoothing that dyadscope is timed on.
    """
    voices, raw = [Voice(SETTINGS), Voice(SETTINGS)], [word_matrix([]), word_matrix([])]
    fitted: list[dict[range, tuple[Array, ScikitPca, ScikitPca]]] = [{}, {}]
    values = {}
    for event in turns:
        speaker, partner = event.turn.speaker, 1 - event.turn.speaker
        voice = voices[speaker]
        voice.learn(event.words)
        voice.advance(event.words)
        raw[speaker] = np.vstack([raw[speaker], word_matrix(event.words)])
        if (latest := voice.latest()) is None:
            continue
        rows = raw[speaker]
        rows = np.nan_to_num((rows - np.nanmean(rows, axis=0)) / np.nanstd(rows, axis=0))
        whole, before = ScikitPca().fit(rows), voice.before(latest.start)
        fitted[speaker] = {
            window: (rows[window], ScikitPca().fit(rows[window]), whole)
            for window in dict.fromkeys(filter(None, [latest, before, *voice.pool(latest)]))
        }
        ours = fitted[speaker][latest]
        for window in (before, *voice.pool(before, latest)) if before else ():
            _measures(ours, fitted[speaker][window])
        theirs = voices[partner].latest()
        if theirs:
            pool = [theirs, *voices[partner].pool(theirs)]
            values[event.turn.id], *_ = [_measures(ours, fitted[partner][w]) for w in pool]
    return values


def _measures(
    first: tuple[Array, ScikitPca, ScikitPca], second: tuple[Array, ScikitPca, ScikitPca]
) -> list[float]:
    (x1, *pcas1), (x2, *pcas2) = first, second
    values = []
    for pca1, pca2 in zip(pcas1, pcas2, strict=True):
        own1, own2 = _shares(pca1, x1), _shares(pca2, x2)
        order1, order2 = np.argsort(-own1), np.argsort(-own2)
        kept = 1 + max(s.cumsum().searchsorted(EXPLAINED) for s in (own1[order1], own2[order2]))
        top1, top2 = order1[:kept], order2[:kept]
        cosines = (pca1.components_[top1] @ pca2.components_[top2].T) ** 2
        values += [cosines.sum(), own1[top1] @ cosines @ own2[top2] / (own1[top1] @ own2[top2])]
        for p, q in ((own2, _shares(pca2, x1)), (own1, _shares(pca1, x2))):
            values.append((p - q) @ np.log(p / q) / 2)
    return values


def _shares(pca: ScikitPca, rows: Array) -> Array:
    variances = pca.transform(rows).var(axis=0)
    return np.maximum(variances / variances.sum(), VARIANCE_FLOOR)


def _check_same(reports: Sequence[Event], values: dict[int, list[float]]) -> None:
    for turn, expected in values.items():
        ours = common.series([reports[turn]], "value")  # type: ignore[list-item]
        np.testing.assert_allclose([ours[m.name].item() for m in PCA], expected, rtol=1e-6)


def _time_from_speech() -> None:
    speech = common.heard(demo.RECORDING, reference_turns=False)
    chain = Chain([*words.stages(words.WordSettings()), *entrainment.stages(SETTINGS)])
    costs = []
    for event in speech:
        began = time.process_time()
        closes = bool(list(chain.handle(event)))
        costs.append((closes, 1000 * (time.process_time() - began)))
    total = sum(cost for _, cost in costs) / to_seconds(speech[-1].time)
    at_close = np.percentile([cost for closes, cost in costs if closes], 95)
    print(f"Words and measures, on the demo: {total:.1f} ms per second of audio; ", end="")
    print(f"{at_close:.1f} ms (p95) when a turn closes.")


if __name__ == "__main__":
    typer.run(main)
