"""Each direction of a conversation over the whole session: its scores, and whether it follows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from statistics import fmean

import msgspec
import numpy as np
from msgspec.structs import replace

from processors.entrainment import cues
from processors.entrainment.inference import (
    Estimate,
    correlation_test,
    following,
    follows,
    mean_test,
)
from processors.entrainment.measures import CONVERGENCE, SYNCHRONY, TALK_SHARE
from processors.entrainment.settings import EntrainmentSettings
from processors.entrainment.stage import FAMILIES
from processors.events import Reading, Readings, TurnWords
from streamer.event import Array

OF_ONE_SPEAKER = {"self", "voice", "baseline"}
WINDOWED = {"pca", "self"}


class Score(msgspec.Struct, frozen=True, kw_only=True):
    value: Estimate | None = None
    z: Estimate | None = None
    p: float | None = None
    """Two-sided, against chance, and not corrected for the number of measures."""
    stale: bool = False
    """A correction outdated some of the turns. The rest would not stand for the session."""


class Direction(msgspec.Struct, frozen=True, kw_only=True):
    """One speaker replying directly to one partner."""

    speaker: int
    partner: int
    exchanges: int
    flagged: int
    """How many of the exchanges a fault in the signal touched. They are counted all the same."""
    following: Estimate | None
    follows: bool
    measures: dict[str, Score]


def directions(
    turn_words: Sequence[TurnWords],
    readings: Iterable[Readings],
    settings: EntrainmentSettings | None = None,
) -> list[Direction]:
    """Every direction in which a turn was answered."""
    by_id = {event.turn.id: event for event in turn_words}
    replies: dict[tuple[int, int], list[TurnWords]] = defaultdict(list)
    for event in turn_words:
        if event.turn.partner is not None and event.turn.id - 1 in by_id:
            replies[event.turn.speaker, event.turn.partner].append(event)
    measured: dict[tuple[int, int | None], list[Readings]] = defaultdict(list)
    for report in readings:
        measured[report.speaker, report.partner].append(report)
    turn_cues = {number: cues.turn_cues(event.words) for number, event in by_id.items()}

    found = []
    for (speaker, partner), own in sorted(replies.items()):
        answered = [by_id[event.turn.id - 1] for event in own]
        ours, theirs = (np.array([turn_cues[e.turn.id] for e in side]) for side in (own, answered))
        memory = window_memory([own, answered], settings)
        lead = following(ours, theirs)
        found.append(
            Direction(
                speaker=speaker,
                partner=partner,
                exchanges=len(own),
                flagged=sum(
                    bool(a.turn.flags + b.turn.flags) for a, b in zip(own, answered, strict=True)
                ),
                following=lead,
                follows=follows(lead),
                measures=scores(measured[speaker, partner], memory=memory, of_one_speaker=False)
                | _correlations(ours, theirs),
            )
        )
    return found


def window_memory(
    speakers: Iterable[Sequence[TurnWords]], settings: EntrainmentSettings | None
) -> float:
    """How many turns a window of words lasts, for the speaker with the shortest turns."""
    size = (settings or EntrainmentSettings()).window_words
    return (
        max(
            size * len(turns) / max(sum(len(turn.words) for turn in turns), 1) for turns in speakers
        )
        or 1.0
    )


def scores(events: Iterable[Readings], *, memory: float, of_one_speaker: bool) -> dict[str, Score]:
    """The means of the measures that describe one speaker, or of those that describe a reply."""
    series: dict[str, list[Reading]] = defaultdict(list)
    for event in sorted(events, key=lambda event: event.turn):
        for reading in event.readings:
            family = FAMILIES.get(reading.measure)
            wanted = (family in OF_ONE_SPEAKER) == of_one_speaker
            if wanted and reading.measure != TALK_SHARE.name:
                series[reading.measure].append(reading)
    result = {}
    for name, readings in sorted(series.items()):
        if any(reading.stale for reading in readings):
            result[name] = Score(stale=True)
            continue
        windowed = FAMILIES.get(name) in WINDOWED
        test = partial(mean_test, memory=memory, echo=0) if windowed else mean_test
        value, z = np.array([(reading.value, reading.z) for reading in readings], float).T
        echoes = [reading.echo or 0 for reading in readings if reading.z is not None]
        chance = test(z, echo=fmean(echoes)) if echoes else None
        if of_one_speaker:  # people resemble their neighbouring words anyway, so there is no test
            chance = _untested(chance)
        result[name] = Score(
            value=_untested(test(value)),
            z=chance,
            p=chance.p if chance else None,
        )
    return result


def _correlations(replies: Array, answered: Array) -> dict[str, Score]:
    """Synchrony and convergence over all exchanges, rather than the mean of their live values."""
    result = {}
    for family, pair in ((SYNCHRONY, cues.synchrony), (CONVERGENCE, cues.convergence)):
        first, second = pair(replies, answered)
        for measure, x, y in zip(family, first.T, second.T, strict=True):
            estimate = correlation_test(x, y, trend=family is CONVERGENCE)
            result[measure.name] = Score(value=estimate, p=estimate.p if estimate else None)
    return result


def _untested(estimate: Estimate | None) -> Estimate | None:
    """Where chance does not give zero, a test against zero would mislead."""
    return None if estimate is None else replace(estimate, p=None)
