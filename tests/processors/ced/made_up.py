"""Conversations of made-up frames, with a known amount of following."""

import numpy as np

from processors.ced.card import read_card
from processors.ced.conversation import Conversation
from processors.events import TurnFrames
from streamer.events import Turn


def made_up_frames(
    count, *, seed=0, following=0.0, persistence=0.0, width=24, voices=2, lengths=(4, 14)
):
    """Each voice has its own sound, and each turn departs from it, partly as the last one did."""
    rng = np.random.default_rng(seed)
    sounds = 2 * rng.normal(size=(voices, width))
    departure, frames = rng.normal(size=width), []
    own = np.zeros((voices, width))
    for turn in range(count):
        own[turn % voices] *= persistence
        own[turn % voices] += np.sqrt(1 - persistence**2) * rng.normal(size=width)
        departure = following * departure + np.sqrt(1 - following**2) * own[turn % voices]
        noise = rng.normal(size=(rng.integers(*lengths), width))
        frames.append(((sounds[turn % voices] + departure + noise) / 10).astype(np.float16))
    return frames


def made_up_talk(count, **options):
    return Conversation.from_arrays(made_up_frames(count, **options), np.arange(count) % 2)


def made_up_events(count, *, voices=2, **options):
    """As the encoder would give them for the shipped model."""
    card = read_card()
    events = []
    for id, frames in enumerate(made_up_frames(count, width=card.inputs, voices=voices, **options)):
        start = 200_000 * id
        end = start + 1600 * len(frames)
        partner = (id - 1) % voices if id else None
        events.append(
            TurnFrames(
                time=end,
                turn=Turn(
                    time=end, id=id, speaker=id % voices, start=start, end=end, partner=partner
                ),
                encoder=card.encoder,
                layers=dict(zip(card.layers, np.hsplit(frames, len(card.layers)), strict=True)),
                times=start + 800 + 1600 * np.arange(len(frames)),
            )
        )
    return events
