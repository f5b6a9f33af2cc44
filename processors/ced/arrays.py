"""CED on a whole conversation's arrays, with each speaker's habit taken from all their turns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from processors.ced.conversation import Conversation
from processors.ced.model import Model, load_model
from processors.ced.network import less_habits
from streamer.event import Array

TURNS_AT_ONCE = 16
PAIRS_AT_ONCE = 64


class AttentionMaps(NamedTuple):
    """The cross attention between two turns. Each row of each head sums to 1."""

    on_previous: Array
    """Shape (heads, response frames, previous frames)."""
    on_response: Array
    """Shape (heads, previous frames, response frames)."""


@torch.inference_mode()
def distances(talk: Conversation, pairs: Array | None = None, model: Model | None = None) -> Array:
    """CED for each (previous, response) row of turn indices in `pairs`; by default, the exchanges.

    The frames must come from the encoder and layers that the model's card names.
    """
    model = model or load_model()
    pairs = talk.exchanges if pairs is None else np.asarray(pairs, int).reshape(-1, 2)
    turns = _encoded(talk, model)
    distinct, places = np.unique(pairs, axis=0, return_inverse=True)
    found = np.zeros(len(distinct))
    longest = np.array([len(turn) for turn in turns], int)[distinct].max(axis=1)
    for batch in _batches(longest, PAIRS_AT_ONCE):
        needed, renumbered = np.unique(distinct[batch], return_inverse=True)
        compared = model.network([turns[index] for index in needed], torch.tensor(renumbered))
        found[batch] = compared.distance.cpu().numpy()
    return found[places.ravel()]


@torch.inference_mode()
def attention_maps(
    talk: Conversation, previous: int, response: int, model: Model | None = None
) -> AttentionMaps:
    """Where each frame of two turns, given by their indices in `talk`, attends in the other."""
    model = model or load_model()
    turns = _encoded(talk, model)
    first, second = turns[previous], turns[response]
    compared = model.network([first, second], torch.tensor([[0, 1]])).cpu()
    return AttentionMaps(
        compared.on_previous[0, :, : len(second), : len(first)].numpy(),
        compared.on_response[0, :, : len(first), : len(second)].numpy(),
    )


def _encoded(talk: Conversation, model: Model) -> list[Tensor]:
    card = model.card
    if talk.frames and talk.frames[0].shape[1] != card.inputs:
        raise ValueError(
            f"This model takes frames of width {card.inputs}, not {talk.frames[0].shape[1]}: "
            f"layers {list(card.layers)} of {card.encoder}, side by side."
        )
    encoded: dict[int, Tensor] = {}
    for batch in _batches(np.array([len(turn) for turn in talk.frames]), TURNS_AT_ONCE):
        turns = model.network.encode([torch.from_numpy(talk.frames[index]) for index in batch])
        encoded.update(zip(batch.tolist(), turns, strict=True))
    return less_habits([encoded[index] for index in sorted(encoded)], talk.speakers.tolist())


def _batches(lengths: Array, size: int) -> Iterator[Array]:
    """Indices in groups of like length, which need little padding."""
    order = np.argsort(lengths, kind="stable")
    return (order[start : start + size] for start in range(0, len(order), size))
