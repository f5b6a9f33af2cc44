"""A value set against the values that chance gives, and the running average of the result."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import TypeVar

import numpy as np
import scipy  # its submodules load on first use, so that the page is served sooner
from msgspec.structs import replace

from processors.events import Reading
from processors.measure import Measure
from streamer.event import Array

BAND_Z = 1.96
MAX_Z = 4.0
"""A pool of a few dozen moments cannot support a claim stronger than this."""

TOO_FEW_MOMENTS = "too few other moments to compare with yet"
NO_VARIATION = "the other moments do not vary"

_BAND_LEVELS = np.array([NormalDist().cdf(z) for z in (-BAND_Z, BAND_Z)])
_Item = TypeVar("_Item")


def against_chance(
    measure: Measure,
    value: float,
    null: Array | Sequence[float],
    *,
    correlation: Array | None = None,
    power: float = 1.0,
    echo: float | None = None,
    at_least: int = 6,
) -> Reading:
    """The reading for `value`, given the same measure at other moments: `null`, shape (n,).

    The value's place in a predictive t distribution becomes a normal score, positive for closer.
    Separate moments also correct that place by their ranks, so any shape of null will do. Moments
    that overlap have no valid ranks: give their `correlation`, shape (n, n), and the t has their
    effective number. Values are first raised to `power`, to take the skew out of a distance.
    `echo` is passed on, for whatever averages the readings.
    """
    null = np.asarray(null, dtype=float)
    count = len(null)
    value = float(value)
    if count < at_least:
        return Reading(measure=measure.name, value=value, null_count=count, missing=TOO_FEW_MOMENTS)
    shaped = null**power
    centre, spread = _mean_and_spread(shaped)
    if spread <= 1e-9 * abs(centre):
        return Reading(measure=measure.name, value=value, null_count=count, missing=NO_VARIATION)

    inflation, freedom = _predictive(count, correlation)
    scale = spread * inflation
    level = scipy.special.stdtr(freedom, (value**power - centre) / scale)
    band_levels = _BAND_LEVELS
    if correlation is None:
        fitted, ranked = _rank_correction(scipy.special.stdtr(freedom, (shaped - centre) / scale))
        level = np.interp(level, fitted, ranked)
        band_levels = np.interp(band_levels, ranked, fitted)
    band = centre + scale * scipy.special.stdtrit(freedom, band_levels)
    low, high = band if power == 1 else np.maximum(band, 0) ** (1 / power)
    z = min(max(float(scipy.special.ndtri(level)), -MAX_Z), MAX_Z)
    null_mean, null_spread = _mean_and_spread(null)
    return Reading(
        measure=measure.name,
        value=value,
        z=-z if measure.closer == "lower" else z,
        null_mean=null_mean,
        null_spread=null_spread,
        null_count=count,
        band=(float(low), float(high)),
        echo=echo,
    )


def spread_evenly(moments: Sequence[_Item], limit: int) -> list[_Item]:
    """At most `limit` of `moments`, evenly spaced: a capped pool that still spans the session."""
    if len(moments) <= limit:
        return list(moments)
    return [moments[(2 * index + 1) * len(moments) // (2 * limit)] for index in range(limit)]


class Smoother:
    """A running average of one series of z, and the band in which chance keeps that average."""

    def __init__(self, half_life: float = 6.0) -> None:
        """`half_life` is the number of readings after which one's weight has halved."""
        self._keep = 0.5 ** (1 / half_life)
        self._total = 0.0
        self._weight = 0.0
        self._variance = 0.0
        self._covariance_with_last = 0.0

    def add(self, reading: Reading, *, overlap: float = 0.0) -> Reading:
        """`reading` with its smoothed value and band; unchanged if it has no z.

        `overlap` is this z's correlation with the last one under chance, from speech they share.
        The reading's own `echo` serves where it is the larger.
        """
        if reading.z is None:
            return reading
        shared = self._keep * max(overlap, reading.echo or 0) * self._covariance_with_last
        self._total = self._keep * self._total + reading.z
        self._weight = self._keep * self._weight + 1
        self._variance = self._keep**2 * self._variance + 2 * shared + 1
        self._covariance_with_last = shared + 1
        return replace(
            reading,
            smoothed=self._total / self._weight,
            smoothed_band=BAND_Z * math.sqrt(self._variance) / self._weight,
        )


def _mean_and_spread(values: Array) -> tuple[float, float]:
    mean = float(values.sum()) / len(values)
    deviations = values - mean
    return mean, math.sqrt(deviations @ deviations / (len(values) - 1))


def _predictive(count: int, correlation: Array | None) -> tuple[float, float]:
    """A new value's spread about the pool's mean, in pool spreads, and its degrees of freedom."""
    if correlation is None:
        return math.sqrt(1 + 1 / count), count - 1
    # Satterthwaite's approximation to the sum of squares of correlated values.
    column_means = correlation.sum(axis=0) / count
    centred = correlation - column_means
    expected_squares = centred.trace()
    variance = (1 + column_means.sum() / count) * (count - 1) / expected_squares
    return math.sqrt(variance), expected_squares**2 / (centred * centred.T).sum()


def _rank_correction(levels: Array) -> tuple[Array, Array]:
    """Knots of the map from fitted levels to those that the pool's own ranks give."""
    fitted = np.concatenate(([0.0], np.sort(levels), [1.0]))
    middle_ranks = (
        fitted.searchsorted(fitted, "left") + fitted.searchsorted(fitted, "right") - 1
    ) / 2
    return fitted, middle_ranks / (len(levels) + 1)
