"""The host: the process that owns the source, the store and every other process."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np

from dashboard import control
from dashboard.control import HostState
from dyadscope.live import uploads
from dyadscope.live.request import plan
from dyadscope.live.server_link import ServerLink
from dyadscope.live.session import Session
from dyadscope.live.wire import CODEC, Serving
from dyadscope.settings import Settings
from processors.events import Details, Marker, Names
from streamer.bus import Hub
from streamer.codec import Message
from streamer.errors import DyadscopeError
from streamer.event import Event
from streamer.events import Activity, Audio, Level
from streamer.sources.browser import BrowserInput
from streamer.sources.microphone import Microphone
from streamer.sources.replay import Replay

TICK_SECONDS = 0.01
"""The longest that sound waits in the source before it is passed on."""
PULSE_SECONDS = 0.1
SWEEP_SECONDS = 10
SLEPT_AFTER_SECONDS = 30


class Host:
    """Runs at most one session at a time. Call `step` in a loop, and `close` at the end."""

    def __init__(self, settings: Settings, serving: Serving) -> None:
        self.state = HostState(phase="idle")
        self.session: Session | None = None
        self._settings, self._serving, self._sessions = settings, serving, Path(serving.sessions)
        self._hub = Hub(CODEC)
        self.server = ServerLink(self._hub, serving)
        self._meter: Microphone | None = None
        self._audio_wanted = self._stored = False
        self._stepped = self._pulsed = time.time()
        self._swept = 0.0

    def start(self, request: control.Start, settings: Settings | None = None) -> None:
        """`settings` replace the host's own for this one session."""
        if self.session:
            raise DyadscopeError("A session is already running. Stop it first.")
        self._set_meter(None)
        planned = plan(request, settings or self._settings)
        self.session = Session(self._hub, planned, self._sessions, self._show)
        self._stepped = time.time()
        self._announce()

    def stop(self) -> None:
        if self.session and self.session.folder:
            self.session.stop()
        else:
            self.end("stopped")

    def step(self) -> None:
        """Do what is due. Raises only if the dashboard cannot be served at all."""
        server_messages = []
        try:
            for sender, message in self._hub.receive(seconds=TICK_SECONDS, most=16):
                if sender == self.server.child.name:
                    server_messages.append(message)
                elif self.session:
                    self.session.receive(sender, message)
            self._advance()
        except DyadscopeError as error:
            if not self.server.url and not self.session:
                raise
            self.end("failed", str(error))
        for message in server_messages:
            self._hear_server(message)
        self._announce()

    def end(self, reason: Literal["finished", "stopped", "failed"], why: str | None = None) -> None:
        """Close the session now, and write its files."""
        session, self.session = self.session, None
        if not session:
            return
        from dyadscope.files import write_files

        why = why or session.trouble
        try:
            if reason == "failed" and why:
                with suppress(DyadscopeError):  # it may be the disk that failed
                    session.notify(why, private=True)
            session.close(reason)
            if session.folder:
                write_files(session.folder, session.folder)
        except DyadscopeError as error:
            why = why or str(error)
        self.server.send(control.Stored(time=session.time))
        folder = str(session.folder) if session.folder else None
        self._set_state(HostState(phase="failed" if why else "ended", folder=folder, message=why))
        self._stepped = time.time()

    def close(self) -> None:
        try:
            self.end("stopped")
        finally:
            self._set_meter(None)
            self.server.child.end()
            uploads.remove_own(self._serving)
            self._hub.close()

    def _advance(self) -> None:
        now = time.time()
        gone, self._stepped = now - self._stepped, now
        # Time that the host itself lost, to sleep or to a download, is not held against a child.
        elapsed = min(max(gone, 0.0), 1.0)
        fault = self.server.supervise(elapsed=elapsed)
        if abs(now - self._swept) > SWEEP_SECONDS:
            uploads.sweep(self._sessions, in_use=self.session.plan.upload if self.session else None)
            self._swept = now
        if self._meter:
            self._show_level(self._meter.read(now))
        if not (session := self.session):
            return
        if fault:
            session.notify(f"The dashboard {fault} and was restarted. The analysis went on.")
        if gone > SLEPT_AFTER_SECONDS:
            session.notify(
                f"The computer slept or stalled for {gone:.0f} seconds, and heard nothing. "
                "The session's clock leaves most of that time out."
            )
        session.step(elapsed=elapsed, may_begin=self.server.url is not None)
        if session.folder and (self._stored or abs(now - self._pulsed) > PULSE_SECONDS):
            self._announce()
            self.server.send(control.Stored(time=session.time))
            self._stored, self._pulsed = False, now
        if session.finished:
            self.end("stopped" if session.stopping else "finished")

    def _hear_server(self, message: Message[Event]) -> None:
        self.server.receive(message)
        if message.verb == "ready":
            self._audio_wanted = False
            self.server.send(self.state)
        for event in message.events:
            try:
                self._obey(event)
            except DyadscopeError as error:
                self._refuse(event, str(error))

    def _obey(self, event: Event) -> None:
        source = self.session.plan.source if self.session else None
        match event:
            case control.Start():
                self.start(event)
            case control.Stop():
                self.stop()
            case control.Listen():
                self._audio_wanted = event.wanted
            case control.Meter() if not self.session:
                self._set_meter(event.device)
            case control.Pause() if source:
                source.paused = event.paused
            case control.SetSpeed() if isinstance(source, Replay):
                source.speed = event.speed
            case control.BrowserAudio() if isinstance(source, BrowserInput):
                source.receive(
                    event.samples,
                    event.rate,
                    stream=event.stream,
                    offset=event.offset,
                    device=event.device,
                    now=time.time(),
                )
            case Names() | Marker() | Details() if self.session:
                self.session.publish([event], producer="page")
            case Names() | Marker() | Details() if self.state.folder:
                self._add_late(event, Path(self.state.folder))

    def _add_late(self, event: Names | Marker | Details, folder: Path) -> None:
        """It was typed while the session ran, and arrived just after it ended."""
        from dyadscope.files import write_files
        from processors.store.library import annotate

        annotate(folder, event)
        write_files(folder, folder)
        self.server.send(control.Stored())

    def _refuse(self, event: Event, why: str) -> None:
        if isinstance(event, control.Start) and event.upload and event.path:
            uploads.remove(Path(event.path))
            why = why.replace(event.path, event.title or "That file")
        if not self.session:
            self.state = HostState(phase="failed", message=why)
            self.server.send(self.state)  # even if unchanged: the page is waiting for an answer
        elif event.durable or isinstance(event, control.BrowserAudio):
            self.end("failed", why)

    def _show(self, event: Event) -> None:
        self._stored |= event.durable
        if isinstance(event, Activity | Level) or (self._audio_wanted and isinstance(event, Audio)):
            self.server.send(event)

    def _show_level(self, chunks: list[Audio]) -> None:
        if chunks:
            power = float(np.mean(chunks[-1].samples ** 2))
            self.server.send(Level(time=0, decibels=(10 * float(np.log10(power + 1e-10)),)))

    def _set_meter(self, device: str | None) -> None:
        if self._meter:
            self._meter.close()
        self._meter = None
        if device is not None:
            self._meter = Microphone(device or None, channels=None)

    def _announce(self) -> None:
        if self.session:
            self._set_state(_describe(self.session))

    def _set_state(self, state: HostState) -> None:
        if state != self.state:
            self.state = state
            self.server.send(state)


def _describe(session: Session) -> HostState:
    source, recording = session.plan.source, session.plan.recording
    phase: Literal["starting", "finishing", "paused", "running"] = "running"
    if not session.folder:
        phase = "starting"
    elif session.draining:
        phase = "finishing"
    elif source.paused:
        phase = "paused"
    return HostState(
        phase=phase,
        folder=str(session.folder) if session.folder else None,
        source=session.plan.request.source,
        speed=source.speed if isinstance(source, Replay) else None,
        recording=str(recording.path.absolute()) if recording else None,
        call=bool(session.plan.settings.hearing.call_voices),
    )
