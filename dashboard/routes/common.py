"""What routes ask for: the hub, the caller, a session's folder, and checked fields."""

from datetime import date
from pathlib import Path
from typing import Annotated

import numpy as np
from fastapi import Depends, HTTPException
from fastapi.requests import HTTPConnection
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from dashboard import limits
from dashboard.access import Pass
from dashboard.hub import Hub
from processors.store.database import FILENAME, SessionStore
from streamer.event import Array

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARACTERS)
]
Code = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.NAME_CHARACTERS)]
FileName = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Seconds = Annotated[float, Field(ge=0, le=limits.SECONDS)]
Index = Annotated[int, Field(ge=0, lt=2**31)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


async def _hub(connection: HTTPConnection) -> Hub:
    return connection.app.state.hub


async def _caller(connection: HTTPConnection) -> Pass:
    return connection.auth


TheHub = Annotated[Hub, Depends(_hub)]
Caller = Annotated[Pass, Depends(_caller)]


def expiry(day: date | None) -> str | None:
    """A mistyped year would otherwise delete the audio within minutes."""
    if day and day < date.today():
        raise HTTPException(
            422, f"The day for deleting the audio, {day}, has already passed. Choose a later one."
        )
    return day.isoformat() if day else None


async def host_only(caller: Caller) -> None:
    if not caller.is_host:
        raise HTTPException(403, "Only the host can do that.")


def find_entry(folder: Path, name: str | None) -> Path | None:
    """Matches `name` against the folder's entries, so no request is ever used as a path."""
    entries = folder.iterdir() if folder.is_dir() else ()
    return next((entry for entry in entries if entry.name == name and not entry.is_symlink()), None)


def find_session(root: Path, name: str) -> Path | None:
    folder = find_entry(root, name)
    return folder if folder and (folder / FILENAME).is_file() else None


def id_of(folder: Path) -> str:
    with SessionStore(folder) as store:
        return store.started.id


def session_folder(session: str, hub: TheHub, caller: Caller) -> Path:
    if caller.session not in (None, session):
        raise HTTPException(403, "This link is for another session.")
    folder = find_session(hub.backend.sessions, session)
    if folder is None:
        raise HTTPException(404, "There is no such session.")
    if not caller.is_host and id_of(folder) != caller.session_id:
        raise HTTPException(403, "This link is for another session.")
    return folder


Folder = Annotated[Path, Depends(session_folder)]


async def _closed_folder(folder: Folder, hub: TheHub) -> Path:
    if hub.is_running(folder.name):
        raise HTTPException(409, "Stop the session first.")
    return folder


ClosedFolder = Annotated[Path, Depends(_closed_folder)]


def samples_of(sound: bytes) -> Array:
    """The float32 samples that a page sent, held within full scale."""
    if len(sound) % 4:
        raise HTTPException(422, "That is not a recording of a voice.")
    return np.clip(np.nan_to_num(np.frombuffer(sound, "<f4")), -1, 1)


def distinct(names: list[str]) -> tuple[str, ...]:
    if len({name.casefold() for name in names}) < len(names):
        raise HTTPException(422, "Give each speaker a different name.")
    return tuple(names)
