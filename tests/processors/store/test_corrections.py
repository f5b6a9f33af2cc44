import pytest
from msgspec.structs import replace

from processors import entrainment
from processors.events import Affect, Readings, TurnWords
from processors.store import corrections
from processors.store.database import SessionBusyError, SessionStore
from processors.store.events import EXCLUDED
from processors.store.export import export_session
from streamer.errors import DyadscopeError
from streamer.event import to_samples
from streamer.events import Stretch, Turn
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
