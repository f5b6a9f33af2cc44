"""Where a session's figures came from, and how far its signal can be trusted."""

from collections import Counter
from typing import Any

import msgspec

from processors.events import AffectModel, Notice, SessionEnded
from processors.store.database import FORMAT_VERSION, SessionStore
from processors.store.events import EXCLUDED, Origin, Revision, Roles
from processors.store.names import speaker_names
from processors.store.tables import kind_of, seconds
from streamer.event import to_samples
from streamer.events import Stretch, Turn
from streamer.health import SNR_FLOOR

LEAST_SPEECH = to_samples(60)
"""With less speech than this from a second speaker, hardly a measure gets a `z`."""
MOST_FLAGGED = 0.25
NAME_BOTH = (
    "If two people spoke, they sounded too alike: name both before you start, "
    "and less evidence is needed to part them."
)


class Quality(msgspec.Struct, frozen=True, kw_only=True):
    problems: list[str]
    snr_db: float | None
    speech_seconds: float
    flagged_turns: dict[str, int]
    """How many turns each fault in the signal touched."""
    aligned_share: float | None
    damage: str | None


def quality(store: SessionStore) -> Quality:
    origin = store.latest(Origin) or Origin(time=0, fingerprint="", snr_db=None)
    turns = [turn for turn in store.events(Turn) if EXCLUDED not in turn.flags]
    speech: Counter[int] = Counter()
    for stretch in store.events(Stretch):
        speech[stretch.speaker] += stretch.end - stretch.start
    problems = {
        "low SNR": origin.snr_db is not None and origin.snr_db < SNR_FLOOR,
        "no speech": not speech,
        "one voice": len(speech) == 1,
        "little speech": sum(amount >= LEAST_SPEECH for amount in speech.values()) < 2,
        "many flagged turns": sum(bool(t.flags) for t in turns) > MOST_FLAGGED * len(turns),
        "damaged file": origin.damage is not None,
    }
    return Quality(
        problems=[problem for problem, found in problems.items() if found],
        snr_db=origin.snr_db,
        speech_seconds=seconds(speech.total()),
        flagged_turns=Counter(flag for turn in turns for flag in turn.flags),
        aligned_share=origin.aligned_share,
        damage=origin.damage,
    )


def too_few_voices(store: SessionStore, *, remedy: bool = True) -> str | None:
    """Why a session has nobody to compare, if it has not, and what may help."""
    voices = {stretch.speaker for stretch in store.events(Stretch)}
    if not voices:
        return "No speech was heard, so there is nothing to measure."
    if len(voices) == 1:
        reason = "Only one voice was heard, so there is no entrainment to measure."
        return f"{reason} {NAME_BOTH}" if remedy and _counted_unaided(store) else reason
    return None


def _counted_unaided(store: SessionStore) -> bool:
    hearing = store.started.settings["hearing"]
    given = hearing["voices"] or hearing["channels"] or hearing["call_voices"]
    return not given and len(hearing["enrolment"]) < 2


def provenance(store: SessionStore) -> dict[str, Any]:
    """The opening of `summary.json`, as plain values."""
    started, ended = store.started, store.latest(SessionEnded)
    last = ended or store.latest(Turn)
    roles, revision = store.latest(Roles), store.latest(Revision)
    word_unit, setting = kind_of(store)
    affect = store.latest(AffectModel)
    return msgspec.to_builtins(
        {
            "title": started.title,
            "names": speaker_names(store),
            "seconds": seconds(last.time) if last else 0.0,
            "setting": setting,
            "word_unit": word_unit,
            "synthetic": started.synthetic,
            "quality": quality(store),
            "provenance": {
                "id": started.id,
                "started": started.started,
                "mode": started.mode,
                "causal": started.causal,
                "ended": ended.reason if ended else None,
                "version": started.version,
                "format": FORMAT_VERSION,
                "revision": store.revision,
                "corrections": revision.corrections if revision else (),
                "pooled_axes": bool(revision and revision.profiles),
                "roles": roles.roles if roles else (),
                "notices": [notice.text for notice in store.events(Notice)],
                "affect_model": affect,
                "settings": _without_names(started.settings),
                "models": started.models,
            },
        }
    )


def _without_names(settings: dict[str, Any]) -> dict[str, Any]:
    """A session that is renamed for sharing must not give away the names that it began with."""
    session = {key: value for key, value in settings["session"].items() if key != "names"}
    hearing = settings["hearing"] | {"enrolment": len(settings["hearing"].get("enrolment", ()))}
    return settings | {"session": session, "hearing": hearing}
