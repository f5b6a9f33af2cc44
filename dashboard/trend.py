"""One measure over a client's sessions: a series for each person, and what sets sessions apart."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from processors.catalogue import MEASURES
from processors.entrainment.session import OF_ONE_SPEAKER, WINDOWED
from processors.events import OUTDATED
from processors.store.database import SessionStore
from processors.store.export import summary_of
from processors.store.library import Listing
from processors.store.names import distinct

Summary = dict[str, Any]


class Column(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    started: str
    mode: str
    setting: str
    doubtful_roles: bool
    method: str
    """How it was measured, in the respects in which the sessions differ."""


class Cell(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A mean z with its interval, or else why there is none."""

    mean: float | None = None
    low: float | None = None
    high: float | None = None
    missing: str | None = None


class Series(msgspec.Struct, frozen=True, kw_only=True):
    speaker: str
    partner: str | None
    cells: list[Cell | None]
    """By session; None where these people were not there, or were not the measured pair."""


class Trend(msgspec.Struct, frozen=True, kw_only=True):
    sessions: list[Column]
    series: list[Series]


def trend_of(listings: Iterable[Listing], measure: str) -> Trend:
    readable = [listing for listing in listings if not listing.problem]
    summaries = [_summary(listing) for listing in readable]
    spellings: dict[str, str] = {}
    cells: dict[tuple[str, ...], dict[int, Cell]] = {}
    for place, summary in enumerate(summaries):
        # Case is ignored between sessions, but two speakers of one session are two people.
        names = summary["names"]
        people = dict(zip(names, distinct(name.casefold() for name in names), strict=True))
        for name, person in people.items():
            spellings.setdefault(person, name)
        for who, cell in _cells(summary, measure):
            cells.setdefault(tuple(people[name] for name in who), {})[place] = cell
    methods = _differences([_method(summary, measure) for summary in summaries])
    return Trend(
        sessions=[
            Column(
                title=listing.title,
                started=listing.started,
                mode=listing.mode,
                setting=listing.setting,
                doubtful_roles=listing.doubtful_roles,
                method=method,
            )
            for listing, method in zip(readable, methods, strict=True)
        ],
        series=[
            Series(
                speaker=spellings[speaker],
                partner=spellings[partner[0]] if partner else None,
                cells=[own.get(place) for place in range(len(summaries))],
            )
            for (speaker, *partner), own in cells.items()
        ],
    )


def _summary(listing: Listing) -> Summary:
    with SessionStore(listing.folder) as store, store.snapshot():
        return summary_of(store)


def _cells(summary: Summary, measure: str) -> Iterator[tuple[tuple[str, ...], Cell]]:
    """Each speaker or direction that could have a score, whether or not it has one."""
    family = MEASURES[measure].family
    sides: dict[tuple[str, ...], dict[str, Any]]
    if family in OF_ONE_SPEAKER:
        sides = {(each["name"],): each["measures"] for each in summary["speakers"]}
    else:
        pairs = [pair["speakers"] for pair in summary["pairs"]]
        sides = {who: {} for one, other in pairs for who in ((one, other), (other, one))}
        sides |= {(d["speaker"], d["partner"]): d["measures"] for d in summary["directions"]}
    for who, measures in sides.items():
        score = measures.get(measure, {})
        if score.get("stale"):
            yield who, Cell(missing=OUTDATED)
        elif (z := score.get("z")) and z["low"] is not None:
            yield who, Cell(mean=z["mean"], low=z["low"], high=z["high"])
        elif family == "ced" and "ced" not in summary["provenance"]["models"]:
            yield who, Cell(missing="not measured")
        else:
            yield who, Cell(missing="not enough speech")


def _method(summary: Summary, measure: str) -> dict[str, str]:
    """What decides the measure's values besides the speech, in words, by subject."""
    origin, family = summary["provenance"], MEASURES[measure].family
    settings = origin["settings"]
    hearing, pca = settings["hearing"], settings["entrainment"]
    method = {
        "hindsight": "measured as heard" if origin["causal"] else "measured with hindsight",
        "silence": f"turns closed by {hearing['long_silence']:g} s of silence",
        "monologue": f"monologues cut after {hearing['monologue_piece']:g} s",
    }
    if family == "ced":
        if model := origin["models"].get("ced"):
            method["model"] = f"CED model {model[:8]}"
    elif unit := summary["word_unit"]:
        by = f" ({settings['words']['recogniser']})" if unit == "recognised" else ""
        method["words"] = f"{unit} words{by}"
    if family in WINDOWED:
        age = f"up to {pca['stale_after']:g} s old" if pca["stale_after"] else "of any age"
        pooled = origin["pooled_axes"] or any(pca["profiles"])
        method |= {
            "window": f"windows of {pca['window_words']} words",
            "edges": f"windows that {'keep' if pca['whole_turns'] else 'cut'} turns",
            "age": f"windows {age}",
            "axes": f"global axes from {'several sessions' if pooled else 'this session'}",
        }
    return method


def _differences(methods: Sequence[dict[str, str]]) -> list[str]:
    """Each method, without what all of them share."""
    first: dict[str, str] = {}
    varied = {
        subject
        for method in methods
        for subject, words in method.items()
        if first.setdefault(subject, words) != words
    }
    return [", ".join(words for key, words in each.items() if key in varied) for each in methods]
