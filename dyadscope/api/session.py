"""A session as data frames, from a recording or from its folder."""

import shutil
import tempfile
import weakref
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from numpy.typing import ArrayLike

from dyadscope.api.arrays import Samples
from dyadscope.api.options import (
    File,
    checked_path,
    checked_settings,
    checked_stages,
    listed,
    optional_path,
)
from dyadscope.corpus.inputs import open_inputs
from dyadscope.corpus.session import Job, Planner
from dyadscope.files import session_folder, write_files
from dyadscope.manifest import Entry
from processors.catalogue import PRIMARY
from processors.store.database import SessionStore
from processors.store.export import summary_of
from processors.store.tables import TABLES
from processors.words import FEATURES
from streamer.stage import Stage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NUMBERS = {
    *("value", "z", "null_mean", "null_spread", "null_count"),
    *("pitch_hz", "loudness_db", "rate", *FEATURES),
}
"""These columns are floats even if every cell is missing."""


class Session:
    """Each table is read when it is asked for, and has the columns of its CSV file."""

    def __init__(self, folder: Path) -> None:
        SessionStore(folder).close()  # refuses what is not a session
        self.folder = folder

    def __repr__(self) -> str:
        return f"Session({str(self.folder)!r})"

    @property
    def turns(self) -> pd.DataFrame:
        return self._frame("turns")

    @property
    def minutes(self) -> pd.DataFrame:
        return self._frame("minutes")

    @property
    def words(self) -> pd.DataFrame:
        return self._frame("words")

    @property
    def measures(self) -> pd.DataFrame:
        return self._frame("measures")

    @property
    def affect(self) -> pd.DataFrame:
        """Empty if affect was not estimated."""
        return self._frame("affect")

    @property
    def markers(self) -> pd.DataFrame:
        return self._frame("markers")

    @property
    def summary(self) -> dict[str, Any]:
        with SessionStore(self.folder) as store, store.snapshot():
            return summary_of(store)

    def plot(self, *measures: str, z: bool = True) -> "Figure":
        """Each measure over time, by speaker: as `z` where it has one, unless `z` is false."""
        from dyadscope.api.plot import plot_measures

        names = listed("plot", measures, str, "each measure's name as an argument of its own")
        return plot_measures(self.measures, names or (PRIMARY,), z=z)

    def export(self, out: File, formats: str | Collection[str] = ()) -> None:
        """Write the session's files to `out`; `formats` adds "parquet", "textgrid" or "elan"."""
        names = listed("formats", formats, str, 'names, as in ["textgrid"]')
        write_files(self.folder, checked_path("out", out), names)

    def _frame(self, name: str) -> pd.DataFrame:
        with SessionStore(self.folder) as store, store.snapshot():
            table = TABLES[name](store)
        if table is None:
            return pd.DataFrame()
        frame = pd.DataFrame(list(table.rows), columns=list(table.columns))
        return frame.astype(dict.fromkeys(NUMBERS.intersection(frame), float))


def load(session: File) -> Session:
    """The session in a folder, with its current names and corrections."""
    return Session(session_folder(checked_path("load", session)))


def analyze(
    source: File | ArrayLike,
    *,
    rate: int | None = None,
    config: str | Path | None = None,
    speakers: str | Sequence[str] | None = None,
    channels: bool = False,
    call: bool = False,
    pair: str | Sequence[str] | None = None,
    enrol: File | Sequence[File] = (),
    turns: File | None = None,
    words: File | None = None,
    transcript: File | None = None,
    causal: bool = False,
    out: File | None = None,
    processors: Sequence[Stage] = (),
) -> Session:
    """Analyse a file, or samples at `rate`, as `dyadscope analyze` does.

    Without `out`, the session's folder is temporary and lasts as long as the result.
    `processors` are stages of your own, which run after the others.
    """
    settings = checked_settings(
        config, speakers=speakers, channels=channels, call=call, pair=pair, enrol=enrol
    )
    processors = checked_stages(processors)
    if isinstance(source, str | PathLike):
        path, track = Path(source).expanduser(), None
    else:
        path, track = Path("samples"), Samples(source, rate, mono=settings.hearing.mono)
    entry = Entry(
        path=path,
        turns=optional_path("turns", turns),
        words=optional_path("words", words),
        transcript=optional_path("transcript", transcript),
    )
    parent = optional_path("out", out) or Path(tempfile.mkdtemp(prefix="dyadscope-"))
    session = None
    try:
        planner = Planner(parent, settings, causal=causal)
        if track or processors:  # neither has a fingerprint, so no earlier session can stand in
            job = Job(
                entry=entry, settings=settings, causal=causal, folder=planner.free_folder(path.stem)
            )
            session = Session(job.analyse(open_inputs(entry, settings, track), processors))
        else:
            session = Session(planner.plan(entry).run())
    finally:
        if out is None and session:
            weakref.finalize(session, shutil.rmtree, parent, ignore_errors=True)
        elif out is None:
            shutil.rmtree(parent, ignore_errors=True)
    return session
