import pytest
from msgspec.structs import replace

from dashboard.report import render_report
from dyadscope import wiring
from dyadscope.dialogues.features import build_words
from dyadscope.settings import load_settings
from processors import entrainment
from processors.events import Affect, Names, Readings, SessionEnded, TurnWords
from processors.store import corrections
from processors.store.database import SessionBusyError, SessionStore
from processors.store.events import EXCLUDED
from processors.store.export import export_session
from processors.store.library import annotate
from processors.store.provenance import quality
from processors.summary import summarise
from streamer.errors import DyadscopeError
from streamer.event import to_samples
from streamer.events import Stretch, Turn
from streamer.floor import link
from streamer.stage import Chain
from tests.sessions import read_rows, store_session


def events(folder, *kinds, revision=None):
    with SessionStore(folder) as store:
        return store.events(*kinds, revision=revision)


def by_measure(events):
    return {(e.turn, r.measure): r for e in events if isinstance(e, Readings) for r in e.readings}


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def test_a_correction_that_changes_nothing_recomputes_the_same_numbers(folder):
    export_session(folder)
    before = files(folder)
    corrections.reassign(folder, 6, events(folder, Turn)[6].speaker)
    assert files(folder) == before


def test_a_reassigned_turn_is_measured_as_if_it_had_been_heard_so(folder):
    original = events(folder, Turn)
    other = 1 - original[10].speaker
    corrections.reassign(folder, 10, other)

    turns = events(folder, Turn)
    assert [(t.speaker, t.partner) for t in turns[10:12]] == [(other, None)] * 2
    assert {s.speaker for s in events(folder, Stretch) if s.turn == 10} == {other}
    heard = events(folder, Stretch, Turn, TurnWords)
    afresh = by_measure(Chain(entrainment.stages(entrainment.EntrainmentSettings())).run(heard))
    now, before = (by_measure(events(folder, Readings, revision=r)) for r in (None, 0))
    assert {key: reading for key, reading in now.items() if key[1] != "ced"} == afresh
    assert now[14, "proximity"] != before[14, "proximity"]
    assert {turn: r.stale for (turn, name), r in now.items() if name == "ced"} == {
        turn.id: turn.id > 10 for turn in turns if turn.partner is not None
    }
    affect, affect_before = (events(folder, Affect, revision=r) for r in (None, 0))
    assert affect[:10] == affect_before[:10]
    assert affect[10].speaker == other
    assert affect[12].probabilities != affect_before[12].probabilities
    assert events(folder, Turn, revision=0) == original


def test_an_excluded_stretch_leaves_every_table_and_nothing_responds_across_it(folder):
    turns = events(folder, Turn)
    start, end = turns[7].start + to_samples(1), turns[8].end
    corrections.exclude(folder, start, end)

    revised = events(folder, Turn)
    assert revised[7].end <= start
    assert EXCLUDED in revised[8].flags
    assert revised[9].partner is None
    words = [word for event in events(folder, TurnWords) for word in event.words]
    assert all(s.end <= start or s.start >= end for s in (*words, *events(folder, Stretch)))
    for name in ("turns", "words", "measures", "affect"):
        assert "8" not in {row["turn"] for row in read_rows(folder / f"{name}.csv")}
    before, after = (
        next(event for event in events(folder, Affect, revision=revision) if event.turn == 7)
        for revision in (0, 1)
    )
    assert before.cues and before.probabilities
    assert (after.cues, after.probabilities) == (None, None)


def test_excluding_every_flagged_turn_leaves_no_fault(tmp_path, demo_events):
    faulty = [
        replace(e, flags=("clipping",)) if isinstance(e, Turn) and e.id < 10 else e
        for e in demo_events
    ]
    folder = store_session(tmp_path / "s", faulty)
    with SessionStore(folder) as store:
        assert "many flagged turns" in quality(store).problems
    corrections.exclude(folder, 0, events(folder, Turn)[9].end)
    with SessionStore(folder) as store:
        assert not quality(store).flagged_turns
        assert "many flagged turns" not in quality(store).problems


def test_ced_has_no_session_score_once_part_of_it_is_outdated(folder):
    late = events(folder, Turn)[-5]
    corrections.exclude(folder, late.start, late.start + to_samples(0.5))
    with SessionStore(folder) as store:
        measures = summarise(store)["directions"][0]["measures"]
    assert measures["ced"] == {"value": None, "z": None, "p": None, "stale": True}
    assert measures["proximity"]["z"]
    assert "<td>outdated by a correction</td>" in render_report(folder)


def test_a_chosen_pair_follows_its_names_when_they_are_swapped(tmp_path):
    def session(name, names):
        settings = load_settings(speakers=names, pair="Ann,Cy")
        words, previous = [], None
        for event in build_words(0, scenario="third", exchanges=60):
            previous = link(event.turn, previous, settings.hearing)
            words.append(replace(event, turn=previous))
        turns = [event.turn for event in words]
        measured = Chain(entrainment.stages(settings.entrainment)).run(words)
        with SessionStore.create(tmp_path / name) as store:
            opening = wiring.describe_session(settings, title=name, mode="live")
            ended = SessionEnded(time=turns[-1].time, reason="stopped")
            store.append("test", [*opening, *turns, *words, *measured, ended])
        return tmp_path / name

    def found(folder):
        with SessionStore(folder) as store:
            summary = summarise(store)
        return summary["pairs"], [d["measures"]["proximity"] for d in summary["directions"]]

    swapped, right = session("swapped", "Ann,Bo,Cy"), session("right", "Bo,Ann,Cy")
    first = found(swapped)
    annotate(swapped, Names(time=0, names=("Bo", "Ann", "Cy")))
    assert first != found(swapped) == found(right)
    annotate(swapped, Names(time=0, names=("P", "Q", "R")))
    assert found(swapped)[0][0]["speakers"] == ["Q", "R"]
    annotate(swapped, Names(time=0, names=("Q", "P", "R")))
    assert found(swapped)[1] == first[1]


def test_undo_and_restore_bring_back_earlier_files(folder):
    export_session(folder)
    original = files(folder)
    corrections.reassign(folder, 3, 0)
    once = files(folder)
    corrections.exclude(folder, 0, to_samples(1000))
    assert read_rows(folder / "measures.csv") == []
    corrections.undo(folder)
    assert files(folder) == once != original
    corrections.restore(folder)
    assert files(folder) == original
    with SessionStore(folder) as store:
        assert (store.revision, corrections.corrections(store)) == (4, ())


def test_turns_on_either_side_of_a_pause_stay_unlinked(tmp_path, demo_events):
    paused = [
        replace(e, partner=None) if isinstance(e, Turn) and e.id == 5 else e for e in demo_events
    ]
    folder = store_session(tmp_path / "paused", paused, seconds=40)
    corrections.reassign(folder, 1, 0)
    assert events(folder, Turn)[5].partner is None


def test_impossible_corrections_are_refused(folder):
    for turn, speaker in ((9999, 0), (0, 5)):
        with pytest.raises(DyadscopeError, match="has no"):
            corrections.reassign(folder, turn, speaker)
    with pytest.raises(DyadscopeError, match="must end after"):
        corrections.exclude(folder, 5, 5)
    with SessionStore(folder) as running:
        running.claim()
        with pytest.raises(SessionBusyError):
            corrections.reassign(folder, 0, 1)
