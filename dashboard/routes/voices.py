"""Voices, by which a session knows who is who from the first word."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool

from dashboard.routes.common import Name, host_only, samples_of
from streamer import profiles
from streamer.event import Array
from streamer.settings import HearingSettings

router = APIRouter(prefix="/api/voices", dependencies=[Depends(host_only)])

SETTINGS = HearingSettings()


async def _voiceprint(request: Request) -> Array:
    return await run_in_threadpool(_of_clip, samples_of(await request.body()))


def _of_clip(samples: Array) -> Array:
    # Imported here, since most servers never need the networks.
    from streamer.voiceprints import of_clip

    return of_clip(samples, SETTINGS)


@router.get("")
def voices() -> list[str]:
    return profiles.names()


@router.post("", status_code=204)
async def add(name: Annotated[Name, Query()], request: Request) -> None:
    """The body is one voice, as float32 mono samples at 16 kHz. Only its voiceprint is kept."""
    await run_in_threadpool(profiles.keep, name, await _voiceprint(request), SETTINGS)


@router.post("/check", status_code=204)
async def check(request: Request) -> None:
    """Refuses a clip, sent as for saving, that is too little to know a voice by. Keeps nothing."""
    await _voiceprint(request)


@router.delete("/{name}", status_code=204)
def delete(name: str) -> None:
    profiles.delete(name)
