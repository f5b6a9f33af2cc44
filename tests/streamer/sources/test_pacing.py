import numpy as np
import pytest

from streamer.errors import DyadscopeError
from streamer.sources.browser import BrowserInput
from streamer.sources.file import as_audio
from streamer.sources.live import LiveInput
from streamer.sources.microphone import Device, choose, find_again
from streamer.sources.replay import Replay

RAMP = np.linspace(0.1, 0.9, 10 * 16_000, dtype=np.float32)
TENTH = np.full((1, 1_600), 0.5, np.float32)


def joined(chunks):
    assert [c.time for c in chunks] == list(np.cumsum([c.samples.shape[1] for c in chunks]))
    return np.concatenate([chunk.samples[0] for chunk in chunks])


def seconds_missing(chunks, cause):
    assert not any(chunk.samples.any() for chunk in chunks if chunk.missing)
    return sum(chunk.samples.shape[1] for chunk in chunks if chunk.missing == cause) / 16_000


@pytest.mark.parametrize("speed", [0.5, 1, 4])
def test_a_replay_keeps_its_pace_and_loses_nothing(speed):
    replay, chunks = Replay(as_audio(RAMP), speed=speed), []
    for now in np.arange(0, 25, 0.03):
        chunks += replay.read(now)
        heard = chunks[-1].time / 16_000 if chunks else 0
        assert heard == pytest.approx(min(now * speed, 10), abs=0.11)
    assert replay.ended
    np.testing.assert_array_equal(joined(chunks), RAMP)


def test_a_paused_replay_carries_on_where_it_stopped():
    replay = Replay(as_audio(RAMP), speed=1)
    chunks = replay.read(0) + replay.read(1)
    replay.paused = True
    assert replay.read(2) + replay.read(60) == []
    replay.paused = False
    np.testing.assert_array_equal(joined(chunks + replay.read(60.5)), RAMP[:24_000])


def test_an_overflow_leaves_a_marked_gap_and_no_shift_in_the_clock():
    source = LiveInput(mono=True)
    source.push(TENTH, 16_000, now=0.1)
    source.push(TENTH, 16_000, now=1.0, lost=None)
    chunks = source.read(1.0)
    assert len(joined(chunks)) == 16_000
    assert seconds_missing(chunks, "dropped") == pytest.approx(0.8)


def test_an_unplugged_input_is_marked_until_it_returns():
    source = LiveInput(mono=True)
    source.push(TENTH, 16_000, now=0.1)
    chunks = [chunk for now in np.arange(0.1, 7.8, 0.05) for chunk in source.read(now)]
    assert source.unplugged
    source.push(TENTH, 16_000, now=8.0, lost=None)
    chunks += source.read(8.0)
    assert not source.unplugged
    assert len(joined(chunks)) == pytest.approx(8 * 16_000, abs=50)
    assert seconds_missing(chunks, "unplugged") == pytest.approx(7.8, abs=0.01)


def test_nothing_said_during_a_pause_gets_past_the_source():
    source = LiveInput(mono=True)
    source.paused = True
    for step in range(10):
        source.push(np.full((1, 4_800), 0.5, np.float32), 48_000, now=step / 10)
    source.paused = False
    source.push(np.zeros((1, 4_800), np.float32), 48_000, now=1.0)
    chunks = source.read(1.0)
    assert not joined(chunks).any()
    assert seconds_missing(chunks, "paused") == pytest.approx(1, abs=0.05)


def test_audio_that_a_browser_sends_twice_is_heard_once():
    source = BrowserInput(channels=None)
    for start, end in [(0, 8_000), (8_000, 16_000), (4_000, 12_000), (12_000, 24_000)]:
        source.receive(RAMP[None, start:end], 16_000, stream=1, offset=start, now=end / 16_000)
    np.testing.assert_allclose(joined(source.read(1.5)), RAMP[:24_000], atol=1e-6)


@pytest.mark.parametrize("outage", [5, 12, 25])
def test_a_dropped_connection_loses_only_what_cannot_be_sent_again(outage):
    source, chunks, sent = BrowserInput(channels=None), [], 0
    for tenth in range(1, 601):
        if not 100 < tenth < 100 + 10 * outage:
            for block in range(max(sent, tenth - 100), tenth):
                source.receive(TENTH, 16_000, stream=1, offset=1_600 * block, now=tenth / 10)
            sent = tenth
        chunks += source.read(tenth / 10)
    assert len(joined(chunks)) == pytest.approx(60 * 16_000, abs=16)
    assert seconds_missing(chunks, "unplugged") == pytest.approx(max(outage - 10, 0), abs=0.01)


def test_a_browser_with_too_few_channels_is_refused():
    with pytest.raises(DyadscopeError, match="has 1 channel"):
        BrowserInput(channels=2).receive(TENTH, 16_000, stream=1, offset=0, now=0)


DEVICES = [
    Device(0, "USB Audio", 1, 48_000, False),
    Device(1, "USB Audio Pro", 2, 48_000, False),
    Device(2, "Built-in Microphone", 2, 44_100, True),
]


@pytest.mark.parametrize(
    ("wanted", "number"), [(None, 2), ("built", 2), ("usb audio", 0), ("PRO", 1)]
)
def test_a_device_is_chosen_by_part_of_its_name(wanted, number):
    assert choose(DEVICES, wanted).number == number


def test_only_the_same_device_is_taken_up_after_an_unplug():
    def named(*names):
        return [Device(n, name, 1, 48_000, False) for n, name in enumerate(names)]

    gone, twin, back = (f"Yeti: USB Audio (hw:{card},0)" for card in (1, 2, 3))
    assert find_again(named(twin, back), gone, {twin}).name == back
    for present, name in ((twin, gone), ("USB Audio Pro", "USB Audio")):
        with pytest.raises(DyadscopeError, match="not plugged in"):
            find_again(named(present), name, {twin})


def test_a_device_that_windows_lists_three_times_is_one_device():
    name = "Microphone (Yeti Stereo Microphone)"
    listed = [Device(n, each, 2, 48_000, False) for n, each in enumerate([name[:31], name, name])]
    assert choose(listed, "yeti").number == 0


@pytest.mark.parametrize(("wanted", "message"), [("usb", "fits several"), ("Zoom", "Built-in")])
def test_an_unclear_name_lists_the_choices(wanted, message):
    with pytest.raises(DyadscopeError, match=message):
        choose(DEVICES, wanted)
