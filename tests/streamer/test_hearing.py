"""From audio to turns with the real networks."""

import subprocess
import sys

import numpy as np
import pytest
import soxr
from msgspec.structs import replace

from benchmarks.hearing import cases, sounds
from benchmarks.hearing.systems import ours
from dyadscope import demo
from dyadscope.annotations.read import read_turns
from dyadscope.dialogues.readers import load_reader
from streamer import hearing, voiceprints
from streamer.event import SAMPLE_RATE, to_samples, to_seconds
from streamer.events import Turn
from streamer.listener import Listener
from streamer.pieces import SoundGate, runs
from streamer.settings import HearingSettings
from streamer.sources.file import as_audio, read_clip
from streamer.stage import Chain

SECONDS = 29
TURNS = [(t.start, t.end, demo.NAMES.index(t.speaker)) for t in read_turns(demo.TURNS)]
OPENING = [turn for turn in TURNS if turn[1] < SECONDS]
DEFAULTS = HearingSettings()


@pytest.fixture(scope="module")
def dialogue():
    return read_clip(demo.RECORDING)


@pytest.fixture(scope="module")
def opening(dialogue):
    return dialogue[: to_samples(OPENING[-1][1] + 0.4)]


@pytest.fixture(scope="module")
def live_events(opening):
    return durable(Chain(hearing.stages(DEFAULTS)).run(as_audio(opening)))


def durable(events):
    return [event for event in events if event.durable]


def track(samples, spans):
    """`samples` with everything outside the spans silenced."""
    kept = np.zeros_like(samples)
    for start, end, _ in spans:
        kept[to_samples(start) : to_samples(end)] = samples[to_samples(start) : to_samples(end)]
    return kept + sounds.noise(to_seconds(len(samples)), decibels=-70)


def voice(samples, speaker, turns):
    return np.concatenate(
        [samples[to_samples(a) : to_samples(b + 0.2)] for a, b, who in turns if who == speaker]
    )


def error(spans, reference):
    """The share of the reference's speech that is missed, added or given to another number."""
    grids = np.zeros((2, 3, 100_000), bool)
    for grid, rows in zip(grids, (spans, reference), strict=True):
        for start, end, who in rows:
            grid[int(who), round(100 * start) : round(100 * end)] = True
    return (grids[0] != grids[1]).any(axis=0).sum() / grids[1].sum()


def test_live_turns_are_the_scripts(live_events):
    turns = [event for event in live_events if isinstance(event, Turn)]
    assert [turn.speaker for turn in turns] == [who for *_, who in OPENING]
    found = [(to_seconds(turn.start), to_seconds(turn.end)) for turn in turns]
    np.testing.assert_allclose(found, [turn[:2] for turn in OPENING], atol=0.25)


def test_hindsight_labels_even_a_clip_of_two_turns(opening):
    clip = opening[: to_samples(OPENING[1][1] + 0.4)]
    assert error(ours(clip, DEFAULTS, live=False).spans, OPENING[:2]) < 0.1


def test_neither_chunk_size_nor_later_audio_changes_what_is_published(opening, live_events):
    cut = to_samples(24.3)
    chain = Chain(hearing.stages(DEFAULTS))
    early = durable(e for audio in as_audio(opening[:cut], chunk=1237) for e in chain.handle(audio))
    assert any(isinstance(event, Turn) for event in early)
    assert early == [event for event in live_events if event.time <= cut]


@pytest.mark.parametrize("speaker", [0, 1])
def test_one_voice_is_one_speaker(dialogue, speaker):
    spans = ours(voice(dialogue, speaker, TURNS[:20]), DEFAULTS, live=True).spans
    assert {who for *_, who in spans} == {"0"}


@pytest.mark.parametrize(("speaker", "speed"), [(0, 1.17), (1, 0.87)])
def test_similar_voices_are_parted_from_their_first_turns(dialogue, speaker, speed):
    """The second voice is the first at another speed: one accent, one manner, one microphone."""
    parts = np.array_split(voice(dialogue, speaker, TURNS)[: to_samples(32)], 8)
    parts[1::2] = [soxr.resample(part, SAMPLE_RATE * speed, SAMPLE_RATE) for part in parts[1::2]]
    parts = [np.pad(part, (0, to_samples(0.2))) for part in parts]
    edges = np.cumsum([0, *(to_seconds(len(part)) for part in parts)])
    reference = [(edges[n], edges[n + 1] - 0.2, n % 2) for n in range(8)]
    assert error(ours(np.concatenate(parts), DEFAULTS, live=True).spans, reference) < 0.2


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(np.zeros(to_samples(6), np.float32), id="zeros"),
        pytest.param(sounds.noise(0.005), id="an instant"),
        pytest.param(sounds.noise(6, decibels=-65), id="a quiet room"),
        pytest.param(sounds.noise(6, pole=0.98), id="rumble"),
        pytest.param(sounds.knocks(8), id="knocks"),
        pytest.param(sounds.music(8), id="music"),
    ],
)
@pytest.mark.parametrize("live", [True, False])
def test_what_is_not_speech_is_not_labelled(samples, live):
    assert ours(samples, DEFAULTS, live=live).spans == []


@pytest.mark.parametrize("live", [True, False])
def test_lapel_microphones_of_unequal_gain_ignore_each_others_bleed(opening, live):
    turns = OPENING[:6]
    clip = opening[: to_samples(turns[-1][1] + 0.3)]
    channels = np.array([track(clip, turns[speaker::2]) for speaker in (0, 1)])
    heard = sounds.with_bleed(channels, -12) * np.float32([[1], [0.2]])
    assert error(ours(heard, HearingSettings(channels=True), live=live).spans, turns) < 0.1


def test_the_level_gate_leaves_a_word_its_soft_edges():
    samples = sounds.noise(3, decibels=-80)
    samples[to_samples(0.94) : to_samples(2.06)] = sounds.noise(1.12, decibels=-62)
    samples[to_samples(1) : to_samples(2)] = sounds.noise(1, decibels=-20)
    ((start, end),) = runs(SoundGate().sounding(samples))
    assert 90 <= start <= 94
    assert 206 <= end <= 210


def test_a_call_played_through_a_loudspeaker_is_not_the_room(opening):
    room, line = (track(opening, OPENING[speaker::2]) for speaker in (0, 1))
    heard = np.array([room + 0.7 * np.roll(line, to_samples(0.2)), line])
    assert error(ours(heard, HearingSettings(call_voices=1), live=True).spans, OPENING) < 0.1


def test_two_partners_in_a_call_are_told_apart(opening):
    heard = np.array([track(opening, []), opening])
    spans = ours(heard, HearingSettings(call_voices=2), live=False).spans
    assert error(spans, [(start, end, who + 1) for start, end, who in OPENING]) < 0.1


def test_clips_decide_who_is_which_speaker(dialogue, opening):
    clips = [voice(dialogue, speaker, TURNS[20:26]) for speaker in (1, 0)]
    events = Chain(hearing.stages(DEFAULTS, clips=clips)).run(as_audio(opening[: to_samples(12)]))
    assert [e.speaker for e in events if isinstance(e, Turn)] == [1, 0, 1, 0]


def test_a_speakers_voiceprint_matches_their_own_clip_alone(dialogue):
    prints = voiceprints.of_speakers(as_audio(dialogue), TURNS[:24], DEFAULTS)
    clip = voiceprints.of_clip(voice(dialogue, 0, TURNS[24:44]), DEFAULTS)
    own, other = (voiceprints.similarity(clip, prints[speaker]) for speaker in (0, 1))
    assert own > voiceprints.same_voice_above(DEFAULTS) > other


def test_hearing_loads_neither_pytorch_nor_scipy(live_events):
    code = (
        "import sys; from streamer import hearing, settings;"
        "hearing.stages(settings.HearingSettings()); print({'torch', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_three_real_voices_with_overlap(data):
    samples, reference = list(cases.three_voices(data))[1]
    order = list(dict.fromkeys(who for *_, who in reference))
    spans = ours(samples, replace(DEFAULTS, voices=3), live=False).spans
    assert error(spans, [(start, end, order.index(who)) for start, end, who in reference]) < 0.12


@pytest.mark.parametrize("live", [True, False])
def test_a_reader_who_acts_two_characters_is_one_speaker(data, live):
    reading = load_reader(data / "voices", "2136").samples[-to_samples(60 if live else 210) :]
    assert {who for *_, who in ours(reading, DEFAULTS, live=live).spans} == {"0"}


@pytest.mark.parametrize("mains", [50, 60])
def test_mains_hum_is_not_taken_for_a_voices_pitch(opening, mains):
    clip = opening[: to_samples(10)]
    hum = np.sin(2 * np.pi * mains * np.arange(len(clip), dtype=np.float32) / SAMPLE_RATE)
    clean, humming = (
        [
            piece.pitch
            for block in Chain([Listener(DEFAULTS)]).run(as_audio(clip + gain * clip.std() * hum))
            for piece in block.pieces[0]
            if piece.pitch
        ]
        for gain in (0, 0.3)
    )
    quantiles = [0.1, 0.5, 0.9]
    np.testing.assert_allclose(*(np.quantile(p, quantiles) for p in (humming, clean)), rtol=0.15)
