"""Sound that a caller already holds as arrays."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dyadscope.api.options import listed, optional_path
from streamer.errors import DyadscopeError
from streamer.event import Array
from streamer.events import Audio
from streamer.sources.convert import Converter
from streamer.sources.file import MOST_CHANNELS, SILENT_BELOW


def as_floats(samples: ArrayLike) -> Array:
    """Float or PCM samples as floats with two sides, either of which may be the channels."""
    try:
        array = np.atleast_2d(samples)
    except ValueError as error:
        raise DyadscopeError("Give every channel the same number of samples.") from error
    if array.ndim != 2 or min(array.shape) > MOST_CHANNELS:
        raise DyadscopeError(f"Samples of shape {array.shape} are not channels of sound.")
    if array.dtype in (np.int16, np.int32):
        array = array / -np.iinfo(array.dtype).min
    elif array.dtype.kind != "f":
        raise DyadscopeError(f"Give samples as floats, int16 or int32, not as {array.dtype}.")
    return array.astype(np.float32, copy=False)


def as_channels(samples: ArrayLike) -> Array:
    """Samples of shape (n,), (channels, n) or (n, channels), as (channels, n) floats."""
    array = as_floats(samples)
    if not array.size:
        return array.reshape(1, 0)
    return array.T if len(array) > array.shape[1] else array


def checked_rate(rate: object) -> int:
    if not isinstance(rate, Real) or not 1000 <= float(rate) < 1e6:
        raise DyadscopeError("Give the samples' rate in Hz, as in rate=16000.")
    return round(float(rate))


class Samples:
    """An array in the place of a recording's file."""

    damage: str | None = None

    def __init__(self, samples: ArrayLike, rate: float | None, *, mono: bool = True) -> None:
        self._samples, self._rate, self._mono = as_channels(samples), checked_rate(rate), mono
        self.channels = len(self._samples)
        self.seconds: float | None = self._samples.shape[1] / self._rate

    def __iter__(self) -> Iterator[Audio]:
        converter = Converter(mono=self._mono)
        for start in range(0, self._samples.shape[1], self._rate):
            yield converter.convert(self._samples[:, start : start + self._rate], self._rate)
        yield converter.flush()

    def require_sound(self) -> None:
        if not np.any(np.abs(self._samples) > SILENT_BELOW):
            raise DyadscopeError("The samples are empty, or silent from start to end.")


def ced(
    turns: Sequence[ArrayLike],
    speakers: Sequence[int | str],
    *,
    rate: int,
    model: str | Path | None = None,
) -> Array:
    """The CED of each turn, given as samples, from the one before it. Smaller is more alike.

    It is NaN where a session gives none: for a turn that answers no other speaker, if either turn
    is too short, or if either speaker has too few turns to tell their usual sound, which is taken
    from all of them. `model` is a folder written by `dyadscope train ced`.
    """
    from processors.ced.arrays import distances
    from processors.ced.conversation import Conversation
    from processors.ced.model import load_model
    from processors.ced.stage import FEWEST_TURNS
    from processors.encoder import load_encoder

    labels = listed("speakers", speakers, str | Real, "a name or a number for each turn")
    clips = _clips(turns, rate)
    if len(labels) != len(clips):
        raise DyadscopeError(
            f"Give one speaker for each turn: turns has {len(clips)} and speakers {len(labels)}."
        )
    trained = load_model(optional_path("model", model))
    encoder = load_encoder(trained.card.encoder, trained.card.layers)
    frames = []
    for clip in clips:
        layers = encoder.encode(np.concatenate([audio.samples[0] for audio in clip]))
        frames.append(np.hstack([layers[layer] for layer in trained.card.layers]))
    talk = Conversation.from_arrays(frames, labels)
    enough = np.bincount(talk.speakers)[talk.speakers] >= FEWEST_TURNS
    exchanges = talk.exchanges[enough[talk.exchanges].all(axis=1)]
    result = np.full(len(clips), np.nan)
    if len(exchanges):
        result[talk.ids[exchanges[:, 1]]] = distances(talk, exchanges, trained)
    return result


def _clips(turns: object, rate: int) -> list[Samples]:
    if isinstance(turns, str) or not isinstance(turns, Iterable):
        raise DyadscopeError("turns takes a list with the samples of each turn.")
    clips = [Samples(turn, rate) for turn in turns]
    if empty := [index for index, clip in enumerate(clips) if not clip.seconds]:
        raise DyadscopeError(f"Turn {empty[0]} has no samples. Check its start and end.")
    return clips
