"""How distinct a voice must be to get a cluster, by how much it is to be expected."""

import numpy as np

from streamer.clusters import Clusters
from streamer.event import Array
from streamer.manners import pitch_part

OPENING_ABOVE = -0.3
"""A short first line, answered at length, is how many conversations begin."""
ANNOUNCED_ABOVE = -0.1
SECOND_ABOVE = 0.1
FURTHER_ABOVE = 0.32
FURTHER_DISCOUNT = 0.5
"""A third voice must mostly show by its sound: this share of its handovers' support is ignored."""
LATE_ABOVE = 0.8
LATE_SECONDS = (60, 180)
"""A third voice that turns up after this much speech is more often one of the two, changed."""
SETTLED_SECONDS = 5.0
"""The speech after which a voice is well heard."""


def bars(clusters: Clusters, *, expected: int, openers: Array) -> Array:
    """The distinctness that each two clusters need, given how many other voices are well heard."""
    heard = (clusters.seconds >= SETTLED_SECONDS).astype(int)
    voices = 2 + heard.sum() - heard - heard[:, None]
    late = np.interp(clusters.arrivals(), LATE_SECONDS, (0, 1))
    late = np.maximum(late, late[:, None])
    early = FURTHER_ABOVE + FURTHER_DISCOUNT * clusters.support
    opening = (openers | openers[:, None]) & (voices <= max(expected, 2))
    # Nobody has said that there is a second person, so it may be the first with a raised voice.
    raised = pitch_part(clusters) * ((voices == 2) & (expected < 2))
    return raised + np.select(
        [opening, voices <= expected, voices == 2],
        [OPENING_ABOVE, ANNOUNCED_ABOVE, SECOND_ABOVE],
        (1 - late) * early + late * (LATE_ABOVE + clusters.support),
    )
