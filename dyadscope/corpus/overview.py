"""The corpus tables with a row for each session, speaker, direction and doubtful role."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dyadscope.manifest import Entry, Person
from processors.catalogue import MEASURES, distorted_in
from processors.entrainment.measures import CONVERGENCE, SYNCHRONY
from processors.events import OUTDATED
from processors.store.database import SessionStore
from processors.store.export import summary_of
from processors.store.folders import as_unicode
from processors.store.tables import KIND, SPAN, seconds
from processors.store.writers import Table
from streamer.events import Stretch

RECORDING = {"recording": "The name of the session's folder, which joins the tables."}
FROM_MANIFEST = "From the manifest."
CONFIDENCE = (
    "By how much, in cosine similarity of voices, this assignment beats the next best. "
    "Empty where no voices were compared."
)
FLAGGED = "How many of the exchanges a fault in the signal touched. They count all the same."
RESPONDING = {"speaker": "Who responds.", "partner": "To whom."}
EXCHANGES = "How many times the speaker responded to the partner."
NO_ESTIMATE = dict.fromkeys(("mean", "low", "high", "p", "count"))


class Session(NamedTuple):
    entry: Entry
    folder: Path
    summary: dict[str, Any]
    """As in `summary.json`."""
    longest: dict[int, float]
    """Where each speaker's longest stretch begins, in seconds."""

    @property
    def roles(self) -> list[tuple[Person, dict[str, Any]]]:
        return list(zip(self.entry.people, self.summary["provenance"]["roles"], strict=False))


def read_session(entry: Entry) -> Session:
    assert entry.folder
    with SessionStore(entry.folder) as store, store.snapshot():
        stretches = sorted(store.events(Stretch), key=lambda s: s.end - s.start)
        longest = {stretch.speaker: seconds(stretch.start) for stretch in stretches}
        return Session(entry, entry.folder, summary_of(store), longest)


def session_table(sessions: Sequence[Session]) -> Table:
    columns = {
        **RECORDING,
        "path": "The recording's file.",
        **dict.fromkeys(("dyad", "therapist", "session", "site"), FROM_MANIFEST),
        "seconds": "The length of the audio that was read.",
        "speakers": "How many voices spoke.",
        "turns": "How many turns there are.",
        "quality": "ok, or the session's problems, separated by semicolons.",
        "snr_db": "Speech against the pauses in dB; empty with under 2 s of either.",
        "speech_seconds": "Seconds of speech, summed over speakers.",
        "aligned_share": "The share of a transcript's words found in the audio, if one was given.",
        "roles": "settled, doubtful, or none if the manifest names nobody.",
        "corrections": "How many corrections are in force.",
        **KIND,
    }
    rows = []
    for entry, folder, summary, longest in sessions:
        quality, settled = summary["quality"], [p.speaker is not None for p in entry.people]
        cells = (
            *(folder.name, as_unicode(entry.path)),
            *(entry.dyad, entry.therapist, entry.session, entry.site),
            *(summary["seconds"], len(longest), sum(s["turns"] for s in summary["speakers"])),
            ";".join(quality["problems"]) or "ok",
            *(quality["snr_db"], quality["speech_seconds"], quality["aligned_share"]),
            "none" if not settled else "settled" if all(settled) else "doubtful",
            *(len(summary["provenance"]["corrections"]), summary["word_unit"], summary["setting"]),
        )
        rows.append((cells, entry.scores | entry.groups))
    return _with_own_columns(columns, rows)


def speaker_table(sessions: Sequence[Session]) -> Table:
    figures = {
        "talk_seconds": "Seconds of speech.",
        "talk_share": "This speaker's share of all speech, from 0 to 1.",
        "turns": "How many turns this speaker took.",
        "backchannels": "How many times this speaker spoke without taking the floor.",
        "words": "How many words this speaker's turns hold.",
    }
    columns = {
        **RECORDING,
        "speaker": SPAN["speaker"],
        **dict.fromkeys(("role", "person", "sex"), f"{FROM_MANIFEST} Empty until it is settled."),
        "role_evidence": "What shows that this speaker is that person.",
        "role_confidence": CONFIDENCE,
        **figures,
    }
    rows = []
    for session in sessions:
        people = {role["speaker"]: (person, role) for person, role in session.roles}
        for speaker in session.summary["speakers"]:
            who: tuple[object, ...] = (None,) * 5
            own = {}
            if speaker["id"] in people:
                person, role = people[speaker["id"]]
                who = (person.role, person.id, person.sex, role["evidence"], role["confidence"])
                own = person.scores | person.groups
            cells = (session.folder.name, speaker["name"], *who, *(speaker[f] for f in figures))
            rows.append((cells, own))
    return _with_own_columns(columns, rows)


def direction_table(sessions: Sequence[Session]) -> Table:
    columns = {
        **RECORDING,
        **RESPONDING,
        "measure": "The measure's name.",
        "exchanges": EXCHANGES,
        "value": "The mean raw value; for synchrony and convergence, r over all exchanges.",
        "z": "The mean z. Positive means closer than at other moments of this session.",
        "z_low": "The lower end of the 95% interval of the mean z.",
        "z_high": "The upper end of that interval.",
        "z_count": "How many turns have a z.",
        "p": "Two-sided, against chance, and not corrected for the number of measures.",
        "missing": "Why a figure is empty.",
        "value_low": "The lower end of the 95% interval of the value.",
        "value_high": "The upper end of that interval.",
        "flagged": FLAGGED,
        "call_distortion": "True if the session is a call and calls distort this measure.",
    }
    rows = []
    for session in sessions:
        distorted = distorted_in(session.summary["setting"])
        for direction in session.summary["directions"]:
            pair = (session.folder.name, direction["speaker"], direction["partner"])
            for measure, score in direction["measures"].items():
                value, z = score["value"] or NO_ESTIMATE, score["z"] or NO_ESTIMATE
                why = OUTDATED if score["stale"] else _why_empty(measure, value, z)
                rows.append(
                    (
                        *(*pair, measure, direction["exchanges"], value["mean"]),
                        *(z["mean"], z["low"], z["high"], z["count"], score["p"]),
                        *(why, value["low"], value["high"], direction["flagged"]),
                        measure in distorted,
                    )
                )
    return Table(columns, rows)


def following_table(sessions: Sequence[Session]) -> Table:
    columns = {
        **RECORDING,
        **RESPONDING,
        "exchanges": EXCHANGES,
        "flagged": FLAGGED,
        "following": "How much more replies correlate with the turn answered than with those near.",
        "low": "The lower end of its 95% interval. Empty if there were too few exchanges.",
        "high": "The upper end of that interval.",
        "follows": "True if the speaker's voice follows the partner's. False means cannot tell.",
    }
    rows = [
        (
            session.folder.name,
            *(direction[name] for name in ("speaker", "partner", "exchanges", "flagged")),
            *((direction["following"] or NO_ESTIMATE)[name] for name in ("mean", "low", "high")),
            direction["follows"],
        )
        for session in sessions
        for direction in session.summary["directions"]
    ]
    return Table(columns, rows)


def _why_empty(name: str, value: dict[str, Any], z: dict[str, Any]) -> str | None:
    measure = MEASURES.get(name)
    if value["low"] is None:
        return "too few exchanges with a value"
    if measure is None or not measure.closer:
        return None if z["low"] is not None else "not set against chance"
    if measure in (*SYNCHRONY, *CONVERGENCE):
        return "one correlation, which has a p and no z"
    return "too few turns with a z" if z["low"] is None else None


def doubtful_table(sessions: Sequence[Session]) -> Table:
    columns = {
        **RECORDING,
        "role": "A role that could not be given to a voice.",
        "evidence": "What there was to go by.",
        "likeliest": "The speaker that the voices point to, if any.",
        "confidence": CONFIDENCE,
        "listen_at": "Where each speaker's longest stretch begins, in seconds.",
    }
    rows = []
    for session in sessions:
        names = dict(enumerate(session.summary["names"]))
        times = "; ".join(f"{names[s]}: {time:g}" for s, time in sorted(session.longest.items()))
        rows += [
            (
                *(session.folder.name, role["role"], role["evidence"]),
                *(names.get(role["likeliest"]), role["confidence"], times),
            )
            for _, role in session.roles
            if role["speaker"] is None
        ]
    return Table(columns, rows)


def _with_own_columns(
    columns: dict[str, str], rows: Iterable[tuple[tuple[Any, ...], dict[str, Any]]]
) -> Table:
    """Ours, then the user's scores and groups, which yield their name if it is taken."""
    rows = list(rows)
    own = list(dict.fromkeys(name for _, cells in rows for name in cells))
    names = [f"manifest_{name}" if name in columns else name for name in own]
    return Table(
        columns | dict.fromkeys(names, FROM_MANIFEST),
        [(*ours, *map(theirs.get, own)) for ours, theirs in rows],
    )
