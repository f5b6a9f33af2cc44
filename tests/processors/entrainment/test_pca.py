"""The batched measures against the paper's equations, written out one step at a time."""

import numpy as np
import pytest
from scipy.stats import zscore

from dyadscope import DyadscopeError, pca_measures
from processors.entrainment.pca import Spaces, compare, principal_axes
from tests.processors.entrainment.paper import lee_measures


def sample(rng, words, features=35):
    return rng.standard_normal((words, features)) @ rng.standard_normal((features, features)) + 3


def near_orthogonal_sample(rng, words, features):
    mixing = np.eye(features) + 0.15 * rng.standard_normal((features, features))
    return rng.standard_normal((words, features)) @ mixing + 3


@pytest.mark.parametrize("seed", range(12))
def test_measures_equal_the_papers_equations(seed):
    rng = np.random.default_rng(seed)
    features = 35 if seed % 2 else int(rng.integers(3, 12))
    all1, all2 = (near_orthogonal_sample(rng, 400, features) for _ in range(2))
    x1, x2 = all1[: rng.integers(60, 120)], all2[: rng.integers(60, 120)]
    expected = lee_measures(x1, x2, all1, all2)
    found = pca_measures(x1, x2, global1=all1, global2=all2, normalise=False)
    assert found == pytest.approx(expected, rel=1e-8)


def test_raw_features_are_normalised_by_speaker_and_an_empty_cell_is_their_mean():
    rng = np.random.default_rng(4)
    raw = near_orthogonal_sample(rng, 800, 12).reshape(2, 400, 12) * rng.uniform(1, 99, (2, 1, 12))
    raw[rng.random(raw.shape) < 0.1] = np.nan
    all1, all2 = np.nan_to_num(zscore(raw, axis=1, nan_policy="omit"))
    found = pca_measures(raw[0, :60], raw[1, :80], global1=raw[0], global2=raw[1])
    assert found == pytest.approx(lee_measures(all1[:60], all2[:80], all1, all2), rel=1e-8)


def test_a_sample_is_wholly_like_itself():
    x = sample(np.random.default_rng(0), 80)
    found = pca_measures(x, x)
    assert found["ssim_local_weighted"] == pytest.approx(1)
    assert found["ssim_local_unweighted"] == pytest.approx(round(found["ssim_local_unweighted"]))
    assert found["dsim_local_toward"] == pytest.approx(0, abs=1e-12)
    assert len(found) == 4


def test_a_known_rotation_gives_its_squared_cosine():
    x = np.array([[10, 0], [-10, 0], [0, 1], [0, -1]])
    cos, sin = np.cos(0.5), np.sin(0.5)
    found = pca_measures(x, x @ np.array([[cos, sin], [-sin, cos]]), normalise=False)
    assert found["ssim_local_unweighted"] == pytest.approx(cos**2)
    assert found["ssim_local_weighted"] == pytest.approx(cos**2)


def test_toward_is_the_partners_from_and_means_do_not_count():
    rng = np.random.default_rng(1)
    x1, x2 = sample(rng, 50), sample(rng, 70)
    ours, theirs = pca_measures(x1, x2), pca_measures(x2 + 9, x1 - 4)
    assert ours["dsim_local_toward"] == pytest.approx(theirs["dsim_local_from"])
    assert ours["dsim_local_toward"] != pytest.approx(theirs["dsim_local_toward"])
    assert ours["ssim_local_weighted"] == pytest.approx(theirs["ssim_local_weighted"])


@pytest.mark.parametrize("words", [2, 20, 35])
def test_too_few_words_to_span_the_space_stay_finite(words):
    rng = np.random.default_rng(2)
    assert np.isfinite(list(pca_measures(sample(rng, words), sample(rng, words)).values())).all()


def test_a_batch_equals_its_pairs():
    rng = np.random.default_rng(3)
    axes = principal_axes(np.cov(sample(rng, 300).T))
    spaces = Spaces.of(sample(rng, 250).reshape(5, 50, 35), axes)
    singly = [compare(spaces[:1], spaces[n : n + 1])[:, 0] for n in range(1, 5)]
    np.testing.assert_allclose(compare(spaces[:1], spaces[1:]).T, singly)


@pytest.mark.parametrize(
    "bad",
    [
        np.ones(5),
        np.ones((9, 4)),
        np.eye(3),
        np.full((9, 4), np.nan),
        np.eye(4)[:1],
        np.full((9, 4), np.inf),
        "words",
    ],
)
def test_unusable_samples_are_refused(bad):
    with pytest.raises(DyadscopeError, match="features"):
        pca_measures(np.eye(4), bad)
