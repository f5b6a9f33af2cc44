"""The host on its own: a computer that sleeps."""

import time
from contextlib import closing
from pathlib import Path

import numpy as np

from dashboard.control import Start
from dyadscope.live.host import Host
from dyadscope.live.wire import Serving
from dyadscope.settings import Settings, change
from processors.events import Notice, SessionEnded
from streamer.event import to_seconds
from streamer.events import Health
from tests.dyadscope.live.results import stored
from tests.running import until


def test_sleeping_is_reported_and_leaves_a_short_marked_gap(tmp_path, monkeypatch):
    settings = change(Settings(), ced={"enabled": False}, affect={"enabled": False})
    hiss = np.random.default_rng(0).normal(0, 0.01, (1, 16_000)).astype(np.float32)
    with closing(Host(settings, Serving(token="token", sessions=str(tmp_path), port=0))) as host:

        def step_until(phase):
            until(lambda: host.step() or host.state.phase == phase)

        def hear(stream):
            source = host.session.plan.source
            source.receive(hiss, 16_000, stream=stream, offset=0, now=time.time())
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
