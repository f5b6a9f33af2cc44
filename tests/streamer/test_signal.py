"""Faults of the inputs: twin, dead and clipping channels, and a call that is not heard."""

import av
import numpy as np
import pytest
from msgspec.structs import replace

from benchmarks.hearing import sounds
from dyadscope import demo, wiring
from dyadscope.annotations.read import read_turns
from dyadscope.api.arrays import Samples
from dyadscope.corpus.sound import Sound
from dyadscope.settings import Settings, change
from streamer import hearing
from streamer.errors import DyadscopeError
from streamer.event import SAMPLE_RATE, to_samples, to_seconds
from streamer.events import Health, Labels, Turn
from streamer.settings import HearingSettings
from streamer.sources.browser import BrowserInput
from streamer.sources.convert import Converter
from streamer.sources.file import Recording, as_audio, read_clip
from streamer.sources.replay import Replay
from streamer.stage import Chain
from streamer.takeover import Takeover
from streamer.turns import TurnBuilder
from streamer.twins import twin_channels

SECONDS = 45
TURNS = [(t.start, t.end, demo.NAMES.index(t.speaker)) for t in read_turns(demo.TURNS)]
CHANNELS, CALL = {"channels": True}, {"call_voices": 1}


@pytest.fixture(scope="module")
def talk():
    return read_clip(demo.RECORDING)[: to_samples(SECONDS)]


@pytest.fixture
def lines(talk):
    """A channel for each speaker, with digital silence between the turns."""
    apart = np.zeros((2, len(talk)), np.float32)
    for start, end, who in TURNS:
        span = slice(to_samples(start), to_samples(end))
        apart[who, span] = talk[span]
    return apart


def hissing(samples):
    return samples + np.random.default_rng(0).normal(0, 3e-4, samples.shape)


def faults(audio, **options):
    """Each change's condition and state, and the seconds at which it happened and was found."""
    audio = as_audio(audio) if isinstance(audio, np.ndarray) else audio
    events = Chain([TurnBuilder(HearingSettings(**options))]).run(audio)
    return [
        (event.condition, event.active, to_seconds(event.at), to_seconds(event.time))
        for event in events
        if isinstance(event, Health)
    ]


def assert_twins(audio, **options):
    ((condition, active, began, found),) = faults(audio, **options)
    assert (condition, active) == ("duplicate", True)
    assert began <= 1 and found <= 10
    assert twin_channels(audio) == (0, 1)


@pytest.mark.parametrize("options", [CHANNELS, CALL])
@pytest.mark.parametrize("gain", [1, -1, 0.5, 0.1])
def test_one_signal_on_both_channels_is_reported_within_seconds(talk, options, gain):
    assert_twins(as_audio(hissing(talk[: to_samples(15)]) * [[1], [gain]]), **options)


@pytest.mark.parametrize("gain", [1, 0.3])
@pytest.mark.parametrize(
    ("name", "codec", "bit_rate"),
    [("a.mp3", "libmp3lame", 64_000), ("a.m4a", "aac", 48_000), ("a.opus", "libopus", 32_000)],
)
def test_a_lossy_codec_does_not_hide_it(tmp_path, talk, name, codec, bit_rate, gain):
    samples = (hissing(talk[: to_samples(15)]) * [[1], [gain]]).astype(np.float32)
    with av.open(tmp_path / name, "w") as file:
        stream = file.add_stream(codec, rate=SAMPLE_RATE, layout="stereo")
        stream.cctx.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(samples, "fltp", "stereo")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    assert_twins(Recording(tmp_path / name, mono=False), **CHANNELS)


def test_a_refusal_names_the_two_channels_and_the_remedy(talk, lines):
    audio = as_audio(np.stack([lines[0], lines[1], lines[1]]))
    with pytest.raises(DyadscopeError, match=r"Channels 2 and 3 of a\.wav.*Leave out --channels"):
        wiring.check_channels_differ(change(Settings(), hearing=CHANNELS), audio, "a.wav")


def test_channels_may_become_one_signal_and_part_again(talk, lines):
    apart = hissing(lines[:, : to_samples(10)])
    samples = np.hstack([apart, np.tile(hissing(talk), (2, 1)), apart])
    (_, first, began, _), (_, second, ended, _) = faults(samples, **CHANNELS)
    assert first and 10 <= began <= 18
    assert not second and 55 <= ended <= 57
    assert twin_channels(as_audio(samples)) is None


@pytest.mark.parametrize("gain", [1, 0.25])
@pytest.mark.parametrize("bleed", [0.25, 0.7])
def test_bleed_is_no_fault_even_if_strong_and_instant(lines, bleed, gain):
    samples = hissing(lines + bleed * lines[::-1]) * [[1], [gain]]
    assert faults(samples, **CHANNELS) == []
    assert twin_channels(as_audio(samples)) is None


def test_nor_is_the_bleed_of_a_long_monologue(talk):
    assert faults(hissing(talk * [[1], [0.7]]), **CHANNELS) == []
    through_the_air = sounds.with_bleed(talk * [[1], [0]], -1)
    assert twin_channels(as_audio(through_the_air)) is None


def test_real_calls_have_no_fault_but_clipping(data):
    paths = sorted((data / "calls").glob("*.flac"))
    found = {fault[0] for p in paths for fault in faults(Recording(p, mono=False), **CHANNELS)}
    assert paths and found <= {"clipping"}


def test_a_call_that_is_never_heard_is_reported_and_marks_turns(lines):
    samples = np.stack([hissing(lines[0]), lines[1]])
    samples[1, : to_samples(40)] = 0
    samples[1, to_samples(40) :] += sounds.noise(5, decibels=-60)
    assert faults(samples, **CALL) == [
        ("silent-call", True, 0, 30),
        ("silent-call", False, 40, 40.25),
    ]
    stages = hearing.stages(HearingSettings(**CALL), [(1, 5, 0), (31, 35, 0), (41, 44, 1)])
    turns = [event for event in Chain(stages).run(as_audio(samples)) if isinstance(event, Turn)]
    assert ["silent-call" in turn.flags for turn in turns] == [False, True, False]


def test_lost_audio_does_not_pass_for_the_calls_sound(lines):
    audio = as_audio(np.stack([hissing(lines[0]), 0 * lines[1]]))
    audio[1] = replace(audio[1], samples=0 * audio[1].samples, missing="paused")
    assert faults(audio, **CALL) == [("silent-call", True, 1, 31)]


def test_a_call_that_was_heard_may_listen_for_three_minutes():
    samples = np.tile(sounds.noise(10, decibels=-60), (2, 20))
    samples[1, to_samples(10) :] = 0
    assert faults(samples, **CALL) == [("silent-call", True, 10, 190)]


@pytest.mark.parametrize("bleed", [0, 0.5])
@pytest.mark.parametrize("dropout", [0, 0.5])
def test_a_microphone_that_loses_its_room_tone_is_dead(lines, bleed, dropout):
    samples = hissing(lines + bleed * lines[::-1])
    samples[1, to_samples(18) : to_samples(18 + dropout)] = 0
    samples[1, to_samples(20) : to_samples(28)] = samples[1, to_samples(38) :] = 0
    assert faults(samples, **CHANNELS) == [
        ("dead", True, 20, 25),
        ("dead", False, 28, 28.25),
        ("dead", True, 38, 43),
    ]


@pytest.mark.parametrize("last_words", [6, 25])
def test_a_gated_line_that_falls_silent_is_not_dead(lines, last_words):
    lines[0] = hissing(lines[0])
    lines[1, to_samples(last_words) :] = 0
    assert lines[1].any()
    assert faults(lines, **CHANNELS) == []


def test_nor_is_one_whose_gate_later_stays_open_for_a_while(lines):
    lines[0] = hissing(lines[0])
    lines[1, to_samples(20) :] = hissing(lines[1, to_samples(20) :])
    lines[1, to_samples(35) :] = 0
    assert faults(lines, **CHANNELS) == []


def test_turns_from_another_microphone_are_marked_until_the_first_is_back(talk):
    source, audio = BrowserInput(channels=None), []
    for stream, device in enumerate(["desk", "desk", "laptop", "desk"]):
        samples = talk[None, to_samples(10 * stream) : to_samples(10 * stream + 10)]
        now = 10 * stream + 10
        source.receive(samples, SAMPLE_RATE, stream=stream, offset=0, now=now, device=device)
        audio += source.read(now)
    events = Chain(hearing.stages(HearingSettings(), TURNS)).run(audio)
    turns = [event for event in events if isinstance(event, Turn)]
    during = [turn.start < to_samples(30) and turn.end > to_samples(20) for turn in turns]
    assert ["switched" in turn.flags for turn in turns] == during
    assert any(during) and not during[0] and not during[-1]


def one_input_clipping(rate):
    """Four seconds of a tone, too loud from 1 to 1.5 s, beside an input that is not used."""
    seconds = np.arange(4 * rate) / rate
    tone = np.sin(2 * np.pi * 210 * seconds) * np.where(abs(seconds - 1.25) < 0.25, 1.2, 0.9)
    return np.stack([tone.clip(-1, 1), 0 * tone]).astype(np.float32)


CLIPPING = [("clipping", True, 1, 1.25), ("clipping", False, 3.25, 3.5)]


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
@pytest.mark.parametrize("chunk", [97, 2048, 1_000_000])
def test_clipping_on_one_input_survives_the_mix_down(rate, chunk):
    samples, converter = one_input_clipping(rate), Converter(mono=True)
    audio = [converter.convert(samples[:, n : n + chunk], rate) for n in range(0, 4 * rate, chunk)]
    audio.append(converter.flush())
    assert faults(audio) == CLIPPING
    share = np.concatenate([each.clipping for each in audio]).mean()
    assert share == pytest.approx((abs(samples[0]) > 0.985).mean())


def test_it_reaches_the_stages_from_a_file_a_replay_and_a_call():
    samples = one_input_clipping(48_000)
    assert faults(Sound([Samples(samples, 48_000)], exclude=[(3.6, 3.7)])) == CLIPPING
    replay = Replay(Samples(samples, 48_000), speed=1)
    assert faults([audio for n in range(40) for audio in replay.read(0.13 * n)]) == CLIPPING

    browser, line = BrowserInput(channels=2, call=True), np.full_like(samples[:1], 0.25)
    browser.receive(np.vstack([samples, line]), 48_000, stream=1, offset=0, now=4)
    (audio,) = browser.read(4)
    assert faults([audio], **CALL) == CLIPPING
    np.testing.assert_allclose(audio.samples[:, 4000:8000].max(axis=1), [0.45, 0.25], atol=0.01)


def test_a_fault_found_when_labels_arrive_late_dates_from_its_turn():
    speaking = np.zeros((2000, 1), bool)
    speaking[700:1200] = True
    late = [
        Labels(time=to_samples(20), start=160 * frame, speaking=speaking[frame : frame + 50])
        for frame in range(0, 2000, 50)
    ]
    samples = sounds.noise(20, decibels=-80) * np.where(speaking[:, 0], 8, 1).repeat(160)
    events = list(Chain([TurnBuilder(HearingSettings())]).run([*as_audio(samples), *late]))
    (fault,), (turn,) = ([e for e in events if isinstance(e, kind)] for kind in (Health, Turn))
    assert (fault.condition, fault.since, fault.time) == ("quiet", to_samples(8.5), to_samples(20))
    assert turn.flags == ("quiet",)


def test_after_a_restart_faults_keep_the_sessions_clock():
    stage = Takeover(lambda _: [TurnBuilder(HearingSettings())], by_voice=False)
    stage.recall(Health(time=to_samples(60), condition="quiet", active=True, detail="", since=5))
    audio = Samples(one_input_clipping(SAMPLE_RATE), SAMPLE_RATE)
    later = [replace(chunk, time=chunk.time + to_samples(100)) for chunk in audio]
    found = [e for e in Chain([stage]).run(later) if isinstance(e, Health)]
    assert [(e.condition, to_seconds(e.at)) for e in found if e.condition != "interrupted"] == [
        ("quiet", 100),
        ("clipping", 101),
        ("clipping", 103.25),
    ]
