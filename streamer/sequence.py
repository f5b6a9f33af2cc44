"""Whose voice each of a run of pieces is, from its own sound and from its neighbours'."""

from collections.abc import Sequence

import numpy as np

from streamer.event import Array
from streamer.listener import Piece

TRUST = 0.01
"""What one frame's share of a voiceprint counts for, where one second's would count for 1."""
SUREST = 4.0
"""Beyond about this log-likelihood ratio, a voiceprint's evidence grows only slowly."""
LONG_PAUSE = 60
# The chance that the voice stays the same, if the segmentation says that it changes or it does not.
OVERLAPPING = (0.05, 0.95)
UNBROKEN = (0.7, 0.995)
AFTER_PAUSE = (0.3, 0.92)
AFTER_LONG_PAUSE = (0.05, 0.55)


def staying(piece: Piece, previous: Piece | None, link: float) -> float:
    """The chance, before hearing its voiceprint, that a piece has the previous one's voice."""
    gap = piece.start - previous.end if previous else LONG_PAUSE
    if gap <= 0:
        changed, same = UNBROKEN if gap == 0 else OVERLAPPING
    else:
        changed, same = AFTER_PAUSE if gap < LONG_PAUSE else AFTER_LONG_PAUSE
    return changed + (same - changed) * link


def likelihoods(pieces: Sequence[Piece], fits: Array) -> Array:
    """`fits` of shape (pieces, voices), weighed by how much speech each piece adds."""
    weights = TRUST * np.array([piece.new_frames for piece in pieces])
    behind = weights[:, None] * (fits.max(axis=1, keepdims=True) - fits)
    return (1 + behind / SUREST) ** -SUREST


def posteriors(likelihoods: Array, stays: Sequence[float]) -> Array:
    """The forward-backward algorithm: each piece's chance of each voice, shape (pieces, voices)."""
    voices = likelihoods.shape[1]
    if voices == 1:
        return np.ones_like(likelihoods)

    def carry(belief: Array, stay: float) -> Array:
        belief = belief / belief.sum()
        return stay * belief + (1 - stay) * (1 - belief) / (voices - 1)

    forward, backward = likelihoods.copy(), np.ones_like(likelihoods)
    for n in range(1, len(stays)):
        forward[n] *= carry(forward[n - 1], stays[n])
        backward[-n - 1] = carry(backward[-n] * likelihoods[-n], stays[-n])
    joint = forward * backward
    return joint / joint.sum(axis=1, keepdims=True)
