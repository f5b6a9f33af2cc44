"""From a request to start, typed or clicked, to the settings and the source that it means."""

from contextlib import ExitStack
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from dashboard.control import Start
from dyadscope import demo, wiring
from dyadscope.settings import Settings, change, with_names
from processors.events import SessionEnded
from processors.store.database import SessionStore
from streamer import profiles
from streamer.errors import DyadscopeError
from streamer.sources.browser import BrowserInput
from streamer.sources.file import Recording
from streamer.sources.microphone import Microphone
from streamer.sources.replay import Replay
from streamer.sources.source import Source


class Plan(NamedTuple):
    request: Start
    settings: Settings
    source: Source
    title: str
    recording: Recording | None = None
    continued: SessionStore | None = None
    """An interrupted session to add to, already claimed for writing."""

    @property
    def upload(self) -> Path | None:
        return self.recording.path if self.recording and self.request.upload else None

    @property
    def synthetic(self) -> bool:
        return self.recording is not None and demo.is_copy(self.recording.path)


def plan(request: Start, base: Settings) -> Plan:
    """Check the request, fetch its models and open its source. A microphone is then listening."""
    if request.resume:
        return _continue(request, Path(request.resume))
    settings = _settings(request, base)
    if request.source == "file":
        recording = Recording(Path(request.path or ""), mono=settings.hearing.mono)
        name = request.title or str(recording.path)
        wiring.check_channels(settings, recording.channels, name)
        recording.require_sound()
        wiring.check_channels_differ(settings, recording, name)
        wiring.model_files(settings)
        replay = Replay(recording, speed=request.speed)
        return Plan(request, settings, replay, request.title or recording.path.stem, recording)

    title = request.title or f"{datetime.now():%Y-%m-%d-%H%M}"
    return Plan(request, settings, _listen(request, settings), title)


def _continue(request: Start, folder: Path) -> Plan:
    with ExitStack() as on_refusal:
        store = on_refusal.enter_context(SessionStore(folder))
        store.claim()
        started = store.started
        if started.mode != "live" or store.latest(SessionEnded) or store.revision:
            raise DyadscopeError(
                f"{folder.name} cannot be continued: only a live session that was cut off, and "
                "has not been corrected since, can be."
            )
        settings = change(Settings(), **started.settings)
        if settings.hearing.call_voices and request.source != "browser" and not request.device:
            raise DyadscopeError(
                f"{folder.name} is a video call, which the microphone alone does not hear. "
                "Continue it from the page, or with --device browser."
            )
        # Voices that have been deleted since are learnt again, like all the others.
        enrolled = tuple(takewhile(profiles.exists, settings.hearing.enrolment))
        settings = change(settings, hearing={"enrolment": enrolled})
        source = _listen(request, settings)
        on_refusal.pop_all()
    return Plan(request, settings, source, started.title, continued=store)


def _listen(request: Start, settings: Settings) -> Source:
    wiring.model_files(settings)
    if request.source == "browser":
        return BrowserInput(channels=_channels(settings), call=bool(settings.hearing.call_voices))
    return Microphone(request.device, channels=_channels(settings))


def _settings(request: Start, base: Settings) -> Settings:
    """The page can add to the settings that the program started with, but not undo them."""
    chosen = {
        "channels": request.channels,
        "call_voices": request.call_voices,
        "pair": request.pair,
        "enrolment": request.enrolment,
    }
    return change(
        with_names(base, request.names),
        hearing={name: value for name, value in chosen.items() if value},
        affect={"enabled": base.affect.enabled and request.affect},
    )


def _channels(settings: Settings) -> int | None:
    hearing = settings.hearing
    if hearing.mono:
        return None
    return 2 if hearing.call_voices else hearing.voices or 2
