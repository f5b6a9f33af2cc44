"""The websockets: every event once and in order, whatever the connections do."""

import contextlib
import json
import socket as sockets

import msgspec
import numpy as np
import pytest

from dashboard.control import BrowserAudio, HostState, Listen, Stored
from dashboard.routes.microphone import HEADER
from dashboard.tail import HOST_KINDS
from processors.events import Notice
from processors.store.database import SessionStore
from streamer.events import Audio
from tests.dashboard.serving import receive
from tests.running import PATIENCE, until


@pytest.fixture
def running(server):
    """Stores events in a running session and announces them, as the host does."""
    with SessionStore.create(server.sessions / "live") as store:
        server.say(HostState(phase="running", folder=str(store.folder), source="browser"))

        def publish(events):
            store.append("test", events)
            server.say(Stored(time=events[-1].time))

        yield publish


def read(socket, count):
    """The next `count` events, and the message that brought the last of them."""
    events = []
    while len(events) < count:
        rows = receive(socket, "Rows")
        events += rows["events"]
    return events, rows


def as_sent(events):
    return json.loads(msgspec.json.encode([e for e in events if isinstance(e, HOST_KINDS)]))


def test_a_late_page_gets_the_history_and_a_dropped_one_resumes(server, running, demo_rows):
    third = len(demo_rows) // 3
    running(demo_rows[:third])
    with server.socket() as socket:
        first, rows = read(socket, len(as_sent(demo_rows[:third])))
    running(demo_rows[third : 2 * third])
    with server.socket(f"ws?after={rows['cursor']}&edition={rows['edition']}") as socket:
        running(demo_rows[2 * third :])
        rest, rows = read(socket, len(as_sent(demo_rows[third:])))
    assert first + rest == as_sent(demo_rows)
    assert not rows["reset"]


def test_a_page_that_missed_a_correction_is_told_to_start_again(server):
    with server.socket("ws?session=demo") as socket:
        rows = receive(socket, "Rows", lambda rows: not rows["more"])
    server.http.post("/api/sessions/demo/corrections/exclude", json={"start": 10, "end": 30})
    place = f"after={rows['cursor']}&edition={rows['edition']}"
    with server.socket(f"ws?session=demo&{place}") as socket:
        again = receive(socket, "Rows")
    assert again["reset"]
    assert again["events"][0]["kind"] == "SessionStarted"


def test_a_stalled_page_delays_nobody_and_loses_nothing(server, running, demo_rows):
    narrow = sockets.socket()
    narrow.setsockopt(sockets.SOL_SOCKET, sockets.SO_RCVBUF, 4096)
    address, port = server.host.split(":")
    narrow.connect((address, int(port)))
    # Far more than the buffers between the server and the stalled page can hold.
    notices = [Notice(time=number, text="x" * 2**19) for number in range(40)]
    with server.socket(sock=narrow, max_queue=1) as stalled, server.socket() as lively:
        running(demo_rows[:1])
        read(lively, 1)
        for notice in notices:
            running([notice])
            assert read(lively, 1)[0][0]["time"] == notice.time
        assert [event["time"] for event in read(stalled, 41)[0][1:]] == list(range(40))


def test_malformed_messages_stop_nothing(server, running, demo_rows):
    sound = np.full(8, 0.25, "<f4").tobytes()
    rubbish = [
        *("", "{", '{"kind": "Stop"}', b"", b"\xff" * 7, HEADER.pack(48_000, 1, 0, 1)),
        *(HEADER.pack(0, 1, 0, 1) + sound, HEADER.pack(48_000, 1, 0, 0) + sound),
        *(HEADER.pack(48_000, 1, 0, 3) + sound, HEADER.pack(48_000, 1, 2**63, 1) + sound),
    ]
    with server.socket() as page, server.socket("microphone") as microphone:
        for message in rubbish:
            page.send(message)
            microphone.send(message)
        microphone.send(HEADER.pack(48_000, 1, 0, 1) + np.array([np.nan, np.inf], "<f4").tobytes())
        running(demo_rows[:1])
        assert read(page, 1)[0][0]["kind"] == "SessionStarted"
        (heard,) = until(lambda: server.told)
    assert isinstance(heard, BrowserAudio)
    assert heard.samples.tolist() == [[0, 1]]


def test_only_an_observer_who_may_hear_gets_sound(server, running, demo_rows):
    running(demo_rows[:1])
    tokens = [server.invite("live", hears=hears) for hears in (False, True)]
    with server.socket(token=tokens[0]) as deaf, server.socket(token=tokens[1]) as hearing:
        deaf.send("listen")
        hearing.send("listen")
        until(lambda: server.told == [Listen(wanted=True)])
        server.say(Audio(time=2, samples=np.array([[0.5, -0.5]], np.float32)))
        while isinstance(sound := hearing.recv(PATIENCE), str):
            pass
        assert np.frombuffer(sound, "<i2").tolist() == [16383, -16383]
        running([Notice(time=2, text="after the sound")])
        while "after the sound" not in (message := deaf.recv(PATIENCE)):
            assert isinstance(message, str)
    until(lambda: server.told[-1] == Listen(wanted=False))


def test_the_host_sees_who_is_watching(server):
    token = server.invite("demo")
    with server.socket() as host, contextlib.ExitStack() as observer:
        observer.enter_context(server.socket(token=token))
        state = receive(host, "State", lambda state: state["observers"][0]["watching"])
        assert state["observers"][0]["name"] == "Supervisor"
        observer.close()
        receive(host, "State", lambda state: not state["observers"][0]["watching"])
