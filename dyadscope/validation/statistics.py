"""Tests that allow for sessions sharing a dyad or a therapist, and for many measures."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from processors.entrainment.inference import ALPHA
from streamer.event import Array

FEWEST_CLUSTERS = 4
FEWEST_POINTS = 3


class Estimate(NamedTuple):
    """A statistic with its 95% interval and its two-sided p against zero, where they exist."""

    value: float | None
    low: float | None = None
    high: float | None = None
    p: float | None = None


def jackknife(
    statistic: Callable[..., Array], terms: Sequence[Array], clusters: Sequence[str], sway: Array
) -> Estimate:
    """Leave out one cluster at a time, and refer the result to t.

    Each of `terms` has a number for every observation. `statistic` takes their sums, so that
    leaving out a cluster is one subtraction, and gives NaN or infinity where it is undefined.

    `sway` is each observation's weight in the statistic. If a few clusters hold most of it, as a
    small group does, the error is known no better than from those few. The degrees of freedom are
    therefore one less than the effective number of clusters.
    """
    names, places = np.unique(clusters, return_inverse=True)
    count = len(names)
    sums = np.array([np.bincount(places, term, count) for term in terms], float)
    totals = sums.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        value = statistic(*totals).item()
        if not np.isfinite(value):
            return Estimate(None)
        if count < FEWEST_CLUSTERS:
            return Estimate(value)
        error = np.sqrt((count - 1) * np.var(statistic(*(totals - sums))))
    if not error > 1e-12:
        return Estimate(value)
    shares = np.bincount(places, np.square(sway))
    freedom = max(shares.sum() ** 2 / np.square(shares).sum() - 1, 1)
    reach = float(stats.t.isf(ALPHA / 2, freedom) * error)
    p = float(2 * stats.t.sf(abs(value) / error, freedom))
    return Estimate(value, value - reach, value + reach, p)


def clustered_mean(values: Array, clusters: Sequence[str]) -> Estimate:
    ones = np.ones(len(values))
    return jackknife(np.divide, (values, ones), clusters, ones)


def clustered_difference(values: Array, chosen: Array, clusters: Sequence[str]) -> Estimate:
    """The mean of the values that the mask `chosen` picks, less the mean of the rest."""
    terms = values * chosen, chosen, values * ~chosen, ~chosen
    return jackknife(
        lambda picked, n, rest, m: picked / n - rest / m, terms, clusters, evenly(chosen)
    )


def clustered_correlation(x: Array, y: Array, clusters: Sequence[str]) -> Estimate:
    """Pearson's r, tested on Fisher's scale. A rating, which may be skewed, goes in `y`."""
    if len(x) < FEWEST_POINTS or any(np.allclose(v, v[0], rtol=1e-12) for v in (x, y)):
        return Estimate(None)
    x, y = stats.zscore(x), stats.zscore(y)
    terms = np.ones(len(x)), x, y, x * x, y * y, x * y
    return rescaled(jackknife(_fisher_of_sums, terms, clusters, y), np.tanh)


def evenly(groups: Array) -> Array:
    """Each observation's weight where every group counts alike."""
    _, places, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[places]


def fisher(r: Array | float) -> Array:
    return np.arctanh(np.clip(r, -0.9999, 0.9999))


def rescaled(estimate: Estimate, increasing: Callable[[float], float]) -> Estimate:
    value, low, high = (None if x is None else float(increasing(x)) for x in estimate[:3])
    return Estimate(value, low, high, estimate.p)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction, which holds under any dependence. None is no test, and stays None."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    largest = 0.0
    for rank, (p, index) in enumerate(tested):
        corrected[index] = largest = max(largest, min(1.0, p * (len(tested) - rank)))
    return corrected


def _fisher_of_sums(n: Array, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    spreads = (xx - x * x / n) * (yy - y * y / n)
    return np.where(spreads > 1e-9, fisher((xy - x * y / n) / np.sqrt(spreads)), np.nan)
