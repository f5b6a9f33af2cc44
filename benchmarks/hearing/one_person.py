"""Recordings in which one person might be taken for two."""

from collections.abc import Iterator, Sequence
from itertools import cycle, groupby
from pathlib import Path

import numpy as np

from benchmarks.hearing.cases import Case, acted, calls, held_out, in_turn, interviews
from benchmarks.room import in_room
from dyadscope.dialogues.readers import load_reader
from streamer.event import Array, to_samples, to_seconds

MINUTE = to_samples(60)
CALM, EMOTIONS = "[12]", "345"
"""RAVDESS's numbers: neutral and calm; happy, sad and angry."""


def lone_readers(data: Path) -> Iterator[Case]:
    """Each reader's first minute, last minute, last minute in a room, and whole reading."""
    for seed, name in enumerate(held_out(data, "F") + held_out(data, "M")):
        voice = load_reader(data / "voices", name).samples
        last = voice[-MINUTE:]
        yield from map(_alone, (voice[:MINUTE], last, in_room(last, seed=seed), voice))


def unseen_lone_speakers(data: Path) -> Iterator[Case]:
    """Each person's first two minutes of turns in the test interviews."""
    for case in interviews(data):
        turns = [(who, list(words)) for who, words in groupby(case.spans, lambda word: word[2])]
        for person in dict(turns):
            own = [(w[0][0], w[-1][1]) for who, w in turns if who == person]
            said = [case.samples[to_samples(start) : to_samples(end)] for start, end in own]
            yield _alone(_monologue(said)[: 2 * MINUTE])


def lone_callers(data: Path) -> Iterator[Case]:
    return (_alone(side) for case in calls(data) for side in case.samples)


def unseen_lone_actors(data: Path) -> Iterator[Case]:
    return (_alone(_monologue(acted(data, actor, CALM))) for actor in range(1, 25))


def unseen_lone_moods(data: Path) -> Iterator[Case]:
    return (_alone(_monologue(sentences)) for sentences in _changing_moods(data))


def unseen_moods(data: Path) -> Iterator[Case]:
    """The same actors, saying two sentences a turn to a reader."""
    rng, readers = np.random.default_rng(3), held_out(data, "F") + held_out(data, "M")
    for name, sentences in zip(cycle(readers), _changing_moods(data)):
        replies = [np.concatenate(sentences[n : n + 2]) for n in range(0, len(sentences), 2)]
        prompts = load_reader(data / "voices", name).pieces(rng.uniform(2, 6, len(replies)), rng)
        yield in_turn(
            [said for pair in zip(prompts, replies, strict=True) for said in pair], 2, rng
        )


def _changing_moods(data: Path) -> Iterator[list[Array]]:
    """For each actor, sentences that go from calm to one emotion, back, and to it again."""
    for actor, emotion in zip(range(1, 25), cycle(EMOTIONS)):
        calm, moved = acted(data, actor, CALM), acted(data, actor, emotion)
        yield [*calm[:5], *moved[:4], *calm[5:], *moved[4:]]


def _monologue(parts: Sequence[Array]) -> Array:
    return in_turn(parts, 1, np.random.default_rng(len(parts))).samples


def _alone(samples: Array) -> Case:
    return Case(samples, [(0, to_seconds(len(samples)), "0")])


SETS = (
    lone_readers,
    unseen_lone_speakers,
    lone_callers,
    unseen_lone_actors,
    unseen_lone_moods,
    unseen_moods,
)
