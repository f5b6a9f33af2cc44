"""A session's figures, from its stored events: who spoke how, and who followed whom."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import msgspec

from processors.catalogue import PRIMARY
from processors.entrainment import EntrainmentSettings
from processors.entrainment.session import Direction, directions, scores, window_memory
from processors.events import Readings, SessionStarted, TurnWords
from processors.store.database import SessionStore
from processors.store.events import EXCLUDED, Revision
from processors.store.names import speaker_names
from streamer.event import to_seconds
from streamer.events import Stretch


def summarise(store: SessionStore) -> dict[str, Any]:
    """Plain JSON values, laid out as docs/measures.md describes."""
    started = store.latest(SessionStarted)
    sections = started.settings if started else {}
    settings = msgspec.convert(sections.get("entrainment", {}), EntrainmentSettings)
    names = speaker_names(store)
    moved = (revision := store.latest(Revision)) and revision.pair
    chosen = set(moved or sections.get("hearing", {}).get("pair") or range(len(names)))
    pairs = [pair for pair in combinations(range(len(names)), 2) if chosen.issuperset(pair)]
    turns = [event for event in store.events(TurnWords) if EXCLUDED not in event.turn.flags]
    readings, stretches = store.events(Readings), store.events(Stretch)
    found = directions(turns, readings, settings)
    summary = {
        "primary": PRIMARY,
        "speakers": [
            {"id": speaker, "name": name}
            | _talk(speaker, stretches)
            | _voice(speaker, turns, readings, settings)
            for speaker, name in enumerate(names)
        ],
        "overlap_seconds": to_seconds(_overlap(stretches)),
        "pairs": [_pair(pair, found, names) for pair in pairs],
        "directions": [
            msgspec.structs.asdict(d) | {"speaker": names[d.speaker], "partner": names[d.partner]}
            for d in found
        ],
        "flagged_turns": [
            {"turn": e.turn.id, "flags": e.turn.flags} for e in turns if e.turn.flags
        ],
    }
    return msgspec.json.decode(msgspec.json.encode(summary))


def _talk(speaker: int, stretches: Sequence[Stretch]) -> dict[str, Any]:
    own = [stretch for stretch in stretches if stretch.speaker == speaker]
    talk, everyone = (sum(s.end - s.start for s in some) for some in (own, stretches))
    return {
        "talk_seconds": to_seconds(talk),
        "talk_share": talk / max(everyone, 1),
        "backchannels": sum(stretch.turn is None for stretch in own),
    }


def _voice(
    speaker: int,
    turns: Sequence[TurnWords],
    readings: Sequence[Readings],
    settings: EntrainmentSettings,
) -> dict[str, Any]:
    own = [event for event in turns if event.turn.speaker == speaker]
    return {
        "turns": sum(not event.turn.continues for event in own),
        "words": sum(len(event.words) for event in own),
        "pitch_range": own[-1].pitch_range if own else None,
        "measures": scores(
            (event for event in readings if event.speaker == speaker),
            memory=window_memory([own], settings),
            of_one_speaker=True,
        ),
    }


def _overlap(stretches: Sequence[Stretch]) -> int:
    """The samples in which two or more people speak."""
    changes = Counter(stretch.start for stretch in stretches)
    changes.subtract(stretch.end for stretch in stretches)
    total = speaking = last = 0
    for time, change in sorted(changes.items()):
        total += (time - last) * (speaking > 1)
        speaking, last = speaking + change, time
    return total


def _pair(pair: tuple[int, int], found: list[Direction], names: list[str]) -> dict[str, Any]:
    both = [d for d in found if {d.speaker, d.partner} == set(pair)]
    exchanges = sum(direction.exchanges for direction in both)
    followers = [direction for direction in both if direction.follows]
    first, second = (names[speaker] for speaker in pair)
    follower = None
    if len(followers) == 2:
        follower, verdict = "both", f"{first} and {second} each follow the other's voice"
    elif followers:
        follower = names[followers[0].speaker]
        verdict = f"{follower}'s voice follows {names[followers[0].partner]}'s"
    elif any(direction.following for direction in both):
        verdict = f"Cannot tell whether {first} or {second} follows the other"
    else:
        verdict = f"Cannot tell: {first} and {second} answered each other too seldom"
    return {
        "speakers": [first, second],
        "exchanges": exchanges,
        "follower": follower,
        "verdict": f"{verdict} ({exchanges} direct exchange{'s' * (exchanges != 1)}).",
    }
