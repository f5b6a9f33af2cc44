"""The live stages on voices that they never trained on: RAVDESS, and the interviews' doctors."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.measures_common import INTERVIEWS, heard, interviews, percent, print_table
from dyadscope.training.affect.acted import score
from dyadscope.training.affect.channel import speech_span
from dyadscope.training.affect.clips import CLASS_OF, Clip, read_index
from dyadscope.training.affect.sessions import CLASSES, SETTLED_AFTER
from processors import affect, encoder
from processors.affect import AffectSettings
from processors.affect.model import Model
from processors.affect.stage import AffectStage
from processors.events import Affect, TurnFrames
from streamer.event import Array, Event, to_seconds
from streamer.events import Speech, Turn
from streamer.floor import LONGEST_SPEECH
from streamer.sources.file import read_clip
from streamer.stage import Chain

INDEX = INTERVIEWS.parents[1] / "affect" / "index.csv"
OPENINGS = {
    "4 neutral clips": ("neutral",),
    "12 neutral and calm clips": ("neutral", "calm"),
    "None: the mood is there from the first word": (),
}
MOODS = ("happy", "angry", "sad")
ORDERS = 5
"""Sessions for each actor, opening and mood, with the clips in different orders."""


def live(
    large: bool = False, model: str | None = None, index: Path = INDEX, folder: Path = INTERVIEWS
) -> None:
    """Eight turns into an acted mood, and how often neutral leads for the doctors."""
    settings = AffectSettings(large=large, model=model)
    loaded, encoders = affect.load_model(settings), Chain(encoder.stages(affect.needs(settings)))
    actors = [acted_turns(clips, encoders) for clips in read_index(index, split="test").values()]
    rows = [_after_opening(loaded, actors, name) for name in OPENINGS]
    header = ["Opening", "Positive against negative", "95% interval", "Calibration error"]
    print_table([*header, *(f"{mood} right" for mood in MOODS), "Right class leads"], rows)

    doctors = [doctor_turns(recording, encoders) for recording in interviews(folder)]
    started = time.process_time()
    leading = [posteriors(loaded, turns).argmax(axis=1) for turns in doctors]
    spent = time.process_time() - started
    print_table(
        ["Doctors' turns", *CLASSES, "Neutral in the worst interview"],
        [
            [
                sum(map(len, leading)),
                *(percent(np.concatenate(leading) == label) for label in range(len(CLASSES))),
                percent(min((own == CLASSES.index("neutral") for own in leading), key=np.mean)),
            ]
        ],
    )
    speech = sum(to_seconds(t.turn.end - t.turn.start) for turns in doctors for t in turns)
    print(f"The stage takes {1000 * spent / speech:.2f} ms of CPU a second of speech.")


def acted_turns(clips: Sequence[Clip], encoders: Chain) -> dict[str, list[TurnFrames]]:
    """By emotion, each clip's speech as one live turn."""
    turns = defaultdict(list)
    for clip in clips:
        samples = read_clip(clip.path)
        turns[clip.emotion] += encoders.run(_as_turn(samples[speech_span(samples)]))
    return turns


def doctor_turns(recording: Path, encoders: Chain) -> list[TurnFrames]:
    events = [event for event in heard(recording, reference_turns=True) if event.speaker == 0]
    return list(encoders.run(events))


def posteriors(model: Model, turns: Sequence[TurnFrames]) -> Array:
    """What a new stage publishes for one speaker's turns: shape (posteriors, classes)."""
    numbered = (replace(t, turn=replace(t.turn, id=number)) for number, t in enumerate(turns))
    events = Chain([AffectStage(model)]).run(numbered)
    published = [event.probabilities for event in events if isinstance(event, Affect)]
    return np.array([[each[label] for label in CLASSES] for each in published if each])


def _as_turn(samples: Array) -> Iterator[Event]:
    for start in range(0, len(samples), LONGEST_SPEECH):
        piece = samples[start : start + LONGEST_SPEECH]
        yield Speech(time=start + len(piece), turn=0, speaker=0, start=start, samples=piece)
    yield Turn(time=len(samples), id=0, speaker=0, start=0, end=len(samples))


def _after_opening(model: Model, actors: list[dict[str, list[TurnFrames]]], name: str) -> list[str]:
    generator = np.random.default_rng(0)

    def session(turns: dict[str, list[TurnFrames]], mood: str) -> Array:
        opening = [turn for emotion in OPENINGS[name] for turn in turns[emotion]]
        before, after = (
            [c[i] for i in generator.permutation(len(c))] for c in (opening, turns[mood])
        )
        return posteriors(model, [*before, *after[:SETTLED_AFTER]])[-1]

    found = np.array([[[session(t, m) for m in MOODS] for _ in range(ORDERS)] for t in actors])
    labels = np.broadcast_to([CLASSES.index(CLASS_OF[mood]) for mood in MOODS], found.shape[:-1])

    def polar(chosen: Array) -> list[float]:
        figures = score(labels[chosen].ravel(), found[chosen].reshape(-1, len(CLASSES)))
        return list(figures.values())

    accuracy, error, leads, _ = polar(np.arange(len(actors)))
    resampled = [
        polar(chosen)[0] for chosen in generator.integers(0, len(actors), (2000, len(actors)))
    ]
    low, high = np.percentile(resampled, [2.5, 97.5])
    right = (found[..., 0] > found[..., -1]) == (labels == 0)
    by_mood = [percent(right[..., column].ravel(), 0) for column in range(len(MOODS))]
    return [
        name,
        f"{accuracy:.1%}",
        f"{low:.0%}–{high:.0%}",
        f"{error:.3f}",
        *by_mood,
        f"{leads:.1%}",
    ]
