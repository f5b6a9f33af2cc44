"""A conversation as CED sees it: the frames of each turn, and which turn answers which."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from processors.events import TurnFrames
from streamer.event import Array

TRIM = 1
"""Frames left off each end of a turn: on one microphone, neighbours share an edge and its noise."""
MOST_FRAMES = 80
"""A longer turn is represented by its first and last four seconds."""


def kept_frames(count: int, *, trim: int = TRIM) -> Array:
    """Which of a turn's `count` frames are compared."""
    kept = np.arange(trim, count - trim)
    if len(kept) <= MOST_FRAMES:
        return kept
    return np.concatenate([kept[: MOST_FRAMES // 2], kept[-MOST_FRAMES // 2 :]])


def frames_and_times(
    event: TurnFrames, layers: Sequence[int], *, trim: int = TRIM
) -> tuple[Array, Array]:
    """The frames of a turn that are compared, with `layers` side by side, and their audio times."""
    kept = kept_frames(len(event.times), trim=trim)
    return np.hstack([event.layers[layer][kept] for layer in layers]), event.times[kept]


def abridged(event: TurnFrames, layers: Iterable[int]) -> TurnFrames:
    """No more of a turn than `frames_and_times` needs to give the same for these layers."""
    count = len(event.times)
    from_an_end = np.minimum(np.arange(count), np.arange(count)[::-1])
    kept = from_an_end < TRIM + MOST_FRAMES // 2
    frames = {layer: event.layers[layer][kept] for layer in layers}
    return replace(event, layers=frames, times=event.times[kept])


@dataclass(frozen=True)
class Conversation:
    """The turns that are long enough to compare, in order."""

    frames: list[Array]
    """For each turn, shape (frames, width)."""
    speakers: Array
    ids: Array
    """Each turn's number in the session."""
    exchanges: Array
    """Shape (n, 2): the indices of a turn and of the one that responds to it."""

    @classmethod
    def from_events(
        cls, events: Iterable[TurnFrames], *, encoder: str, layers: Sequence[int], trim: int = TRIM
    ) -> "Conversation":
        own = [event for event in events if event.encoder == encoder]
        return cls._of_turns(
            [frames_and_times(event, layers, trim=trim)[0] for event in own],
            speakers=[event.turn.speaker for event in own],
            ids=[event.turn.id for event in own],
            responds=[event.turn.partner is not None for event in own],
        )

    @classmethod
    def from_arrays(
        cls, frames: Sequence[Array], speakers: Sequence[int | str], *, trim: int = TRIM
    ) -> "Conversation":
        """From each turn's embeddings, one row per 100 ms. A change of speaker is an exchange."""
        if len(frames) != len(speakers):
            raise ValueError(f"There are {len(frames)} turns but {len(speakers)} speaker labels.")
        turns = [np.asarray(turn, np.float32) for turn in frames]
        if any(turn.ndim != 2 or turn.shape[1] != turns[0].shape[1] for turn in turns):
            raise ValueError("Each turn must have the shape (frames, width), with one width.")
        if not all(np.isfinite(turn).all() for turn in turns):
            raise ValueError("The frames hold NaN or infinite values.")
        numbers = np.unique(speakers, return_inverse=True)[1].tolist()
        return cls._of_turns(
            [turn[kept_frames(len(turn), trim=trim)] for turn in turns],
            speakers=numbers,
            ids=list(range(len(turns))),
            responds=[i > 0 and number != numbers[i - 1] for i, number in enumerate(numbers)],
        )

    @classmethod
    def _of_turns(
        cls, frames: list[Array], *, speakers: list[int], ids: list[int], responds: list[bool]
    ) -> "Conversation":
        kept = [index for index, turn in enumerate(frames) if len(turn)]
        kept_ids = np.array(ids, int)[kept]
        follows_kept = np.diff(kept_ids) == 1
        responses = 1 + np.flatnonzero(follows_kept & np.array(responds, bool)[kept[1:]])
        return cls(
            frames=[frames[index] for index in kept],
            speakers=np.array(speakers, int)[kept],
            ids=kept_ids,
            exchanges=np.column_stack([responses - 1, responses]),
        )

    def means(self) -> Array:
        """Each turn's mean frame, shape (turns, width)."""
        return np.array([turn.mean(axis=0, dtype=np.float32) for turn in self.frames])

    def part(self, start: int, stop: int) -> "Conversation":
        """The turns with indices from `start` up to `stop`, and the exchanges among them."""
        inside = (self.exchanges[:, 0] >= start) & (self.exchanges[:, 1] < stop)
        return Conversation(
            self.frames[start:stop],
            self.speakers[start:stop],
            self.ids[start:stop],
            self.exchanges[inside] - start,
        )

    def other_moments(self, previous: int, response: int) -> Array:
        """The other turns of `previous`'s speaker, but for those next to `response`."""
        apart = np.abs(self.ids - self.ids[response]) > 1
        return np.flatnonzero(apart & (self.speakers == self.speakers[previous]))
