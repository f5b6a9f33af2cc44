"""Whether the time and memory of the offline jobs grow faster than their input.

Run `python -m benchmarks.growth [JOB ...]`. Each job runs at its usual size and at ten times that.
Sessions are built from simulated words; the jobs on sound repeat the bundled dialogue.
"""

import gc
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer
from rich.progress import Progress
from threadpoolctl import threadpool_limits

import dyadscope
from benchmarks.measures_common import print_table
from dyadscope import demo
from dyadscope.corpus import Corpus
from dyadscope.corpus.tables import write_tables
from dyadscope.manifest import read_manifest
from dyadscope.settings import Settings
from dyadscope.training.ced import Options as CedOptions
from dyadscope.training.ced.run import train_ced
from dyadscope.validation import Options
from dyadscope.validation.analyses import validate_corpus
from processors.store import corrections
from processors.store.export import export_session
from processors.store.tables import TABLES
from streamer.diarizer import Diarizer
from streamer.event import SAMPLE_RATE, Array, to_samples
from streamer.events import FRAME
from streamer.listener import Heard, Piece
from streamer.settings import HearingSettings
from streamer.sources.file import read_clip
from tests.docs.inputs import write_excerpt
from tests.dyadscope.validation.corpora import ROLES, write_manifest, write_session
from tests.running import write_wav

FACTOR = 10
DISTINCT_SESSIONS = 10
"""A larger corpus repeats these under other names, since building one costs more than using it."""


class Cost(NamedTuple):
    seconds: float
    """Of CPU time, on one thread."""
    megabytes: float
    """The peak of resident memory, above what the libraries and models take."""


class Growth(NamedTuple):
    job: str
    size: str
    usual: Cost
    tenfold: Cost


def session(folder: Path, exchanges: int) -> None:
    write_session(folder, 0, 0.5, exchanges=exchanges)


def corpus(folder: Path, sessions: int) -> None:
    rows, scores = [], np.random.default_rng(0).normal(size=sessions)
    for number in range(sessions):
        if number < DISTINCT_SESSIONS:
            write_session(folder / str(number), number, 0.5)
        else:
            shutil.copytree(folder / str(number % DISTINCT_SESSIONS), folder / str(number))
        row = {"path": f"{number}.wav", "folder": number, "alliance": scores[number]}
        row |= {"site": "ab"[number % 2], "therapist_id": f"t{number // 4}", "client_id": number}
        rows.append(row | {f"{role}_speaker": role for role in ROLES})
    write_manifest(folder / "manifest.csv", rows)


def sound(folder: Path, seconds: int) -> None:
    folder.mkdir()
    write_wav(folder / "talk.wav", np.resize(read_clip(demo.RECORDING), to_samples(seconds)))


def recordings(folder: Path, count: int) -> None:
    """Excerpts of 36 s, with their turns."""
    folder.mkdir()
    starts = (33 * (number % 8) for number in range(count))
    paths = [
        write_excerpt(folder / f"{n}.wav", start, start + 36) for n, start in enumerate(starts)
    ]
    rows = [{"path": path, "turns": path.with_suffix(".csv")} for path in paths]
    write_manifest(folder / "manifest.csv", rows)


def sequence(folder: Path, turns: int) -> None:
    folder.mkdir()
    np.save(folder / "measures.npy", np.random.default_rng(0).normal(size=(turns, 8)))


def voiceprints(folder: Path, seconds: int) -> None:
    """One for each second, of two voices that take turns of five."""
    folder.mkdir()
    random = np.random.default_rng(0)
    prints = random.normal(size=(2, 128))[np.arange(seconds) // 5 % 2]
    prints += random.normal(size=prints.shape)
    np.save(folder / "prints.npy", (prints / np.linalg.norm(prints, axis=1)[:, None]).astype("f"))


def export(folder: Path) -> None:
    export_session(folder, folder / "out", ("parquet", "textgrid", "elan"))


def report(folder: Path) -> None:
    from dashboard.report import render_report

    render_report(folder)


def load(folder: Path) -> None:
    loaded = dyadscope.load(folder)
    for name in (*TABLES, "summary"):
        getattr(loaded, name)
    loaded.plot().savefig(folder / "plot.png")


def correct(folder: Path) -> None:
    copy = shutil.copytree(folder, folder.with_name(f"{folder.name}-corrected"))
    corrections.exclude(copy, 0, to_samples(10))


def tables(folder: Path) -> None:
    write_tables(Corpus(read_manifest(folder / "manifest.csv"), []), folder, ("parquet",))


def validate(folder: Path) -> None:
    entries = read_manifest(folder / "manifest.csv")
    validate_corpus(entries, [], Options(), folder / "validation", title=folder.name)


def analyze(folder: Path) -> None:
    dyadscope.analyze(folder / "talk.wav", speakers=demo.NAMES)


def stream(folder: Path) -> None:
    listener = dyadscope.Stream(SAMPLE_RATE, speakers=demo.NAMES)
    for chunk in _pieces(folder, seconds=1):
        listener.feed(chunk)
    listener.finish()


def ced(folder: Path) -> None:
    turns = _pieces(folder, seconds=3)
    dyadscope.ced(turns, [number % 2 for number in range(len(turns))], rate=SAMPLE_RATE)


def train(folder: Path) -> None:
    entries, options = read_manifest(folder / "manifest.csv"), CedOptions(epochs=3, patience=0)
    train_ced(entries, folder / "model", Settings(), options, Progress(disable=True))


def fhmm(folder: Path) -> None:
    dyadscope.FHMM(n_iter=10, tol=-np.inf).fit(np.load(folder / "measures.npy"))


def cluster(folder: Path) -> None:
    """The part of `analyze` that weighs each moment against all others, at its full length."""
    second = SAMPLE_RATE // FRAME
    pieces = (
        Piece(second * number, second * (number + 1), voiceprint, second)
        for number, voiceprint in enumerate(np.load(folder / "prints.npy"))
    )
    Diarizer(HearingSettings(), {}).preview(
        [Heard(time=0, start=p.start, end=p.end, pieces=[[p]], links=[[0.5]]) for p in pieces]
    )


def _pieces(folder: Path, *, seconds: int) -> Array:
    """Mapped from the file, so that the input is not counted as the job's memory."""
    samples = np.memmap(folder / "talk.wav", np.int16, "r", offset=44)
    return samples.reshape(-1, to_samples(seconds))


class Input(NamedTuple):
    build: Callable[[Path, int], None]
    usual: int
    unit: str
    jobs: Sequence[Callable[[Path], None]]


INPUTS = (
    Input(session, 500, "turns (an hour)", (export, report, load, correct)),
    Input(corpus, 20, "sessions", (tables, validate)),
    Input(sound, 120, "s of sound", (analyze, stream, ced)),
    Input(recordings, 16, "recordings", (train,)),
    Input(voiceprints, 3600, "s of speech", (cluster,)),
    Input(sequence, 500, "turns", (fhmm,)),
)


def measure(names: Sequence[str] = ()) -> Iterator[Growth]:
    """The cost of each job that is named, or of all. It forks and reads /proc, so needs Linux."""
    for build, usual, unit, jobs in INPUTS:
        if not (chosen := [job for job in jobs if not names or job.__name__ in names]):
            continue
        with tempfile.TemporaryDirectory() as root, threadpool_limits(1):
            sizes = usual // 4, usual, FACTOR * usual
            small, *folders = (Path(root, str(size)) for size in sizes)
            for folder, size in zip((small, *folders), sizes, strict=True):
                _forked(build, folder, size)
            for job in chosen:
                job(small)  # here, so that every fork starts with its libraries loaded
                gc.freeze()  # or only the larger run would pay for scanning them
                costs = (_forked(_cost, job, folder) for folder in folders)
                yield Growth(job.__name__, f"{usual} {unit}", *costs)


def _forked(function: Callable, *arguments: object) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def _cost(job: Callable[[Path], None], folder: Path) -> Cost:
    began, held = time.process_time(), _peak_megabytes()
    job(folder)
    return Cost(time.process_time() - began, _peak_megabytes() - held)


def _peak_megabytes() -> float:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(jobs: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    rows = (
        (
            *(job, size, f"{usual.seconds:.2f} s", f"{tenfold.seconds:.2f} s"),
            f"{tenfold.seconds / usual.seconds:.1f}×",
            *(f"{cost.megabytes:.0f} MB" for cost in (usual, tenfold)),
        )
        for job, size, usual, tenfold in measure(jobs or ())
    )
    print_table(("Job", "Usual size", "Time", "At 10×", "Growth", "Memory", "At 10×"), rows)


if __name__ == "__main__":
    typer.run(main)
