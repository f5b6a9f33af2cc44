"""Voices that change slowly on their own, and follow nobody, must not look coupled."""

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import toeplitz
from scipy.signal import lfilter

from dyadscope.dialogues.features import build_words
from processors.entrainment.classic import ClassicStage
from processors.entrainment.cues import standardise
from processors.entrainment.inference import correlation_test, mean_test
from processors.entrainment.persistence import Persistence, echo
from streamer.stage import Chain


def wandering(persistence, shape, seed=0):
    """Stationary series of unit variance, along the first axis."""
    steps = np.random.default_rng(seed).standard_normal((shape[0] + 30, *shape[1:]))
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], steps, axis=0)[30:]


@pytest.mark.parametrize("persistence", [0, 0.5, 0.8])
def test_a_long_series_shows_its_autocorrelation(persistence):
    found = Persistence.of(70 + wandering(persistence, (2000,))).autocorrelation(np.arange(3))
    assert found == pytest.approx(persistence ** np.arange(3), abs=0.1)


def test_the_slowest_voice_forgets_at_its_own_rate_however_long_the_lag():
    slowest, lags = Persistence(np.eye(15)[12]), np.arange(2000)
    assert slowest.autocorrelation(lags) == pytest.approx(np.tanh(1.6) ** lags, abs=1e-15)


def test_straying_is_the_spread_about_the_mean_at_each_place():
    model = Persistence.of(wandering(0.8, (200,)))
    centring = np.eye(12) - 1 / 12
    covariance = centring @ toeplitz(model.autocorrelation(np.arange(12))) @ centring
    assert model.straying(12) == pytest.approx(np.sqrt(covariance.diagonal()))


@pytest.mark.parametrize(("ours", "theirs"), [(0, 0), (0.8, 0), (0.8, 0.5), (0.8, 0.8)])
def test_the_echo_of_a_product_is_the_product_of_the_persistences(ours, theirs):
    pairings = wandering(ours, (200, 40), 1) @ wandering(theirs, (200, 40), 2).T
    assert echo(pairings) == pytest.approx(ours * theirs, abs=0.05)


def test_an_interval_covers_the_mean_of_a_slow_series():
    series = wandering(0.7, (60, 600)).T
    for given in (0.7, None):
        assert 0.91 < np.mean([mean_test(row, echo=given).p > 0.05 for row in series]) < 0.98
    assert np.mean([mean_test(row, echo=0).p > 0.05 for row in series]) < 0.9


@pytest.mark.parametrize("persistence", [0, 0.8])
@pytest.mark.parametrize("trend", [False, True])
def test_a_session_correlation_rejects_one_time_in_twenty(persistence, trend):
    first, second = (standardise(wandering(persistence, (50, 400), seed)).T for seed in (3, 4))
    if trend:
        first[:] = stats.zscore(np.arange(50))
    found = [correlation_test(x, y, trend=trend) for x, y in zip(first, second, strict=True)]
    assert 0.015 < np.mean([estimate.p < 0.05 for estimate in found]) < 0.075
    assert all((e.p < 0.05) != (e.low < 0 < e.high) for e in found if abs(e.p - 0.05) > 1e-3)


def test_a_steady_approach_is_found_and_not_taken_for_persistence():
    time = stats.zscore(np.arange(75))
    closeness = standardise(0.7 * time[:, None] + wandering(0, (75, 100))).T
    assert np.mean([correlation_test(time, y, trend=True).p < 0.05 for y in closeness]) > 0.85


def test_independent_turns_give_pearsons_test():
    x, y = standardise(wandering(0, (1000, 2))).T
    expected, found = stats.pearsonr(x, y), correlation_test(x, y)
    assert (found.mean, found.low, found.high, found.p) == pytest.approx(
        (expected.statistic, *expected.confidence_interval(), expected.pvalue), abs=0.005
    )


def test_live_readings_of_slow_voices_keep_within_chance():
    dialogues = (build_words(seed, persistence=0.8, exchanges=70) for seed in range(16))
    reports = [report for turns in dialogues for report in Chain([ClassicStage()]).run(turns)]
    readings = [r for report in reports for r in report.readings if r.z is not None]
    for family in ("proximity", "synchrony", "convergence"):
        own = [reading for reading in readings if reading.measure.startswith(family)]
        assert 0.02 < np.mean([abs(reading.z) > 1.96 for reading in own]) < 0.08
        assert np.mean([abs(reading.smoothed) > reading.smoothed_band for reading in own]) < 0.1
