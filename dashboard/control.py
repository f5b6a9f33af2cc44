"""How the page talks to the host, the process that owns the microphone and the running session."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import ClassVar, Literal, Protocol

from streamer.event import Array, Event


class Control(Event, frozen=True, kw_only=True):
    """A message between the page and the host. None is stored."""

    durable: ClassVar[bool] = False

    time: int = 0


class HostState(Control, frozen=True, kw_only=True):
    """Sent when the server connects, and whenever it changes."""

    phase: Literal["idle", "starting", "running", "paused", "finishing", "ended", "failed"]
    folder: str | None = None
    """The running or latest session's folder."""
    source: Literal["microphone", "browser", "file"] | None = None
    speed: float | None = None
    """Of a replay; None is as fast as possible."""
    recording: str | None = None
    """The file being replayed, so that the page can play it in step."""
    call: bool = False
    """Whether the browser's audio must have a second channel, the call's."""
    message: str | None = None
    """Why it failed, or why a `Start` was refused."""


class Stored(Control, frozen=True, kw_only=True):
    """The running session's file has new events, and its audio has reached `time`."""


class Start(Control, frozen=True, kw_only=True):
    source: Literal["microphone", "browser", "file"]
    device: str | None = None
    path: str | None = None
    title: str | None = None
    upload: bool = False
    """The host deletes an uploaded file when its replay ends."""
    speed: float | None = 1.0
    names: tuple[str, ...] = ()
    enrolment: tuple[str, ...] = ()
    """The saved voices of the first speakers."""
    clips: tuple[bytes, ...] = ()
    """By speaker, a voice for this session alone: float32 mono samples at 16 kHz, or nothing."""
    pair: tuple[int, int] | None = None
    """With three speakers, the one pair to measure; None measures all three."""
    channels: bool = False
    call_voices: int = 0
    """In a video call, how many of the last `names` are in the call: channel 1 of the audio."""
    affect: bool = True
    keep_audio: bool = False
    audio_expires: str | None = None
    client_code: str = ""
    consent: bool = False
    resume: str | None = None
    """The folder of an interrupted session to continue, instead of starting a new one."""


class Pause(Control, frozen=True, kw_only=True):
    paused: bool


class SetSpeed(Control, frozen=True, kw_only=True):
    speed: float | None


class Stop(Control, frozen=True):
    pass


class Listen(Control, frozen=True, kw_only=True):
    """Whether the server wants the session's `Audio` events, for an observer to hear."""

    wanted: bool


class Meter(Control, frozen=True, kw_only=True):
    """Between sessions, send `Level` events for one of the host's microphones; None stops."""

    device: str | None


class BrowserAudio(Control, frozen=True, kw_only=True):
    """From the page's microphone: float32, shape (channels, n), at the device's own rate.

    After a dropped connection the page sends its last seconds again. The host skips what it has
    already heard of a `stream`, and marks a gap where `offset` jumps or a new stream begins.
    """

    stream: int
    """Identifies one unbroken capture."""
    offset: int
    """How many frames of this stream came before these."""
    rate: int
    samples: Array
    device: str = ""
    """Changes whenever the microphone may have."""


class Backend(Protocol):
    """All that the server needs from the rest of the program."""

    sessions: Path
    """The folder that holds the session folders."""

    def updates(self) -> AsyncIterator[Event]:
        """`HostState`, `Stored`, `Activity`, `Level` and, on request, `Audio`. Call it once."""

    async def send(self, event: Event) -> None:
        """A `Control` message, or a `Names`, `Marker` or `Details` for the running session."""

    def devices(self) -> list[str]:
        """The names of the host's own microphones."""
