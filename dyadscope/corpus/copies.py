"""Rows that hold the same sound, which would count twice in every test on a corpus."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from dyadscope.corpus.session import Job, Source, digest
from dyadscope.manifest import Entry
from processors.events import TurnWords
from processors.store.database import SessionStore
from processors.store.library import was_edited
from streamer.errors import DyadscopeError


def find_copies(rows: Mapping[int, Entry | Job]) -> dict[int, int]:
    """For each row to leave out, the row that counts in its place."""
    holders: dict[str, int] = {}
    copies = {}
    for row in sorted(rows, key=lambda row: _precedence(rows[row])):
        hashes = list(_hashes(rows[row]))
        kept = next((holders[each] for each in hashes if each in holders), row)
        holders |= dict.fromkeys(hashes, kept)
        if kept != row:
            copies[row] = kept
    return dict(sorted(copies.items()))


def copy_notice(copy: Path, kept: Path) -> str:
    return f"Left out {copy}: it repeats {kept}."


def _hashes(row: Entry | Job) -> Iterator[str]:
    if isinstance(row, Job):
        yield row.content
        return
    with suppress(DyadscopeError):
        yield Source.of(row).content
    if row.folder:  # a session outlasts its recording, and still shows what was heard
        with suppress(DyadscopeError), SessionStore(row.folder) as store:
            if words := [w for event in store.events(TurnWords, revision=0) for w in event.words]:
                yield digest(words)


def _precedence(row: Entry | Job) -> tuple[bool, bool, int]:
    """Work done on a session comes first. Then the shorter name, since copying lengthens one."""
    entry, finished = (row.entry, row.finished) if isinstance(row, Job) else (row, True)
    session = row.folder if finished else None
    return not (session and was_edited(session)), not session, len(entry.path.name)
