"""Sessions that are started in the page, with a recording as Chromium's microphone."""

import base64
import re
import shutil

import numpy as np
import pytest
import soxr
from msgspec.structs import replace
from playwright.sync_api import expect

from dashboard.limits import UPLOADS_FOLDER
from dyadscope import demo
from processors.events import Affect, Details, Names, SessionEnded
from processors.store.database import SessionStore
from processors.store.library import list_sessions
from processors.store.tables import current_markers
from streamer import profiles
from streamer.event import SAMPLE_RATE, to_samples
from streamer.events import Health, Stretch, Turn
from streamer.settings import HearingSettings
from streamer.sources.file import read_clip
from tests.dashboard.browsing import (
    ODD,
    chromium,
    from_menu,
    in_page,
    press,
    row_of,
    serious_violations,
    wait_until,
    watched,
)
from tests.dashboard.serving import store_session
from tests.running import Running, write_wav

SPY = """
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wishes) => {
        const stream = await open(wishes);
        window.track = stream.getAudioTracks()[0];
        return stream;
    };
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (data) {
        window.uplink = this;
        send.call(this, data);
    };
    undefined;
"""


@pytest.fixture
def app(tmp_path):
    with Running("serve", "--out", tmp_path / "sessions", "--port", 0) as app:
        yield app


@pytest.fixture
def second_voice(demo_clip, demo_rows, tmp_path):
    """A recording of the voice that speaks second in the dialogue, alone."""
    dialogue = read_clip(demo_clip)
    stretches = [e for e in demo_rows if isinstance(e, Stretch) and e.end < len(dialogue)]
    speech = [dialogue[each.start : each.end] for each in stretches if each.speaker == 1]
    return write_wav(tmp_path / "second.wav", np.concatenate(speech))


def hearing(recording, *flags):
    return chromium(
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={recording}",
        "--auto-accept-camera-and-microphone-capture",
        *flags,
    )


def agree_and_start(page):
    page.get_by_label("Everyone present has agreed").check()
    page.get_by_role("button", name="Start the").click()


def stop(page):
    press(page, "Stop")
    press(page, "Stop and save")
    expect(page.locator(".status")).to_contain_text("Ended")


def replug(page):
    page.evaluate("track.stop(), track.dispatchEvent(new Event('ended'))")
    wait_until(page, "track.readyState === 'live'")


def let_seconds_pass(page, seconds):
    now = in_page(page, "feed", "m.feed.now")
    wait_until(page, f"m.feed.now > {now + seconds}")
    return now


def test_a_whole_session_from_the_microphone_with_an_observer(app, demo_clip, second_voice):
    with hearing(second_voice) as browser, watched(browser, app.url) as page:
        page.evaluate(SPY)
        press(page, "Record the voice of Therapist")
        press(page, "Record")
        expect(page.get_by_text("Forget the recording")).to_be_visible()
        shutil.copy(demo_clip, second_voice)  # Chromium reads it afresh for each capture
        press(page, "Test")
        expect(page.get_by_role("meter")).to_have_attribute(
            "aria-valuenow", re.compile(r"^-[1-4]\d$")
        )
        page.get_by_label("Speaker 2", exact=True).fill(ODD)
        page.get_by_label("Keep the audio").check()
        agree_and_start(page)
        expect(page.locator(".person h2")).to_have_text(["Therapist", ODD])
        expect(page.locator(".findings")).to_contain_text("Not enough speech yet")
        settings = page.evaluate("track.getSettings()")
        for processing in ("autoGainControl", "noiseSuppression", "echoCancellation"):
            assert settings[processing] is False
        assert serious_violations(page) == []

        from_menu(page, "Observers")
        page.get_by_label("Observer’s name").fill("Supervisor")
        page.get_by_label("Let them hear").check()
        press(page, "Make a link")
        with watched(browser, page.get_by_label("Link for").input_value()) as observer:
            expect(observer.locator(".person")).to_have_count(2)
            expect(observer.get_by_role("button", name="Stop")).to_be_hidden()
            observer.evaluate(
                """() => {
                    const start = AudioBufferSourceNode.prototype.start;
                    AudioBufferSourceNode.prototype.start = function (when) {
                        window.loud ||= this.buffer.getChannelData(0).some((x) => x > 0.02);
                        start.call(this, when);
                    };
                }"""
            )
            press(observer, "Sound")
            wait_until(observer, "window.loud")
            expect(page.get_by_text("Supervisor is watching and listening")).to_be_visible()
            observer.keyboard.press("m")
            observer.get_by_label("Note").fill("from outside")
            press(observer, "Save")
            expect(observer.get_by_role("dialog")).to_be_hidden()
            press(page, "Revoke Supervisor")
            expect(observer.get_by_text("The host has ended this link")).to_be_visible()
            expect(observer.locator(".person")).to_have_count(0)
        press(page, "Close")

        wait_until(page, "m.feed.session.turns.length >= 4 && m.feed.session.talk.length === 2")
        wait_until(page, "document.querySelector('.person.lit') !== null")
        page.keyboard.press("m")
        page.keyboard.press("Escape")
        from_menu(page, "Speakers")
        press(page, "Swap names")
        press(page, "Save")
        expect(page.locator(".person h2")).to_have_text([ODD, "Therapist"])
        press(page, "Pause")
        expect(page.get_by_text("Nothing is being analysed or kept")).to_be_visible()
        let_seconds_pass(page, 1)
        paused = let_seconds_pass(page, 3)
        press(page, "Resume")

        heard = in_page(page, "feed", "m.feed.session.turns.map((turn) => turn.end)")
        other = page.context.new_page()
        other.goto(page.url)
        expect(other.locator(".person")).to_have_count(2)
        page.close()
        press(other, "Use this browser’s microphone")
        wait_until(other, f"m.feed.session.turns.length > {len(heard) + 1}")
        stop(other)
        wait_until(other, "!m.capture.active", "audio/capture")

        other.keyboard.press("d")
        other.get_by_role("slider").press("Home")
        press(other, "Play turn")
        wait_until(other, "m.player.audio.played.length", "audio/player")

    with SessionStore(app.folder) as store:
        assert (store.started.mode, store.started.setting) == ("live", "room")
        assert [turn.end for turn in store.events(Turn)][: len(heard)] == heard
        assert [turn.speaker for turn in store.events(Turn)][:2] == [1, 0]
        assert not store.started.settings["hearing"]["enrolment"] and not profiles.names()
        assert store.latest(Names).names == (ODD, "Therapist")
        assert store.latest(Details).consent
        markers = {(marker.text, marker.author) for marker in current_markers(store)}
        assert markers == {("from outside", "Supervisor"), ("", "Host")}
        assert {event.condition for event in store.events(Health)} & {"dropped", "unplugged"}
        silence = slice(to_samples(paused), to_samples(paused + 3))
        assert not [
            s for s in store.events(Stretch) if s.start < silence.stop and silence.start < s.end
        ]
    kept = read_clip(app.folder / "audio.flac")
    assert kept[: silence.start].any()
    assert not kept[silence].any()


def test_a_therapist_on_the_microphone_and_two_partners_in_a_call(app, demo_clip, tmp_path):
    dialogue = read_clip(demo_clip)
    # A third voice: a few seconds of the dialogue, raised by a third, with long silences between.
    remark = soxr.resample(dialogue[: 3 * SAMPLE_RATE], 1.25, 1)
    room = np.concatenate([remark, np.zeros(9 * SAMPLE_RATE)])
    room += np.random.default_rng(0).normal(0, 1e-3, len(room))
    (tmp_path / "call.html").write_text(
        f'<title>Couple</title><audio loop src="{demo_clip.as_uri()}"></audio>'
    )
    sharing = "--auto-select-tab-capture-source-by-title=Couple"
    with (
        hearing(write_wav(tmp_path / "room.wav", room), sharing) as browser,
        watched(browser, app.url) as page,
    ):
        call = page.context.new_page()
        call.goto((tmp_path / "call.html").as_uri())
        page.bring_to_front()
        page.evaluate(SPY)
        page.get_by_label("Video call").check()
        press(page, "Add a third speaker")
        page.get_by_role("combobox", name="Measure").select_option(label="Client and Partner")
        agree_and_start(page)
        expect(page.locator(".person")).to_have_count(3)
        wait_until(page, "m.feed.now > 0.5")
        replug(page)
        call.evaluate("document.querySelector('audio').play()")
        wait_until(page, "m.feed.session.talk.filter((seconds) => seconds > 2).length === 3")
        wait_until(page, "m.feed.session.exchanges([1, 2]) >= 2")
        expect(page.get_by_label("Pair")).to_contain_text("Client and Partner")
        page.keyboard.press("d")
        expect(row_of(page, "response_gap")).to_contain_text("Distorted by calls")
        stop(page)

    with SessionStore(app.folder) as store:
        assert store.started.setting == "call"
        assert {t.speaker for t in store.events(Turn) if t.partner is not None} == {1, 2}
        # The microphone's file holds speech a fifth of the time; the call's nearly always.
        talk = np.bincount(
            *zip(*((s.speaker, s.end - s.start) for s in store.events(Stretch)), strict=True)
        )
        assert talk[0] < 0.5 * talk[1:].sum()
    assert not list(app.folder.glob("audio*"))


def test_the_same_sound_on_both_channels_is_named_and_marked_from_its_start(
    app, demo_clip, tmp_path
):
    both = write_wav(tmp_path / "both.wav", np.tile(read_clip(demo_clip), (2, 1)))
    with hearing(both) as browser, watched(browser, app.url) as page:
        page.get_by_label("Each speaker has their own channel").check()
        agree_and_start(page)
        expect(page.locator(".banners")).to_contain_text("Two channels carry the same sound")
        faults = in_page(page, "feed", "m.feed.session.faults")
        stop(page)
    assert "carry the same sound" in app.wait_for("The signal was faulty at the end")
    with SessionStore(app.folder) as store:
        found = next(event for event in store.events(Health) if event.condition == "duplicate")
    start = next(fault["start"] for fault in faults if fault["condition"] == "duplicate")
    assert start == found.since / SAMPLE_RATE <= found.time / SAMPLE_RATE - 2


def test_a_dropped_recording_replays_in_step_with_its_sound(app, demo_clip, tmp_path):
    silent = write_wav(tmp_path / "silent.wav", np.zeros(3 * SAMPLE_RATE))
    with chromium() as browser, watched(browser, app.url) as page:
        page.get_by_label("A recording").check()
        page.get_by_label("Or drop it").set_input_files(silent)
        agree_and_start(page)
        expect(page.locator(".problem")).to_contain_text("silent")

        page.get_by_label("In the room").check()
        dropped = page.evaluate_handle(
            """(base64) => {
                const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
                const transfer = new DataTransfer();
                transfer.items.add(new File([bytes], "Tuesday.opus"));
                return transfer;
            }""",
            base64.b64encode(demo.RECORDING.read_bytes()).decode(),
        )
        page.locator(".start-form").dispatch_event("drop", {"dataTransfer": dropped})
        page.get_by_label("Estimate affect").uncheck()
        agree_and_start(page)
        expect(page.get_by_role("heading", name="Tuesday")).to_be_visible()
        expect(page.get_by_text("Affect is not estimated")).to_be_visible()

        now = "(await import(`${document.baseURI}static/feed.js`)).feed.now"
        in_step = f"m.player.playing && m.player.time > 2 && Math.abs(m.player.time - {now}) < 1"
        wait_until(page, in_step, "audio/player")
        page.get_by_label("Speed").select_option("2")
        wait_until(page, f"m.player.audio.playbackRate === 2 && {in_step}", "audio/player")
        wait_until(page, "m.feed.session.turns.length > 1")
        press(page, "Pause")
        wait_until(page, "!m.player.playing", "audio/player")
        press(page, "Stop")
        expect(page.locator(".status")).to_contain_text("Ended")

    with SessionStore(app.folder) as store:
        assert store.events(Affect) == []
    assert list((app.folder.parent / UPLOADS_FOLDER).iterdir()) == []


def test_an_interrupted_session_is_continued_through_a_dropped_line_and_a_replug(
    app, demo_clip, demo_rows, tmp_path
):
    opening = [event for event in demo_rows[1:] if event.time < 30 * SAMPLE_RATE]
    folder = store_session(
        tmp_path / "sessions" / "cut", [replace(demo_rows[0], mode="live"), *opening]
    )
    with hearing(demo_clip) as browser, watched(browser, app.url) as page:
        page.get_by_role("link", name="Past sessions").click()
        expect(page.get_by_text("Interrupted")).to_be_visible()
        page.get_by_role("link", name="demo", exact=True).click()
        page.evaluate(SPY)
        press(page, "Continue it")
        page.get_by_label(f"{demo.NAMES[0]} will speak first").check()
        press(page, "Continue")
        expect(page.locator(".status")).to_contain_text("Listening")
        let_seconds_pass(page, 2)
        gaps = "m.feed.session.faults.filter((f) => /dropped|unplugged/.test(f.condition)).length"
        before = in_page(page, "feed", gaps)
        page.evaluate("uplink.close()")
        let_seconds_pass(page, 4)
        assert in_page(page, "feed", gaps) == before

        replug(page)
        wait_until(page, f"{gaps} > {before}")
        stop(page)
    assert [listing.folder for listing in list_sessions(folder.parent)] == [folder]
    with SessionStore(folder) as store:
        assert store.latest(SessionEnded).time > store.latest(Turn).start > opening[-1].time


def test_a_start_that_is_refused_while_the_models_load_keeps_the_form(app, demo_clip):
    for name in ("Ann", "Ann again"):
        profiles.keep(name, np.eye(8)[0], HearingSettings())
    try:
        with hearing(demo_clip) as browser, watched(browser, app.url) as page:
            page.get_by_label("Client code").fill("K7")
            page.get_by_label("Saved voice of speaker 1").select_option("Ann")
            page.get_by_label("Saved voice of speaker 2").select_option("Ann again")
            agree_and_start(page)
            expect(page.get_by_text("sounds like the same voice")).to_be_visible()
            assert page.url.endswith("#start")
            page.get_by_label("Saved voice of speaker 2").select_option("")
            expect(page.get_by_label("Client code")).to_have_value("K7")
            assert not in_page(page, "audio/capture", "m.capture.active")
    finally:
        shutil.rmtree(profiles.folder())


def test_a_voice_is_recorded_from_whichever_input_has_the_microphone(server, demo_clip, tmp_path):
    voice = read_clip(demo_clip)[: 2 * SAMPLE_RATE]
    on_the_right = write_wav(tmp_path / "right.wav", np.stack([0 * voice, voice]))
    with hearing(on_the_right) as browser, watched(browser, server.url) as page:
        clip = "await m.capture.open({}).then(() => m.capture.record(2))"
        assert in_page(page, "audio/capture", f"Math.max(...{clip})") > voice.max() / 4


def test_a_default_microphone_whose_name_is_known_is_opened_under_its_own_id(server):
    as_on_windows = """
        const devices = [
            { deviceId: "default", label: "Default - USB", groupId: "u", kind: "audioinput" },
            { deviceId: "1", label: "Laptop", groupId: "l", kind: "audioinput" },
            { deviceId: "2", label: "USB", groupId: "u", kind: "audioinput" },
        ];
        navigator.mediaDevices.enumerateDevices = async () => devices;
        navigator.mediaDevices.getUserMedia = async ({ audio }) => {
            const device = devices.find((d) => d.deviceId === (audio.deviceId?.exact ?? "default"));
            const tracks = () => [{ ...device, getSettings: () => device, stop() {} }];
            return { getAudioTracks: tracks, getTracks: tracks };
        };
        undefined;
    """
    with chromium() as browser, watched(browser, server.url) as page:
        page.evaluate(as_on_windows)
        assert in_page(page, "audio/devices", "m.track(await m.microphone('')).deviceId") == "2"


def test_a_voice_saved_in_the_page_names_its_speaker_whoever_speaks_first(
    app, demo_clip, second_voice, tmp_path
):
    with hearing(second_voice) as browser, watched(browser, app.url) as page:
        press(page, "Saved voices…")
        page.get_by_label("Save a voice as").fill("Second")
        page.get_by_label("This person agrees").check()
        press(page, "Record")
        expect(page.get_by_role("button", name="Delete Second")).to_be_visible()
        press(page, "Close")
        page.get_by_label("Saved voice of speaker 1").select_option("Second")
        page.get_by_label("A recording").check()
        page.get_by_label("Or drop it").set_input_files(
            write_wav(tmp_path / "both.wav", read_clip(demo_clip)[: 25 * SAMPLE_RATE])
        )
        page.get_by_label("Speed").select_option(label="Fastest")
        agree_and_start(page)
        with SessionStore(app.folder) as store:
            assert [turn.speaker for turn in store.events(Turn)][:4] == [1, 0, 1, 0]

        page.get_by_role("link", name="New session").click()
        press(page, "Saved voices…")
        press(page, "Delete Second")
        expect(page.get_by_role("listitem")).to_have_count(0)
    assert profiles.names() == []
