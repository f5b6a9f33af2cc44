"""Grouping phrases by voice. `groups` numbers each phrase's cluster, from 0 and without gaps."""

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from streamer.event import Array

# Set by comparing true and false splits of the training interviews and of built dialogues.
DISTINCT_BEYOND = 0.173
"""The squared distance between mean voiceprints that parts two well-heard voices from one."""
FOLLOWS_NOISE = 0.75
"""How it follows the voiceprints' noise: a telephone line shrinks both."""
LEAST_NOISE = 0.55
"""The share of the usual noise below which it is followed no further."""
CAUTION = 1.9
"""How fast that distance grows as a voice is heard less: a sentence can sound like anyone."""
BREVITY = 0.3
"""How fast it grows as a cluster's phrases get shorter: anybody's "um" and "okay" stand apart."""
HANDOVER = 7.0
"""How fast it shrinks if one cluster gives way to the other where a change of voice is likely."""
CHANCE_HANDOVER = 0.04
"""Less support than this counts for nothing: the segmentation misses many changes of voice."""
NEUTRAL_STAY = 0.6
USUAL_PHRASE = 1.2
SECONDS_PER_SWITCH = 6.0
"""People take turns. Clusters that seldom do may be one person who has moved, or changed mood."""
SEAMLESS_SWITCH = 0.33
"""What a switch counts for where no change of voice was heard."""
INTONATION = 6.0
"""The semitones by which a second of speech may stray from its voice's usual pitch."""

LONGEST_OPENING = 4.0
OPENING_PHRASES = 3
WEIGHTY_SECONDS = 30.0
USUAL_NOISE = 0.33
USUAL_SPREAD = 0.015
USUAL_WEIGHT = 3
"""For how many observations a usual value counts."""


class Phrases(NamedTuple):
    """Short runs of speech, in order."""

    prints: Array
    """Mean voiceprints, shape (n, dimensions), whose noise falls with `seconds`."""
    seconds: Array
    stays: Array
    """The chance, from pauses and segmentation alone, that each has the previous one's voice."""
    pitches: Array
    """In semitones, or NaN."""
    levels: Array
    """In decibels, or NaN."""


class Clusters:
    def __init__(self, phrases: Phrases, groups: Array) -> None:
        self._phrases, self._groups = phrases, groups
        self.seconds = np.bincount(groups, phrases.seconds)
        self.centres = _centres(phrases.prints, phrases.seconds, groups)

    def distances(self, prints: Array) -> Array:
        return _distances(prints, self.centres)

    def misfits(self) -> Array:
        """How far each phrase lies from its centre, as a squared distance for one second."""
        prints, seconds, *_ = self._phrases
        own = self.distances(prints)[np.arange(len(prints)), self._groups]
        return seconds * (np.einsum("nd,nd->n", prints, prints) + own)

    @cached_property
    def noise(self) -> float:
        """The usual misfit."""
        return self._pooled(self.misfits().sum(), USUAL_NOISE)

    @property
    def scale(self) -> float:
        """How large gaps are in this recording, where 1 is usual."""
        return float(np.clip(self.noise / USUAL_NOISE, LEAST_NOISE, 1) ** FOLLOWS_NOISE)

    def gaps(self) -> Array:
        """Squared distances between the centres, less the part that their own noise explains."""
        blur = self.noise / self.seconds
        gaps = ((self.centres[:, None] - self.centres) ** 2).sum(axis=2) - blur - blur[:, None]
        np.fill_diagonal(gaps, np.inf)
        return gaps.clip(1e-3)

    @cached_property
    def distinctness(self) -> Array:
        """For each two clusters, a score that one voice split in two seldom brings above zero."""
        doubt = CAUTION / np.sqrt(self._evidence()) - BREVITY * np.log(self._fluency())
        return np.log(self.gaps() / (DISTINCT_BEYOND * self.scale)) - doubt + self.support

    def intervals(self) -> Array:
        """The semitones between each two clusters' pitches, less what intonation may explain."""
        pitches, voiced = self._medians(self._phrases.pitches), np.isfinite(self._phrases.pitches)
        seconds = np.bincount(self._groups, self._phrases.seconds * voiced)
        doubt = INTONATION / np.sqrt(seconds.clip(1e-6))
        return np.fmax(abs(pitches - pitches[:, None]) - np.maximum(doubt, doubt[:, None]), 0)

    def faintness(self) -> Array:
        """The decibels by which each cluster lies below the most talkative."""
        levels = self._medians(self._phrases.levels)
        return levels[self.seconds.argmax()] - levels

    @cached_property
    def handovers(self) -> tuple[Array, Array]:
        """How often each two clusters follow each other, and the summed signs of a change there."""
        groups, size = self._groups, len(self.seconds)
        counts, changes = (
            np.bincount(groups[:-1] * size + groups[1:], weights, size**2).reshape(size, size)
            for weights in (None, NEUTRAL_STAY - self._phrases.stays[1:])
        )
        return counts + counts.T, changes + changes.T

    @cached_property
    def support(self) -> Array:
        """The part of `distinctness` that comes from where each two clusters hand over."""
        counts, changes = self.handovers
        change = changes / (counts + USUAL_WEIGHT)
        # One person's "okay" stands between pauses too.
        return HANDOVER * (change - CHANCE_HANDOVER).clip(0) * self._fluency()

    def merging_costs(self) -> Array:
        """Like Ward's criterion, but long speech cannot outweigh a voice that has said little."""
        return self.gaps() * self._evidence().clip(max=WEIGHTY_SECONDS)

    def spread(self) -> float:
        """The variance of one second's voiceprint along the lines that join the centres."""
        lines = self.centres - np.roll(self.centres, 1, axis=0)
        lines /= np.linalg.norm(lines, axis=1, keepdims=True).clip(1e-9)
        offsets = self._phrases.prints @ lines.T - (self.centres @ lines.T)[self._groups]
        return self._pooled(self._phrases.seconds @ (offsets**2).mean(axis=1), USUAL_SPREAD)

    def arrivals(self) -> Array:
        """For each cluster, the seconds of all speech that precede its first tenth."""
        seconds = self._phrases.seconds
        own = ((self._groups == np.arange(len(self.seconds))[:, None]) * seconds).cumsum(axis=1)
        return seconds.cumsum()[(own >= own[:, -1:] / 10).argmax(axis=1)]

    def openers(self) -> Array:
        """Which cluster, if any, is mostly the first words, and has said little else."""
        opening = self._phrases.seconds[: (self._groups != self._groups[0]).argmax()].sum()
        first = np.arange(len(self.seconds)) == self._groups[0]
        return first & (self.seconds <= 2 * opening) & (opening < LONGEST_OPENING)

    def ranks(self, owners: Array | None = None) -> Array:
        """Each cluster's place by talk time, from 0 for the most. Its time goes to its owner."""
        seconds = self.seconds if owners is None else np.bincount(owners, self.seconds, len(owners))
        return np.argsort(-seconds, kind="stable").argsort()

    def _medians(self, values: Array) -> Array:
        """Each cluster's median of one value for each phrase, or NaN if none is known."""
        known = [
            values[np.isfinite(values) & (self._groups == g)] for g in range(len(self.seconds))
        ]
        return np.array([np.median(own) if len(own) else np.nan for own in known])

    def _fluency(self) -> Array:
        """For each two clusters, the briefer one's mean phrase as a share of a usual one."""
        shares = (self.seconds / np.bincount(self._groups) / USUAL_PHRASE).clip(max=1)
        return np.minimum(shares, shares[:, None])

    def _evidence(self) -> Array:
        """For each two clusters, the seconds of speech that show them to be two voices."""
        evidence = np.minimum(self.seconds, self.seconds[:, None])
        for a, b in combinations(range(len(evidence)), 2):
            own = np.flatnonzero((self._groups == a) | (self._groups == b))
            stays = np.where(np.diff(own) == 1, self._phrases.stays[own[1:]], NEUTRAL_STAY)
            heard = ((1 - stays) / (1 - NEUTRAL_STAY)).clip(SEAMLESS_SWITCH, 1)
            switches = heard[np.diff(self._groups[own]) != 0].sum()
            evidence[a, b] = evidence[b, a] = min(evidence[a, b], SECONDS_PER_SWITCH * switches)
        return evidence

    def _pooled(self, scatter: float, usual: float) -> float:
        freedom = len(self._groups) - len(self.seconds)
        return float(scatter + USUAL_WEIGHT * usual) / (freedom + USUAL_WEIGHT)


def refine(prints: Array, seconds: Array, groups: Array, *, rounds: int) -> Array:
    """Rounds of k-means, which stop short of emptying a cluster."""
    for _ in range(rounds):
        distances = _distances(prints, _centres(prints, seconds, groups))
        moved = distances.argmin(axis=1)
        if (moved == groups).all() or not np.bincount(moved, minlength=distances.shape[1]).all():
            break
        groups = moved
    return groups


def splits(phrases: Phrases, groups: Array, *, seed: int) -> list[Array]:
    """Ways to part a new, last cluster from the one that holds phrase number `seed`.

    One gathers what resembles the seed, and finds a voice that has said little. The other cuts
    across the cluster's longest axis, and finds two voices that were taken for one.
    """
    members = np.flatnonzero(groups == groups[seed])
    prints, seconds = phrases.prints[members], phrases.seconds[members]
    centre = seconds @ prints / seconds.sum()
    offsets, axis = prints - centre, phrases.prints[seed] - centre
    near_seed = offsets @ axis > axis @ axis / 2
    for _ in range(4):
        axis = (seconds * (offsets @ axis)) @ offsets
        axis /= max(float(np.linalg.norm(axis)), 1e-9)
    found = []
    for side in (near_seed, offsets @ axis > 0):
        if side.any() and not side.all():
            halves = refine(offsets, seconds, side.astype(int), rounds=3)
            parted = groups.copy()
            parted[members[halves == 1]] = groups.max() + 1
            found.append(parted)
    return found


def openings(groups: Array) -> list[Array]:
    """Ways to part the first few phrases from a lone cluster."""
    places = np.arange(len(groups))
    return [(places < count).astype(int) for count in places[1 : OPENING_PHRASES + 1]]


def _centres(prints: Array, seconds: Array, groups: Array) -> Array:
    weights = (groups == np.arange(groups.max() + 1)[:, None]) * seconds
    return weights @ prints / weights.sum(axis=1, keepdims=True)


def _distances(prints: Array, centres: Array) -> Array:
    """Squared distances to each centre, less each print's squared length: shape (n, clusters)."""
    return (centres**2).sum(axis=1) - 2 * (prints @ centres.T)
