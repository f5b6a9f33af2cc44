"""Voiceprints of whole clips and speakers, for enrolment and for finding who has which role."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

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


def of_clip(samples: Array, settings: HearingSettings) -> Array:
    """The unit voiceprint of the speech in float32 mono `samples`, which hold one voice."""
    voiceprint = find(samples, settings)
    if voiceprint is None:
        raise DyadscopeError("The clip holds under a second of speech. Record five or more.")
    return voiceprint


def find(samples: Array, settings: HearingSettings) -> Array | None:
    """As `of_clip`, but None if there is too little speech."""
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
    if sum(frames for frames, _ in heard) < FEWEST_FRAMES:
        return None
    return unit(np.sum([frames * voiceprint for frames, voiceprint in heard], axis=0))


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
