from itertools import pairwise

import numpy as np
import pytest
from pyroomacoustics.experimental import measure_rt60

from benchmarks.room import impulse_response, in_room
from dyadscope import demo
from dyadscope.dialogues.audio import build_dialogue
from dyadscope.dialogues.prosody import brightened, resynthesise
from streamer.event import SAMPLE_RATE, to_samples
from streamer.pitch import median_pitch
from streamer.sources.file import read_clip

READERS = ("19", "32", "118")


@pytest.fixture
def voices(data):
    return data / "voices"


def decibels(samples):
    return 10 * np.log10(np.mean(samples**2))


def test_resynthesis_moves_pitch_and_pace():
    speech = read_clip(demo.RECORDING)[to_samples(0.5) : to_samples(3)]
    target = median_pitch(speech) * 1.2
    moved = resynthesise(speech, pitch=target, pace=1.25)
    assert median_pitch(moved) == pytest.approx(target, rel=0.03)
    assert len(moved) == pytest.approx(len(speech) / 1.25, rel=0.01)
    np.testing.assert_array_equal(moved, resynthesise(speech, pitch=target, pace=1.25))


def test_brightening_tilts_the_spectrum_and_keeps_the_level():
    noise = np.random.default_rng(0).standard_normal(SAMPLE_RATE)
    bright = brightened(noise, 6)
    gain = 20 * np.log10(np.abs(np.fft.rfft(bright) / np.fft.rfft(noise)))
    assert np.median(gain[6000:]) - np.median(gain[:100]) == pytest.approx(6, abs=0.3)
    assert decibels(bright) == pytest.approx(decibels(noise), abs=0.01)


def test_labels_cover_all_the_speech_and_shares_are_kept(voices):
    shares = (0.55, 0.05, 0.4)
    dialogue = build_dialogue(
        voices, seconds=1200, readers=READERS, shares=shares, backchannels=0.3, overlaps=0.2
    )
    talk = np.zeros((3, len(dialogue.samples)), dtype=bool)
    for span in dialogue.spans:
        assert not talk[span.speaker, span.start : span.end].any()
        talk[span.speaker, span.start : span.end] = True
    assert np.abs(dialogue.samples[~talk.any(axis=0)]).max() < 0.004
    assert talk.sum(axis=1) / talk.sum() == pytest.approx(shares, abs=0.06)
    assert len(dialogue.samples) == pytest.approx(to_samples(1200), rel=0.08)
    assert any(span.backchannel for span in dialogue.spans)
    assert any(b.start < a.end for a, b in pairwise(dialogue.turns))


def test_planted_following_is_in_the_sound(voices):
    dialogue = build_dialogue(
        voices, seconds=200, readers=READERS[:2], scenario="follows", strength=0.9
    )
    long = [n for n, turn in enumerate(dialogue.turns) if turn.end - turn.start > SAMPLE_RATE]
    for speaker in (0, 1):
        own = [n for n in long if dialogue.turns[n].speaker == speaker]
        speech = [dialogue.samples[dialogue.turns[n].start : dialogue.turns[n].end] for n in own]
        for cue, measure in enumerate((median_pitch, decibels)):
            heard = [measure(samples) for samples in speech]
            assert np.corrcoef(heard, dialogue.offsets[own, cue])[0, 1] > 0.9


def test_a_seed_gives_one_dialogue_and_it_survives_saving(voices, tmp_path):
    first, second = (build_dialogue(voices, seconds=20, readers=READERS[:2]) for _ in range(2))
    np.testing.assert_array_equal(first.samples, second.samples)
    first.save(tmp_path / "built.flac")
    np.testing.assert_allclose(read_clip(tmp_path / "built.flac"), first.samples, atol=1e-4)
    assert len((tmp_path / "built.rttm").read_text().splitlines()) == len(first.spans)


def test_the_room_has_its_stated_decay_noise_and_timing():
    assert measure_rt60(impulse_response(0.5, 2.0)[0], SAMPLE_RATE, 30) == pytest.approx(
        0.5, rel=0.05
    )
    click = np.zeros(to_samples(4), dtype=np.float32)
    click[to_samples(2)] = 0.5
    heard = in_room(click)
    assert decibels(click) - decibels(heard[: to_samples(1.9)]) == pytest.approx(15, abs=0.5)
    assert np.argmax(np.abs(heard) > np.abs(heard).max() / 3) == pytest.approx(to_samples(2), abs=2)
