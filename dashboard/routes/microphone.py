"""The websocket that carries a page's microphone to the host."""

import struct

from fastapi import APIRouter, WebSocket

from dashboard.control import BrowserAudio
from dashboard.routes.common import Caller, TheHub, samples_of

HEADER = struct.Struct("<IIQI")
"""Rate, stream, offset in frames and channels; then float32 samples, channel after channel."""
RATES = range(8_000, 384_001)
CHANNELS = range(1, 4)
REPLACED = 4409

router = APIRouter()


@router.websocket("/microphone")
async def microphone(socket: WebSocket, hub: TheHub, caller: Caller, device: str = "") -> None:
    """The newest page to connect holds the microphone. `device` tells one from another."""
    if not caller.is_host:
        return await socket.close()
    await socket.accept()
    hub.microphone = socket
    hub.notify()
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            if hub.microphone is not socket:
                return await socket.close(REPLACED, "Another page has taken the microphone.")
            audio = decode(message.get("bytes") or b"", device)
            if audio and hub.busy and hub.state.source == "browser":
                await hub.backend.send(audio)
    finally:
        if hub.microphone is socket:
            hub.microphone = None
            hub.notify()


def decode(message: bytes, device: str = "") -> BrowserAudio | None:
    """None for a malformed message, which is skipped."""
    size = len(message) - HEADER.size
    if size <= 0:
        return None
    rate, stream, offset, channels = HEADER.unpack_from(message)
    if rate not in RATES or channels not in CHANNELS or size % (4 * channels) or offset >= 2**40:
        return None
    samples = samples_of(message[HEADER.size :]).reshape(channels, -1)
    return BrowserAudio(rate=rate, stream=stream, offset=offset, samples=samples, device=device)
