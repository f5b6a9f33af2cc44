"""Voiceprints of whole clips and speakers, for enrolment and for finding who has which role."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np

from streamer.encoders import unit
from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE, Array, to_samples
from streamer.events import FRAME, Audio
from streamer.listener import Heard, Listener
from streamer.settings import DEFAULT_ENCODER, HearingSettings

FEWEST_FRAMES = SAMPLE_RATE // FRAME
EXCERPTS = 12
EXCERPT_SECONDS = 4.0
SECOND_VOICE_FRAMES = 2 * FEWEST_FRAMES
TWO_VOICES_BELOW = 0.3
"""With the default encoder, one voice's two most different parts are more alike than this."""
ONE_VOICE_ABOVE = 0.9
"""And clips of two people are less alike than this. In one noisy room, they have reached 0.88."""


def of_clip(samples: Array, settings: HearingSettings) -> Array:
    """The unit voiceprint of the speech in float32 mono `samples`, which hold one voice."""
    frames, prints = _pieces(samples, settings)
    if frames.sum() < FEWEST_FRAMES:
        raise DyadscopeError("The clip holds under a second of speech. Record five or more.")
    if settings.encoder == DEFAULT_ENCODER and _holds_two_voices(frames, prints):
        raise DyadscopeError(
            "The clip seems to hold two voices. Use one of that person alone, talking calmly."
        )
    return unit(frames @ prints)


def find(samples: Array, settings: HearingSettings) -> Array | None:
    """As `of_clip`, but refusing nothing: None if there is too little speech."""
    frames, prints = _pieces(samples, settings)
    return unit(frames @ prints) if frames.sum() >= FEWEST_FRAMES else None


def require_different(enrolled: Mapping[int, Array], settings: HearingSettings) -> None:
    """Refuse one voice for two speakers of a channel, whose names would then fall by chance."""
    limit = ONE_VOICE_ABOVE if settings.encoder == DEFAULT_ENCODER else 0.999
    for a, b in combinations(sorted(enrolled), 2):
        together = settings.channel_of(a) == settings.channel_of(b)
        if together and similarity(enrolled[a], enrolled[b]) > limit:
            raise DyadscopeError(
                f"Speakers {a + 1} and {b + 1} were given what sounds like the same voice. "
                "Give each their own, or leave one out."
            )


def _holds_two_voices(frames: Array, prints: Array) -> bool:
    centred = prints - np.average(prints, axis=0, weights=frames)
    widest = np.linalg.svd(centred * np.sqrt(frames)[:, None], full_matrices=False).Vh[0]
    side = centred @ widest > 0
    one, other = frames * side, frames * ~side
    enough = min(one.sum(), other.sum()) >= SECOND_VOICE_FRAMES
    return enough and similarity(unit(one @ prints), unit(other @ prints)) < TWO_VOICES_BELOW


def _pieces(samples: Array, settings: HearingSettings) -> tuple[Array, Array]:
    """The length in frames, and the voiceprint, of each piece of speech."""
    listener = Listener(
        HearingSettings(encoder=settings.encoder, segmentation=settings.segmentation)
    )
    listener.preview([])
    blocks = [*listener.handle(Audio(time=len(samples), samples=samples[None])), *listener.finish()]
    heard = [
        (piece.end - piece.start, piece.voiceprint)
        for block in blocks
        if isinstance(block, Heard)
        for piece in block.pieces[0]
        if piece.voiceprint is not None
    ]
    return np.array([n for n, _ in heard], np.float32), np.array([each for _, each in heard])


def of_speakers(
    audio: Iterable[Audio], spans: Sequence[tuple[float, float, int]], settings: HearingSettings
) -> dict[int, Array]:
    """Each speaker's voiceprint, from the longest of their (start, end, speaker) spans in seconds.

    A speaker who says too little is left out.
    """
    excerpts: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for start, end, speaker in sorted(spans, key=lambda span: span[0] - span[1]):
        if len(excerpts[speaker]) < EXCERPTS:
            spare = max(0, end - start - EXCERPT_SECONDS) / 2
            excerpts[speaker].append((to_samples(start + spare), to_samples(end - spare)))
    speech: dict[int, list[Array]] = defaultdict(list)
    for chunk in audio:
        first = chunk.time - chunk.samples.shape[1]
        for speaker, wanted in excerpts.items():
            speech[speaker] += [
                chunk.samples[settings.channel_of(speaker), max(start - first, 0) : end - first]
                for start, end in wanted
                if start < chunk.time and end > first
            ]
    found = {s: find(np.concatenate(parts), settings) for s, parts in speech.items() if parts}
    return {speaker: voiceprint for speaker, voiceprint in found.items() if voiceprint is not None}


def similarity(a: Array, b: Array) -> float:
    """The cosine between two unit voiceprints: the higher, the more alike."""
    return float(a @ b)


def same_voice_above(settings: HearingSettings) -> float:
    """The similarity above which two voiceprints, of 20 s or more, are taken for one person."""
    return 0.75 if settings.encoder == DEFAULT_ENCODER else 0.7
