"""Requests that are too large, too many or senseless."""

import base64
import contextlib
import http.client

import hypothesis
import pytest
import schemathesis
from websockets.exceptions import ConnectionClosed

from dashboard import limits
from dashboard.control import HostState
from dashboard.routes.feed import FULL
from processors.events import Details
from tests.dashboard.serving import TOKEN, Server, client, receive, store_session
from tests.running import PATIENCE, until

SETUP = {"names": ["A", "B"], "consent": True}
LIVE = SETUP | {"source": "browser"}


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("/api/replay", limits.UPLOAD_BYTES),
        ("/api/start", limits.START_BYTES),
        ("/api/voices/check", limits.VOICE_BYTES),
        ("/api/pause", limits.REQUEST_BYTES),
    ],
)
def test_a_body_past_its_limit_is_refused_before_any_of_it_is_sent(server, path, limit):
    with contextlib.closing(http.client.HTTPConnection(server.host, timeout=PATIENCE)) as sender:
        sender.request("POST", f"{path}?token={TOKEN}", headers={"Content-Length": limit + 1})
        answer = sender.getresponse()
        assert answer.status == 413
        assert b"limit of" in answer.read()


def test_an_upload_of_undeclared_length_is_cut_off_and_removed(server, monkeypatch):
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    answer = server.http.post(
        "/api/replay", params=SETUP | {"file": "a.wav"}, content=iter([bytes(600)] * 3)
    )
    assert answer.status_code == 413
    assert list((server.sessions / limits.UPLOADS_FOLDER).iterdir()) == []


def test_an_upload_that_is_not_audio_is_named_and_removed(server):
    answer = server.http.post("/api/replay", params=SETUP | {"file": "notes.wav"}, content=b"text")
    assert answer.status_code == 422
    assert "notes.wav" in answer.json()["detail"]
    assert str(server.sessions) not in answer.text
    assert list((server.sessions / limits.UPLOADS_FOLDER).iterdir()) == []
    assert server.told == []


def test_an_uploads_name_never_decides_where_it_goes(server, demo_clip):
    setup = SETUP | {"file": "../../escaped.wav"}
    assert server.http.post("/api/replay", params=setup, content=demo_clip.read_bytes()).is_success
    (upload,) = (server.sessions / limits.UPLOADS_FOLDER).iterdir()
    assert (server.told[0].path, server.told[0].title) == (str(upload), "escaped")
    assert upload.stat().st_mode & 0o077 == 0


def test_a_message_past_the_limit_closes_only_its_own_socket(server):
    with server.socket() as page, server.socket("microphone") as microphone:
        with pytest.raises(ConnectionClosed):
            microphone.send(bytes(limits.MESSAGE_BYTES + 1))
            microphone.recv(PATIENCE)
        server.say(HostState(phase="starting"))
        receive(page, "State", lambda state: state["phase"] == "starting")


@pytest.mark.parametrize("observer", [False, True])
def test_one_viewer_too_many_is_told_so(server, demo_rows, observer):
    store_session(server.sessions / "short", demo_rows[:3])
    token = server.invite("short") if observer else TOKEN
    with contextlib.ExitStack() as pages:
        for _ in range(limits.VIEWERS_PER_LINK if observer else limits.VIEWERS):
            receive(pages.enter_context(server.socket(token=token)), "Hello")
        with server.socket(token=token) as extra, pytest.raises(ConnectionClosed) as closed:
            extra.recv(PATIENCE)
    assert closed.value.rcvd.code == FULL


def test_an_observer_cannot_fill_the_disk_with_markers(server, monkeypatch):
    monkeypatch.setattr(limits, "MARKERS_PER_LINK", 2)
    server.say(HostState(phase="running", folder=str(server.sessions / "demo")))
    token = server.invite("demo")
    with server.socket(token=token) as socket, client(server.origin, token) as observer:
        path = f"/api/sessions/demo/markers/{receive(socket, 'Hello')['id']}"
        answers = [observer.put(path, json={"seconds": 1}).status_code for _ in range(3)]
    assert answers == [204, 204, 429]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"consent": False}, "agreed"),
        ({"keep_audio": True, "audio_expires": "2020-01-31"}, "already passed"),
        ({"names": ["A", "a"]}, "different name"),
        ({"names": ["A", " "]}, "names"),
        ({"names": ["A", "B" * 81]}, "80"),
        ({"pair": [0, 2]}, "pair"),
        ({"call_voices": 2}, "call"),
        ({"enrolment": ["../clip.wav"]}, "saved voices"),
        ({"clips": ["", "", ""]}, "more recorded voices"),
        ({"clips": ["AAA="]}, "not a recording"),
        ({"clips": ["A"]}, "clips"),
    ],
)
def test_a_senseless_start_is_refused_with_its_cause(server, change, cause):
    answer = server.http.post("/api/start", json=LIVE | change)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert server.told == []


def test_three_clips_reach_the_host_and_a_silent_one_is_refused_when_checked(server):
    silence = bytes(4 * 8 * 16_000)
    clips = [base64.b64encode(silence).decode()] * 3
    setup = LIVE | {"names": ["A", "B", "C"], "clips": clips}
    assert server.http.post("/api/start", json=setup).is_success
    assert server.told[0].clips == (silence,) * 3
    assert "under a second of speech" in server.http.post("/api/voices/check", content=silence).text


def test_a_running_session_cannot_be_restarted_corrected_or_deleted(server):
    server.say(HostState(phase="running", folder=str(server.sessions / "demo")))
    assert server.http.post("/api/start", json=LIVE).status_code == 409
    assert server.http.post("/api/sessions/demo/corrections/undo").status_code == 409
    assert server.http.delete("/api/sessions/demo").status_code == 409


def test_the_audio_cannot_be_set_to_expire_in_the_past(server):
    answer = server.http.put("/api/sessions/demo/details", json={"audio_expires": "2020-01-31"})
    assert "2020-01-31, has already passed" in answer.json()["detail"]


def test_kept_audio_is_deleted_once_its_date_has_come(tmp_path, demo_rows):
    for name, day in (("due", "2020-01-01"), ("later", "2999-01-01")):
        details = Details(time=0, recording="audio.flac", audio_expires=day)
        (store_session(tmp_path / name, [demo_rows[0], details]) / "audio.flac").write_text(name)
    with Server(tmp_path) as server:
        until(lambda: server.http.get("/api/sessions/due/audio").status_code == 404)
        assert server.http.get("/api/sessions/later/audio").text == "later"
    assert list(tmp_path.glob("*/audio.flac")) == [tmp_path / "later" / "audio.flac"]


def test_schemathesis_finds_no_server_error(tmp_path, demo_rows):
    opening = [event for event in demo_rows if event.time < 15 * 16_000]
    with Server(tmp_path) as server:
        schema = schemathesis.openapi.from_dict(server.app.openapi())
        modes = list(schemathesis.GenerationMode)
        for operation in (result.ok() for result in schema.get_all_operations()):
            cases = hypothesis.strategies.one_of(
                [operation.as_strategy(generation_mode=mode) for mode in modes]
            )

            @hypothesis.settings(
                max_examples=12,
                derandomize=True,
                deadline=None,
                database=None,
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            @hypothesis.given(case=cases, real=hypothesis.strategies.booleans())
            def attempt(case, real):
                if not (tmp_path / "short").exists():
                    store_session(tmp_path / "short", opening)
                if real and "session" in (case.path_parameters or {}):
                    case.path_parameters["session"] = "short"
                answer = case.call(server.origin, headers={"Authorization": f"Bearer {TOKEN}"})
                assert answer.status_code < 500, (case, answer.text)

            attempt()
