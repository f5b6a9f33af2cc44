"""CED at each turn that responds to another, set against the partner's other turns."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

from processors.ced import CED
from processors.ced.conversation import frames_and_times
from processors.ced.model import Model
from processors.ced.network import CedNetwork, Comparison, attention_received, habit
from processors.encoder import Device
from processors.encoder.device import Accelerated
from processors.entrainment.chance import Smoother, against_chance, spread_evenly
from processors.entrainment.persistence import echo, recent
from processors.entrainment.stage import report
from processors.events import Attention, Reading, Readings, TurnFrames
from streamer.event import Array, Event
from streamer.stage import HindsightStage

REMEMBERED_TURNS = 200
"""As many as a restarted stage is given back."""
POOL = 32
FEWEST_TURNS = 4
"""Of each speaker, before their average is taken for their habit."""

TOO_SHORT = "this turn or the one before is too short"
TOO_EARLY = "not enough speech yet"


class _Turn:
    """A turn that goes through the conformer once, when it is first needed."""

    def __init__(self, event: TurnFrames, layers: Sequence[int], network: Accelerated[CedNetwork]):
        self.id, self.speaker = event.turn.id, event.turn.speaker
        self._frames, self.times = frames_and_times(event, layers)
        self._network = network

    @cached_property
    def encoded(self) -> Tensor:
        frames = torch.from_numpy(self._frames)
        del self._frames
        return self._network.run(lambda network: network.encode([frames])[0].cpu())

    @cached_property
    def mean(self) -> Tensor:
        return self.encoded.mean(0)


class _Voice:
    """One speaker's turns that are long enough to compare, by id."""

    def __init__(self, turns: Iterable[_Turn], speaker: int) -> None:
        self.turns = {t.id: t for t in turns if t.speaker == speaker and len(t.times)}
        self._ids = list(self.turns)

    @cached_property
    def habit(self) -> Tensor:
        return habit([turn.mean for turn in self.turns.values()])

    def other_moments(self, response: int) -> list[_Turn]:
        """The turns that stand for chance: evenly spread, and none next to `response`."""
        first, stop = bisect_left(self._ids, response - 1), bisect_right(self._ids, response + 1)
        places = spread_evenly(range(len(self._ids) - (stop - first)), POOL)
        return [self.turns[self._ids[p if p < first else p + stop - first]] for p in places]

    def departures(self, turn: int) -> Array:
        """The direction in which each turn up to `turn` leaves the habit."""
        ids = self._ids[recent(bisect_left(self._ids, turn))]
        means = torch.stack([self.turns[each].mean for each in ids])
        return functional.normalize(means - self.habit).numpy()


class CedStage(HindsightStage):
    """A real pair and its null are always taken less the same estimate of each speaker's habit."""

    consumes = (TurnFrames,)

    def __init__(self, model: Model, *, device: Device = "cpu") -> None:
        self._card = model.card
        self._network = Accelerated(model.network, device, label="CED")
        self._turns: deque[_Turn] = deque(maxlen=REMEMBERED_TURNS)
        self._voices: dict[int, _Voice] = {}
        self._hindsight = False
        self._smoothers: dict[tuple[int, int | None], Smoother] = defaultdict(Smoother)

    def preview(self, events: Sequence[TurnFrames]) -> None:
        self._turns = deque()
        for event in events:
            self._remember(event)
        self._hindsight = True

    def handle(self, event: TurnFrames) -> Iterable[Event]:
        if event.encoder != self._card.encoder:
            return ()
        self._remember(event)
        turn = event.turn
        if turn.partner is None:
            return ()
        reading, attention = self._measure(event, turn.partner)
        reading = self._smoothers[turn.speaker, turn.partner].add(reading)
        return [report(turn, [reading]), *attention, *self._network.notices(event.time)]

    def recall(self, event: Event) -> None:
        if isinstance(event, TurnFrames):
            self._remember(event)
        elif isinstance(event, Readings):
            for reading in event.readings:
                if reading.measure == CED.name:
                    self._smoothers[event.speaker, event.partner].add(reading)

    def _remember(self, event: TurnFrames) -> None:
        if event.encoder == self._card.encoder and not self._hindsight:
            self._turns.append(_Turn(event, self._card.layers, self._network))
            self._voices.clear()

    def _measure(self, event: TurnFrames, partner: int) -> tuple[Reading, list[Attention]]:
        turn = event.turn
        own, other = self._voice(turn.speaker), self._voice(partner)
        if turn.id not in own.turns or turn.id - 1 not in other.turns:
            return Reading(measure=CED.name, missing=TOO_SHORT), []
        if min(len(own.turns), len(other.turns)) < FEWEST_TURNS:
            return Reading(measure=CED.name, missing=TOO_EARLY), []

        response, previous = own.turns[turn.id], other.turns[turn.id - 1]
        compared = self._compare(
            response.encoded - own.habit,
            [each.encoded - other.habit for each in (previous, *other.other_moments(turn.id))],
        )
        value, *null = compared.distance.tolist()
        attention = Attention(
            time=event.time,
            turn=turn.id,
            previous=_shares(previous, compared.on_previous[0]),
            response=_shares(response, compared.on_response[0]),
        )
        # The cosine stands in for the distance, which is too dear to take for every pair of turns.
        echoed = echo(own.departures(turn.id) @ other.departures(turn.id - 1).T)
        return against_chance(CED, value, null, echo=float(echoed)), [attention]

    def _voice(self, speaker: int) -> _Voice:
        if speaker not in self._voices:
            self._voices[speaker] = _Voice(self._turns, speaker)
        return self._voices[speaker]

    def _compare(self, response: Tensor, candidates: list[Tensor]) -> Comparison:
        pairs = torch.tensor([(index, len(candidates)) for index in range(len(candidates))])
        return self._network.run(lambda network: network([*candidates, response], pairs).cpu())


def _shares(turn: _Turn, maps: Tensor) -> list[tuple[int, float]]:
    shares = attention_received(maps).mean(0)[: len(turn.times)].tolist()
    return [
        (time, round(share, 4)) for time, share in zip(turn.times.tolist(), shares, strict=True)
    ]
