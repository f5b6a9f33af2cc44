"""From a manifest's row to what the pipeline takes: audio, annotations and settings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from dyadscope import wiring
from dyadscope.annotations.read import read_turns, read_words
from dyadscope.annotations.segment import Segment
from dyadscope.corpus.alignment import align
from dyadscope.corpus.levels import by_channel
from dyadscope.corpus.sound import Sound, Track
from dyadscope.manifest import Entry
from dyadscope.settings import Settings, change
from processors.store.database import SessionStore
from streamer.errors import DyadscopeError
from streamer.event import to_seconds
from streamer.events import Stretch
from streamer.settings import MAX_VOICES
from streamer.sources.file import Recording

Span = tuple[float, float, int]
"""A start and an end in seconds, and who speaks between them."""


@dataclass(frozen=True)
class Inputs:
    audio: Sound
    given: wiring.Given
    settings: Settings
    aligned_share: float | None = None


def track_paths(entry: Entry) -> list[Path]:
    """Each person's own file, or else the one recording."""
    paths = [person.path for person in entry.people if person.path]
    if paths and not 2 <= len(paths) == len(entry.people):
        raise DyadscopeError(f"{entry.path}: give every person a file of their own, or nobody.")
    return paths or [entry.path]


def settings_for(entry: Entry, settings: Settings) -> Settings:
    """The settings, with what the row says about channels and the number of voices."""
    people = entry.people
    if len(people) > MAX_VOICES:
        raise DyadscopeError(f"{entry.path}: at most {MAX_VOICES} people can be analysed.")
    if len(people) > (settings.hearing.voices or 1):
        settings = change(settings, hearing={"voices": len(people)})
    if any(p.path or p.channel for p in people) and not settings.hearing.call_voices:
        settings = change(settings, hearing={"channels": True})
    return settings


def open_inputs(entry: Entry, settings: Settings, track: Track | None = None) -> Inputs:
    """Check a row's files and read its annotations. `track` stands in for its recording."""
    settings, paths = settings_for(entry, settings), track_paths(entry)
    mono = settings.hearing.mono or len(paths) > 1
    tracks: Sequence[Track] = [track] if track else [Recording(p, mono=mono) for p in paths]
    channels = len(tracks) if len(tracks) > 1 else tracks[0].channels
    wiring.check_channels(settings, channels, str(entry.path))
    for each in tracks:
        each.require_sound()
    audio = Sound(tracks, start=entry.start, end=entry.end, exclude=entry.exclude)
    if entry.start and audio.seconds and entry.start >= audio.seconds:
        raise DyadscopeError(f"{entry.path} ends before its start time of {entry.start:g} s.")

    turns = entry.turns and _within(read_turns, entry.turns, entry, audio)
    words = entry.words and _within(read_words, entry.words, entry, audio)
    share = None
    if entry.transcript:
        if words:
            raise DyadscopeError(f"{entry.path}: give either word times or a transcript, not both.")
        words, share = align(entry.transcript, audio)
        turns = turns or words
    spans = None
    if turns:
        labels = _in_speaker_order(turns, audio, settings)
        spans = [(turn.start, turn.end, labels.index(turn.speaker)) for turn in turns]
        names = settings.session.names or tuple(label or "" for label in labels)
        settings = change(settings, session={"names": names}, hearing={"voices": len(labels)})
    timed = [(word.start, word.end, word.text) for word in words] if words else None
    return Inputs(audio, wiring.Given(turns=spans, words=timed), settings, share)


def reopen_inputs(entry: Entry, settings: Settings) -> Inputs:
    """A finished session's recording, with its turns as they now stand, corrections included."""
    assert entry.folder
    with SessionStore(entry.folder) as store:
        settings = change(settings, hearing=store.started.settings["hearing"])
        spans = stored_spans(store)
    audio = open_inputs(replace(entry, turns=None, words=None, transcript=None), settings).audio
    return Inputs(audio, wiring.Given(turns=spans), settings)


def stored_spans(store: SessionStore) -> list[Span]:
    return [(to_seconds(s.start), to_seconds(s.end), s.speaker) for s in store.events(Stretch)]


def _within(
    read: Callable[..., list[Segment]], path: Path, entry: Entry, audio: Sound
) -> list[Segment]:
    """Refuse times that are mostly past the end: they are milliseconds, or another file's."""
    segments = read(path, recording=entry.path.stem)
    length = max(track.seconds or np.inf for track in audio.tracks)
    if segments[len(segments) // 2].start > 10 * length or segments[0].start > length:
        raise DyadscopeError(
            f"{path} runs to {segments[-1].end:g} s, and the recording lasts {length:.0f} s. "
            "Check that they belong together and that times are in seconds."
        )
    return segments


def _in_speaker_order(
    segments: list[Segment], audio: Sound, settings: Settings
) -> list[str | None]:
    """The annotation's label for each speaker id; None for a speaker whom it never names."""
    labels = list(dict.fromkeys(str(segment.speaker) for segment in segments))
    names = [name.casefold() for name in settings.session.names]
    hearing = settings.hearing
    channels = sum(track.channels for track in audio.tracks)
    count = hearing.voices or (
        len(labels) if hearing.mono else channels - 1 + max(hearing.call_voices, 1)
    )
    if len(labels) > count:
        raise DyadscopeError(
            f"The annotation names {len(labels)} speakers ({', '.join(labels)}), not {count}."
        )
    if not hearing.mono:
        return by_channel([*labels, *[None] * (count - len(labels))], segments, audio, hearing)
    # A label that is also one of the given names is that person, whoever speaks first.
    known = {label.casefold(): label for label in labels if label.casefold() in names}
    others = (label for label in labels if label.casefold() not in known)
    return [known.get(name) or next(others, None) for name in names or [""] * count]
