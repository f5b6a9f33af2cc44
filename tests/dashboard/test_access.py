"""Who may do what, on every route that there is."""

import re
import shutil

import pytest
from msgspec.structs import replace
from websockets.exceptions import ConnectionClosed, InvalidStatus

from dashboard.control import HostState
from dashboard.routes.feed import REVOKED
from dyadscope import demo
from processors.events import Details, Marker, Names, Notice
from processors.store.database import SessionStore
from processors.store.library import annotate
from processors.store.tables import current_markers
from tests.dashboard.serving import TICKET, TOKEN, client, receive, store_session

FOR_OBSERVERS = {
    ("PUT", "/api/sessions/demo/markers/0"),
    ("GET", "/api/sessions/demo/turns/0"),
}


def api_routes(server):
    return [
        (method.upper(), re.sub(r"{\w+}", "0", path.replace("{session}", "demo")))
        for path, methods in server.app.openapi()["paths"].items()
        for method in methods
    ]


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1], TOKEN + "x"])
def test_every_route_and_websocket_needs_the_token(server, token):
    others = [("GET", path) for path in ("/", "/static/main.js", "/openapi.json", "/nowhere")]
    routes = [*api_routes(server), *others]
    with client(server.origin, token) as stranger:
        answers = {stranger.request(method, path).status_code for method, path in routes}
    assert len(routes) > 20
    assert answers == {401}
    for path in ("ws", "microphone"):
        with pytest.raises(InvalidStatus):
            server.socket(path, token=token or "")
    assert server.told == []


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "null", "http://127.0.0.1:1"])
def test_another_site_is_refused_even_with_the_token(server, origin):
    assert server.http.post("/api/stop", headers={"Origin": origin}).status_code == 403
    with pytest.raises(InvalidStatus):
        server.socket(origin=origin)
    assert server.http.post("/api/stop", headers={"Origin": server.origin}).status_code == 204


def test_the_ticket_opens_the_page_once_and_nothing_else(server):
    with client(server.origin) as browser, client(server.origin) as onlooker:
        for path in ("/?ticket=wrong", "/?ticket=", f"/api/sessions?ticket={TICKET}"):
            assert browser.get(path).status_code == 401
        base = re.search(r'<base href="(.*?)"', browser.get(f"/?ticket={TICKET}").text)[1]
        assert browser.get(f"{base}api/sessions").status_code == 200
        for path in (f"/?ticket={TICKET}", "/?ticket=", f"/?token={TICKET}"):
            assert onlooker.get(path).status_code == 401


def test_another_host_name_is_refused(server):
    assert server.http.get("/", headers={"Host": "rebound.example"}).status_code == 403


def test_the_cookie_works_only_under_its_secret_path_and_for_the_page_itself(server):
    with client(server.origin) as browser:
        page = browser.get(server.url)
        base = re.search(r'<base href="(.*?)"', page.text)[1]
        cookie = page.headers["set-cookie"]
        assert f"Path={base.rstrip('/')}" in cookie
        assert "HttpOnly" in cookie
        assert browser.get(f"{base}api/sessions").status_code == 200
        sent = {"Cookie": cookie.partition(";")[0]}
        assert browser.get("/api/sessions", headers=sent).status_code == 401
        assert browser.post(f"{base}api/stop").status_code == 401
        assert browser.post(f"{base}api/stop", headers={"Origin": server.origin}).is_success
    with client(server.origin) as stranger:
        assert stranger.get(f"{base}api/sessions").status_code == 401


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/sessions/demo/report", "/nowhere"])
def test_every_answer_has_a_strict_policy_and_is_not_cached(server, path):
    headers = server.http.get(path).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert not re.search(r"unsafe|\*|https?:", policy)
    assert headers["cache-control"] == "no-store"


def test_no_request_reaches_outside_the_sessions_folder(server, demo_rows):
    outside = store_session(server.sessions.parent / "outside", demo_rows[:3])
    (server.sessions / "shortcut").symlink_to(outside)
    names = ["..%2Foutside", "%2E%2E", "..%5Coutside", "shortcut", "demo%00"]
    for name in [*names, str(outside).replace("/", "%2F")]:
        assert server.http.get(f"/api/sessions/{name}/report").status_code == 404
        assert server.http.delete(f"/api/sessions/{name}").status_code == 404
        with server.socket(f"ws?session={name}") as socket:
            assert "no such session" in receive(socket, "Unreadable")["reason"]
    assert server.http.get("/static/..%2Fapp.py").status_code == 404
    assert (outside / "session.db").is_file()

    # A session from somebody else could name any file as its audio.
    (outside / "private.flac").write_text("private")
    annotate(server.sessions / "demo", Details(time=0, recording="../../outside/private.flac"))
    assert server.http.get("/api/sessions/demo/audio").status_code == 404
    (server.sessions / "demo" / "private.flac").symlink_to(outside / "private.flac")
    assert server.http.get("/api/sessions/demo/audio").status_code == 404


def test_an_observer_can_use_no_route_of_the_host(server):
    token = server.invite("demo")
    with client(server.origin, token) as observer:
        for route in set(api_routes(server)) - FOR_OBSERVERS:
            assert observer.request(*route).status_code == 403, route
        assert observer.get("/api/sessions/demo/turns/3").status_code == 200
    with pytest.raises(InvalidStatus):
        server.socket("microphone", token=token)
    assert server.told == []


def test_an_observer_sees_one_session_and_nothing_of_the_host(server, demo_rows):
    other = store_session(server.sessions / "other", demo_rows[:3])
    annotate(server.sessions / "demo", Details(time=0, client_code="K-17"))
    server.say(HostState(phase="running", folder=str(other), message="private"))
    token = server.invite("demo")
    with server.socket("ws?session=other", token=token) as socket:
        rows = receive(socket, "Rows")
        assert rows["session"] == "demo"
        assert "K-17" not in str(rows)
        assert receive(socket, "State") == {"kind": "State", "phase": "idle", "session": None}
    with client(server.origin, token) as observer:
        assert observer.get("/api/sessions/other/turns/0").status_code == 403


def test_an_observer_never_gets_a_note_or_name_that_the_host_replaced(server):
    for text, removed in (("private remark", False), ("reworded", False), ("", True)):
        note = {"seconds": 1, "text": text, "removed": removed}
        server.http.put("/api/sessions/demo/markers/one", json=note).raise_for_status()
    annotate(server.sessions / "demo", Names(time=0, names=("T", "C")))
    with server.socket(token=server.invite("demo")) as socket:
        batches = [receive(socket, "Rows")]
        while batches[-1]["more"]:
            batches.append(receive(socket, "Rows"))
    assert batches[-1]["events"][-1]["names"] == ["T", "C"]
    for hidden in ("private remark", "reworded", *demo.NAMES, "enrolment"):
        assert hidden not in str(batches)


def test_an_observer_learns_no_path_of_the_host(server):
    with SessionStore(server.sessions / "demo") as store:
        store.append("host", [Notice(time=0, text=f"{server.sessions} is full", private=True)])
    token = server.invite("demo")
    with server.socket(token=token) as socket:
        while (rows := receive(socket, "Rows"))["more"]:
            pass
    assert "is full" not in str(rows)
    (server.sessions / "demo" / "session.db").write_text("damaged")
    with server.socket(token=token) as socket:
        assert str(server.sessions) not in receive(socket, "Unreadable")["reason"]
    with client(server.origin, token) as observer:
        answer = observer.get("/api/sessions/demo/turns/0")
    assert answer.status_code == 409 and str(server.sessions) not in answer.text


def test_a_link_does_not_pass_to_another_session_of_the_same_name(server, demo_rows):
    token = server.invite("demo")
    shutil.rmtree(server.sessions / "demo")
    store_session(server.sessions / "demo", [replace(demo_rows[0], id="another"), *demo_rows[1:9]])
    with client(server.origin, token) as observer:
        assert observer.get("/api/sessions/demo/turns/0").status_code == 403
    with server.socket(token=token) as socket, pytest.raises(ConnectionClosed) as closed:
        receive(socket, "Rows")
    assert closed.value.rcvd.code == REVOKED


def test_an_observer_changes_only_their_own_markers(server):
    annotate(server.sessions / "demo", Marker(time=0, id="hosts", text="mine", author="Host"))
    token = server.invite("demo")
    with server.socket(token=token) as socket:
        own = receive(socket, "Hello")["id"] + "-1"
    with client(server.origin, token) as observer:
        note = {"seconds": 2, "text": "theirs"}
        assert observer.put("/api/sessions/demo/markers/hosts", json=note).status_code == 403
        assert observer.put(f"/api/sessions/demo/markers/{own}", json=note).status_code == 204
    with SessionStore(server.sessions / "demo") as store:
        found = [(marker.text, marker.author) for marker in current_markers(store)]
    assert found == [("mine", "Host"), ("theirs", "Supervisor")]


@pytest.mark.parametrize("how", ["revoked", "session deleted"])
def test_a_link_that_has_ended_closes_its_pages_and_opens_no_more(server, how):
    token = server.invite("demo")
    with server.socket(token=token) as socket:
        link = receive(socket, "Hello")["id"]
        receive(socket, "Pulse")
        server.http.delete(f"/api/observers/{link}" if how == "revoked" else "/api/sessions/demo")
        with pytest.raises(ConnectionClosed) as closed:
            receive(socket, "Never")
    assert closed.value.rcvd.code == REVOKED
    with client(server.origin, token) as observer:
        assert observer.get("/").status_code == 401
