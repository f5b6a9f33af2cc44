"""What people add to a session: markers, names, details and corrections."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from msgspec.structs import replace
from pydantic import Field, StringConstraints

from dashboard import limits
from dashboard.hub import Hub
from dashboard.report import render_report
from dashboard.routes.common import (
    Body,
    Caller,
    ClosedFolder,
    Code,
    FileName,
    Folder,
    Index,
    Name,
    Seconds,
    TheHub,
    distinct,
    expiry,
    host_only,
)
from processors.events import Details, Marker, Names
from processors.store import corrections
from processors.store.database import SessionStore
from processors.store.folders import write_text
from processors.store.library import annotate
from streamer.event import to_samples

router = APIRouter(prefix="/api/sessions/{session}")
HOST = [Depends(host_only)]


class Note(Body):
    seconds: Seconds
    text: Annotated[str, StringConstraints(max_length=limits.NOTE_CHARACTERS)] = ""
    removed: bool = False


class Naming(Body):
    names: list[Name] = Field(min_length=2, max_length=3)


class Particulars(Body):
    client_code: Code = ""
    linked_file: FileName | None = None
    linked_offset: float = Field(0, ge=-limits.SECONDS, le=limits.SECONDS)
    audio_expires: date | None = None


class Giving(Body):
    turn: Index
    speaker: Index


class Span(Body):
    start: Seconds
    end: Seconds


@router.put("/markers/{marker}", status_code=204)
async def put_marker(
    marker: Annotated[str, InPath(max_length=limits.NAME_CHARACTERS)],
    body: Note,
    folder: Folder,
    hub: TheHub,
    caller: Caller,
) -> None:
    """Adds, changes or removes a marker. An observer's ids must begin with the link's own."""
    if not caller.is_host:
        if not marker.startswith(caller.id):
            raise HTTPException(403, "Observers can change only their own markers.")
        if hub.marker_writes[caller.id] >= limits.MARKERS_PER_LINK:
            raise HTTPException(429, f"A link can save {limits.MARKERS_PER_LINK} markers at most.")
        hub.marker_writes[caller.id] += 1
    author = await run_in_threadpool(_author, folder, marker) or caller.name
    time = to_samples(body.seconds)
    text = "" if body.removed else body.text
    await _add(
        hub, folder, Marker(time=time, id=marker, text=text, author=author, removed=body.removed)
    )


@router.put("/names", status_code=204, dependencies=HOST)
async def put_names(body: Naming, folder: Folder, hub: TheHub) -> None:
    await _add(hub, folder, Names(time=0, names=distinct(body.names)))


@router.put("/details", status_code=204, dependencies=HOST)
async def put_details(body: Particulars, folder: Folder, hub: TheHub) -> None:
    before = await run_in_threadpool(details_of, folder)
    changes = body.model_dump() | {"audio_expires": expiry(body.audio_expires)}
    await _add(hub, folder, replace(before, **changes))


@router.post("/corrections/reassign", status_code=204, dependencies=HOST)
async def reassign(body: Giving, folder: ClosedFolder, hub: TheHub) -> None:
    await _change(hub, folder, lambda: corrections.reassign(folder, body.turn, body.speaker))


@router.post("/corrections/exclude", status_code=204, dependencies=HOST)
async def exclude(body: Span, folder: ClosedFolder, hub: TheHub) -> None:
    start, end = to_samples(body.start), to_samples(body.end)
    await _change(hub, folder, lambda: corrections.exclude(folder, start, end))


@router.post("/corrections/undo", status_code=204, dependencies=HOST)
async def undo(folder: ClosedFolder, hub: TheHub) -> None:
    await _change(hub, folder, lambda: corrections.undo(folder))


@router.post("/corrections/restore", status_code=204, dependencies=HOST)
async def restore(folder: ClosedFolder, hub: TheHub) -> None:
    await _change(hub, folder, lambda: corrections.restore(folder))


def details_of(folder: Path) -> Details:
    with SessionStore(folder) as store:
        return store.latest(Details) or Details(time=0)


def _author(folder: Path, marker: str) -> str | None:
    with SessionStore(folder) as store:
        return next((each.author for each in store.events(Marker) if each.id == marker), None)


async def _add(hub: Hub, folder: Path, event: Names | Marker | Details) -> None:
    """A session has one writer: the host while it runs, and this server afterwards."""
    await hub.settled(folder.name)
    if hub.is_running(folder.name):
        await hub.backend.send(event)
    else:
        await _change(hub, folder, lambda: annotate(folder, event))


async def _change(hub: Hub, folder: Path, change: Callable[[], None]) -> None:
    async with hub.writing:
        try:
            await run_in_threadpool(change)
            await run_in_threadpool(_rewrite_report, folder)
        finally:
            hub.notify(stored=True)


def _rewrite_report(folder: Path) -> None:
    write_text(folder / "report.html", render_report(folder))
