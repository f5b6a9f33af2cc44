"""The stage that runs the networks: audio in, pieces of speech with their voiceprints out."""

from collections import defaultdict
from typing import Any, ClassVar, NamedTuple

import numpy as np

from streamer.bleed import LONGEST_LAG, BleedGate
from streamer.encoders import Encoder, load_encoder
from streamer.event import Array, Event
from streamer.events import FRAME, Audio
from streamer.health import decibels
from streamer.links import Links
from streamer.pace import FEWEST_FRAMES, HINDSIGHT, LIVE
from streamer.pieces import Cut, SoundGate, cut, speaking
from streamer.pitch import median_pitch
from streamer.segmentation import POWERSET, Segmenter
from streamer.settings import HearingSettings
from streamer.stage import HindsightStage
from streamer.tape import Tape

PITCH_STEP = 0.1
"""Only a whole cluster's pitch matters, so a few frames of each piece will do."""
ABOVE_MAINS_HUM = 75.0


class Piece(NamedTuple):
    """One voice's speech, from frame `start` to `end` of the session."""

    start: int
    end: int
    voiceprint: Array | None = None
    heard: int = 0
    """How many frames the voiceprint was made from."""
    pitch: float | None = None
    """In Hz, roughly."""
    level: float = 0.0
    """In decibels of full scale."""

    @property
    def new_frames(self) -> int:
        """How much of the voiceprint's speech no other piece counts."""
        return min(self.end - self.start, self.heard)


class Heard(Event, frozen=True, kw_only=True):
    """Each channel's pieces between frames `start` and `end`. Blocks follow without holes."""

    durable: ClassVar[bool] = False

    start: int
    end: int
    pieces: list[list[Piece]]
    links: list[list[float]]
    """For each channel's latest pieces, these and a few earlier: see `Links.revise`."""


class Listener(HindsightStage):
    consumes = (Audio,)

    def __init__(self, settings: HearingSettings) -> None:
        self._settings = settings
        self._segmenter = Segmenter(settings.segmentation)
        self._encoder = None if settings.channels else load_encoder(settings.encoder)
        self._pace = LIVE
        self._audio = Tape()
        self._done = 0
        self._sound_gates: dict[int, SoundGate] = defaultdict(SoundGate)
        self._bleed_gate: BleedGate | None = None
        self._links: dict[int, Links] = defaultdict(Links)

    def preview(self, events: Any) -> None:
        """With nobody waiting for the labels, windows can be long and overlap little."""
        self._pace = HINDSIGHT

    def handle(self, event: Audio) -> list[Event]:
        self._audio.append(event.samples)
        events: list[Event] = []
        while (until := self._done + self._pace.step + self._pace.ahead) * FRAME <= event.time:
            events.append(self._hear(until - self._pace.ahead, until, time=until * FRAME))
        return events

    def finish(self) -> list[Event]:
        end = self._audio.end // FRAME
        return [self._hear(end, end, time=self._audio.end)] if end > self._done else []

    def _hear(self, end: int, until: int, *, time: int) -> Heard:
        start, self._done = self._done, end
        first = max(0, until - self._pace.window)
        self._audio.forget(first * FRAME)
        window = self._audio.read(first * FRAME, until * FRAME)
        block = slice(start - first, end - first)
        classes, active = self._find_speech(window, block)
        pieces, links = [], []
        for channel, samples in enumerate(window):
            if self._encoder is None or self._settings.voices_in(channel) == 1:
                cuts = cut(active[channel].any(axis=1, keepdims=True), block, longest=end - start)
                pieces.append(
                    [Piece(first + c.start, first + c.end, None, len(c.clean)) for c in cuts]
                )
            else:
                cuts = cut(active[channel], block, longest=self._pace.longest_piece)
                pieces.append(_described(cuts, samples, self._encoder, first=first))
            links.append(
                self._links[channel].revise(cuts, classes[channel] @ POWERSET, first=first)
            )
        return Heard(time=time, start=start, end=end, pieces=pieces, links=links)

    def _find_speech(self, window: Array, block: slice) -> tuple[Array, Array]:
        """For each channel and frame, the network's classes, and which of its voices speak."""
        gates = [self._sound_gates[channel] for channel in range(len(window))]
        sounding = np.array([g.sounding(samples) for g, samples in zip(gates, window, strict=True)])
        classes = np.zeros((*sounding.shape, len(POWERSET)), np.float32)
        classes[..., 0] = 1
        # A channel of its own is quiet for half the time, and the network need not hear that.
        recent = sounding[:, max(0, block.start - LONGEST_LAG) : block.stop]
        for channel in np.flatnonzero(recent.any(axis=1)):
            classes[channel] = self._segmenter.classes(window[channel])
        active = np.array([speaking(scores) for scores in classes]) & sounding[..., None]
        if len(window) > 1:
            call = not self._settings.channels
            self._bleed_gate = self._bleed_gate or BleedGate(len(window), call=call)
            active &= self._bleed_gate.own(window, active.any(axis=2), new=block)[..., None]
        for gate, speech in zip(gates, active[:, block].any(axis=2), strict=True):
            gate.learn(speech)
        return classes, active


def _described(cuts: list[Cut], samples: Array, encoder: Encoder, *, first: int) -> list[Piece]:
    """The cuts of a window that begins at frame `first`, each with how it sounds."""
    frames = samples.reshape(-1, FRAME)
    # The pieces of a short run share all their frames.
    distinct = {c.clean.tobytes(): c.clean for c in cuts if len(c.clean) >= FEWEST_FRAMES}
    prints = {key: encoder(frames[clean].ravel()) for key, clean in distinct.items()}
    pieces = []
    for c in cuts:
        own = frames[c.start : c.end]
        pitch = None
        if len(own) >= FEWEST_FRAMES:
            pitch = median_pitch(own.ravel(), step=PITCH_STEP, floor=ABOVE_MAINS_HUM)
        voiceprint = prints.get(c.clean.tobytes())
        level = float(decibels(own.var()))
        pieces.append(Piece(first + c.start, first + c.end, voiceprint, len(c.clean), pitch, level))
    return pieces
