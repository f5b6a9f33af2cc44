"""Whether hearing manufactures entrainment: `python -m benchmarks.audio_null`.

Uncoupled dialogues between similar voices go through the simulated room and the live pipeline.
"""

import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from benchmarks.measures_common import print_table
from benchmarks.room import in_room
from dyadscope import wiring
from dyadscope.dialogues.audio import build_dialogue
from dyadscope.dialogues.coupling import Scenario
from dyadscope.dialogues.dialogue import Dialogue
from dyadscope.dialogues.readers import load_reader, reader_names
from dyadscope.offline import run_stages
from dyadscope.settings import change, load_settings
from dyadscope.validation.sessions import ENTRAINMENT
from dyadscope.validation.statistics import ALPHA, clustered_mean, holm
from processors.entrainment.chance import BAND_Z
from processors.entrainment.session import directions
from processors.events import Readings, TurnWords
from streamer.event import Array, Event, to_seconds
from streamer.events import FRAME, Stretch
from streamer.sources.file import as_audio

VOICES = Path(__file__).parents[2] / "shared" / "data" / "voices"


class Result(NamedTuple):
    z: dict[str, list[float]]
    p: dict[str, list[float]]
    """Each direction's session test."""
    follows: list[bool]
    confusion: float


def hear(dialogue: Dialogue, *, seed: int, true_turns: bool) -> list[Event]:
    settings = change(load_settings(speakers=dialogue.names), affect={"enabled": False})
    spans = [(to_seconds(s.start), to_seconds(s.end), s.speaker) for s in dialogue.spans]
    stages = wiring.stages(settings, wiring.Given(turns=spans if true_turns else None))
    audio = as_audio(in_room(dialogue.samples, seed=seed))
    return [event for event in run_stages(stages, audio, causal=True) if event.durable]


def score(dialogue: Dialogue, events: list[Event]) -> Result:
    readings = [event for event in events if isinstance(event, Readings)]
    found = directions([event for event in events if isinstance(event, TurnWords)], readings)
    z, p = defaultdict(list), defaultdict(list)
    for reading in (reading for event in readings for reading in event.readings):
        if reading.z is not None:
            z[reading.measure].append(reading.z)
    for measure, session in (item for direction in found for item in direction.measures.items()):
        if session.p is not None:
            p[measure].append(session.p)
    follows = [direction.follows for direction in found if direction.following]
    return Result(z, p, follows, confusion(dialogue, events))


def confusion(dialogue: Dialogue, events: list[Event]) -> float:
    """The share of one-voice speech given to the other voice, under the better naming."""
    true, heard = np.zeros((2, 2, len(dialogue.samples) // FRAME + 1), bool)
    stretches = [event for event in events if isinstance(event, Stretch)]
    for speaking, spans in ((true, dialogue.spans), (heard, stretches)):
        for span in spans:
            speaking[span.speaker, span.start // FRAME : span.end // FRAME] = True
    wrong = np.mean((true[0] != heard[0])[(true.sum(axis=0) == 1) & (heard.sum(axis=0) == 1)])
    return float(min(wrong, 1 - wrong))


def report(results: list[Result]) -> None:
    rows, p_values = [], []
    for measure in ENTRAINMENT:
        z = np.concatenate([result.z.get(measure, []) for result in results])
        dialogues = [str(n) for n, result in enumerate(results) for _ in result.z.get(measure, [])]
        p = np.concatenate([result.p.get(measure, []) for result in results])
        mean = clustered_mean(z, dialogues)
        interval = f"{mean.value:z.2f} ({mean.low:z.2f} to {mean.high:z.2f})" if mean.p else "–"
        tails = _share(z > BAND_Z, dialogues), _share(z < -BAND_Z, dialogues)
        rows.append([f"`{measure}`", len(z), *tails, interval, f"{np.sum(p < ALPHA)} of {len(p)}"])
        p_values.append(mean.p)
    header = ["Measure", "Turns", "`z` > 1.96", "`z` < −1.96", "Mean `z`", "Session tests"]
    print_table(header, rows)
    biased = [m for m, p in zip(ENTRAINMENT, holm(p_values), strict=True) if p and p < ALPHA]
    print(f"Mean z differs from 0 after Holm's correction for: {', '.join(biased) or 'none'}.")
    follows = [verdict for result in results for verdict in result.follows]
    confusions = [result.confusion for result in results]
    print(f"A follower is named in {sum(follows)} of {len(follows)} directions.")
    print(
        f"Speech given to the wrong voice: mean {np.mean(confusions):.1%}, "
        f"median {np.median(confusions):.1%}, worst {max(confusions):.1%}."
    )


def _share(flags: Array, dialogues: list[str]) -> str:
    share = clustered_mean(100.0 * flags, dialogues)
    if share.low is None or share.high is None:
        return f"{share.value or 0:.1f}%"
    return f"{share.value:.1f}% ({max(share.low, 0):.1f}–{share.high:.1f})"


def similar_pairs(voices: Path) -> list[tuple[str, str]]:
    """Pairs of readers of one sex, those closest in pitch first."""
    gaps: dict[tuple[str, str], float] = {}
    for sex in "FM":
        pitch = {name: load_reader(voices, name).pitch for name in reader_names(voices, sex=sex)}
        gaps |= {(a, b): abs(np.log(pitch[a] / pitch[b])) for a in pitch for b in pitch if a < b}
    return sorted(gaps, key=gaps.__getitem__)


def main(
    voices: Path = VOICES,
    dialogues: int = 40,
    seconds: float = 240,
    scenario: Scenario = "uncoupled",
    true_turns: bool = False,
) -> None:
    """`--true-turns` leaves the diarizer out. Intervals are 95%, clustered by dialogue."""
    build = partial(
        build_dialogue, voices, seconds=seconds, scenario=scenario, backchannels=0.2, overlaps=0.1
    )
    results = []
    for seed, readers in enumerate(similar_pairs(voices)[:dialogues]):
        dialogue = build(seed=seed, readers=readers)
        results.append(score(dialogue, hear(dialogue, seed=seed, true_turns=true_turns)))
        print(f"{seed + 1} of {dialogues}", file=sys.stderr)
    report(results)
    print(f"{time.process_time():.0f} s of CPU.")


if __name__ == "__main__":
    typer.run(main)
