"""Acted clips, as the frame embeddings that they would have as live turns."""

import hashlib
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

from dyadscope.annotations.table import Row, read_table
from dyadscope.manifest import ALIASES
from dyadscope.training.affect.channel import Channel, speech_span
from processors.encoder.base import Encoder
from processors.store.folders import private_file, private_folder
from streamer.errors import DyadscopeError
from streamer.event import Array, to_samples
from streamer.sources.file import SILENT_BELOW, read_clip

COLUMNS = {"clip", "speaker", "emotion"}
SHORTEST_CLIP = to_samples(0.5)
CLASS_OF = {
    "neutral": "neutral",
    "calm": "neutral",
    "happy": "positive",
    "angry": "negative",
    "sad": "negative",
    "fearful": "negative",
    "disgusted": "negative",
}


class Clip(NamedTuple):
    path: Path
    speaker: str
    emotion: str
    """What the actor was asked for: a key of `CLASS_OF`."""
    corpus: str


class Take(NamedTuple):
    """One speaker's clips through one channel. Number 0 is the clips as they were recorded."""

    number: int
    clips: Sequence[Clip]
    frames: list[Array]
    """For each clip, the encoder's layers side by side: shape (frames, layers × width)."""

    @property
    def speaker(self) -> str:
        return self.clips[0].speaker


def is_index(path: Path) -> bool:
    """Whether the table at `path` lists clips rather than sessions."""
    rows = _read_rows(path)
    return bool(rows) and rows[0].cells.keys() >= COLUMNS


def read_index(path: Path, *, split: str = "train") -> dict[str, list[Clip]]:
    """By speaker, the clips of one split. A row that names no split is for training."""
    speakers: dict[str, list[Clip]] = {}
    for row in _read_rows(path):
        if (row.text("split") or "train").lower() != split:
            continue
        name, speaker = row.text("clip"), row.text("speaker")
        emotion = (row.text("emotion") or "").lower()
        if not name or not speaker:
            raise row.error("speaker" if name else "clip", "it must not be empty")
        if not (path.parent / name).is_file():
            raise row.error("clip", "there is no such file")
        if emotion not in CLASS_OF:
            raise row.error("emotion", f"use one of {', '.join(CLASS_OF)}")
        clip = Clip(path.parent / name, speaker, emotion, Path(name).parent.name)
        speakers.setdefault(speaker, []).append(clip)
    return speakers


def encode_speaker(
    clips: Sequence[Clip], encoder: Encoder, *, takes: int, cache: Path | None = None
) -> list[Take]:
    """A speaker's clips as recorded, then through a random channel for each further take."""
    recordings: list[Array] = []
    result = []
    for number in range(takes):
        path = cache and cache / f"{_fingerprint(clips, encoder)}-{number}.safetensors"
        tensors = load_file(path) if path and path.exists() else {}
        if not all(str(layer) in tensors for layer in encoder.wanted):
            recordings = recordings or [_read_sound(clip.path) for clip in clips]
            tensors = _encode(_recorded(recordings, clips[0].speaker, number), encoder)
            if path:
                private_folder(path.parent)
                with private_file(path) as draft:
                    save_file(tensors, draft)
        frames = np.hstack([tensors[str(layer)] for layer in encoder.wanted])
        result.append(Take(number, clips, np.split(frames, tensors["lengths"].cumsum()[:-1])))
    return result


def _read_rows(path: Path) -> list[Row]:
    return read_table(
        path,
        aliases={"path": ALIASES["path"]},
        is_header=lambda columns: (
            set(columns) >= COLUMNS or any(c.endswith("path") for c in columns)
        ),
        expected="a `path` column for sessions, or `clip`, `speaker` and `emotion` for clips",
    )


def _read_sound(path: Path) -> Array:
    samples = read_clip(path)
    if len(samples) < SHORTEST_CLIP or np.abs(samples).max() < SILENT_BELOW:
        raise DyadscopeError(f"{path} is silent or under half a second long. Leave it out.")
    return samples


def _recorded(recordings: list[Array], speaker: str, take: int) -> list[Array]:
    spoken = [samples[speech_span(samples)] for samples in recordings]
    if take == 0:
        return spoken
    generator = np.random.default_rng([zlib.crc32(speaker.encode()), take])
    channel = Channel(generator, level=float(np.median([samples.std() for samples in spoken])))
    return [channel.record(samples) for samples in recordings]


def _encode(spoken: list[Array], encoder: Encoder) -> dict[str, Array]:
    encoded = [encoder.encode(samples) for samples in spoken]
    layers = {str(n): np.concatenate([clip[n] for clip in encoded]) for n in encoder.wanted}
    return {"lengths": np.array([len(clip[encoder.wanted[0]]) for clip in encoded]), **layers}


def _fingerprint(clips: Sequence[Clip], encoder: Encoder) -> str:
    files = [(clip.path.name, clip.path.stat().st_size) for clip in clips]
    return hashlib.sha256(repr((encoder.name, clips[0].speaker, files)).encode()).hexdigest()[:24]
