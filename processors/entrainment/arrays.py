"""The PCA measures between two sets of words that a caller holds as arrays or data frames."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from processors.entrainment.measures import PCA
from processors.entrainment.pca import Spaces, compare, principal_axes
from processors.entrainment.voice import Moments, normalised
from processors.words import FEATURES
from streamer.errors import DyadscopeError
from streamer.event import Array


def pca_measures(
    speaker: ArrayLike,
    partner: ArrayLike,
    *,
    global1: ArrayLike | None = None,
    global2: ArrayLike | None = None,
    normalise: bool = True,
) -> dict[str, float]:
    """The measures by name between two samples: rows of `Session.words`, or (words, features).

    `global1` and `global2` are all the words of the speaker and of the partner. Without them,
    only the four local measures are returned, and each sample stands for all its speaker's words.
    As in a session, an empty cell counts as the speaker's mean, and each feature is scaled by the
    speaker's standard deviation, unless `normalise` is false.
    """
    if (global1 is None) != (global2 is None):
        raise DyadscopeError("Give both global1 and global2, or neither.")
    given = (speaker, partner) if global1 is None else (speaker, partner, global1, global2)
    samples = [_features(words) for words in given]
    if any(x.ndim != 2 or min(x.shape) < 2 or x.shape[1] != samples[0].shape[1] for x in samples):
        raise DyadscopeError(
            "Each set of words needs two or more rows of the same two or more features, but the "
            f"shapes are {', '.join(str(x.shape) for x in samples)}."
        )
    first, second = (
        _spaces(window, whole, normalise=normalise)
        for window, whole in zip(samples[:2], samples[-2:], strict=True)
    )
    values = compare(first, second)[:, 0].tolist()
    return {
        measure.name: value
        for measure, value in zip(PCA, values, strict=True)
        if global1 is not None or "_local_" in measure.name
    }


def _features(words: Any) -> Array:
    if set(FEATURES) <= set(getattr(words, "columns", ())):
        words = words[list(FEATURES)]
    try:
        features = np.asarray(words, float)
    except (TypeError, ValueError) as error:
        raise DyadscopeError("Give the features as numbers, in one row for each word.") from error
    if np.isinf(features).any():
        raise DyadscopeError("Some features are infinite. Give NaN for those that are missing.")
    return features


def _spaces(window: Array, whole: Array, *, normalise: bool) -> Spaces:
    moments = Moments(whole.shape[1])
    moments.add(whole)
    mean, scale, _ = moments.standardisation()
    window, whole = (normalised(x, mean, scale if normalise else 1.0) for x in (window, whole))
    if not (np.ptp(window, axis=0).any() and np.ptp(whole, axis=0).any()):
        raise DyadscopeError("In one set of words, the features are missing or never vary.")
    return Spaces.of(window[None], principal_axes(np.cov(whole.T)))
