import numpy as np
import pytest
from scipy import stats

from dyadscope.validation.statistics import (
    Estimate,
    clustered_correlation,
    clustered_difference,
    clustered_mean,
    holm,
)


def test_with_equal_clusters_the_mean_is_tested_like_the_cluster_means():
    values = np.random.default_rng(0).normal(0.3, 1, (9, 4))
    expected = stats.ttest_1samp(values.mean(axis=1), 0)
    estimate = clustered_mean(values.ravel(), np.repeat(list("abcdefghi"), 4))
    assert estimate == pytest.approx(
        (values.mean(), *expected.confidence_interval(), expected.pvalue)
    )


def test_a_correlation_is_tested_by_leaving_out_each_cluster_in_turn():
    rng = np.random.default_rng(2)
    x, clusters = 1e4 + rng.normal(size=30), rng.integers(7, size=30)
    y = x + rng.normal(size=30)
    without = [np.arctanh(np.corrcoef(x[clusters != c], y[clusters != c])[0, 1]) for c in range(7)]
    r = np.corrcoef(x, y)[0, 1]
    shares = [np.sum((y[clusters == c] - y.mean()) ** 2) / (30 * y.var()) for c in range(7)]
    freedom = 1 / np.sum(np.square(shares)) - 1
    p = 2 * stats.t.sf(np.arctanh(r) / np.sqrt(6 * np.var(without)), freedom)
    estimate = clustered_correlation(x, y, clusters)
    assert (estimate.value, estimate.p) == pytest.approx((r, p))


def test_repeated_dyads_fool_the_plain_tests_and_not_the_clustered_ones():
    rng = np.random.default_rng(1)
    dyads = np.repeat(np.arange(12), 6)
    p_values = []
    for _ in range(200):
        x, y = rng.normal(size=(2, 12))[:, dyads] + 0.4 * rng.normal(size=(2, len(dyads)))
        p_values.append(
            (
                stats.pearsonr(x, y).pvalue,
                clustered_correlation(x, y, dyads).p,
                clustered_difference(x, dyads < 6, dyads).p,
            )
        )
    plain, *clustered = np.mean(np.array(p_values) < 0.05, axis=0)
    assert plain > 0.25
    assert max(clustered) < 0.08


RANKS = np.arange(20)
UNEVEN = {
    "17 against 3": lambda x: clustered_difference(x, RANKS < 3, RANKS),
    "18 against 2": lambda x: clustered_difference(x, RANKS < 2, RANKS),
    "two therapists with most dyads": lambda x: clustered_mean(
        x + 2 * x[np.where(RANKS < 16, RANKS // 8, RANKS)], np.where(RANKS < 16, RANKS // 8, RANKS)
    ),
}


@pytest.mark.parametrize("estimate", UNEVEN.values(), ids=UNEVEN)
def test_uneven_groups_raise_no_false_alarms_at_the_levels_that_holm_asks_for(estimate):
    noise = np.random.default_rng(3).normal(size=(600, 20))
    assert np.mean([estimate(x).p < 0.005 for x in noise]) <= 0.01


def test_equal_groups_keep_every_degree_of_freedom():
    x = np.random.default_rng(4).normal(size=20)
    estimate = clustered_difference(x, RANKS < 10, RANKS)
    t = stats.t.isf(estimate.p / 2, 19)
    assert estimate.high - estimate.value == pytest.approx(2.093 * abs(estimate.value) / t, 1e-3)


def test_too_few_clusters_or_no_variation_give_no_test():
    values = np.arange(6.0)
    assert clustered_mean(values, list("aabbcc")) == Estimate(2.5)
    assert clustered_mean(np.ones(6), list("abcdef")) == Estimate(1.0)
    assert clustered_correlation(values, np.ones(6), list("abcdef")) == Estimate(None)
    assert clustered_difference(values, values < 1, list("abcdef")) == Estimate(-3.0)


def test_holm_steps_down_and_skips_what_was_not_tested():
    assert holm([0.01, 0.04, None, 0.03, 0.005]) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])
