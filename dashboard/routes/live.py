"""Starting, pausing and stopping a session."""

import os
import re
import shutil
import tempfile
from datetime import date
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Base64Bytes, Field

from dashboard import limits
from dashboard.control import Meter, Pause, SetSpeed, Start, Stop
from dashboard.hub import Hub
from dashboard.routes.common import (
    Body,
    Code,
    FileName,
    Folder,
    Name,
    TheHub,
    distinct,
    expiry,
    host_only,
    samples_of,
)
from processors.store.folders import private_folder
from streamer import profiles
from streamer.errors import DyadscopeError

router = APIRouter(prefix="/api", dependencies=[Depends(host_only)])

Speed = Annotated[float, Field(ge=0.25, le=64)]


class Setup(Body):
    names: list[Name] = Field(min_length=2, max_length=3)
    pair: list[Annotated[int, Field(ge=0, le=2)]] = Field([], max_length=2)
    enrolment: list[Name] = Field([], max_length=3)
    channels: bool = False
    affect: bool = True
    keep_audio: bool = False
    audio_expires: date | None = None
    client_code: Code = ""
    consent: bool = False


class LiveSetup(Setup):
    source: Literal["microphone", "browser"]
    device: FileName | None = None
    call_voices: int = Field(0, ge=0, le=2)
    clips: list[Base64Bytes] = Field(
        [], description="By speaker: float32 mono samples of the voice at 16 kHz, or nothing."
    )


class ReplaySetup(Setup):
    file: FileName
    speed: Speed | None = None


class Continuation(Body):
    source: Literal["microphone", "browser"]
    device: FileName | None = None


class Pausing(Body):
    paused: bool


class Pace(Body):
    speed: Speed | None


class Metering(Body):
    device: FileName | None


@router.get("/devices")
def devices(hub: TheHub) -> list[str]:
    return hub.backend.devices()


@router.post("/meter", status_code=204)
async def meter(body: Metering, hub: TheHub) -> None:
    await hub.backend.send(Meter(device=body.device))


@router.post("/start", status_code=204)
async def start(body: LiveSetup, hub: TheHub) -> None:
    options = _options(body, hub)
    if body.call_voices >= len(body.names) or (body.call_voices and body.source != "browser"):
        raise HTTPException(422, "A call needs the browser's microphone, and someone to use it.")
    if len(body.clips) > len(body.names):
        raise HTTPException(422, "There are more recorded voices than speakers.")
    if any(body.clips):
        options["clips"] = tuple(samples_of(clip).tobytes() for clip in body.clips)
    await hub.backend.send(
        Start(source=body.source, device=body.device, call_voices=body.call_voices, **options)
    )


@router.post("/sessions/{session}/continue", status_code=204)
async def continue_session(body: Continuation, folder: Folder, hub: TheHub) -> None:
    """Takes up a session that was interrupted, with the settings that it had."""
    _require_idle(hub)
    await hub.backend.send(Start(source=body.source, device=body.device, resume=str(folder)))


@router.post("/replay", status_code=204)
async def replay(setup: Annotated[ReplaySetup, Query()], request: Request, hub: TheHub) -> None:
    """The request's body is the recording."""
    options = _options(setup, hub)
    given = PureWindowsPath(setup.file)  # splits at either kind of slash
    uploads = hub.backend.sessions / limits.UPLOADS_FOLDER
    for folder in (uploads.parent, uploads):
        private_folder(folder)
    if int(request.headers.get("content-length", 0)) > shutil.disk_usage(uploads).free:
        raise HTTPException(413, "There is not enough room on the disk for that recording.")
    suffix = given.suffix if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", given.suffix) else ""
    descriptor, name = tempfile.mkstemp(suffix, prefix=hub.passes.host.id, dir=uploads)
    try:
        with os.fdopen(descriptor, "wb") as file:
            async for chunk in request.stream():
                await run_in_threadpool(file.write, chunk)
        await run_in_threadpool(_check_recording, Path(name), given.name)
        _require_idle(hub)
        title = re.sub(r"[\x00-\x1f]", "", given.stem).strip(". ") or "Recording"
        await hub.backend.send(
            Start(source="file", path=name, title=title, upload=True, speed=setup.speed, **options)
        )
    except BaseException:
        Path(name).unlink()
        raise


@router.post("/pause", status_code=204)
async def pause(body: Pausing, hub: TheHub) -> None:
    await hub.backend.send(Pause(paused=body.paused))


@router.post("/speed", status_code=204)
async def speed(body: Pace, hub: TheHub) -> None:
    await hub.backend.send(SetSpeed(speed=body.speed))


@router.post("/stop", status_code=204)
async def stop(hub: TheHub) -> None:
    await hub.backend.send(Stop())


def _require_idle(hub: Hub) -> None:
    if hub.busy:
        raise HTTPException(409, "A session is already running. Stop it first.")


def _options(setup: Setup, hub: Hub) -> dict[str, Any]:
    """The fields of `Start` that every source shares."""
    _require_idle(hub)
    if not setup.consent:
        raise HTTPException(422, "Confirm that everyone has agreed.")
    if setup.pair and (len(set(setup.pair)) < 2 or max(setup.pair) >= len(setup.names)):
        raise HTTPException(422, "The pair must be two of the speakers.")
    # Only saved voices: the host would take any other name as the path of a clip.
    voices = set(setup.enrolment)
    if len(voices) < len(setup.enrolment) or not voices <= set(profiles.names()):
        raise HTTPException(422, "Give each speaker a different one of the saved voices, or none.")
    return setup.model_dump(include=set(Setup.model_fields)) | {
        "names": distinct(setup.names),
        "enrolment": tuple(setup.enrolment),
        "pair": tuple(sorted(setup.pair)) or None,
        "audio_expires": expiry(setup.audio_expires) if setup.keep_audio else None,
    }


def _check_recording(path: Path, name: str) -> None:
    # Imported here, since most servers never need the decoders.
    from streamer.sources.file import Recording

    try:
        Recording(path)
    except DyadscopeError as error:
        raise HTTPException(422, str(error).replace(str(path), name)) from error
