"""Reading stored sessions: the list, a turn's sound, the report, the export and the audio."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, HTMLResponse, Response

from dashboard.report import POLICY, render_report
from dashboard.routes.common import ClosedFolder, Code, Folder, Index, TheHub, find_entry, host_only
from dashboard.routes.notes import details_of
from dashboard.trend import trend_of
from processors.catalogue import MEASURES
from processors.events import Attention, Contours
from processors.store import library
from processors.store.database import SessionStore
from processors.store.export import export_session

router = APIRouter(prefix="/api")
HOST = [Depends(host_only)]


class _OfTurn(msgspec.Struct):
    """Finds an event's turn without decoding the rest of it."""

    turn: int


@router.get("/sessions", dependencies=HOST)
def sessions(hub: TheHub, search: Annotated[str, Query(max_length=200)] = "") -> Response:
    return _json(
        [
            msgspec.structs.asdict(listing) | {"folder": None, "session": listing.folder.name}
            for listing in library.list_sessions(hub.backend.sessions, search)
        ]
    )


@router.get("/trend", dependencies=HOST)
def trend(hub: TheHub, code: Code, measure: Code) -> Response:
    """A client's sessions, oldest first, and each person's mean z of `measure` in each."""
    if measure not in MEASURES:
        raise HTTPException(404, "There is no such measure.")
    clients = library.by_client(library.list_sessions(hub.backend.sessions))
    return _json(trend_of(clients.get(code, []), measure))


@router.delete("/sessions/{session}", status_code=204, dependencies=HOST)
async def delete(folder: ClosedFolder, hub: TheHub) -> None:
    async with hub.writing:
        await run_in_threadpool(library.delete_session, folder)
    hub.forget(folder.name)


@router.get("/sessions/{session}/turns/{turn}")
def turn_sound(turn: Index, folder: Folder) -> Response:
    """The contours of a turn and of the one before, and where CED's attention fell on each."""
    with SessionStore(folder) as store:
        found = {
            (kind, number): body
            for _, kind, body in store.rows([Contours, Attention])
            if (number := msgspec.json.decode(body, type=_OfTurn).turn) in (turn - 1, turn)
        }
    attention = msgspec.json.decode(found.get(("Attention", turn), "{}"))
    return _json(
        {
            side: {
                "contours": msgspec.Raw(found.get(("Contours", number), "null")),
                "attention": attention.get(side, []),
            }
            for side, number in (("previous", turn - 1), ("response", turn))
        }
    )


@router.get("/sessions/{session}/report", dependencies=HOST)
def report(folder: Folder) -> HTMLResponse:
    policy = f"{POLICY}; frame-ancestors 'none'"
    return HTMLResponse(render_report(folder), headers={"Content-Security-Policy": policy})


@router.get("/sessions/{session}/export", dependencies=HOST)
def export(folder: Folder) -> Response:
    """The tables, summary and report, freshly made, as a ZIP file. It never holds audio."""
    packed = io.BytesIO()
    # Drafted inside the session's folder, so that not even a crash leaves a copy elsewhere.
    with (
        tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as draft,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        export_session(folder, Path(draft))
        for file in sorted(Path(draft).iterdir()):
            archive.write(file, file.name)
        archive.writestr("report.html", render_report(folder))
    attachment = f"attachment; filename*=UTF-8''{quote(folder.name, safe='')}.zip"
    headers = {"Content-Disposition": attachment}
    return Response(packed.getvalue(), media_type="application/zip", headers=headers)


@router.get("/sessions/{session}/audio", dependencies=HOST)
def audio(folder: Folder, hub: TheHub) -> FileResponse:
    """The recording that the host was given to replay, or else the audio that was kept."""
    path = hub.replayed(folder.name) or find_entry(folder, details_of(folder).recording)
    if path is None or not path.is_file():
        raise HTTPException(404, "This session has no audio.")
    # Never a type that a browser would run, whatever the file is called.
    return FileResponse(path, media_type="application/octet-stream")


def _json(content: Any) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")
