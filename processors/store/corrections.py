"""Corrections to a session that has ended. Each appends a revision, and the original stays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from processors.entrainment.settings import Profile
from processors.events import Names, SessionEnded
from processors.store.database import SessionStore
from processors.store.events import Correction, Exclusion, Reassignment, Revision
from processors.store.export import export_session
from processors.store.names import speaker_names
from processors.store.revise import revised_events
from streamer.errors import DyadscopeError
from streamer.events import Turn

ORIGINAL = Revision(time=0, number=0, corrections=())


def corrections(store: SessionStore) -> tuple[Correction, ...]:
    """The corrections in force, oldest first."""
    return (store.latest(Revision) or ORIGINAL).corrections


def reassign(folder: Path, turn: int, speaker: int) -> None:
    """Give a turn to another speaker."""
    with _claimed(folder) as store:
        if turn not in {known.id for known in store.events(Turn)}:
            raise DyadscopeError(f"This session has no turn {turn}.")
        if speaker not in range(len(speaker_names(store))):
            raise DyadscopeError(f"This session has no speaker {speaker}.")
        _revise(store, corrections=(*corrections(store), Reassignment(turn=turn, speaker=speaker)))


def exclude(folder: Path, start: int, end: int) -> None:
    """Leave out everything between two times, in samples."""
    if not 0 <= start < end:
        raise DyadscopeError("A stretch to exclude must end after it starts.")
    with _claimed(folder) as store:
        _revise(store, corrections=(*corrections(store), Exclusion(start=start, end=end)))


def undo(folder: Path) -> None:
    """Take back the latest correction that is in force."""
    with _claimed(folder) as store:
        _revise(store, corrections=corrections(store)[:-1])


def restore(folder: Path) -> None:
    """Take back every correction."""
    with _claimed(folder) as store:
        _revise(store, corrections=())


def use_profiles(folder: Path, profiles: Sequence[Profile]) -> None:
    """Measure again, with each speaker's global axes from a profile."""
    with _claimed(folder) as store:
        _revise(store, profiles=tuple(profiles))


def follow_pair(store: SessionStore) -> None:
    """A pair is chosen by name, so if the names have changed places, measure those two voices."""
    chosen = store.started.settings["hearing"].get("pair")
    if not chosen or not store.latest(SessionEnded):  # one that is revised cannot be continued
        return
    pair = tuple(chosen)
    namings = ([name.casefold() for name in event.names] for event in store.events(Names))
    for before, after in pairwise(namings):
        wanted = [name for speaker, name in enumerate(before) if speaker in pair and name]
        if len(set(wanted) & set(after)) == 2:
            pair = tuple(sorted(map(after.index, wanted)))
    _revise(store, pair=None if set(pair) == set(chosen) else pair)


@contextmanager
def _claimed(folder: Path) -> Iterator[SessionStore]:
    with SessionStore(folder) as store:
        store.claim()
        yield store


def _revise(store: SessionStore, **changes: object) -> None:
    current = store.latest(Revision) or ORIGINAL
    if (changed := replace(current, **changes)) == current:
        return
    revision = replace(changed, number=current.number + 1)
    events = revised_events(store, revision)
    store.append("corrections", [revision, *events], revision=revision.number)
    export_session(store.folder)
