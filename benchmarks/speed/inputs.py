"""Recordings of any length, made from test interviews."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.hearing.scores import word_scores
from benchmarks.speed.workers import Span
from dyadscope.annotations.read import read_words
from streamer.event import Array, to_samples, to_seconds
from streamer.sources.file import read_clip
from tests.running import write_wav

INTERVIEWS = ("RES0206", "RES0207")
"""The same two people, in swapped roles. A long input plays these in turn, over and over."""
FIRST_SECOND = 62
"""What comes before is nearly a monologue, which would leave the measures nothing to do."""
WARM_UP_SECONDS = 10


class Input:
    """A WAV file in `folder`, which is the one format that Senko reads, with its words."""

    def __init__(self, data: Path, minutes: int, folder: Path) -> None:
        self.minutes, self.seconds = minutes, 60 * minutes
        self._scorer = data.parent / "tools" / "word-error"
        self._words = folder / f"{minutes}.words.csv"
        samples, words = _joined(data / "interviews", self.seconds)
        self.path = write_wav(folder / f"{minutes}.wav", samples)
        self.warm_up = write_wav(folder / "warm-up.wav", samples[: to_samples(WARM_UP_SECONDS)])
        with self._words.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("start", "end", "speaker"), *words])

    def __str__(self) -> str:
        return f"{self.minutes} min"

    def word_error(self, spans: list[Span]) -> float:
        """In percent."""
        return word_scores(self._scorer, [(self._words, spans)])[-1]


def _joined(folder: Path, seconds: int) -> tuple[Array, list[Span]]:
    parts, words, start = [], [], -float(FIRST_SECOND)
    for samples, spoken in itertools.cycle(_interviews(folder)):
        parts.append(samples)
        words += [(start + a, start + b, who) for a, b, who in spoken]
        if (start := start + to_seconds(len(samples))) >= seconds:
            break
    samples = np.concatenate(parts)[to_samples(FIRST_SECOND) :][: to_samples(seconds)]
    return samples, [word for word in words if word[0] >= 0 and word[1] <= seconds]


def _interviews(folder: Path) -> Iterator[tuple[Array, list[Span]]]:
    """Each one's samples and words, which name the voice rather than the role."""
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        index = {Path(row["recording"]).stem: row for row in csv.DictReader(file)}
    for name in INTERVIEWS:
        path = folder / index[name]["recording"]
        words = read_words(path.with_suffix(".words.csv"))
        yield read_clip(path), [(w.start, w.end, index[name][f"{w.speaker}_voice"]) for w in words]
