"""The process that serves the dashboard, joined to the host by the bus."""

import asyncio
import contextlib
import errno
import os
import socket
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec
import uvicorn
import zmq
import zmq.asyncio

from dashboard.access import LOOPBACK
from dashboard.app import create_app
from dashboard.limits import MESSAGE_BYTES
from dyadscope.live.wire import CODEC, Assignment, Serving
from streamer.bus import connect
from streamer.codec import Message
from streamer.errors import DyadscopeError
from streamer.event import Event
from streamer.sources.microphone import input_devices

USUAL_PORT = 8642


class BusBackend:
    """The dashboard's `Backend`, by way of the host."""

    def __init__(self, assignment: Assignment, sessions: Path) -> None:
        self.sessions = sessions
        self._socket = zmq.asyncio.Context().socket(zmq.DEALER)
        connect(self._socket, assignment.hub, assignment.name)

    async def join(self, port: int) -> None:
        """Learn the host's state before any page can ask: "idle" would close its microphone."""
        await self.tell(Message(verb="ready", text=[str(port)]))
        self._first = await anext(self._incoming())

    async def updates(self) -> AsyncIterator[Event]:
        yield self._first
        async for event in self._incoming():
            yield event

    async def _incoming(self) -> AsyncIterator[Event]:
        while True:
            message = CODEC.decode(await self._socket.recv())
            if message.verb == "ping":
                await self.tell(message)
            for event in message.events:
                yield event

    async def send(self, event: Event) -> None:
        await self.tell(Message(verb="events", events=[event]))

    async def tell(self, message: Message[Event]) -> None:
        await self._socket.send(CODEC.encode(message))

    def devices(self) -> list[str]:
        try:
            return list(dict.fromkeys(device.name for device in input_devices()))
        except DyadscopeError:
            return []


def serve(assignment: Assignment) -> None:
    # ZeroMQ cannot use the event loop that is the default on Windows.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(_serve(assignment))


async def _serve(assignment: Assignment) -> None:
    serving = msgspec.json.decode(assignment.settings, type=Serving)
    backend = BusBackend(assignment, Path(serving.sessions))
    try:
        listener = _listen(serving)
        port = listener.getsockname()[1]
        config = _configure(backend, serving, port)
    except DyadscopeError as error:
        await backend.tell(Message(verb="failed", text=[str(error)]))
        await asyncio.Event().wait()  # the host ends this process once it has read why
    await backend.join(port)
    await uvicorn.Server(config).serve([listener])


def _listen(serving: Serving) -> socket.socket:
    if serving.port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((serving.host, USUAL_PORT))
    try:
        return socket.create_server((serving.host, serving.port or 0))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise DyadscopeError(
                f"Port {serving.port} is busy. Choose another with --port, or leave that out."
            ) from error
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
        raise DyadscopeError(f"Cannot listen on {serving.host}: {reason}.") from error


def _configure(backend: BusBackend, serving: Serving, port: int) -> uvicorn.Config:
    names = LOOPBACK if serving.host in LOOPBACK else (serving.host,)
    unspoken = port == (443 if serving.certificate else 80)  # browsers leave it out of Host
    config = uvicorn.Config(
        create_app(
            backend,
            token=serving.token,
            ticket=serving.ticket,
            hosts=[f"{name}:{port}" for name in names] + (list(names) if unspoken else []),
            secure=serving.certificate is not None,
        ),
        ssl_certfile=serving.certificate,
        ssl_keyfile=serving.key,
        ws_max_size=MESSAGE_BYTES,
        ws_per_message_deflate=False,
        access_log=False,  # the token is in the first address
        log_level="error",
    )
    try:
        config.load()
    except OSError as error:
        raise DyadscopeError(f"The certificate and its key cannot be used: {error}.") from error
    return config
