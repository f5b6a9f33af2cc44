"""Sessions made of acted clips, in which a speaker's mood changes once or not at all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dyadscope.training.affect.clips import CLASS_OF, Take
from processors.affect.cues import VoiceCues, turn_weight
from processors.affect.tracker import Baseline, Reference
from streamer.event import Array

CLASSES = ("positive", "neutral", "negative")
TURNS = 22
OPENING_TURNS = (4, 12)
"""The fewest and the most before the mood changes."""
SETTLED_AFTER = 8
SHIFT = (2.0, 1.0)
"""How far a new setting moves all cues together, and each alone, as standard deviations.

Conversation lies about this far from acted neutral speech, which no simulated channel imitates.
"""
TURN_NOISE = 0.5
"""Added to every cue, or any voice that varies more than an actor's would read as a mood."""


class Sessions(NamedTuple):
    """Every field's first axis is the session."""

    cues: Array
    """Shape (sessions, turns, cues)."""
    weights: Array
    labels: Array
    """Each turn's place in `CLASSES`."""
    change: Array
    """The first turn of the second mood."""

    def settled(self, values: Array) -> Array:
        """Of `values` by session and turn, those at the eighth turn of the second mood."""
        return values[np.arange(len(values)), self.change + SETTLED_AFTER - 1]


def simulate(
    takes: Sequence[Take],
    head: VoiceCues,
    generator: np.random.Generator,
    *,
    rounds: int,
    lasting: bool = False,
) -> Sessions:
    """For each take and round, a session that ends in each class.

    It opens neutral, unless its mood is `lasting`.
    """
    rows = []
    for take in takes:
        cues = np.array([head.of_frames(frames) for frames in take.frames], dtype=float)
        weights = np.array([turn_weight(len(frames)) for frames in take.frames])
        emotions = np.array([clip.emotion for clip in take.clips])
        labels = np.array([CLASSES.index(CLASS_OF[emotion]) for emotion in emotions])
        for label in np.repeat(np.unique(labels), rounds):
            mood = generator.choice(np.unique(emotions[labels == label]))
            change = generator.integers(*OPENING_TURNS, endpoint=True)
            moods = np.where((np.arange(TURNS) >= change) | lasting, mood, "neutral")
            order = _deal(emotions, moods, generator)
            rows.append((cues[order], weights[order], labels[order], change))
    return Sessions(*map(np.array, zip(*rows, strict=True)))


def shifted(sessions: Sessions, generator: np.random.Generator) -> Sessions:
    """The sessions as if each were held in a setting unlike any in training."""
    count, _, width = sessions.cues.shape
    together = generator.normal(0, SHIFT[0], (count, 1, 1))
    alone = generator.normal(0, SHIFT[1], (count, 1, width))
    noise = generator.normal(0, TURN_NOISE, sessions.cues.shape)
    return sessions._replace(cues=sessions.cues + together + alone + noise)


def joined(parts: Sequence[Sessions]) -> Sessions:
    return Sessions(*map(np.concatenate, zip(*parts, strict=True)))


def by_class(sessions: Sessions, reference: Reference) -> dict[str, Sequence[Array]]:
    """Each stretch of one mood, as the live tracker would observe it."""
    baseline = Baseline(reference)
    turns = zip(sessions.cues.swapaxes(0, 1), sessions.weights.T, strict=True)
    observed = np.stack([baseline.relative(*turn) for turn in turns], axis=1)
    stretches: dict[str, list[Array]] = {label: [] for label in CLASSES}
    for observations, labels in zip(observed, sessions.labels, strict=True):
        cuts = np.flatnonzero(np.diff(labels)) + 1
        for start, stretch in zip([0, *cuts], np.split(observations, cuts), strict=True):
            stretches[CLASSES[labels[start]]].append(stretch)
    return dict(stretches)


def _deal(emotions: Array, moods: Array, generator: np.random.Generator) -> Array:
    """A clip for each turn's mood, repeating none until all of that emotion have been used."""
    order = np.empty(len(moods), int)
    for mood in np.unique(moods):
        clips = generator.permutation(np.flatnonzero(emotions == mood))
        order[moods == mood] = np.resize(clips, (moods == mood).sum())
    return order
