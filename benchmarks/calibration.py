"""False alarms and power of the entrainment measures, on dialogues with known answers.

Run `python -m benchmarks.calibration --help`. The nulls were fitted on other seeds than these.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import typer
from msgspec.structs import replace

from benchmarks import measures_common as common
from benchmarks.measures_common import WITH_Z, measured, percent, print_table, series
from dyadscope.dialogues.coupling import FOLLOWER, LEADER, THIRD, Scenario
from dyadscope.dialogues.features import build_words
from processors import words
from processors.entrainment import cues
from processors.entrainment.chance import BAND_Z
from processors.entrainment.inference import ALPHA
from processors.entrainment.measures import CUES
from processors.entrainment.session import Direction, Score, directions
from processors.events import TurnWords
from streamer.event import to_seconds
from streamer.stage import Chain

TEN_MINUTES = 100
"""Exchanges."""
TRAINING = common.INTERVIEWS.with_name("train")
STRENGTHS = (0.2, 0.4, 0.6)
LENGTHS = (50, 150, 300)
BETWEEN_SPEAKERS = [measure.name for measure in WITH_Z if measure.family != "self"]

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def false_alarms(dialogues: int = 1000, persistence: float = 0.0, live: bool = True) -> None:
    """How often each measure passes its limits in uncoupled dialogues of about ten minutes.

    `persistence` is the correlation between each voice's own successive turns.
    """
    build = partial(build_words, persistence=persistence, exchanges=TEN_MINUTES)
    _print_alarms(map(build, range(dialogues)), live=live)


@app.command()
def drift(dialogues: int = 60, strength: float = 0.4) -> None:
    """The same, when both voices ride one slow drift and neither follows."""
    plan = {"strength": strength, "exchanges": 150}
    _print_alarms(build_words(seed, scenario="drift", **plan) for seed in range(dialogues))


@app.command()
def power(dialogues: int = 60, persistence: float = 0.0) -> None:
    """How often the session test finds planted following, by strength and number of exchanges."""
    found = defaultdict(list)
    build = partial(build_words, scenario="follows", persistence=persistence)
    for strength, seed in product(STRENGTHS, range(dialogues)):
        turns = build(seed, strength=strength, exchanges=max(LENGTHS))
        reports = measured(turns)
        # A live value depends on the past alone, so a dialogue's start is a shorter dialogue.
        for length in LENGTHS:
            start = [report for report in reports if report.turn <= length]
            follower = _direction(directions(turns[: length + 1], start), FOLLOWER, LEADER)
            for name in BETWEEN_SPEAKERS:
                found[name, strength, length].append(_closer(follower.measures.get(name)))
    cells = list(product(STRENGTHS, LENGTHS))
    print_table(
        ["Measure", *(f"r {strength}, {length}" for strength, length in cells)],
        ([f"`{n}`", *(percent(found[n, *cell], 0) for cell in cells)] for n in BETWEEN_SPEAKERS),
    )


@app.command()
def follower(dialogues: int = 300, persistence: float = 0.0) -> None:
    """How often B is said to follow A, and A to follow B. Where anyone follows, it is B."""
    plans: list[tuple[Scenario, float, int]] = [
        *(("follows", strength, length) for strength, length in product(STRENGTHS, LENGTHS)),
        ("halfway", 0.4, 150),
        ("uncoupled", 0.0, 150),
        ("drift", 0.4, 150),
        ("third", 0.4, 450),
    ]
    rows, build = [], partial(build_words, persistence=persistence)
    for scenario, strength, length in plans:
        verdicts = []
        for seed in range(dialogues):
            turns = build(seed, scenario=scenario, strength=strength, exchanges=length)
            found = [d for d in directions(turns, []) if THIRD not in (d.speaker, d.partner)]
            verdicts.append([direction.follows for direction in found])
        named = np.array(verdicts).T
        rows.append([scenario, strength, length, percent(named[FOLLOWER]), percent(named[LEADER])])
    print_table(["Dialogue", "Strength", "Exchanges", "B follows A", "A follows B"], rows)


@app.command()
def interviews(folder: Path = common.INTERVIEWS, reference_turns: bool = False) -> None:
    """How soon and how often real interviews get a live z; then false alarms on their words."""
    sessions = _heard_words(folder, reference_turns=reference_turns)
    shares, waits = defaultdict(list), defaultdict(list)
    for turns in sessions:
        reports = measured(turns)
        for measure in WITH_Z:
            times = [
                to_seconds(report.time)
                for report in reports
                if any(r.measure == measure.name and r.z is not None for r in report.readings)
            ]
            shares[measure.family].append(len(times) / len(turns))
            waits[measure.family].append(min(times, default=np.inf))
    print_table(
        ["Family", "Turns with a `z`", "Lowest interview", "First `z`, median", "Latest"],
        (
            [
                family,
                *(f"{share:.0%}" for share in (np.mean(shares[family]), min(shares[family]))),
                *(f"{wait:.0f} s" for wait in (np.median(waits[family]), max(waits[family]))),
            ]
            for family in shares
        ),
    )
    _print_alarms(_strangers(a, b) for a, b in product(sessions, repeat=2) if a is not b)


@app.command()
def autocorrelation(folder: Path = TRAINING) -> None:
    """How each real voice's cues correlate from one of its reference turns to the next."""
    found = []
    for turns, speaker in product(_heard_words(folder, reference_turns=True), (0, 1)):
        own = [cues.turn_cues(e.words) for e in turns if e.turn.speaker == speaker and e.words]
        standard = cues.standardise(np.array(own))
        # Taking out a series' own mean lowers its autocorrelation by about one over its length.
        found.append(cues.known_mean(standard[1:] * standard[:-1]) + 1 / len(own))
    print_table(
        ["Cue", "Mean", "Lowest voice", "Highest"],
        (
            [cue, *(f"{figure(voices):z.2f}" for figure in (np.mean, np.min, np.max))]
            for cue, voices in zip(CUES, np.transpose(found), strict=True)
        ),
    )


def _heard_words(folder: Path, *, reference_turns: bool) -> list[list[TurnWords]]:
    heard = (common.heard(r, reference_turns=reference_turns) for r in common.interviews(folder))
    return [common.turn_words(Chain(words.stages(words.WordSettings())).run(h)) for h in heard]


def _strangers(first: list[TurnWords], second: list[TurnWords]) -> list[TurnWords]:
    """One interview's first speaker with another's second, each with their turns shuffled."""
    rng = np.random.default_rng([len(first), len(second)])
    sides = [[e for e in turns if e.turn.speaker == n] for n, turns in enumerate((first, second))]
    shuffled = ([side[place] for place in rng.permutation(len(side))] for side in sides)
    return [
        replace(event, turn=replace(event.turn, id=n, end=0, partner=1 - n % 2 if n else None))
        for n, event in enumerate(event for pair in zip(*shuffled, strict=False) for event in pair)
    ]


def _print_alarms(dialogues: Iterable[list[TurnWords]], *, live: bool = True) -> None:
    readings, rejected = defaultdict(list), defaultdict(list)
    for turns in dialogues:
        reports = measured(turns, live=live)
        for name, rows in series(reports, "z", "smoothed", "smoothed_band").items():
            readings[name].append(rows[np.isfinite(rows[:, 0])])
        for direction in directions(turns, reports):
            for name, score in direction.measures.items():
                if score.p is not None:
                    rejected[name].append(score.p < ALPHA)
    rows = []
    for measure in WITH_Z:
        z, smoothed, band = np.concatenate(readings[measure.name]).T
        flags = z > BAND_Z, z < -BAND_Z, abs(smoothed) > band, rejected[measure.name]
        rows.append([f"`{measure.name}`", *map(percent, flags)])
    header = ["Measure", "`z` > 1.96", "`z` < −1.96", "Smoothed, outside band", "Session test"]
    print_table(header, rows)


def _direction(found: list[Direction], speaker: int, partner: int) -> Direction:
    return next(d for d in found if (d.speaker, d.partner) == (speaker, partner))


def _closer(score: Score | None) -> bool:
    if score is None or score.p is None:
        return False
    tested = score.z or score.value
    return tested is not None and tested.mean > 0 and score.p < ALPHA


if __name__ == "__main__":
    app()
