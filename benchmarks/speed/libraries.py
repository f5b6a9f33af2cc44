"""Our mathematics beside scikit-learn's and hmmlearn's, on simulated features, in this process."""

from collections.abc import Iterator

from benchmarks.affect.speed import em_seconds
from benchmarks.measures import EXCHANGES_PER_MINUTE, pca_against_scikit_learn
from benchmarks.speed.inputs import Input
from benchmarks.speed.table import Row, against_peer

STATES = 5


def pca(recording: Input) -> Iterator[Row]:
    ours, theirs = pca_against_scikit_learn(recording.minutes)
    yield _row("PCA measures with chance", str(recording), ours, "scikit-learn", theirs, least=5)


def fhmm(recording: Input) -> Iterator[Row]:
    ours, theirs = em_seconds(1, EXCHANGES_PER_MINUTE * recording.minutes, STATES)
    yield _row("FHMM training", str(recording), ours, "hmmlearn", theirs, least=2)


def _row(work: str, given: str, ours: float, name: str, theirs: float, *, least: int) -> Row:
    cells = f"{1000 * ours:.1f} ms CPU", f"{name}: {1000 * theirs:.1f} ms CPU"
    return against_peer(work, f"{given}, simulated", *cells, ratio=theirs / ours, least=least)
