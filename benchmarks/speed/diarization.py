"""Diarization beside diart and Senko, and the whole of `analyze` beside Senko."""

from collections.abc import Iterator
from functools import cache

from benchmarks.speed.inputs import Input
from benchmarks.speed.programs import Run, measure
from benchmarks.speed.table import Row, against_peer

CORES = 2


def live(recording: Input) -> Iterator[Row]:
    """On one thread each, since a pool of threads only adds to CPU time."""
    ours = measure(recording, "hearing", "--live", threads=1)
    peer = measure(recording, "diart", threads=1)
    yield from _rows("Live diarization", recording, ours, "diart", peer, least=2, live=True)


def offline(recording: Input) -> Iterator[Row]:
    ours = measure(recording, "hearing", threads=1)  # `analyze` gives it no more
    yield from _rows("Offline diarization", recording, ours, "Senko", _senko(recording), least=2)


def analyze(recording: Input) -> Iterator[Row]:
    ours = measure(recording, "analyze", threads=CORES)
    yield from _rows("`analyze`, all stages", recording, ours, "Senko", _senko(recording), least=1)


@cache
def _senko(recording: Input) -> Run:
    return measure(recording, "senko", threads=CORES)


def _rows(
    work: str, recording: Input, ours: Run, name: str, peer: Run, *, least: int, live: bool = False
) -> Iterator[Row]:
    """Live, CPU time counts, and so does word error. Otherwise wall time does."""

    def cell(seconds: float, run: Run) -> str:
        cost = f"{1000 * seconds / recording.seconds:.1f} ms CPU/s" if live else f"{seconds:.2f} s"
        return f"{cost}, word error {run.word_error:.1f}%"

    times = (ours.cpu, peer.cpu) if live else (ours.wall, peer.wall)
    for label, own, other in zip((work, f"{work}, with start-up"), *times, strict=True):
        yield against_peer(
            label,
            str(recording),
            cell(own, ours),
            f"{name}: {cell(other, peer)}",
            ratio=other / own,
            least=least,
            accurate=not live or ours.word_error <= peer.word_error,
        )
