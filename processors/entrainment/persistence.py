"""How slowly a voice changes on its own, which decides how far chance can carry a measure.

A few dozen turns do not pin that down, so no one model is fitted. Each of a small set is weighed
by how well it explains the series, and chance is the mixture of what they give.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import scipy  # its submodules load on first use, so that the page is served sooner

from streamer.event import Array

# At a lag of k turns, a model's autocorrelation is share * decay ** k. Negative decays keep
# independent turns off the edge of the set, where every test would be too cautious. The last two
# models are a slow wander under turn-to-turn noise.
_DECAYS = np.array([*np.tanh(np.linspace(-1.1, 1.6, 13)), 0.75, 0.9])[:, None]
_SHARES = np.array([*[1.0] * 13, 0.5, 0.5])[:, None]
_LOG_PRIOR = np.log([*[1.0] * 13, 0.25, 0.35])
_AUTOCORRELATIONS = _SHARES * _DECAYS ** np.arange(512)
"""By model and lag, as far as any is above rounding error."""

TURNS_COMPARED = 60
LAGS = 12
_TAPER = 0.9
"""Each further lag counts this much of the one before, about as it does in the smoothed line."""
_LOST_TO_THE_MEAN = 32
"""Fitted to uncoupled dialogues: the mean of n turns absorbs part of their slow swings, and leaves
n / (n + 32) of their echo."""


class Persistence(NamedTuple):
    """What one series says about the models."""

    weights: Array
    """Each model's posterior probability."""

    @classmethod
    def of(cls, series: Array, *, trend: bool = False) -> Self:
        """From finite values in time order. With `trend`, a steady rise or fall is left out."""
        first = 2 if trend else 1
        # Whittle's likelihood, in which a series' cosines are independent.
        power = spectra(len(series))[:, first:]
        variances = (np.square(cosines(series)[first:]) / power).mean(axis=1) + 1e-30
        fit = _LOG_PRIOR - np.log(power * variances[:, None]).sum(axis=1) / 2
        odds = np.exp(fit - fit.max())
        return cls(odds / odds.sum())

    def shuffles(self, series: Array, count: int, rng: np.random.Generator) -> Array:
        """The `cosines` of `count` shuffles of `series`, made to persist again, at unit length."""
        models = self.weights[:-1].cumsum().searchsorted(rng.random(count))
        shuffled = cosines(rng.permuted(np.tile(series - series.mean(), (count, 1)), axis=1))
        shuffled *= np.sqrt(spectra(len(series)))[models]
        return shuffled / np.linalg.norm(shuffled, axis=1, keepdims=True)

    def autocorrelation(self, lags: Array) -> Array:
        return np.where(lags, (self.weights @ _AUTOCORRELATIONS).take(lags, mode="clip"), 1)

    def straying(self, count: int) -> Array:
        """How far each of `count` successive values tends to lie from their mean."""
        one_side = self.autocorrelation(np.arange(count)).cumsum()
        with_mean = (one_side + one_side[::-1] - 1) / count
        return np.sqrt(1 - 2 * with_mean + with_mean.mean())


def cosines(series: Array) -> Array:
    """The amplitudes of a series' mean and of its ever faster swings, along the last axis."""
    return scipy.fft.dct(series, norm="ortho")


@lru_cache(maxsize=16)
def spectra(count: int) -> Array:
    """The variance of each of `count` cosines under each model, shape (models, count)."""
    return 1 - _SHARES + _SHARES * spectrum(_DECAYS, np.pi * np.arange(count) / count)


def spectrum(decay: Array | float, angles: Array) -> Array:
    """That of a first-order autoregression of unit variance, at `angles` in radians a turn."""
    return (1 - decay**2) / (1 + decay**2 - 2 * decay * np.cos(angles))


def recent(place: int) -> slice:
    """The turns up to a speaker's `place`th that show their persistence, with later ones if few."""
    return slice(max(place + 1 - TURNS_COMPARED, 0), max(place + 1, TURNS_COMPARED))


def echo(pairings: Array) -> Array:
    """How a distance's `z` correlates from reply to reply by chance, as the decay that fits best.

    `pairings`, shape (…, replies, partner's turns), holds the distance of every pair of turns, with
    NaN where there is none. Each diagonal is the conversation with one voice shifted in time.
    """
    known = np.isfinite(pairings)
    centred = np.where(known, pairings, 0)
    centred -= known * centred.sum(-1, keepdims=True) / np.maximum(known.sum(-1, keepdims=True), 1)
    centred /= np.sqrt(np.square(centred).mean(-1, keepdims=True)) + 1e-12
    replies, turns = pairings.shape[-2:]
    total, clear = np.zeros(pairings.shape[:-2]), np.ones(pairings.shape[:-2], bool)
    for lag in range(1, min(LAGS, replies // 3, turns // 3) + 1):
        products = np.einsum("...ij,...ij", centred[..., lag:, lag:], centred[..., :-lag, :-lag])
        cells = (replies - lag) * (turns - lag)
        clear &= products > np.sqrt(cells)  # from the first lag lost in its own noise, none counts
        if not clear.any():
            break
        total += clear * _TAPER**lag * products / cells
    total *= 1 + _LOST_TO_THE_MEAN / min(replies, turns)
    return np.minimum(total / (1 + total) / _TAPER, _DECAYS.max()).round(3)
