"""Following a session file: history, live rows and reconnects are all "what is after row n"."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from processors.events import (
    Affect,
    AffectModel,
    Details,
    Marker,
    Names,
    Notice,
    Readings,
    SessionEnded,
    SessionStarted,
)
from processors.store.database import SessionStore
from processors.store.events import Origin, Revision, Roles
from streamer.event import Event
from streamer.events import Health, Stretch, Turn

OBSERVER_KINDS: tuple[type[Event], ...] = (
    *(SessionStarted, SessionEnded, Notice, Names, Marker, Health),
    *(Stretch, Turn, Readings, AffectModel, Affect, Revision, Origin),
)
HOST_KINDS: tuple[type[Event], ...] = (*OBSERVER_KINDS, Details, Roles)

BATCH_CHARACTERS = 2**19

Row = tuple[int, str, str]
"""Position, kind and JSON."""


class Tail:
    """One viewer's place in one session.

    `edition` names the session and its revision. When it changes, rows already sent are void, so
    the next batch has `reset` set and starts from the beginning.
    """

    def __init__(self, folder: Path, *, host: bool, after: int = 0, edition: str = "") -> None:
        self.folder = folder
        self._host = host
        self._cursor = after
        self._edition = edition
        self._store: SessionStore | None = None
        self.session_id = ""
        self._greeted = False

    def read(self) -> list[str]:
        """`Rows` messages for all that is new; at least one the first time."""
        if self._store is None:
            self._store, self.session_id = SessionStore(self.folder), ""
        if not self.session_id and (started := self._store.latest(SessionStarted)):
            self.session_id = started.id
        revision = self._store.revision
        edition = f"{self.session_id}:{revision}"
        reset = self._edition not in ("", edition)
        self._edition = edition
        if reset:
            self._cursor = 0
        reset = reset or (self._cursor == 0 and not self._greeted)
        kinds = HOST_KINDS if self._host else OBSERVER_KINDS
        rows = self._store.rows(kinds, after=self._cursor, revision=revision)
        rows = rows if self._host else _for_observer(rows)
        batches = list(_batched(rows)) or ([[]] if reset or not self._greeted else [])
        self._greeted = True
        return [
            self._message(batch, reset=reset and batch is batches[0], more=batch is not batches[-1])
            for batch in batches
        ]

    def close(self) -> None:
        """Lets go of the file until the next `read`."""
        if self._store:
            self._store.close()
        self._store = None

    def _message(self, rows: list[Row], *, reset: bool, more: bool) -> str:
        self._cursor = rows[-1][0] if rows else self._cursor
        message = {
            "kind": "Rows",
            "session": self.folder.name,
            "edition": self._edition,
            "cursor": self._cursor,
            "reset": reset,
            "more": more,
            "events": [msgspec.Raw(body) for _, _, body in rows],
        }
        return msgspec.json.encode(message).decode()


def _for_observer(rows: list[Row]) -> list[Row]:
    """Without private notices, replaced notes and names, and settings that the page does not read.

    Those settings hold the names first given, and paths on the host's computer.
    """
    kept: dict[object, Row] = {}
    for position, kind, body in rows:
        key: object = position
        if kind == "Notice" and msgspec.json.decode(body, type=Notice).private:
            continue
        if kind == "Names":
            key = kind
        elif kind == "Marker":
            key = (kind, msgspec.json.decode(body)["id"])
        elif kind == "Origin":
            origin = msgspec.json.decode(body, type=Origin)
            shown = {"kind": kind, "time": origin.time, "excluded": origin.excluded}
            body = msgspec.json.encode(shown).decode()
        elif kind == "SessionStarted":
            started = msgspec.json.decode(body)
            hearing, affect = (started["settings"][name] for name in ("hearing", "affect"))
            started["settings"] = {
                "hearing": {"pair": hearing["pair"]},
                "affect": {"enabled": affect["enabled"]},
            }
            body = msgspec.json.encode(started).decode()
        kept[key] = (position, kind, body)
    return sorted(kept.values())


def _batched(rows: list[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row[2])
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
