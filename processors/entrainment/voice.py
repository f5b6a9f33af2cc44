"""One speaker's words, normalised to that speaker and cut into windows."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

import numpy as np

from processors.entrainment.pca import Spaces, principal_axes
from processors.entrainment.settings import EntrainmentSettings, Profile
from processors.events import Word
from processors.words import FEATURES
from streamer.event import Array

WIDTH = len(FEATURES)
WORDS_REMEMBERED = 10_000
"""About an hour of one person's speech. Older words still count in the statistics."""
POOL = 16
POOL_WITH_HINDSIGHT = 40
STEPS_PER_WINDOW = 8
"""Windows closer together than this part of their size would add nothing to a pool."""


def word_matrix(words: Sequence[Word]) -> Array:
    """Raw features, shape (words, 35), with NaN for the missing ones."""
    return np.array([word.features for word in words], float).reshape(-1, WIDTH)


def normalised(features: Array, mean: Array, scale: Array | float) -> Array:
    """A feature that a word lacks counts as the speaker's mean."""
    return np.where(np.isnan(features), 0, (features - mean) * scale)


class Moments:
    """Running means and covariance. A feature that a word lacks counts as the speaker's mean."""

    def __init__(self, width: int = WIDTH) -> None:
        self.count, self._width = 0, width
        self._products = np.zeros((2 * width, 2 * width))

    def add(self, features: Array) -> None:
        known = np.isfinite(features)
        rows = np.hstack([np.where(known, features, 0), known])
        self._products += rows.T @ rows
        self.count += len(features)

    def standardisation(self) -> tuple[Array, Array, Array]:
        """Each feature's mean and scale, and the covariance of `(features - mean) * scale`."""
        values, known = slice(self._width), slice(self._width, None)
        sums, both = self._products[values, known], self._products[known, known]
        counts = np.maximum(both.diagonal(), 1)
        mean = sums.diagonal() / counts
        cross = sums * mean
        scatter = self._products[values, values] - cross - cross.T + both * np.outer(mean, mean)
        variance = scatter.diagonal() / counts
        varies = variance > 1e-12 * mean**2
        scale = varies / np.sqrt(np.where(varies, variance, 1))
        return mean, scale, scatter * np.outer(scale, scale) / max(self.count, 1)


def profile(sessions: Iterable[Sequence[Word]]) -> Profile:
    """One person's covariance over several sessions' words, each normalised within its session."""
    scatter, count = np.zeros((WIDTH, WIDTH)), 0
    for words in sessions:
        moments = Moments()
        moments.add(word_matrix(words))
        scatter += moments.standardisation()[2] * moments.count
        count += moments.count
    return tuple(map(tuple, (scatter / count).tolist())) if count else ()


class Voice:
    """What is known of a speaker (`learn`), and how far they have got (`advance`).

    Live, the two move together. With hindsight, everything is learnt first. Words are numbered
    from the speaker's first, and a window is a range of those numbers.
    """

    def __init__(self, settings: EntrainmentSettings, profile: Profile = ()) -> None:
        self.spoken = 0
        self._settings = settings
        self._profile_axes = principal_axes(np.array(profile)) if profile else None
        self._moments = Moments()
        self._features = array("d")
        self._starts: list[int] = []
        self._turn_ends = [0]
        self._forgotten = 0
        self._snapshot: tuple[Array, Array, Array] | None = None
        self._spaces: dict[range, Spaces] = {}

    def learn(self, words: Sequence[Word]) -> None:
        """Add the words of one turn, or of several, to the statistics and to the pool."""
        if words:
            features = word_matrix(words)
            self._moments.add(features)
            self._features.frombytes(features.tobytes())
            self._starts += [word.start for word in words]
            self._turn_ends.append(self._moments.count)
            self._snapshot, self._spaces = None, {}

    def advance(self, words: Sequence[Word]) -> None:
        """Move past one turn's words, which have been learnt."""
        self.spoken += len(words)
        excess = len(self._starts) - WORDS_REMEMBERED
        if excess > 0 and self.spoken == self._moments.count and words:
            self._forgotten += excess
            del self._features[: excess * WIDTH], self._starts[:excess]
            del self._turn_ends[: bisect_left(self._turn_ends, self._forgotten)]

    def latest(self) -> range | None:
        return self.before(self.spoken)

    def before(self, end: int) -> range | None:
        """The window that ends at word `end`, if there are enough words for one."""
        start = end - self._settings.window_words
        if self._settings.whole_turns:
            turn = bisect_right(self._turn_ends, start)
            start = self._turn_ends[turn - 1] if turn else -1
        return range(start, end) if start >= self._forgotten else None

    def after(self, start: int) -> range | None:
        """The whole turns that make the window from word `start`, if they are known."""
        turn = bisect_left(self._turn_ends, start + self._settings.window_words)
        return range(start, self._turn_ends[turn]) if turn < len(self._turn_ends) else None

    def began(self, window: range) -> int:
        """The audio time of the window's first word."""
        return self._starts[window.start - self._forgotten]

    def pool(self, like: range, *apart: range) -> list[range]:
        """Evenly spaced windows of the size of `like`, sharing no word with it or with `apart`."""
        size, known = len(like), self._moments.count
        limit = POOL if known == self.spoken else POOL_WITH_HINDSIGHT
        step = max(size // STEPS_PER_WINDOW, -(-(known - self._forgotten - size) // limit), 1)
        return [
            range(end - size, end)
            for end in range(known, self._forgotten + size - 1, -step)
            if all(end <= other.start or other.stop <= end - size for other in (like, *apart))
        ]

    def spaces(self, windows: Sequence[range]) -> Spaces:
        """The PCA of windows of one size, all under the same normalisation and global axes."""
        mean, scale, axes = self._statistics()
        if len(self._spaces) > 8 * POOL_WITH_HINDSIGHT:
            self._spaces.clear()
        if new := [window for window in windows if window not in self._spaces]:
            rows = np.add.outer([w.start - self._forgotten for w in new], np.arange(len(new[0])))
            features = np.frombuffer(self._features).reshape(-1, WIDTH)[rows]
            made = Spaces.of(normalised(features, mean, scale), axes)
            self._spaces |= {window: made[at : at + 1] for at, window in enumerate(new)}
        return Spaces.stack([self._spaces[window] for window in windows])

    def window(self) -> Spaces | None:
        """The PCA of the latest window, if there is one."""
        latest = self.latest()
        return None if latest is None else self.spaces([latest])

    def _statistics(self) -> tuple[Array, Array, Array]:
        if self._snapshot is None:
            mean, scale, covariance = self._moments.standardisation()
            axes = principal_axes(covariance) if self._profile_axes is None else self._profile_axes
            self._snapshot = mean, scale, axes
        return self._snapshot
