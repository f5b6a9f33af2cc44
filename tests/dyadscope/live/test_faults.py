"""Processes are killed, frozen and interrupted in the middle of a replay."""

import signal
import time
from contextlib import ExitStack

import psutil
import pytest

from dyadscope.live.session import MOST_FAULTS_IN_A_ROW
from processors.events import Affect, Notice, SessionEnded, TurnWords
from streamer.event import to_samples
from streamer.events import Health, Stretch, Turn
from tests.dyadscope.live.results import results, stored, stored_so_far
from tests.running import Running, run, until

FILES = {"session.db", "turns.rttm", "turns.csv", "words.csv", "measures.csv", "affect.csv"}
IMPATIENT = {"DYADSCOPE_HUNG_AFTER": "5"}

each_fault = pytest.mark.parametrize(
    "fault", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"]
)


def replaying(clip, out, *, turns, env=None):
    """A replay that has reached so many turns."""
    with ExitStack() as on_failure:
        arguments = ("replay", clip, "--speed", 10, "--exit", "--out", out, "--port", 0)
        app = on_failure.enter_context(Running(*arguments, env=env))
        app.wait_for("Replaying")
        until(lambda: len(stored_so_far(out, Turn)) >= turns)
        on_failure.pop_all()
    return app


def talk(folder):
    """Each tenth of a second of speech, with its speaker."""
    tenth = to_samples(0.1)
    return {
        (stretch.speaker, moment)
        for stretch in stored(folder, Stretch)
        for moment in range(stretch.start // tenth, stretch.end // tenth)
    }


def gone(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(processes) == 4
    return all(map(ended, processes))


@each_fault
def test_processors_and_the_server_come_back_and_nothing_differs(
    demo_clip, undisturbed, tmp_path, fault
):
    with replaying(demo_clip, tmp_path, turns=5, env=IMPATIENT) as app:
        for child in [app.child(role) for role in ("server", "acoustic", "neural")]:
            child.send_signal(fault)
        assert app.wait() == 0, app.output
    assert results(stored(app.folder)) == results(stored(undisturbed))
    assert sum("was restarted" in notice.text for notice in stored(app.folder, Notice)) == 3


@each_fault
def test_hearing_comes_back_with_no_gap_and_knows_the_voices(
    demo_clip, undisturbed, tmp_path, fault
):
    with replaying(demo_clip, tmp_path, turns=8, env=IMPATIENT) as app:
        app.child("hearing").send_signal(fault)
        assert app.wait() == 0, app.output
    assert not [h for h in stored(app.folder, Health) if h.condition == "interrupted"]
    turns = stored(app.folder, Turn)
    assert [turn.id for turn in turns] == list(range(len(turns)))
    assert [words.turn for words in stored(app.folder, TurnWords)] == turns
    assert sum("interrupted" in turn.flags for turn in turns) <= 1
    heard, expected = (talk(folder) for folder in (app.folder, undisturbed))
    assert len(heard ^ expected) < 0.05 * len(expected)


def test_hearing_killed_before_its_first_label_changes_nothing(demo_clip, undisturbed, tmp_path):
    with replaying(demo_clip, tmp_path, turns=0) as app:
        time.sleep(0.4)  # four seconds of the clip, all of them held back
        app.child("hearing").kill()
        assert app.wait() == 0, app.output
    assert results(stored(app.folder)) == results(stored(undisturbed))


def test_a_part_that_keeps_failing_is_left_out_and_the_rest_go_on(demo_clip, undisturbed, tmp_path):
    with replaying(demo_clip, tmp_path, turns=3) as app:
        killed = []
        while len(killed) <= MOST_FAULTS_IN_A_ROW:
            (child,) = until(lambda: set(app.children("acoustic")) - set(killed))
            child.kill()
            killed.append(child)
        assert app.wait() == 1
    assert "keeps failing" in app.lines[-1]
    for kind in (Turn, Affect):
        assert stored(tmp_path / "clip", kind) == stored(undisturbed, kind)


def test_a_frozen_host_carries_on_when_it_thaws(demo_clip, undisturbed, tmp_path):
    with replaying(demo_clip, tmp_path, turns=5, env=IMPATIENT) as app:
        app.process.suspend()
        time.sleep(6)  # long enough to blame the others, if it counted the time that it lost
        app.process.resume()
        assert app.wait() == 0, app.output
    assert results(stored(app.folder)) == results(stored(undisturbed))
    assert not stored(app.folder, Notice)


def test_ctrl_c_saves_the_session_and_leaves_no_process(demo_clip, tmp_path):
    with replaying(demo_clip, tmp_path, turns=3) as app:
        children = app.process.children(recursive=True)
        assert app.interrupt() == 0, app.output
        assert gone(children)
    assert "Traceback" not in app.output
    assert {path.name for path in app.folder.iterdir()} >= FILES | {"summary.json"}
    assert [event.reason for event in stored(app.folder, SessionEnded)] == ["stopped"]
    assert [words.turn for words in stored(app.folder, TurnWords)] == stored(app.folder, Turn)


def test_ctrl_c_while_starting_leaves_nothing(demo_clip, tmp_path):
    with Running("replay", demo_clip, "--out", tmp_path, "--port", 0) as app:
        until(lambda: len(app.process.children()) == 4)
        children = app.process.children()
        app.interrupt()
        until(lambda: gone(children))
    assert "Traceback" not in app.output
    assert not list(tmp_path.glob("*/session.db"))


def test_killing_the_parent_leaves_no_orphan_and_a_session_that_opens(demo_clip, tmp_path):
    with replaying(demo_clip, tmp_path / "out", turns=3) as app:
        children = app.process.children(recursive=True)
        published = stored_so_far(tmp_path / "out", Turn)
        app.process.kill()
        until(lambda: gone(children))
    folder = tmp_path / "out" / "clip"
    assert stored(folder, Turn)[: len(published)] == published
    assert run("export", folder, "--out", tmp_path / "export").returncode == 0
    assert (tmp_path / "export" / "turns.csv").read_text().count("\n") > len(published)


def test_two_sessions_at_once_do_not_disturb_each_other(demo_clip, undisturbed, tmp_path):
    arguments = ("replay", demo_clip, "--speed", "max", "--exit", "--out", tmp_path)
    with Running(*arguments) as one, Running(*arguments) as other:
        assert (one.wait(), other.wait()) == (0, 0), one.output + other.output
    assert {one.folder.name, other.folder.name} == {"clip", "clip-2"}
    assert results(stored(one.folder)) == results(stored(other.folder))
    assert results(stored(one.folder)) == results(stored(undisturbed))


def test_a_full_disk_is_reported_and_corrupts_nothing(demo_clip, tmp_path):
    with replaying(demo_clip, tmp_path, turns=3) as app:
        published = stored_so_far(tmp_path, Turn)
        app.process.rlimit(psutil.RLIMIT_FSIZE, (1, 1))
        assert app.wait() == 1
    assert "Traceback" not in app.output
    assert "disk" in app.lines[-1]
    assert stored(tmp_path / "clip", Turn)[: len(published)] == published
