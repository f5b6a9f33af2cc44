"""The host on its own: a computer that sleeps, and processes that fall behind."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from dashboard.control import Start
from dyadscope.live.host import Host
from dyadscope.live.wire import Serving
from dyadscope.settings import Settings, change
from processors.events import Marker, Notice, SessionEnded
from streamer.event import to_samples, to_seconds
from streamer.events import Health
from streamer.sources.file import read_clip
from tests.dyadscope.live.results import stored
from tests.running import until

HISS = np.random.default_rng(0).normal(0, 0.01, (1, 16_000)).astype(np.float32)


def new_host(sessions):
    settings = change(Settings(), ced={"enabled": False}, affect={"enabled": False})
    return Host(settings, Serving(token="token", sessions=str(sessions), port=0))


def test_sleeping_is_reported_and_leaves_a_short_marked_gap(tmp_path, monkeypatch):
    with closing(new_host(tmp_path)) as host:

        def step_until(phase):
            until(lambda: host.step() or host.state.phase == phase)

        def hear(stream):
            source = host.session.plan.source
            source.receive(HISS, 16_000, stream=stream, offset=0, now=time.time())
            host.step()

        host.start(Start(source="browser"))
        step_until("running")
        hear(stream=1)
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 3600)
        host.step()
        hear(stream=2)
        host.stop()
        step_until("ended")
    folder = Path(host.state.folder)
    (notice,) = stored(folder, Notice)
    assert "slept or stalled for 36" in notice.text
    assert [h.active for h in stored(folder, Health) if h.condition == "unplugged"] == [True, False]
    assert 15 < to_seconds(stored(folder, SessionEnded)[0].time) < 30


MARKERS = [("moved", 500), ("moved", 20), ("mistyped", 9000)]


@pytest.mark.parametrize("keep_audio", [True, False])
def test_continuing_after_a_long_silence_overwrites_no_sound_and_no_marked_moment(
    tmp_path, keep_audio
):
    def hear(request, *, seconds, markers=()):
        host.start(request)
        until(lambda: host.step() or host.state.phase == "running")
        for offset in range(0, to_samples(seconds), 16_000):
            host.session.plan.source.receive(HISS, 16_000, stream=1, offset=offset, now=time.time())
            host.step()
        host.session.publish(
            [Marker(time=to_samples(at), id=id, text="", author="") for id, at in markers]
        )
        host.stop()
        until(lambda: host.step() or host.state.phase == "ended")
        return Path(host.state.folder)

    with closing(new_host(tmp_path)) as host:
        folder = hear(Start(source="browser", keep_audio=keep_audio), seconds=40, markers=MARKERS)
        before = read_clip(folder / "audio.flac") if keep_audio else None
        with closing(sqlite3.connect(folder / "session.db")) as database, database:
            database.execute("DELETE FROM events WHERE kind = 'SessionEnded'")  # as after a kill
        hear(Start(source="browser", resume=str(folder)), seconds=2)
    ended = to_seconds(stored(folder, SessionEnded)[0].time)
    assert ended == pytest.approx(40 + 2 if keep_audio else 20 + 5 + 2, abs=0.3)
    if keep_audio:
        after = read_clip(folder / "audio.flac")
        assert to_seconds(len(after)) == ended
        assert np.abs(after[: len(before)] - before).max() < 1e-4


def hearing_process():
    (process,) = [p for p in psutil.Process().children() if p.cmdline()[-1:] == ["hearing"]]
    return process


def test_a_part_that_falls_behind_sheds_sound_and_says_so(tmp_path):
    with closing(new_host(tmp_path)) as host:
        host.start(Start(source="browser"))
        until(lambda: host.step() or host.state.phase == "running")
        hearing_process().suspend()
        for second in range(75):
            source = host.session.plan.source
            source.receive(HISS, 16_000, stream=1, offset=16_000 * second, now=time.time())
            host.step()
        hearing_process().resume()
        host.stop()
        until(lambda: host.step() or host.state.phase == "ended")
    folder = Path(host.state.folder)
    (notice,) = stored(folder, Notice)
    assert "fell a minute behind" in notice.text
    began, ended = [h.time for h in stored(folder, Health) if h.condition == "dropped"]
    assert 20 < to_seconds(ended - began) < 32
    assert to_seconds(stored(folder, SessionEnded)[0].time) == pytest.approx(75, abs=0.1)


def test_a_process_that_dies_before_it_reads_its_clips_is_only_a_failed_start(tmp_path):
    with closing(new_host(tmp_path)) as host:
        host.start(Start(source="browser", clips=(np.tile(HISS, 10).tobytes(),) * 2))
        hearing_process().kill()
        until(lambda: host.step() or host.state.phase == "failed")
        assert "stopped, so the session had to end" in host.state.message
