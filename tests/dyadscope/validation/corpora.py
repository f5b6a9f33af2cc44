"""Analysed corpora with known answers, built from features."""

import csv

from msgspec.structs import replace

from dyadscope import wiring
from dyadscope.dialogues.features import build_words
from dyadscope.settings import change, load_settings
from processors import entrainment
from processors.events import SessionEnded
from processors.store.database import SessionStore
from streamer.events import Stretch
from streamer.stage import Chain

ROLES = ("therapist", "client")
FOLLOWING, LEADING = "client after therapist", "therapist after client"


def write_session(folder, seed, strength, *, exchanges=80, one_room=True, roles=ROLES, **measuring):
    """The client follows the therapist with this strength. Of three, two follow the last."""
    settings = change(
        load_settings(speakers=roles),
        ced={"enabled": False},
        affect={"enabled": False},
        entrainment=measuring,
    )
    scenario = "follows" if len(roles) == 2 else "third"
    words = build_words(seed, scenario=scenario, strength=strength, exchanges=exchanges)
    if not one_room:
        words = with_a_stranger(words, build_words(10_000 + seed, exchanges=3 * exchanges))
    turns = [event.turn for event in words]
    stretches = [
        Stretch(time=t.time, speaker=t.speaker, start=t.start, end=t.end, turn=t.id) for t in turns
    ]
    stages = entrainment.stages(settings.entrainment)
    for stage in stages[1:]:
        stage.preview(words)
    with SessionStore.create(folder) as store:
        opening = wiring.describe_session(settings, title=folder.name, mode="analyze", causal=False)
        ended = SessionEnded(time=turns[-1].end, reason="finished")
        store.append(
            "analyze", [*opening, *stretches, *turns, *words, *Chain(stages).run(words), ended]
        )


def with_a_stranger(events, others):
    """The voices of one built dialogue are steadily alike, so the client's comes from another."""
    theirs = (word.features for e in others if e.turn.speaker for word in e.words)
    return [
        replace(e, words=[replace(word, features=next(theirs)) for word in e.words])
        if e.turn.speaker
        else e
        for e in events
    ]


def write_manifest(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_corpus(folder, strengths, *, first_seed=0, columns=lambda number: {}, **options):
    """One dyad for each strength, with six therapists among them. Returns the manifest."""
    rows = []
    for number, strength in enumerate(strengths):
        name = f"s{number:02}"
        write_session(folder / name, first_seed + number, strength, **options)
        ids = {"therapist_id": f"t{number % 6}", "client_id": f"c{number}"}
        ids |= {f"{role}_speaker": role for role in ROLES}
        rows.append({"path": f"{name}.wav", "folder": name} | ids | columns(number))
    return write_manifest(folder / "manifest.csv", rows)


def table(folder, name, **only):
    """The rows of a written table that have these values, with numbers as numbers."""

    def parsed(cell):
        try:
            return float(cell)
        except ValueError:
            return cell or None

    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        rows = [{column: parsed(x) for column, x in row.items()} for row in csv.DictReader(file)]
    return [row for row in rows if only.items() <= row.items()]
