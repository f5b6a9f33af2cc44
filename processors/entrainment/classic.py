"""The stage for measures of a turn's pitch, loudness and pace."""

import math
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from processors.entrainment import cues, measures
from processors.entrainment.chance import against_chance, spread_evenly
from processors.entrainment.persistence import Persistence, cosines, echo, recent
from processors.entrainment.stage import NO_WORDS, Spans, WordsMeasuringStage, missing
from processors.events import Reading, TurnWords
from processors.measure import Measure
from streamer.event import Array

TURNS_REMEMBERED = 1000
FEWEST_TURNS = 4
"""Fewer of a speaker's turns than this say nothing about what is usual for them."""
POOL = 60
FEWEST_EXCHANGES = 8
SYNCHRONY_EXCHANGES = 20
CONVERGENCE_EXCHANGES = 200
SHUFFLES = 40
UNSKEWING = 0.5
"""The power that makes a distance about symmetric."""

NO_BASELINE = "too few turns yet to know what is usual"
NOT_VOICED = "this turn or the one before has no voiced speech"
TOO_FEW_EXCHANGES = "too few exchanges yet"

_PROXIMITY = (measures.OVERALL_PROXIMITY, *measures.PROXIMITY)


class _Usual:
    """What is usual for one speaker, from the cues of their turns by id."""

    def __init__(self, turns: dict[int, Array]) -> None:
        raw = np.array(list(turns.values()))
        self._ids = list(turns)
        self.mean = cues.known_mean(raw)
        self.standardised = cues.standardise(raw)
        self._straying = np.column_stack(
            [Persistence.of(cue).straying(len(raw)) for cue in np.nan_to_num(self.standardised).T]
        )

    def place(self, turn: int) -> int:
        return bisect_left(self._ids, turn)

    def with_other_moments(self, turn: int) -> Array:
        """The standardised cues of `turn`, then of the turns that stand for chance.

        A slowly changing voice is furthest from its mean at the ends, and live every real turn is
        at an end. So the others are scaled to stray as far as one in its place would.
        """
        real = self.place(turn)
        places = [real, *(p for p in spread_evenly(range(len(self._ids)), POOL) if p != real)]
        return self.standardised[places] * (self._straying[real] / self._straying[places])

    def up_to(self, turn: int) -> Array:
        return self.standardised[recent(self.place(turn))]


class ClassicStage(WordsMeasuringStage):
    """Each turn against its speaker's baseline; proximity, synchrony and convergence of replies."""

    def __init__(self) -> None:
        super().__init__()
        self._turns: defaultdict[int, dict[int, Array]] = defaultdict(dict)
        """By speaker and turn id, the cues of every known turn that has words."""
        self._usual: dict[int, _Usual] = {}
        self._exchanges: defaultdict[tuple[int, int], deque[Array]] = defaultdict(
            lambda: deque(maxlen=CONVERGENCE_EXCHANGES)
        )
        self._exchange_counts: defaultdict[tuple[int, int], int] = defaultdict(int)

    def learn(self, event: TurnWords) -> None:
        if event.words:
            turns = self._turns[event.turn.speaker]
            turns[event.turn.id] = cues.turn_cues(event.words)
            if len(turns) > TURNS_REMEMBERED and not self._hindsight:
                del turns[next(iter(turns))]
            self._usual.pop(event.turn.speaker, None)

    def advance(self, event: TurnWords) -> Spans:
        turn = event.turn
        if turn.partner is None:
            return {}
        pair = turn.speaker, turn.partner
        if self._both_have_words(event):
            exchange = self._turns[turn.speaker][turn.id], self._turns[turn.partner][turn.id - 1]
            self._exchanges[pair].append(np.array(exchange))
            self._exchange_counts[pair] += 1
        so_far = range(self._exchange_counts[pair])
        return {
            "proximity": so_far[-1:],
            "synchrony": so_far[-SYNCHRONY_EXCHANGES:],
            "convergence": so_far[-CONVERGENCE_EXCHANGES:],
        }

    def measure(self, event: TurnWords) -> list[Reading]:
        turn, readings = event.turn, self._own(event)
        if turn.partner is None:
            return readings
        if not self._both_have_words(event):
            paired = (*_PROXIMITY, *measures.SYNCHRONY, *measures.CONVERGENCE)
            return readings + missing(paired, "this turn or the one before has no words")
        exchanges = np.array(self._exchanges[turn.speaker, turn.partner]).swapaxes(0, 1)
        rng = np.random.default_rng(turn.id)
        readings += self._proximity(turn.id, turn.speaker, turn.partner)
        replies, answered = cues.synchrony(*exchanges[:, -SYNCHRONY_EXCHANGES:])
        for cue, measure in enumerate(measures.SYNCHRONY):
            history = exchanges[1, :, cue]
            readings.append(_correlation(measure, replies[:, cue], answered[:, cue], history, rng))
        order, closeness = cues.convergence(*exchanges)
        for measure, x, y in zip(measures.CONVERGENCE, order.T, closeness.T, strict=True):
            readings.append(_correlation(measure, x, y, y, rng))
        return readings

    def _both_have_words(self, event: TurnWords) -> bool:
        turn = event.turn
        assert turn.partner is not None
        return bool(event.words) and turn.id - 1 in self._turns[turn.partner]

    def _usual_for(self, speaker: int) -> _Usual:
        if speaker not in self._usual:
            self._usual[speaker] = _Usual(self._turns[speaker])
        return self._usual[speaker]

    def _own(self, event: TurnWords) -> list[Reading]:
        if not event.words:
            return missing((*measures.VOICE, *measures.AGAINST_BASELINE), NO_WORDS)
        turns = self._turns[event.turn.speaker]
        raw = turns[event.turn.id]
        readings = _values(measures.VOICE, np.array(cues.in_everyday_units(raw), float))
        if len(turns) < FEWEST_TURNS:
            return readings + missing(measures.AGAINST_BASELINE, NO_BASELINE)
        baseline = self._usual_for(event.turn.speaker).mean
        return readings + _values(measures.AGAINST_BASELINE, (raw - baseline)[:2])

    def _proximity(self, turn: int, speaker: int, partner: int) -> list[Reading]:
        if min(len(self._turns[speaker]), len(self._turns[partner])) < FEWEST_TURNS:
            return missing(_PROXIMITY, NO_BASELINE)
        ours, theirs = self._usual_for(speaker), self._usual_for(partner)
        reply = ours.standardised[ours.place(turn)]
        distances = cues.proximity(reply, theirs.with_other_moments(turn - 1))
        pairings = cues.proximity(ours.up_to(turn)[:, None], theirs.up_to(turn - 1))
        echoes = echo(np.moveaxis(pairings, -1, 0) ** UNSKEWING).tolist()
        return list(map(_distance, _PROXIMITY, distances.T, echoes))


def _correlation(
    measure: Measure, first: Array, second: Array, history: Array, rng: np.random.Generator
) -> Reading:
    """Between two standardised series, against shuffles of `second` as persistent as `history`."""
    known = np.isfinite(first * second)
    if (count := np.count_nonzero(known)) < FEWEST_EXCHANGES:
        return Reading(measure=measure.name, missing=TOO_FEW_EXCHANGES)
    x, y = first[known] / math.sqrt(count), second[known] / math.sqrt(count)
    trend = measure in measures.CONVERGENCE
    persistence = Persistence.of(history[np.isfinite(history)], trend=trend)
    return against_chance(measure, x @ y, persistence.shuffles(y, SHUFFLES, rng) @ cosines(x))


def _distance(measure: Measure, distances: Array, echoed: float) -> Reading:
    """The first of `distances` against the rest."""
    value, null = distances[0], distances[1:]
    if math.isnan(value):
        return Reading(measure=measure.name, missing=NOT_VOICED)
    return against_chance(measure, value, null[np.isfinite(null)], power=UNSKEWING, echo=echoed)


def _values(of: Sequence[Measure], values: Array) -> list[Reading]:
    return [
        Reading(measure=measure.name, missing="the turn has no voiced speech")
        if math.isnan(value)
        else Reading(measure=measure.name, value=value)
        for measure, value in zip(of, values.tolist(), strict=True)
    ]
