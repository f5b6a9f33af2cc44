"""A session's speech, words and markers as tiers for Praat and ELAN."""

import re
from pathlib import Path

from processors.events import SessionEnded, TurnWords
from processors.store.database import SessionStore
from processors.store.folders import private_file
from processors.store.names import speaker_names
from processors.store.tables import current_markers, seconds
from streamer.events import Stretch

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

Intervals = list[tuple[float, float, str]]
"""Each one's start and end in seconds, and its label."""
Tiers = dict[str, Intervals]


def write_textgrid(store: SessionStore, path: Path) -> None:
    from praatio import textgrid

    tiers, notes = _tiers(store), _notes(store)
    ends = [end for intervals in tiers.values() for _, end, _ in intervals]
    ended = store.latest(SessionEnded)
    end = max([*ends, *notes, seconds(ended.time) if ended else 0, 0.001])
    grid = textgrid.Textgrid(0, end)
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, end))
    if notes:
        grid.addTier(textgrid.PointTier("markers", list(notes.items()), 0, end))
    with private_file(path) as draft:
        grid.save(str(draft), "long_textgrid", includeBlankSpaces=True)


def write_elan(store: SessionStore, path: Path) -> None:
    from pympi import Eaf

    tiers = _tiers(store)
    if notes := _notes(store):
        tiers["markers"] = [(time, time + 0.001, text) for time, text in notes.items()]
    document = Eaf(author="dyadscope")
    document.remove_tier("default")
    for name, intervals in tiers.items():
        document.add_tier(tier := NOT_XML.sub(" ", name))
        for start, end, label in intervals:
            span = round(1000 * start), round(1000 * end)
            document.add_annotation(tier, *span, NOT_XML.sub(" ", label))
    with private_file(path) as draft:
        document.to_file(str(draft))


def _tiers(store: SessionStore) -> Tiers:
    """Two tiers for each speaker, named as the readers of these formats expect them."""
    names = speaker_names(store)
    tiers: Tiers = {tier: [] for name in names for tier in (name, f"{name} - words")}
    for stretch in store.events(Stretch):
        label = "backchannel" if stretch.turn is None else f"turn {stretch.turn}"
        tiers[names[stretch.speaker]].append((seconds(stretch.start), seconds(stretch.end), label))
    for event in store.events(TurnWords):
        tiers[f"{names[event.turn.speaker]} - words"] += [
            (seconds(word.start), seconds(word.end), word.text or "word") for word in event.words
        ]
    return {name: _without_overlap(intervals) for name, intervals in tiers.items()}


def _without_overlap(intervals: Intervals) -> Intervals:
    """A tier cannot overlap itself, as it would where a turn was given to someone also speaking."""
    result, reached = [], 0.0
    for start, end, label in sorted(intervals):
        if end > max(start, reached):
            result.append((max(start, reached), end, label))
            reached = end
    return result


def _notes(store: SessionStore) -> dict[float, str]:
    notes: dict[float, list[str]] = {}
    for marker in current_markers(store):
        notes.setdefault(seconds(marker.time), []).append(marker.text)
    return {time: " / ".join(texts) for time, texts in notes.items()}
