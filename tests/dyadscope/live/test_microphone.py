"""Real PortAudio and a real browser, listening to a PulseAudio null sink."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from dyadscope import demo
from processors.events import Readings, SessionEnded, SessionStarted
from streamer.event import to_seconds
from streamer.events import Health, Stretch, Turn
from streamer.sources.file import Recording, read_clip
from tests.dashboard.browsing import chromium, in_page, press, wait_until, watched
from tests.dyadscope.live.results import stored, stored_so_far
from tests.running import Running, run, until, write_wav

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")

SCRIPTED = [line.split() for line in demo.TURNS.read_text().splitlines()]


@pytest.fixture(scope="module")
def sound_server():
    """The environment in which the default microphone hears whatever is played."""
    with tempfile.TemporaryDirectory() as folder:  # short, since it holds a socket
        socket = Path(folder) / "socket"
        modules = [
            f"module-native-protocol-unix socket={socket} auth-anonymous=1",
            "module-null-sink sink_name=room rate=48000 norewinds=1",
        ]
        server = subprocess.Popen(
            ["pulseaudio", "-n", "--exit-idle-time=-1", *(f"--load={m}" for m in modules)],
            env=os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), folder),
            stderr=subprocess.DEVNULL,
        )
        try:
            until(socket.exists)
            yield {"PULSE_SERVER": f"unix:{socket}", "PULSE_SOURCE": "room.monitor"}
        finally:
            server.kill()
            server.wait()


def play(folder, env, *, turns):
    """Play the demo's first turns, and return when they end."""
    seconds = float(SCRIPTED[turns][3])
    path = write_wav(folder / "played.wav", read_clip(demo.RECORDING)[: int(seconds * 16_000)])
    subprocess.run(["paplay", path], env=os.environ | env, check=True)


def test_devices_lists_the_input(sound_server):
    result = run("devices", env=sound_server)
    assert "pulse: " in result.stdout
    assert not result.stderr


def test_doctor_passes_what_works_and_says_what_to_do_about_silence(sound_server, tmp_path):
    result = run("doctor", "--out", tmp_path, env=sound_server)
    microphone, models, disk, speed = result.stdout.splitlines()
    assert result.returncode == 1
    assert microphone.startswith("FAIL") and "Unmute it" in microphone
    assert models.startswith("ok") and disk.startswith("ok")
    assert re.match(r"ok .* runs at \d+×|FAIL .* only [01]\.\d×", speed)


def test_a_live_session_is_heard_cut_off_and_continued(sound_server, tmp_path):
    out = tmp_path / "out"
    live = ("live", "--device", "PULS", "--port", 0)
    with Running(*live, "--speakers", "A,B", "--keep-audio", "--out", out, env=sound_server) as app:
        app.wait_for("Listening")
        play(tmp_path, sound_server, turns=10)
        until(lambda: len(stored_so_far(out, Turn)) >= 8)
        app.process.kill()
    (folder,) = out.iterdir()
    heard = stored(folder, Turn)
    assert [turn.speaker for turn in heard[:8]] == [0, 1] * 4
    lead_in = to_seconds(heard[0].start) - float(SCRIPTED[0][3])
    for turn, line in zip(heard[:8], SCRIPTED, strict=False):
        assert to_seconds(turn.start) - lead_in == pytest.approx(float(line[3]), abs=0.5)
    assert any(r.value for event in stored(folder, Readings) for r in event.readings)

    with Running(*live, "--continue", folder, env=sound_server, typed="y\n") as app:
        app.wait_for("Listening")
        play(tmp_path, sound_server, turns=6)
        assert app.interrupt() == 0, app.output
    assert "in this order, or be on these channels: A, then B?" in app.output
    turns = stored(folder, Turn)
    assert turns[: len(heard)] == heard
    assert [turn.id for turn in turns] == list(range(len(turns)))
    _, resumed = [h.time for h in stored(folder, Health) if h.condition == "interrupted"]
    assert [turn.speaker for turn in turns if turn.start > resumed] == [0, 1] * 3
    assert all(s.speaker == turns[s.turn].speaker for s in stored(folder, Stretch) if s.turn)
    _, ended = stored(folder, SessionStarted, SessionEnded)
    assert list(Recording(folder / "audio.flac"))[-1].time == ended.time


@pytest.fixture
def pactl(sound_server, monkeypatch):
    """Runs pactl on a sound server that the browser uses too."""
    monkeypatch.setenv("PULSE_SERVER", sound_server["PULSE_SERVER"])
    yield lambda *words: subprocess.check_output(["pactl", *words], text=True).strip()
    subprocess.run(["pactl", "unload-module", "module-remap-source"], check=True)


@pytest.mark.parametrize("choice", ["Default microphone", "USB"])
def test_no_other_microphone_takes_an_unplugged_ones_place_unnoticed(pactl, tmp_path, choice):
    plug(pactl, "Laptop")
    usb = plug(pactl, "USB")
    with (
        Running("serve", "--out", tmp_path, "--port", 0) as app,
        chromium() as browser,
        watched(browser, app.url, permissions=["microphone"]) as page,
    ):
        waiting = page.get_by_text("Waiting for the microphone “USB”")
        warning = page.get_by_text("This may not be the microphone")
        page.get_by_role("combobox", name="Microphone").select_option(label=choice)
        page.get_by_label("Everyone present has agreed").check()
        press(page, "Start the session")
        wait_until(page, "m.feed.now > 0.5")
        pactl("unload-module", usb)
        if choice == "USB":
            plug(pactl, "Webcam")
            expect(waiting).to_be_visible()
            expect(page.locator(".signal")).to_have_text("Not listening")
            page.get_by_role("link", name="Past sessions").click()
            expect(waiting).to_be_hidden()
            page.get_by_role("link", name="Current session").click()
            expect(page.locator(".signal")).to_be_visible()
            assert in_page(page, "audio/capture", "m.capture.unplugged") == "USB"
            usb = plug(pactl, "USB")
            expect(waiting).to_be_hidden()
            wait_until(
                page, "m.feed.session.faults.some((f) => /dropped|unplug/.test(f.condition))"
            )
            assert not switches(tmp_path)
            pactl("unload-module", usb)
            press(page, "Use the default microphone")
        expect(warning).to_be_visible()
        plug(pactl, "USB")
        expect(warning).to_be_hidden()
    assert switches(tmp_path) == [True, False]


def test_the_only_microphone_is_still_awaited_after_a_vain_try_for_another(pactl, tmp_path):
    usb = plug(pactl, "USB")
    with (
        Running("serve", "--out", tmp_path, "--port", 0) as app,
        chromium() as browser,
        watched(browser, app.url, permissions=["microphone"]) as page,
    ):
        page.get_by_role("combobox", name="Microphone").select_option(label="USB")
        page.get_by_label("Everyone present has agreed").check()
        press(page, "Start the session")
        wait_until(page, "m.feed.now > 0.5")
        pactl("unload-module", usb)
        press(page, "Use the default microphone")
        expect(page.locator(".toast")).to_contain_text("No microphone was found")
        assert in_page(page, "audio/capture", "m.capture.unplugged") == "USB"
        plug(pactl, "USB")
        wait_until(page, "m.feed.state.microphoneHeld")


def plug(pactl, name):
    wiring = ["master=room.monitor", f"source_properties=device.description={name}"]
    module = pactl("load-module", "module-remap-source", f"source_name={name}", *wiring)
    pactl("set-default-source", name)
    return module


def switches(out):
    return [event.active for event in stored_so_far(out, Health) if event.condition == "switched"]
