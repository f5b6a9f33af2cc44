"""The session file: an append-only log of durable events in SQLite, with one writer."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import filelock
import msgspec

from processors.events import SessionStarted
from streamer.errors import DyadscopeError
from streamer.event import Event

FILENAME = "session.db"
LOCK_FILENAME = ".writer"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"dyad")

REVISED_KINDS = ("Stretch", "Turn", "TurnWords", "Contours", "Readings", "Attention", "Affect")
"""Each revision holds its own whole set of these. All other kinds are shared by every revision."""

SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    producer TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    kind TEXT NOT NULL,
    stored_at REAL NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (producer, sequence)
);
CREATE INDEX events_by_kind ON events (kind, position);
CREATE INDEX events_by_revision ON events (revision);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

E = TypeVar("E", bound=Event)


class SessionBusyError(DyadscopeError):
    """The session already has a writer."""


class SessionStore:
    """An open session file. Any number may read it; the first to write keeps it until closed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / FILENAME
        if not self._path.is_file():
            raise DyadscopeError(f"{folder} is not a session folder: it has no {FILENAME}.")
        self._lock = writer_lock(folder)
        with self._explained():
            self._database = sqlite3.connect(
                _address(self._path), uri=True, check_same_thread=False
            )
        try:
            self._check_format()
            # Builds differ in their default, and macOS flushes the drive only with `fullfsync`.
            with self._explained():
                self._database.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        except DyadscopeError:
            self._database.close()
            raise

    @classmethod
    def create(cls, folder: Path) -> Self:
        """A new session in `folder`, which must not hold one yet."""
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / FILENAME).touch(mode=0o600, exist_ok=False)
            with closing(sqlite3.connect(folder / FILENAME)) as database:
                database.executescript(SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise DyadscopeError(f"Cannot start a session in {folder}: {error}.") from error
        return cls(folder)

    def claim(self) -> None:
        """Become the one writer, or raise `SessionBusyError`. `append` does this itself."""
        if not self._lock.is_locked:
            claim(self._lock)

    def append(
        self,
        producer: str,
        events: Iterable[Event],
        *,
        sequence: int | None = None,
        revision: int = 0,
    ) -> None:
        """Store the durable ones among `events`, all or none.

        They are numbered from `sequence`, by default after the producer's last. Delivering a batch
        twice is harmless, but another event under a number already used is an error.
        """
        self.claim()
        with self._explained(), self._database:
            if sequence is None:
                sequence = self.next_sequence(producer)
            for number, event in enumerate(events, sequence):
                if event.durable:
                    self._insert(producer, number, revision, event)

    def next_sequence(self, producer: str) -> int:
        return self._value(
            "SELECT coalesce(max(sequence) + 1, 0) FROM events WHERE producer = ?", producer
        )

    @property
    def length(self) -> int:
        """The position of the last event, or 0 if there is none."""
        return self._value("SELECT coalesce(max(position), 0) FROM events")

    @property
    def last_time(self) -> int:
        """The latest audio time of any event but a marker, whose time a user may have typed."""
        return self._value(
            "SELECT coalesce(max(json_extract(body, '$.time')), 0) FROM events "
            "WHERE kind != 'Marker'"
        )

    @property
    def revision(self) -> int:
        """The number of the latest correction, or 0 if there was none."""
        return self._value("SELECT coalesce(max(revision), 0) FROM events")

    def rows(
        self, kinds: Sequence[type[Event]], *, after: int = 0, revision: int | None = None
    ) -> list[tuple[int, str, str]]:
        """Position, kind and JSON of each event of these kinds stored after position `after`.

        They are those of the latest revision, unless one is named; 0 is the original.
        """
        names = [kind.__name__ for kind in kinds]
        with self._explained():
            return self._database.execute(
                "SELECT position, kind, body FROM events INDEXED BY events_by_kind "
                f"WHERE position > ? AND kind IN ({_slots(names)}) "
                f"AND (revision = ? OR kind NOT IN ({_slots(REVISED_KINDS)})) ORDER BY position",
                (after, *names, self.revision if revision is None else revision, *REVISED_KINDS),
            ).fetchall()

    def events(self, *kinds: type[E], revision: int | None = None) -> list[E]:
        """The events of these kinds, in the order stored."""
        by_name = {kind.__name__: kind for kind in kinds}
        rows = self.rows(kinds, revision=revision)
        with self._explained():
            return [msgspec.json.decode(body, type=by_name[kind]) for _, kind, body in rows]

    def latest(self, kind: type[E], *, producer: str | None = None) -> E | None:
        """The event of this kind that was stored last, in any revision."""
        body = self._value(
            "SELECT (SELECT body FROM events WHERE kind = ? AND producer = coalesce(?, producer) "
            "ORDER BY position DESC LIMIT 1)",
            kind.__name__,
            producer,
        )
        with self._explained():
            return None if body is None else msgspec.json.decode(body, type=kind)

    @property
    def started(self) -> SessionStarted:
        if started := self.latest(SessionStarted):
            return started
        raise DyadscopeError(f"{self.folder} holds a session that never began.")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Within this, every read sees the same events, whatever is written meanwhile."""
        self._database.execute("SAVEPOINT snapshot")
        try:
            yield
        finally:
            self._database.execute("RELEASE snapshot")

    def close(self) -> None:
        self._database.close()
        self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _insert(self, producer: str, sequence: int, revision: int, event: Event) -> None:
        body = msgspec.json.encode(event).decode()
        inserted = self._database.execute(
            "INSERT INTO events (producer, sequence, revision, kind, stored_at, body) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (producer, sequence) DO NOTHING",
            (producer, sequence, revision, type(event).__name__, time.time(), body),
        ).rowcount
        if not inserted and body != self._value(
            "SELECT body FROM events WHERE producer = ? AND sequence = ?", producer, sequence
        ):
            raise ValueError(f"{producer} already stored another event as number {sequence}.")

    def _check_format(self) -> None:
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise DyadscopeError(f"{self._path} is not a dyadscope session.")
        if (version := self._value("PRAGMA user_version")) != FORMAT_VERSION:
            raise DyadscopeError(
                f"{self._path} has session format {version}, and this dyadscope reads format "
                f"{FORMAT_VERSION}. Upgrade dyadscope to open it."
            )

    def _value(self, query: str, *parameters: object) -> Any:
        with self._explained():
            return self._database.execute(query, parameters).fetchone()[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise DyadscopeError(
                    f"{self._path} could not be written or read: the disk is full or failing. "
                    "All that was stored so far is safe."
                ) from error
            raise DyadscopeError(f"{self._path} cannot be used as a session: {error}.") from error


def writer_lock(folder: Path) -> filelock.BaseFileLock:
    """A lock that never waits, and that the system frees if its holder dies."""
    return filelock.FileLock(folder / LOCK_FILENAME, timeout=0, mode=0o600, thread_local=False)


def claim(lock: filelock.BaseFileLock) -> None:
    folder = Path(lock.lock_file).parent
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise SessionBusyError(
            f"The session {folder.name} is still being written. Try again when it ends."
        ) from error
    except OSError as error:
        raise DyadscopeError(f"Cannot write to {folder}: {error.strerror}.") from error


def _address(path: Path) -> str:
    """Even to read a WAL database, SQLite makes files beside it, unless told that it is fixed."""
    archived = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return f"{path.absolute().as_uri()}?immutable=1" if archived else str(path.absolute())


def _slots(values: Sequence[str]) -> str:
    return ",".join("?" * len(values))
