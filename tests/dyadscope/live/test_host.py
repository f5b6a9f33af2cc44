"""The host on its own: a computer that sleeps, and processes that fall behind."""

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
from processors.events import Notice, SessionEnded
from streamer.event import to_seconds
from streamer.events import Health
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
