"""Tests over a whole session, which allow for successive turns being correlated."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
import scipy  # its submodules load on first use, so that the page is served sooner

from processors.entrainment.cues import standardise
from processors.entrainment.persistence import Persistence, cosines, spectra, spectrum
from streamer.event import Array

ALPHA = 0.05
FEWEST_VALUES = 10
FEWEST_EXCHANGES = 15
NEARLY_ONE = 1 - 1e-12
_FISHER_SIZES = np.geomspace(4, 0.005, 150)
"""Among which the correlation is sought that would just be significant."""
SHIFTS = (-2, -1, 1, 2)
"""How many of their own turns the partner is moved by, to keep slow drift and lose the reply."""


class Estimate(msgspec.Struct, frozen=True, kw_only=True):
    """A mean or a correlation; with enough values, its 95% interval and two-sided p against 0."""

    mean: float
    low: float | None = None
    high: float | None = None
    p: float | None = None
    count: int


def mean_test(
    series: Array | Sequence[float], *, memory: float = 1.0, echo: float | None = None
) -> Estimate | None:
    """The mean of the finite values of a series in time order; None if there are none.

    The standard error comes from the series' slowest cosines (the equal-weighted cosine
    estimator), so slow swings widen the interval. `memory` is the number of successive values that
    are known to share speech; the larger it is, the fewer cosines are slow enough. `echo` is any
    other correlation between successive values, which makes even those cosines too small. Unless
    it is given, it is estimated from the series.
    """
    values = np.asarray(series, float)
    values = values[np.isfinite(values)]
    count = len(values)
    if not count:
        return None
    mean = float(values.mean())
    if count < max(FEWEST_VALUES, 6 * memory):
        return Estimate(mean=mean, count=count)
    if echo is None:
        echo = max(Persistence.of(values).autocorrelation(np.ones(1, int)).item(), 0)
    slow = max(int(min(count ** (2 / 3), count / (4 * memory))), 2)
    power = spectrum(echo, np.pi * np.arange(slow + 1) / count)
    variances = np.square(cosines(values)[1 : slow + 1]) * power[0] / power[1:]
    error = math.sqrt(variances.mean() / count)
    if error <= 1e-12 * abs(mean):
        return Estimate(mean=mean, count=count)
    reach = float(scipy.special.stdtrit(slow, 1 - ALPHA / 2)) * error
    p = 2 * float(scipy.special.stdtr(slow, -abs(mean) / error))
    return Estimate(mean=mean, low=mean - reach, high=mean + reach, p=p, count=count)


def correlation_test(first: Array, second: Array, *, trend: bool = False) -> Estimate | None:
    """The correlation of two standardised series where both are finite; None if that is seldom.

    Slow swings in both make the values worth fewer independent ones. With `trend`, `first` is
    time, so a steady change in `second` is the effect sought and no sign of persistence.
    """
    known = np.isfinite(first * second)
    if (count := int(np.count_nonzero(known))) < FEWEST_VALUES:
        return None
    x, y = first[known], second[known]
    r = float(np.clip(x @ y / count, -NEARLY_ONE, NEARLY_ONE))
    weights = Persistence.of(y, trend=trend).weights
    ours, theirs = np.square(cosines(x)[1:]) / count, spectra(count)[:, 1:]
    theirs = theirs / theirs.sum(axis=1, keepdims=True)
    # The variance of r by chance, with the second-order term of a ratio's expectation.
    plain = theirs @ ours
    variances = plain / (1 + 2 * (theirs**2 @ ours) / plain - 2 * np.square(theirs).sum(axis=1))
    freedom = np.maximum(1 / variances - 1, 1)
    fisher = math.atanh(r)
    sizes = np.append(_FISHER_SIZES, abs(fisher))[:, None]
    *tails, tail = scipy.special.stdtr(freedom, -np.sinh(sizes) * np.sqrt(freedom)) @ weights
    reach = float(np.interp(ALPHA / 2, tails, _FISHER_SIZES))
    low, high = math.tanh(fisher - reach), math.tanh(fisher + reach)
    return Estimate(mean=r, low=low, high=high, p=2 * float(tail), count=count)


def following(replies: Array, answered: Array) -> Estimate | None:
    """How much more replies correlate with the turn they answer than with its neighbours.

    Both hold the cues of one direction's exchanges in order, shape (exchanges, cues). The part of
    a reply that its speaker's last reply predicts is taken out first, or a leader who changes
    slowly would seem to follow their own earlier turn. The result is averaged over the cues.
    """
    if len(replies) < FEWEST_EXCHANGES:
        return None
    own, other = np.nan_to_num(standardise(replies)), np.nan_to_num(standardise(answered))
    persistence = (own[1:] * own[:-1]).mean(axis=0)
    fresh = np.nan_to_num(standardise(own[1:] - persistence * own[:-1]))
    reach = max(SHIFTS)
    inner = np.arange(reach, len(own) - reach)
    neighbours = other[np.add.outer(SHIFTS, inner)].mean(axis=0)
    # What persists has been taken out of both factors.
    return mean_test((fresh[inner - 1] * (other[inner] - neighbours)).mean(axis=1), echo=0)


def follows(lead: Estimate | None) -> bool:
    """The verdict on `following`. Both directions of a pair are tried, so each gets half of α."""
    return lead is not None and lead.mean > 0 and lead.p is not None and lead.p < ALPHA / 2
