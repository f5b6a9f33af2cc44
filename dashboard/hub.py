"""What the host last said, and the viewers who are waiting to hear of it."""

import asyncio
from collections import Counter, deque
from pathlib import Path
from typing import Any

import numpy as np

from dashboard.access import Pass, Passes
from dashboard.control import Backend, HostState, Listen, Stored
from streamer.event import Event
from streamer.events import Activity, Audio, Level

AUDIO_CHUNKS_KEPT = 50
"""About two seconds."""


class Viewer:
    """One open page. It holds flags rather than a queue, so a stalled one costs nothing."""

    def __init__(self, holder: Pass) -> None:
        self.holder = holder
        self.wake = asyncio.Event()
        self.unread = True
        self.listening = False
        self.audio: deque[bytes] = deque(maxlen=AUDIO_CHUNKS_KEPT)
        self.wake.set()


class Hub:
    def __init__(self, backend: Backend, passes: Passes) -> None:
        self.backend = backend
        self.passes = passes
        self.state = HostState(phase="idle")
        self.viewers: set[Viewer] = set()
        self.microphone: object | None = None
        """The websocket whose audio the session hears."""
        self.writing = asyncio.Lock()
        """Held while this server writes to a session, since each may have one writer."""
        self.marker_writes: Counter[str] = Counter()
        self._pulse = _at_rest()
        self._listening = False
        self._answers = 0
        self._replay: HostState | None = None
        self._was_replayed = False
        self._not_finishing = asyncio.Event()
        self._not_finishing.set()

    @property
    def latest(self) -> str | None:
        """The name of the running or latest session."""
        return Path(self.state.folder).name if self.state.folder else None

    @property
    def busy(self) -> bool:
        return self.state.phase in ("starting", "running", "paused", "finishing")

    def is_running(self, session: str | None) -> bool:
        return self.busy and session == self.latest

    def replayed(self, session: str | None) -> Path | None:
        """The file that `session` was the latest replay of, while that file exists."""
        replay = self._replay
        if replay and Path(replay.folder or "").name == session and replay.recording:
            return path if (path := Path(replay.recording)).is_file() else None
        return None

    async def settled(self, session: str) -> None:
        """Waits while `session` is finishing, when it is not certain who its writer is."""
        if session == self.latest:
            await self._not_finishing.wait()

    def forget(self, session: str) -> None:
        """A deleted session's name may be used again, and nothing of the old one may apply."""
        if session == self.latest:
            self._take(HostState(phase="idle"))
        if self.replayed(session):
            self._replay = None
        self.passes.revoke_all(session)
        self.notify(stored=True)

    async def run(self) -> None:
        async for event in self.backend.updates():
            self._take(event)
            await self.ask_for_audio(again=isinstance(event, HostState))

    def notify(self, *, stored: bool = False) -> None:
        for viewer in self.viewers:
            viewer.unread |= stored
            viewer.wake.set()

    async def ask_for_audio(self, *, again: bool = False) -> None:
        """Has the host send audio only while somebody is listening."""
        wanted = any(self._hears(viewer) for viewer in self.viewers)
        if wanted != self._listening or (wanted and again):
            self._listening = wanted
            await self.backend.send(Listen(wanted=wanted))

    def state_for(self, holder: Pass) -> dict[str, Any]:
        """The host's state, less what an observer has no business knowing."""
        state = self.state
        if not holder.is_host:
            if holder.session != self.latest:
                return {"kind": "State", "phase": "idle", "session": None}
            return {"kind": "State", "phase": state.phase, "session": self.latest}
        return {
            "kind": "State",
            "phase": state.phase,
            "session": self.latest,
            "source": state.source,
            "speed": state.speed,
            "call": state.call,
            "message": state.message,
            "answers": self._answers,  # so that a page sees even the same refusal twice
            "replayed": self.latest if self._was_replayed else None,
            "microphoneHeld": self.microphone is not None,
            "observers": [self._describe(each) for each in self.passes.observers.values()],
        }

    def pulse_for(self, holder: Pass) -> dict[str, Any]:
        return self._pulse if holder.session in (None, self.latest) else _at_rest()

    def _describe(self, observer: Pass) -> dict[str, Any]:
        pages = [viewer for viewer in self.viewers if viewer.holder is observer]
        return {
            "id": observer.id,
            "name": observer.name,
            "session": observer.session,
            "hears": observer.hears,
            "watching": len(pages),
            "listening": any(self._hears(viewer) for viewer in pages),
        }

    def _hears(self, viewer: Viewer) -> bool:
        holder = viewer.holder
        allowed = holder.hears and holder.id in self.passes.observers
        return viewer.listening and allowed and self.is_running(holder.session)

    def _take(self, event: Event) -> None:
        match event:
            case HostState():
                if event.folder != self.state.folder or event.phase in ("ended", "failed"):
                    self._pulse = _at_rest()
                self.state = event
                self._answers += 1
                self._replay = event if event.recording else self._replay
                self._was_replayed = self.replayed(self.latest) is not None
                if event.phase == "finishing":
                    self._not_finishing.clear()
                else:
                    self._not_finishing.set()
            case Stored():
                self._pulse = self._pulse | {"time": event.time}
            case Activity():
                change = {"speakers": event.speakers, "tellingApart": event.telling_apart}
                self._pulse = self._pulse | change
            case Level():
                self._pulse = self._pulse | {"decibels": event.decibels}
            case Audio():
                sound = (np.clip(event.samples.mean(axis=0), -1, 1) * 32767).astype("<i2").tobytes()
                for viewer in filter(self._hears, self.viewers):
                    viewer.audio.append(sound)
        self.notify(stored=isinstance(event, HostState | Stored))


def _at_rest() -> dict[str, Any]:
    return {"kind": "Pulse", "time": 0, "speakers": (), "tellingApart": False, "decibels": ()}
