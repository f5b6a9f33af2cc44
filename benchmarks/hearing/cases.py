"""The recordings, with their references. Every other reader was used for tuning, so is left out.

The `unseen` sets have shaped nothing. One that does must be drawn afresh.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.hearing.sounds import on_telephone, with_bleed
from benchmarks.hearing.systems import Span
from benchmarks.room import in_room
from dyadscope.annotations.read import read_turns, read_words
from dyadscope.dialogues.audio import build_dialogue
from dyadscope.dialogues.dialogue import Dialogue, Utterance, mix
from dyadscope.dialogues.pauses import faded, without_long_pauses
from dyadscope.dialogues.prosody import SPEECH_DECIBELS, at_level
from dyadscope.dialogues.readers import reader_names
from streamer.event import Array, to_samples, to_seconds
from streamer.sources.file import Recording, read_clip


class Case(NamedTuple):
    samples: Array
    reference: Path | list[Span]
    """A file of words, or exact spans."""

    @property
    def spans(self) -> list[Span]:
        if isinstance(self.reference, list):
            return self.reference
        return [(word.start, word.end, str(word.speaker)) for word in read_words(self.reference)]


def interviews(data: Path) -> Iterator[Case]:
    for path in sorted((data / "interviews" / "test").glob("*.mp3")):
        yield Case(read_clip(path), path.with_suffix(".words.csv"))


def room(data: Path) -> Iterator[Case]:
    for seed, case in enumerate(interviews(data)):
        yield Case(in_room(case.samples, seed=seed), case.reference)


def three_voices(data: Path) -> Iterator[Case]:
    for path in sorted((data / "three-voices").glob("*.flac")):
        turns = read_turns(path.with_suffix(".rttm"))
        yield Case(read_clip(path), [(turn.start, turn.end, str(turn.speaker)) for turn in turns])


def quiet_partner(data: Path) -> Iterator[Case]:
    women, men = held_out(data, "F"), held_out(data, "M")
    yield built(data, [women[0], men[0], women[1]], seconds=3000, shares=[0.49, 0.49, 0.02])


def same_sex(data: Path) -> Iterator[Case]:
    for sex in "FM":
        readers = held_out(data, sex)
        for seed, pair in enumerate(zip(readers[::2], readers[1::2], strict=False)):
            yield built(data, list(pair), seconds=180, seed=seed)


def calls(data: Path) -> Iterator[Case]:
    for path in sorted((data / "calls").glob("*.flac")):
        samples = np.hstack([audio.samples for audio in Recording(path, mono=False)])
        yield Case(samples, path.with_suffix(".words.csv"))


def calls_with_bleed(data: Path) -> Iterator[Case]:
    return (Case(with_bleed(case.samples, -12), case.reference) for case in calls(data))


def calls_mixed(data: Path) -> Iterator[Case]:
    return (Case(case.samples.mean(axis=0), case.reference) for case in calls(data))


def unseen_trios(data: Path) -> Iterator[Case]:
    rng, readers = np.random.default_rng(1), held_out(data, "F") + held_out(data, "M")
    for seed in range(100, 116):
        cast = rng.choice(readers, 3, replace=False).tolist()
        yield built(data, cast, seconds=90, seed=seed, overlaps=0.4)


def unseen_actors(data: Path) -> Iterator[Case]:
    """Trios of RAVDESS's actors, who share a studio, each saying three calm sentences a turn."""
    rng = np.random.default_rng(2)
    for cast in rng.permutation(24).reshape(-1, 3) + 1:
        voices = [acted(data, actor, "[12]") for actor in cast]
        orders = [rng.permutation(len(own)).reshape(4, 3) for own in voices]
        turns = [
            np.concatenate([own[n] for n in order[turn]])
            for turn in range(4)
            for own, order in zip(voices, orders, strict=True)
        ]
        yield in_turn(turns, 3, rng)


def unseen_quiet_partner(data: Path) -> Iterator[Case]:
    women, men = held_out(data, "F"), held_out(data, "M")
    cast = [men[3], women[5], men[4]]
    yield built(data, cast, seconds=3000, seed=200, shares=[0.49, 0.49, 0.02])


def unseen_same_sex(data: Path) -> Iterator[Case]:
    for sex in "FM":
        readers = held_out(data, sex)
        for seed, pair in enumerate(zip(readers, readers[2:] + readers[:2], strict=True), 500):
            yield built(data, list(pair), seconds=150, seed=seed)


def unseen_calls(data: Path) -> Iterator[Case]:
    """A telephone line each, the second 10 dB fainter and so late that it runs into the replies."""
    women, men = held_out(data, "F"), held_out(data, "M")
    pairs = [(women[0], women[3]), (men[2], men[5]), (women[4], men[1]), (men[3], women[7])]
    for seed, pair in enumerate(pairs, 400):
        samples, spans = built(data, list(pair), seconds=150, seed=seed, backchannels=0, overlaps=0)
        channels, heard = np.zeros((2, len(samples)), np.float32), []
        assert isinstance(spans, list)
        for (start, end, who), (gain, late) in zip(spans, cycle([(1, 0), (0.3, 0.5)])):
            said = gain * samples[to_samples(start) : to_samples(end)]
            channels[int(who), to_samples(start + late) :][: len(said)] = said
            heard.append((start + late, end + late, who))
        yield Case(on_telephone(channels), heard)


def unseen_calls_with_bleed(data: Path) -> Iterator[Case]:
    return (Case(with_bleed(case.samples, -12), case.reference) for case in unseen_calls(data))


def unseen_calls_mixed(data: Path) -> Iterator[Case]:
    return (Case(case.samples.mean(axis=0), case.reference) for case in unseen_calls(data))


def held_out(data: Path, sex: str) -> list[str]:
    return reader_names(data / "voices", sex=sex)[1::2]


def built(data: Path, readers: list[str], **options: Any) -> Case:
    options = {"backchannels": 0.2, "overlaps": 0.1} | options
    return _case_of(build_dialogue(data / "voices", readers=readers, **options))


def acted(data: Path, actor: int, emotion: str) -> list[Array]:
    """A RAVDESS actor's sentences. The third number of a name is the emotion."""
    clips = (data / "affect" / "ravdess").glob(f"03-01-0{emotion}-*-{actor:02}.opus")
    return [without_long_pauses(read_clip(path)) for path in sorted(clips)]


def in_turn(turns: Sequence[Array], voices: int, rng: np.random.Generator) -> Case:
    """Each of `turns` at one level and after a short pause, by one speaker after the other."""
    utterances, end = [], 0
    for speaker, said in zip(cycle(range(voices)), turns):
        start = end + to_samples(rng.uniform(0.1, 0.8))
        utterances.append(Utterance(speaker, start, faded(at_level(said, SPEECH_DECIBELS))))
        end = utterances[-1].end
    offsets = np.zeros((len(turns), 3))
    return _case_of(mix(utterances, rng, names=tuple("ABC"[:voices]), offsets=offsets))


def _case_of(dialogue: Dialogue) -> Case:
    spans = [(to_seconds(s.start), to_seconds(s.end), str(s.speaker)) for s in dialogue.spans]
    return Case(dialogue.samples, spans)


SETS = (
    interviews,
    room,
    three_voices,
    quiet_partner,
    same_sex,
    calls,
    calls_with_bleed,
    calls_mixed,
    unseen_trios,
    unseen_actors,
    unseen_quiet_partner,
    unseen_same_sex,
    unseen_calls,
    unseen_calls_with_bleed,
    unseen_calls_mixed,
)
