"""A session's events as tidy tables, each column with its meaning."""

from collections import Counter
from collections.abc import Callable, Sequence

from processors.catalogue import distorted_in
from processors.entrainment.cues import in_everyday_units, turn_cues
from processors.events import OUTDATED, Affect, AffectModel, Marker, Readings, TurnWords, Word
from processors.store.database import SessionStore
from processors.store.events import EXCLUDED
from processors.store.names import speaker_names
from processors.store.writers import Table
from processors.words import FEATURES
from streamer.event import to_samples, to_seconds
from streamer.events import Stretch, Turn

MINUTE = to_samples(60)

SPAN = {
    "start": "Seconds from the start of the recording.",
    "end": "Seconds from the start of the recording.",
    "speaker": "The speaker's current name.",
}
AT_TURN = {
    "time": "The end of the turn, in seconds from the start of the recording.",
    "turn": "The turn's id, counted from 0.",
    "speaker": "Who spoke the turn, and so who responds.",
}
PARTNER = {"partner": "Who spoke the turn before, if this turn responds to it."}
VOICE = {
    "words": "How many words there are, of the kind in word_unit.",
    "pitch_hz": "The words' geometric mean pitch in Hz, each counting by its length.",
    "loudness_db": "The words' mean intensity in dB. It depends on the microphone and its gain.",
    "rate": "Syllables a second, pauses left out.",
    "missing": "Why pitch, loudness or rate is empty.",
}
FLAGS = {"flags": "Faults in the signal at the time, separated by semicolons; empty if none."}
KIND = {
    "word_unit": "The kind of word: acoustic, given or recognised.",
    "setting": "Whether the conversation was in a room or on a call.",
}
STALE = {"stale": "True where a correction outdated the row and recomputing it needs the audio."}


def turn_table(store: SessionStore) -> Table:
    names, kind = speaker_names(store), kind_of(store)
    words = {event.turn.id: event.words for event in store.events(TurnWords)}
    no_affect = {
        affect.turn: OUTDATED if affect.stale else affect.missing for affect in store.events(Affect)
    }
    columns = {
        **SPAN,
        "turn": AT_TURN["turn"],
        **PARTNER,
        "continues": "True for the second and later pieces of a monologue.",
        **VOICE,
        "affect_missing": "Why the turn has no row in the affect table, if affect was estimated.",
        **FLAGS,
        **KIND,
    }
    rows = [
        (
            *(seconds(turn.start), seconds(turn.end), names[turn.speaker], turn.id),
            *(_name(names, turn.partner), turn.continues),
            *_voice(words.get(turn.id, ())),
            *(no_affect.get(turn.id), _flags(turn), *kind),
        )
        for turn in store.events(Turn)
        if EXCLUDED not in turn.flags
    ]
    return Table(columns, rows)


def minute_table(store: SessionStore) -> Table:
    """A row for each speaker and each minute in which anyone speaks."""
    names, kind = speaker_names(store), kind_of(store)
    talk: Counter[tuple[int, int]] = Counter()
    for stretch in store.events(Stretch):
        for minute in range(stretch.start // MINUTE, (stretch.end - 1) // MINUTE + 1):
            within = min(stretch.end, (minute + 1) * MINUTE) - max(stretch.start, minute * MINUTE)
            talk[minute, stretch.speaker] += within
    words: dict[tuple[int, int], list[Word]] = {}
    flags: dict[tuple[int, int], set[str]] = {}
    for event in store.events(TurnWords):
        for word in event.words:
            place = ((word.start + word.end) // 2 // MINUTE, event.turn.speaker)
            words.setdefault(place, []).append(word)
            flags.setdefault(place, set()).update(event.turn.flags)
    columns = {
        "minute": "The minute of the recording, counted from 0.",
        "speaker": SPAN["speaker"],
        "talk_seconds": "Seconds of speech, backchannels and overlaps included.",
        **VOICE,
        **FLAGS,
        **KIND,
    }
    rows = [
        (
            *(minute, name, seconds(talk[minute, speaker])),
            *_voice(words.get((minute, speaker), ())),
            *(";".join(sorted(flags.get((minute, speaker), ()))) or None, *kind),
        )
        for minute in sorted({minute for minute, _ in talk})
        for speaker, name in enumerate(names)
    ]
    return Table(columns, rows)


def word_table(store: SessionStore) -> Table:
    names, kind = speaker_names(store), kind_of(store)
    columns = {
        **SPAN,
        "turn": AT_TURN["turn"],
        "word": "The word's text, only if storing text was asked for.",
        **dict.fromkeys(FEATURES, "A raw feature; empty where the word cannot give it."),
        **FLAGS,
        **KIND,
    }
    rows = [
        (
            *(seconds(word.start), seconds(word.end), names[event.turn.speaker], event.turn.id),
            *(word.text, *word.features, _flags(event.turn), *kind),
        )
        for event in store.events(TurnWords)
        for word in event.words
    ]
    return Table(columns, rows)


def measure_table(store: SessionStore) -> Table:
    names, kind = speaker_names(store), kind_of(store)
    turns = {turn.id: turn for turn in store.events(Turn)}
    distorted = distorted_in(store.started.setting)
    columns = {
        **AT_TURN,
        **PARTNER,
        "measure": "The measure's name.",
        "value": "The raw value, in the measure's unit.",
        "z": "Distance from chance. Positive means closer than at other moments of this session.",
        "null_mean": "The mean of the same measure against other moments.",
        "null_spread": "The standard deviation of the same measure against other moments.",
        "null_count": "How many other moments were compared.",
        "missing": "Why there is no value, or no z.",
        "flags": "Faults in the signal during this turn or the one that it responds to.",
        "call_distortion": "True if the session is a call and calls distort this measure.",
        **STALE,
        **KIND,
    }
    # Stages finish in any order, so rows are sorted to make every run's table the same.
    readings = sorted(
        ((event, reading) for event in store.events(Readings) for reading in event.readings),
        key=lambda pair: (pair[0].turn, pair[1].measure),
    )
    rows = [
        (
            *(seconds(turn.end), turn.id, names[event.speaker], _name(names, event.partner)),
            *(reading.measure, reading.value, reading.z),
            *(reading.null_mean, reading.null_spread, reading.null_count, reading.missing),
            _flags(turn, None if event.partner is None else turns.get(turn.id - 1)),
            *(reading.measure in distorted, reading.stale, *kind),
        )
        for event, reading in readings
        if (turn := turns.get(event.turn))  # a crash can store a reading before its turn
    ]
    return Table(columns, rows)


def affect_table(store: SessionStore) -> Table | None:
    """None if affect was not estimated. Every column after `speaker` is a class."""
    model = store.latest(AffectModel)
    if model is None:
        return None
    names = speaker_names(store)
    turns = {turn.id: turn for turn in store.events(Turn)}
    columns = {
        **AT_TURN,
        **{name: f"The probability of the class {name}." for name in model.classes},
    }
    rows = [
        (
            *(seconds(turn.end), turn.id, names[affect.speaker]),
            *(affect.probabilities[name] for name in model.classes),
        )
        for affect in store.events(Affect)
        if affect.probabilities and not affect.stale and (turn := turns.get(affect.turn))
    ]
    return Table(columns, rows)


def marker_table(store: SessionStore) -> Table:
    columns = {"time": SPAN["start"], "text": "The note.", "author": "Who wrote it."}
    return Table(columns, [(seconds(m.time), m.text, m.author) for m in current_markers(store)])


TABLES: dict[str, Callable[[SessionStore], Table | None]] = {
    "turns": turn_table,
    "minutes": minute_table,
    "words": word_table,
    "measures": measure_table,
    "affect": affect_table,
    "markers": marker_table,
}


def current_markers(store: SessionStore) -> list[Marker]:
    """Each marker as last edited, in order of time, without those that were removed."""
    latest = {marker.id: marker for marker in store.events(Marker)}
    return sorted((m for m in latest.values() if not m.removed), key=lambda marker: marker.time)


def kind_of(store: SessionStore) -> tuple[str | None, str]:
    """The kind of word that was used, and whether it was a room or a call."""
    words = store.latest(TurnWords)
    return words.unit if words else None, store.started.setting


def seconds(samples: int) -> float:
    """To the millisecond."""
    return round(to_seconds(samples), 3)


def _voice(words: Sequence[Word]) -> tuple[object, ...]:
    cues = in_everyday_units(turn_cues(words))
    why = "no voiced word" if cues[0] is None else "words too short" if None in cues else None
    return (len(words), *cues, why if words else "no words clear of overlap")


def _name(names: list[str], speaker: int | None) -> str | None:
    return None if speaker is None else names[speaker]


def _flags(*turns: Turn | None) -> str | None:
    return ";".join(sorted({flag for turn in turns if turn for flag in turn.flags})) or None
