"""One recording into one session folder, which appears only once it is whole."""

import hashlib
import itertools
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from dyadscope import demo, wiring
from dyadscope.corpus import alignment
from dyadscope.corpus.inputs import Inputs, open_inputs, settings_for, track_paths
from dyadscope.corpus.levels import frame_powers, snr
from dyadscope.files import write_files
from dyadscope.manifest import TABLES, Entry
from dyadscope.offline import run_stages
from dyadscope.settings import Settings
from processors.events import Notice, SessionEnded, SessionStarted
from processors.store.database import SessionBusyError, SessionStore, claim, writer_lock
from processors.store.events import Origin
from processors.store.folders import as_unicode, folder_names, private_folder, writing
from processors.store.library import describe, session_folders, was_edited
from streamer import profiles
from streamer.errors import DyadscopeError
from streamer.event import Event
from streamer.events import Stretch
from streamer.models import sha256, verify
from streamer.sources.file import Recording
from streamer.stage import Stage

PRODUCER = "analyze"
BATCH_EVENTS = 1000


class Source(NamedTuple):
    """What a row's recording holds."""

    tracks: list[str | None]
    """A hash of each file."""
    seconds: float
    content: str
    """A hash of the recording's bytes and of the part that is used, whatever the file's name."""

    @classmethod
    def of(cls, entry: Entry) -> Self:
        seconds = max(Recording(path).seconds or 0 for path in track_paths(entry))
        tracks = [file_digest(path) for path in track_paths(entry)]
        end = entry.end if entry.end and not 0 < seconds <= entry.end else None
        return cls(tracks, seconds, digest(tracks, entry.start or None, end, sorted(entry.exclude)))


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """A recording to analyse: all that a worker on another machine needs."""

    entry: Entry
    settings: Settings
    causal: bool
    folder: Path
    fingerprint: str = ""
    content: str = ""
    """That of its `Source`."""
    seconds: float = 0.0
    finished: bool = False
    supersedes: tuple[Path, ...] = ()
    """Sessions that someone has worked on, and that seem to be of this recording."""

    def run(self) -> Path:
        """The session's folder. Running a job twice analyses it once."""
        if _fingerprint_of(self.folder) == self.fingerprint:
            return self.folder
        return self.analyse(open_inputs(self.entry, self.settings))

    def analyse(self, inputs: Inputs, extra: Sequence[Stage] = ()) -> Path:
        wiring.check_channels_differ(inputs.settings, inputs.audio, str(self.entry.path))
        with _draft(self.folder) as (draft, folder):
            with SessionStore.create(draft) as store, threadpool_limits(1):
                events = self._events(inputs, extra)
                while batch := list(itertools.islice(events, BATCH_EVENTS)):
                    store.append(PRODUCER, batch)
            write_files(draft, draft)
        return folder

    def _events(self, inputs: Inputs, extra: Sequence[Stage]) -> Iterator[Event]:
        audio, path = inputs.audio, self.entry.path
        started, *names = wiring.describe_session(
            inputs.settings,
            title=as_unicode(path.stem),
            mode="analyze",
            causal=self.causal,
            seconds=audio.seconds,
            synthetic=demo.is_copy(path),
        )
        assert isinstance(started, SessionStarted)
        aligner = alignment.model_files() if self.entry.transcript else {}
        yield replace(started, models=started.models | {n: verify(p) for n, p in aligner.items()})
        yield from names
        stages = [*wiring.stages(inputs.settings, inputs.given), *extra]
        stretches = []
        for event in run_stages(stages, audio, causal=self.causal):
            if isinstance(event, Stretch):
                stretches.append(event)
            if event.durable:
                yield event
        power, end = frame_powers(audio)
        if audio.damage:
            yield Notice(time=end, text=audio.damage)
        yield Origin(
            time=end,
            fingerprint=self.fingerprint,
            snr_db=snr(power, stretches, inputs.settings.hearing),
            damage=audio.damage,
            aligned_share=inputs.aligned_share,
            excluded=tuple((a, min(b, end)) for a, b in audio.withheld if a < min(b, end)),
        )
        yield SessionEnded(time=end, reason="finished")


class Planner:
    """Gives each recording a folder in `out`: its finished session's, or one that is free."""

    def __init__(self, out: Path, settings: Settings, *, causal: bool) -> None:
        self._out, self._settings, self._causal = out.absolute(), settings, causal
        self._taken = {TABLES}
        self._finished: dict[str | None, list[Path]] = {}
        for folder in session_folders(self._out):
            self._finished.setdefault(_fingerprint_of(folder), []).append(folder)

    def plan(self, entry: Entry) -> Job:
        tracks, seconds, content = Source.of(entry)
        stem, fingerprint_as = entry.path.stem, self._fingerprint(entry, tracks)
        fingerprint = fingerprint_as(stem)
        finished = self._finished.get(fingerprint)
        earlier = tuple(
            folder
            for folder, title, theirs in ([] if finished else self._edited)
            if title == stem or fingerprint_as(title) == theirs  # the file was renamed
        )
        return Job(
            entry=entry,
            settings=self._settings,
            causal=self._causal,
            fingerprint=fingerprint,
            content=content,
            seconds=min(seconds, entry.end or seconds),
            finished=bool(finished),
            folder=finished.pop(0) if finished else self.free_folder(stem),
            supersedes=earlier,
        )

    def free_folder(self, stem: str) -> Path:
        # Compared without case, as the file systems of Windows and macOS compare them.
        free = (name for name in folder_names(stem) if name.casefold() not in self._taken)
        folder = next(self._out / name for name in free if not (self._out / name).exists())
        self._taken.add(folder.name.casefold())
        return folder

    def _fingerprint(self, entry: Entry, tracks: list[str | None]) -> Callable[[str], str]:
        """By file stem, a hash of all that decides the numbers. Scores and roles do not."""
        files = [entry.turns, entry.words, entry.transcript]
        for voice in self._settings.hearing.enrolment:  # a saved voice's name, or a clip
            files += [profiles.folder() / f"{voice}.json", Path(voice).expanduser()]
        method = (version("dyadscope"), settings_for(entry, self._settings), self._causal)
        part = (entry.start, entry.end, entry.exclude)
        hashes = ([*tracks, *map(file_digest, files)], self._models)
        return lambda stem: digest(*method, (stem.encode(errors="replace"), *part), *hashes)

    @cached_property
    def _edited(self) -> list[tuple[Path, str, str | None]]:
        """The folder, title and fingerprint of each session with notes, names or corrections."""
        edited = filter(was_edited, session_folders(self._out))
        return [(folder, describe(folder).title, _fingerprint_of(folder)) for folder in edited]

    @cached_property
    def _models(self) -> list[str]:
        return [sha256(path) for path in wiring.model_files(self._settings).values()]


def superseded_notice(folder: Path) -> str:
    return (
        f"{folder.name} was made under another file name, from other files, settings or models, or "
        "by another version. Its notes, names and corrections stay there, and are not in the new "
        "session."
    )


def digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


def file_digest(path: Path | None) -> str | None:
    try:
        return sha256(path) if path else None
    except OSError:
        return "unreadable"  # whatever opens the file explains that


def _fingerprint_of(folder: Path) -> str | None:
    with suppress(DyadscopeError), SessionStore(folder) as store:
        if origin := store.latest(Origin):
            return origin.fingerprint
    return None


@contextmanager
def _draft(wanted: Path) -> Iterator[tuple[Path, Path]]:
    """A hidden folder to fill and the name that it then takes: `wanted`, unless another run has it.

    What a killed run left of the same draft is cleared.
    """
    private_folder(wanted.parent)
    for name in folder_names(wanted.name):
        folder, holder = wanted.with_name(name), wanted.with_name(f".{name}.unfinished")
        private_folder(holder)
        lock = writer_lock(holder)
        try:
            claim(lock)
        except SessionBusyError:
            continue
        try:
            if folder.exists():
                continue
            shutil.rmtree(draft := holder / name, ignore_errors=True)
            yield draft, folder
            with writing(folder):
                draft.rename(folder)
            return
        finally:
            lock.release()
            shutil.rmtree(holder, ignore_errors=True)
