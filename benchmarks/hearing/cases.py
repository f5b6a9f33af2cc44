"""The recordings, with their references. Every other reader was used for tuning, so is left out."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.hearing.sounds import with_bleed
from benchmarks.hearing.systems import Span
from benchmarks.room import in_room
from dyadscope.annotations.read import read_turns, read_words
from dyadscope.dialogues.audio import build_dialogue
from dyadscope.dialogues.readers import reader_names
from streamer.event import Array, to_seconds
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


def held_out(data: Path, sex: str) -> list[str]:
    return reader_names(data / "voices", sex=sex)[1::2]


def built(data: Path, readers: list[str], **options: Any) -> Case:
    dialogue = build_dialogue(
        data / "voices", readers=readers, backchannels=0.2, overlaps=0.1, **options
    )
    spans = [(to_seconds(s.start), to_seconds(s.end), str(s.speaker)) for s in dialogue.spans]
    return Case(dialogue.samples, spans)


SETS: dict[str, Callable[[Path], Iterator[Case]]] = {
    cases.__name__.replace("_", "-"): cases
    for cases in (
        interviews,
        room,
        three_voices,
        quiet_partner,
        same_sex,
        calls,
        calls_with_bleed,
        calls_mixed,
    )
}
