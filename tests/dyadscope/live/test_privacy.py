"""What a default session leaves on the disk, and that it needs no network."""

import os
import re
import signal
import sqlite3
import stat
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import msgspec
import pytest

from dashboard.limits import UPLOADS_FOLDER
from dyadscope import demo
from dyadscope.live import uploads
from processors.events import SessionStarted
from streamer.sources.file import read_clip
from tests.dyadscope.live.results import results, stored
from tests.running import COMMAND, Running, until, write_wav
from tests.sessions import WITHOUT_NETWORKS

EXPECTED = {
    *("session.db", ".writer", "turns.rttm", "summary.json", "report.html"),
    *(f"{table}.csv" for table in ("turns", "words", "measures", "affect", "markers", "minutes")),
}
HARMLESS_KINDS = {
    *("SessionStarted", "SessionEnded", "Details", "Names", "Health", "Stretch", "Turn"),
    *("TurnWords", "Contours", "Readings", "Attention", "AffectModel", "Affect"),
}


def test_a_default_session_writes_only_its_own_folder_for_its_owner_alone(undisturbed):
    """Its temporary folder counts too: ONNX Runtime's telemetry, if on, leaves a file there."""
    home = undisturbed.parents[3]
    files = [path for path in home.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {undisturbed}
    assert {path.name for path in files} <= EXPECTED
    assert not [p for p in (undisturbed, *files) if stat.S_IMODE(p.stat().st_mode) & 0o077]


def test_it_stores_no_sound_text_or_embedding(undisturbed):
    with closing(sqlite3.connect(undisturbed / "session.db")) as database:
        rows = database.execute("SELECT kind, body FROM events").fetchall()
    assert {kind for kind, _ in rows} <= HARMLESS_KINDS
    events = [msgspec.json.decode(body) for _, body in rows]
    words = [word for event in events for word in event.get("words", ())]
    assert words and all(len(features) == 35 and text is None for *_, features, text in words)
    assert max(len(event.get("cues") or ()) for event in events) < 16


def test_no_file_holds_what_was_said_or_anything_but_text(undisturbed):
    script = demo.RECORDING.with_name("script.txt").read_text(encoding="utf-8").lower().split()
    phrases = {" ".join(script[start : start + 4]) for start in range(len(script) - 3)}
    with closing(sqlite3.connect(undisturbed / "session.db")) as database:
        texts = ["\n".join(database.iterdump())]
    texts += [p.read_text(encoding="utf-8") for p in undisturbed.iterdir() if p.suffix != ".db"]
    for text in texts:
        assert not [phrase for phrase in phrases if phrase in text.lower()]
        # Sound or a vector could hide in text only as a blob, Base64 or a long list of numbers.
        # The pitch and loudness contours, which are stored, have one decimal.
        assert not re.search(r"X'[0-9A-F]{64}|[A-Za-z0-9+/]{200}|(-?\d*\.\d\d+, ?){48}", text)


def test_a_session_runs_with_no_network_but_loopback(demo_clip, undisturbed, tmp_path):
    cut_off = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]
    try:
        subprocess.run([*cut_off, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("this system cannot make a network namespace")
    replay = [COMMAND, "replay", demo_clip, "--speed", "max", "--exit", "--no-browser"]
    subprocess.run([*cut_off, *replay, "--out", tmp_path], check=True)
    assert results(stored(tmp_path / "clip")) == results(stored(undisturbed))


def test_an_abandoned_upload_is_swept_and_one_in_use_is_not(tmp_path):
    (tmp_path / UPLOADS_FOLDER).mkdir()
    abandoned, playing, arriving = (tmp_path / UPLOADS_FOLDER / name for name in "abc")
    for path, age in ((abandoned, 600), (playing, 600), (arriving, 1)):
        path.touch()
        os.utime(path, (time.time() - age,) * 2)
    uploads.sweep(tmp_path, in_use=playing)
    assert set(abandoned.parent.iterdir()) == {playing, arriving}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_half_an_upload_goes_when_the_program_does(tmp_path, ending):
    with Running("serve", "--out", tmp_path, "--port", 0) as app:
        address = urlsplit(app.url)
        with closing(HTTPConnection(address.netloc)) as connection:
            setup = "file=a.wav&names=A&names=B&consent=true"
            token = address.query.removeprefix("token=")
            headers = {"Content-Length": "9000000", "Authorization": f"Bearer {token}"}
            connection.request("POST", f"/api/replay?{setup}", bytes(99), headers)
            (upload,) = until(lambda: list(tmp_path.glob(f"{UPLOADS_FOLDER}/*")))
            app.process.send_signal(ending)
            app.wait()
            assert not upload.exists()


def test_one_clients_options_do_not_reach_the_next_session(demo_clip, tmp_path):
    clip = write_wav(tmp_path / "first-client.wav", read_clip(demo_clip)[: 8 * 16_000])
    (config := tmp_path / "clinic.toml").write_text(WITHOUT_NETWORKS)
    options = (
        "--speakers",
        "A,B,C",
        "--pair",
        "A,C",
        "--call",
        "--enrol",
        clip,
        "--config",
        config,
    )
    with Running("replay", clip, *options, "--speed", "max", "--out", tmp_path, "--port", 0) as app:
        app.wait_for("The dashboard stays open")
        address = urlsplit(app.url)
        setup = {"file": "next.wav", "names": ["D", "E"], "consent": True}

        def accepted():
            return httpx.post(
                f"http://{address.netloc}/api/replay",
                params=setup,
                content=clip.read_bytes(),
                headers={"Authorization": f"Bearer {address.query.removeprefix('token=')}"},
                trust_env=False,
            ).is_success

        until(accepted)
        app.wait_for(f"Saved: {tmp_path / 'next'}")
    first, second = (stored(tmp_path / n, SessionStarted)[0] for n in ("first-client", "next"))
    assert (first.setting, first.settings["hearing"]["enrolment"]) == ("call", [str(clip)])
    hearing = second.settings["hearing"]
    assert (second.setting, hearing["enrolment"], hearing["pair"]) == ("room", [], None)
    assert not second.settings["affect"]["enabled"]
