"""One person's manners of speaking, such as calm and angry, which can sound like two people."""

import numpy as np

from streamer.clusters import Clusters
from streamer.event import Array

GAP_PER_SEMITONE = 0.035
"""How far one voice's clusters move apart as it is raised, in the units of `Clusters.gaps`."""
UNHEARD_SEMITONES = 1.0
MOST_SEMITONES = 7.0
LEAST_TIMBRE = 0.3
"""The share of a gap that is never put down to pitch."""

ONE_TIMBRE_BELOW = 0.65
SELDOM = 0.5
"""Two manners hand over to each other at most this often for each time with other voices."""
PASSING_SHARE = 0.1
"""A voice with less of the speech than this may only be passing."""


def timbre_gaps(clusters: Clusters) -> Array:
    """The gaps between the clusters, less what one voice would gain from their pitches alone."""
    gaps = clusters.gaps()
    raised = (clusters.intervals() - UNHEARD_SEMITONES).clip(0, MOST_SEMITONES)
    return np.maximum(gaps - GAP_PER_SEMITONE * clusters.scale * raised, LEAST_TIMBRE * gaps)


def pitch_part(clusters: Clusters) -> Array:
    """The part of `Clusters.distinctness` that a raised voice would explain."""
    apart = ~np.eye(len(clusters.seconds), dtype=bool)
    ratios = np.ones(apart.shape)
    return np.log(np.divide(clusters.gaps(), timbre_gaps(clusters), out=ratios, where=apart))


def of_one_person(clusters: Clusters) -> tuple[int, int] | None:
    """Given that there is a cluster too many, the two that behave as one person, if any do.

    Sound alone cannot tell: a shout is further from its owner than many a stranger is. But two
    manners run on into each other, and take their turns with somebody else.
    """
    handovers, changes = clusters.handovers
    with_others = handovers.sum(axis=1) - handovers.diagonal() - handovers
    seldom = handovers <= SELDOM * np.minimum(with_others, with_others.T)
    # Joining two speakers would leave a place for a voice that only passed.
    passing = clusters.seconds < PASSING_SHARE * clusters.seconds.sum()
    smallest = clusters.seconds == clusters.seconds.min()
    may_join = smallest | smallest[:, None] | ~passing.any()
    gaps = np.where(
        (handovers > 0) & (changes <= 0) & seldom & may_join, timbre_gaps(clusters), np.inf
    )
    return divmod(int(gaps.argmin()), len(gaps)) if gaps.min() < ONE_TIMBRE_BELOW else None
