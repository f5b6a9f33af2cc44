"""Audio from any ordinary audio or video file, decoded as it is needed."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE, Array, to_seconds
from streamer.events import Audio
from streamer.sources.convert import Converter

LONGEST_HOURS = 24
MOST_CHANNELS = 32
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000

DECODE_SECONDS = 0.5
SILENT_BELOW = 1e-4
"""A peak of −80 dB below full scale: dither, at most."""
STATED_LENGTH_SHARE = 0.97
"""Some formats only estimate their length, so a file may hold a little less and be whole."""

CUT_SHORT = "The file seems to be cut short. What it holds was read."
DAMAGED = "Part of the file is damaged, and was taken as silence."


class Recording:
    """A file's sound. Each iteration decodes it afresh, as `Audio` events.

    A damaged file gives what it holds, and `damage` then says what was wrong.
    """

    def __init__(self, path: Path, *, mono: bool = True) -> None:
        self.path = path
        self.damage: str | None = None
        self._mono = mono
        with self._open() as container:
            stream = container.streams.audio[0]
            self.channels: int = stream.cctx.layout.nb_channels
            rate = stream.cctx.sample_rate
            self.seconds = container.duration / av.time_base if container.duration else None
            if stream.duration and stream.time_base:  # a video's picture may outlast its sound
                self.seconds = float(stream.duration * stream.time_base)
        self._check_length(self.seconds or 0)
        if self.channels > MOST_CHANNELS:
            raise DyadscopeError(
                f"{path} has {self.channels} channels; the limit is {MOST_CHANNELS}."
            )
        if not LOWEST_RATE <= rate <= HIGHEST_RATE:
            raise DyadscopeError(
                f"{path} is sampled at {rate} Hz; the limits are {LOWEST_RATE} and {HIGHEST_RATE}."
            )

    def __iter__(self) -> Iterator[Audio]:
        converter = Converter(mono=self._mono)
        heard = False
        for samples, rate in self._decode():
            heard = True
            self._check_length(to_seconds(converter.time))  # not every file states its length
            yield converter.convert(samples, rate)
        if not heard:
            raise DyadscopeError(f"{self.path} holds no sound: its audio track is empty.")
        yield converter.flush()
        if self.seconds and to_seconds(converter.time) < STATED_LENGTH_SHARE * self.seconds - 1:
            self.damage = CUT_SHORT

    def require_sound(self) -> None:
        """Refuse a silent file. Reads only as far as the first sound."""
        if not any(np.any(np.abs(audio.samples) > SILENT_BELOW) for audio in self):
            raise DyadscopeError(f"{self.path} is silent from start to end.")

    def _check_length(self, seconds: float) -> None:
        if seconds > 3600 * LONGEST_HOURS:
            raise DyadscopeError(f"{self.path} is over {LONGEST_HOURS} hours long. Split it first.")

    def _open(self) -> av.container.InputContainer:
        if self.path.is_dir():
            raise DyadscopeError(f"{self.path} is a folder. Name one recording in it.")
        if not self.path.is_file():
            raise DyadscopeError(f"There is no file at {self.path}.")
        if self.path.stat().st_size == 0:
            raise DyadscopeError(f"{self.path} is empty.")
        try:
            # A playlist could otherwise name an address.
            container = av.open(self.path, options={"protocol_whitelist": "file"})
        except PermissionError as error:
            raise DyadscopeError(f"You do not have permission to read {self.path}.") from error
        except av.FFmpegError as error:
            raise DyadscopeError(
                f"{self.path} is not an audio or video file, or too little of it was saved."
            ) from error
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            container.close()
            raise DyadscopeError(f"{self.path} has no audio track.")
        return container

    def _decode(self) -> Iterator[tuple[Array, int]]:
        to_float, shape = av.AudioResampler(), None
        for frame in self._frames():
            if shape != (shape := (frame.sample_rate, frame.layout.name, frame.format.name)):
                yield from _as_arrays(to_float.resample(None))
                size = round(DECODE_SECONDS * frame.sample_rate)
                to_float = av.AudioResampler("flt", frame_size=size)
            frame.pts = None
            yield from _as_arrays(to_float.resample(frame))
        yield from _as_arrays(to_float.resample(None))

    def _frames(self) -> Iterator[av.AudioFrame]:
        with self._open() as container:
            lost_seconds, whole = 0.0, True
            try:
                for packet in container.demux(container.streams.audio[0]):
                    whole = not packet.is_corrupt if packet.size else whole
                    try:
                        frames = packet.decode()
                    except av.FFmpegError:
                        lost_seconds += float((packet.duration or 0) * (packet.time_base or 0))
                        whole = False
                        continue
                    if frames and lost_seconds:
                        self.damage = DAMAGED
                        yield _silence(lost_seconds, like=frames[0])
                        lost_seconds = 0.0
                    yield from frames
            except av.FFmpegError:
                whole = False
            if not whole:
                self.damage = CUT_SHORT


def _silence(seconds: float, *, like: av.AudioFrame) -> av.AudioFrame:
    """In place of what cannot be decoded, so that all that follows keeps its time."""
    length = max(round(seconds * like.sample_rate), 1) * like.layout.nb_channels
    frame = av.AudioFrame.from_ndarray(np.zeros((1, length), np.float32), "flt", like.layout.name)
    frame.sample_rate = like.sample_rate
    return frame


def _as_arrays(frames: list[av.AudioFrame]) -> Iterator[tuple[Array, int]]:
    for frame in frames:
        yield frame.to_ndarray().reshape(frame.samples, -1).T, frame.sample_rate


def read_clip(path: Path) -> Array:
    """A short file whole, as float32 mono samples."""
    return np.concatenate([audio.samples[0] for audio in Recording(path)])


def as_audio(samples: Array, *, chunk: int = SAMPLE_RATE // 2) -> list[Audio]:
    """Samples already at the pipeline's rate, of shape (n,) or (channels, n), as events."""
    samples = np.atleast_2d(samples).astype(np.float32, copy=False)
    length = samples.shape[1]
    return [
        Audio(time=min(start + chunk, length), samples=samples[:, start : start + chunk])
        for start in range(0, length, chunk)
    ]
