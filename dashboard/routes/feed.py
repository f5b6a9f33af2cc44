"""The websocket that carries a session, and the host's state, to a page."""

from contextlib import suppress
from typing import Annotated, Any

import anyio
import msgspec
from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect

from dashboard import limits
from dashboard.access import Pass
from dashboard.hub import Hub, Viewer
from dashboard.routes.common import Caller, TheHub, find_session
from dashboard.tail import Tail
from processors.catalogue import MEASURES, PRIMARY
from processors.entrainment.chance import BAND_Z
from streamer.errors import DyadscopeError

PROTOCOL = 1
REVOKED = 4401
FULL = 4429
BEAT_SECONDS = 5

router = APIRouter()


@router.websocket("/ws")
async def feed(
    socket: WebSocket,
    hub: TheHub,
    caller: Caller,
    session: str | None = None,
    after: Annotated[int, Query(ge=0, lt=2**62)] = 0,
    edition: str = "",
) -> None:
    """Rows of `session`; without one, of whichever session is running."""
    await socket.accept()
    same_link = sum(viewer.holder is caller for viewer in hub.viewers)
    observers = sum(not viewer.holder.is_host for viewer in hub.viewers)
    if len(hub.viewers) >= limits.VIEWERS or (
        not caller.is_host
        and (same_link >= limits.VIEWERS_PER_LINK or observers >= limits.VIEWERS // 2)
    ):
        return await socket.close(FULL, "Too many pages are open.")

    sender = Sender(socket, hub, Viewer(caller), caller.session or session, after, edition)
    hub.viewers.add(sender.viewer)
    hub.notify()
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(sender.run, tasks.cancel_scope)
            while (message := await socket.receive())["type"] == "websocket.receive":
                if message.get("text") in ("listen", "mute"):
                    sender.viewer.listening = message["text"] == "listen"
                    hub.notify()
                    await hub.ask_for_audio()
            tasks.cancel_scope.cancel()
    finally:
        hub.viewers.discard(sender.viewer)
        hub.notify()
        await hub.ask_for_audio()


class Sender:
    """Sends one viewer whatever has changed, as fast as that viewer takes it."""

    def __init__(
        self,
        socket: WebSocket,
        hub: Hub,
        viewer: Viewer,
        session: str | None,
        after: int,
        edition: str,
    ) -> None:
        self.viewer = viewer
        self._socket = socket
        self._hub = hub
        self._session = session
        self._resume = (after, edition)
        self._tail: Tail | None = None
        self._sent: dict[str, dict[str, Any]] = {}

    async def run(self, connection: anyio.CancelScope) -> None:
        hub, viewer = self._hub, self.viewer
        # uvicorn raises RuntimeError for a send that races with the peer's close.
        with suppress(WebSocketDisconnect, RuntimeError):
            try:
                await self._send_if_new(_hello(viewer.holder))
                while await self._woken() and viewer.holder in hub.passes:
                    # Taken before the rows, so that "ended" never overtakes the last of them.
                    state = hub.state_for(viewer.holder)
                    if viewer.unread:
                        viewer.unread = False
                        await self._send_rows()
                    if viewer.holder not in hub.passes:
                        break
                    await self._send_if_new(state)
                    await self._send_if_new(hub.pulse_for(viewer.holder))
                    while viewer.audio:
                        await self._socket.send_bytes(viewer.audio.popleft())
                await self._socket.close(REVOKED, "The host has ended this link.")
            finally:
                if self._tail:
                    self._tail.close()
        connection.cancel()

    async def _woken(self) -> bool:
        """Waits for news. Meanwhile the page is told that the line is alive."""
        while not self.viewer.wake.is_set():
            with anyio.move_on_after(BEAT_SECONDS) as waiting:
                await self.viewer.wake.wait()
            if waiting.cancelled_caught:
                await self._socket.send_text('{"kind":"Beat"}')
        self.viewer.wake.clear()
        return True

    async def _send_if_new(self, message: dict[str, Any]) -> None:
        if self._sent.get(message["kind"]) != message:
            self._sent[message["kind"]] = message
            await self._socket.send_text(msgspec.json.encode(message).decode())

    async def _send_rows(self) -> None:
        name = self._hub.latest if self._session is None else self._session
        if not name:
            return
        holder = self.viewer.holder
        try:
            messages = await anyio.to_thread.run_sync(self._read, name)
        except DyadscopeError as error:
            reason = holder.reason_for(error)
            return await self._send_if_new({"kind": "Unreadable", "reason": reason})
        if self._tail and holder.session_id not in (None, self._tail.session_id):
            self._hub.passes.observers.pop(holder.id, None)
            return self._hub.notify()
        self._sent.pop("Unreadable", None)
        for message in messages:
            await self._socket.send_text(message)

    def _read(self, name: str) -> list[str]:
        running = self._hub.is_running(name)
        if self._tail and self._tail.folder.name != name:
            self._tail.close()
            self._tail, self._resume = None, (0, "")
        if self._tail is None or not running:
            folder = find_session(self._hub.backend.sessions, name)
            if folder is None:
                raise DyadscopeError("There is no such session. It may have been deleted.")
            host = self.viewer.holder.is_host
            after, edition = self._resume
            self._tail = self._tail or Tail(folder, host=host, after=after, edition=edition)
        try:
            return self._tail.read()
        finally:
            if not running:
                self._tail.close()


def _hello(holder: Pass) -> dict[str, Any]:
    return {
        "kind": "Hello",
        "protocol": PROTOCOL,
        "id": holder.id,
        "name": holder.name,
        "session": holder.session,
        "hears": holder.hears,
        "measures": MEASURES,
        "primary": PRIMARY,
        "bandZ": BAND_Z,
        "uploadBytes": limits.UPLOAD_BYTES,
    }
