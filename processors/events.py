"""Events from turns to measures, and those that describe the session itself."""

from typing import Any, ClassVar, Literal

import msgspec

from streamer.event import Array, Event
from streamer.events import Turn

OUTDATED = "outdated by a correction"
"""What users are told of a value that is `stale`."""


class Word(msgspec.Struct, frozen=True, array_like=True):
    start: int
    end: int
    features: list[float | None]
    """Raw, in the order of `processors.words.FEATURES`; None where the word cannot give one."""
    text: str | None = None


class TurnWords(Event, frozen=True, kw_only=True):
    """The words of a turn: one event for every turn, in order, even with no words."""

    turn: Turn
    words: list[Word]
    unit: Literal["acoustic", "given", "recognised"] = "acoustic"
    pitch_range: tuple[float, float] | None = None
    """The floor and ceiling in Hz that were fitted to the speaker."""


class TurnFrames(Event, frozen=True, kw_only=True):
    """A turn's frame embeddings, pauses removed: one event per turn and encoder, in order."""

    durable: ClassVar[bool] = False

    turn: Turn
    encoder: str
    layers: dict[int, Array]
    """By layer number, shape (frames, width)."""
    times: Array
    """The audio time of each frame's centre, shape (frames,)."""


class Reading(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One measure at one turn, with what chance would give."""

    measure: str
    value: float | None = None
    z: float | None = None
    """Positive means closer than at other moments of this session."""
    null_mean: float | None = None
    null_spread: float | None = None
    null_count: int | None = None
    band: tuple[float, float] | None = None
    """The values, low then high, between which `z` stays within ±1.96."""
    echo: float | None = None
    """This `z`'s correlation with the last one by chance, from each voice's own slow changes."""
    smoothed: float | None = None
    """A running average of this pair's `z` in this direction."""
    smoothed_band: float | None = None
    """Chance keeps `smoothed` within plus or minus this, 95 times in 100."""
    missing: str | None = None
    """Why there is no `value`, or no `z`, in plain words."""
    stale: bool = False
    """True where a correction outdated it and the audio to recompute it is gone."""


class Readings(Event, frozen=True, kw_only=True):
    """What one stage measured at a turn. `speaker` is the one who responds."""

    turn: int
    speaker: int
    partner: int | None
    readings: list[Reading]


class Contours(Event, frozen=True, kw_only=True):
    """A turn's pitch in Hz and loudness in dB every `step` samples from `start`, for drawing."""

    turn: int
    start: int
    step: int
    pitch: list[float | None]
    loudness: list[float | None]


class Attention(Event, frozen=True, kw_only=True):
    """How much of CED's cross attention fell on each part of a turn and of the one before."""

    turn: int
    previous: list[tuple[int, float]]
    """Pairs of audio time and weight."""
    response: list[tuple[int, float]]


class AffectModel(Event, frozen=True, kw_only=True):
    """Which model the posteriors come from, in words for the page."""

    name: str
    classes: tuple[str, ...]
    trained_on: str
    relative_to: str


class Affect(Event, frozen=True, kw_only=True):
    """A speaker's posterior by class after a turn, or the reason that there is none yet."""

    turn: int
    speaker: int
    probabilities: dict[str, float] | None
    cues: list[float] | None = None
    """What the model observed: a few emotion scores, or the entrainment measures."""
    weight: float = 0.0
    """How much evidence the turn was, from 0 to 1."""
    missing: str | None = None
    stale: bool = False


class SessionStarted(Event, frozen=True, kw_only=True):
    """The first event of every session: where it came from and what analysed it."""

    id: str
    title: str
    started: str
    """ISO 8601, with the offset from UTC."""
    mode: Literal["live", "replay", "analyze"]
    setting: Literal["room", "call"] = "room"
    synthetic: bool = False
    causal: bool = True
    seconds: float | None = None
    """The recording's length, where it is known beforehand."""
    version: str
    settings: dict[str, Any]
    models: dict[str, str]
    """SHA-256 by model name."""


class SessionEnded(Event, frozen=True, kw_only=True):
    reason: Literal["finished", "stopped", "failed"]


class Notice(Event, frozen=True, kw_only=True):
    """Something that happened to the session, such as a restart, in one plain sentence."""

    text: str
    private: bool = False
    """Kept from observers, since it may name a path on the host's computer."""


class Names(Event, frozen=True, kw_only=True):
    """What to call each speaker, by id. The latest one holds."""

    names: tuple[str, ...]


class Marker(Event, frozen=True, kw_only=True):
    """A note at `time`. A later marker with the same id replaces it."""

    id: str
    text: str
    author: str
    removed: bool = False


class Details(Event, frozen=True, kw_only=True):
    """What the user says about the session. The latest one holds."""

    client_code: str = ""
    consent: bool = False
    recording: str | None = None
    """The name of the audio file in the session's folder, if the user asked to keep it."""
    linked_file: str | None = None
    """The name, never the path, of the user's own recording of this session."""
    linked_offset: float = 0.0
    """Seconds into that recording at which the session starts."""
    audio_expires: str | None = None
    """The ISO date on which kept audio is deleted."""
