"""Words and features, on sounds whose answers are known."""

import msgspec
import numpy as np
import pytest

from processors import words
from processors.events import Contours, TurnWords
from processors.words import FEATURES, WordSettings
from processors.words.features import word_features
from processors.words.given import dictionary_syllables
from processors.words.pitch import ANY_VOICE, clean_pitch
from processors.words.stage import WordStage
from processors.words.track import Track
from streamer.event import SAMPLE_RATE, to_samples
from streamer.events import FRAME, Speech, Turn
from streamer.stage import Chain

PAUSE = np.zeros(to_samples(0.1))


def vowel(hertz, seconds=0.3, *, octaves=0.0, decibels=0.0):
    """A buzz whose pitch and level each rise by so much from its start to its end."""
    time = np.linspace(-0.5, 0.5, to_samples(seconds))
    phase = 2 * np.pi * np.cumsum(hertz * 2 ** (octaves * time)) / SAMPLE_RATE
    buzz = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 12))
    return 0.05 * buzz * 10 ** (decibels * time / 20)


def phrase(*sounds):
    return np.concatenate([part for sound in sounds for part in (PAUSE, sound)] + [PAUSE])


def turn_of(*pieces, id=0, speaker=0, start=0):
    events, end = [], start
    for piece in pieces:
        samples = piece.astype(np.float32)
        events.append(Speech(time=end, turn=id, speaker=speaker, start=end, samples=samples))
        end += len(piece)
    return [*events, Turn(time=end, id=id, speaker=speaker, start=start, end=end)]


def run(events, given=None, **settings):
    return list(Chain(words.stages(WordSettings(**settings), given)).run(events))


def feature(report, name):
    return [word.features[FEATURES.index(name)] for word in report.words]


@pytest.mark.parametrize("hertz", [75, 210, 420])
def test_each_sound_is_a_word_with_its_pitch_and_rate(hertz):
    report, contours = run(turn_of(phrase(*[vowel(hertz)] * 4), start=SAMPLE_RATE))
    spans = np.array([(word.start, word.end) for word in report.words]) / SAMPLE_RATE
    np.testing.assert_allclose(spans, 1.1 + 0.4 * np.arange(4)[:, None] + [0, 0.3], atol=0.04)
    assert np.exp2(feature(report, "pitch_mean")) == pytest.approx([hertz] * 4, rel=0.02)
    assert feature(report, "syllable_rate") == pytest.approx(1 / np.diff(spans)[:, 0])
    assert (report.unit, len(report.words[0].features)) == ("acoustic", 35)
    assert contours.pitch[round(0.25 * SAMPLE_RATE / contours.step)] == pytest.approx(
        hertz, rel=0.02
    )
    assert contours.pitch[0] is None
    assert msgspec.json.decode(msgspec.json.encode(contours), type=Contours) == contours
    assert msgspec.json.decode(msgspec.json.encode(report), type=TurnWords) == report


def test_glides_and_gain_come_out_in_octaves_and_decibels():
    sound = vowel(200, 1.0, octaves=0.5, decibels=12)
    sound += 1e-3 * np.random.default_rng(0).standard_normal(len(sound))
    quiet, loud = (run(turn_of(gain * sound), [(0.1, 0.9, None)])[0] for gain in (1, 2))
    assert feature(quiet, "pitch_linear") == pytest.approx([0.2], abs=0.01)
    assert feature(quiet, "pitch_cubic") == pytest.approx([0], abs=0.01)
    assert feature(quiet, "pitch_variance") == pytest.approx([0.4**2 / 12], rel=0.05)
    assert feature(quiet, "intensity_slope") == pytest.approx([4.8], abs=0.2)
    change = np.subtract(loud.words[0].features, quiet.words[0].features)
    moved = {name for name, by in zip(FEATURES, change, strict=True) if abs(by) > 0.2}
    assert moved == {"intensity_mean", "mfcc0_mean"}
    assert change[FEATURES.index("intensity_mean")] == pytest.approx(6.02, abs=0.01)


def test_batched_features_equal_one_word_at_a_time():
    rng = np.random.default_rng(0)
    track = Track(FRAME * np.arange(90), *rng.normal(size=(2, 90)), rng.normal(size=(90, 13)), None)
    track.pitch[:7] = np.nan
    spans = np.array([(0, 30), (25, 41), (50, 90)])
    rows = word_features(track, FRAME * spans, np.array([2, 2, 2]))
    for (start, end), row in zip(spans, rows, strict=True):
        pitch = track.pitch[max(start, 7) : end]
        level, cepstra = track.intensity[start:end], track.cepstra[start:end]
        cubic = np.polyfit(np.linspace(-1, 1, len(pitch)), pitch, 3)
        line = np.polyfit(np.linspace(-1, 1, len(level)), level, 1)
        prosody = [*cubic[2::-1], pitch.mean(), pitch.var(), line[0], level.mean(), level.var()]
        expected = [*prosody, 200 / (end - start), *cepstra.mean(axis=0), *cepstra.var(axis=0)]
        np.testing.assert_allclose(row, expected, atol=1e-9)


def test_what_a_word_cannot_give_is_none():
    hiss = 0.05 * np.random.default_rng(0).standard_normal(to_samples(0.3))
    (unvoiced,) = run(turn_of(hiss), [(0, 0.3, None)])[0].words
    (brief,) = run(turn_of(vowel(200)), [(0.1, 0.15, None)])[0].words
    assert [value is None for value in unvoiced.features] == [True] * 5 + [False] * 30
    assert [value is None for value in brief.features] == [True] * 3 + [False] * 32


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pieces", [[], [np.zeros(8000)], [np.ones(100)], [np.zeros(800)]])
def test_a_turn_without_speech_is_still_reported(pieces):
    assert run(turn_of(*pieces))[0].words == []


def test_pitch_is_cleaned_as_in_the_paper():
    hertz = np.repeat([100.0, 200, 100, 0, 110, 0, 300], [20, 8, 20, 29, 20, 31, 20])
    hertz[5] = 130
    cleaned = np.exp2(clean_pitch(hertz))
    np.testing.assert_allclose(cleaned[:48], 100)
    assert (np.diff(cleaned[47:78]) > 0).all()
    assert np.isnan(cleaned[97:128]).all()
    np.testing.assert_allclose(cleaned[128:], 300)


def conversation():
    sounds = [phrase(*[vowel(hertz, 0.15)] * 8) for hertz in (100, 380)]
    return [
        event
        for n in range(6)
        for event in turn_of(*[sounds[n % 2]] * 2, id=n, speaker=n % 2, start=n * 5 * SAMPLE_RATE)
    ]


def test_the_pitch_range_is_fitted_to_each_speaker():
    ranges = [event.pitch_range for event in run(conversation()) if isinstance(event, TurnWords)]
    assert ranges[:4] == [ANY_VOICE] * 4
    np.testing.assert_allclose(ranges[4:], [(70, 220), (266, 836)], rtol=0.03)


def test_a_restart_in_the_middle_of_a_turn_changes_nothing():
    events = conversation()
    whole = run(events)
    chain = Chain(words.stages(WordSettings()))
    chain.recall([*events[:-2], *whole[:-2]])
    assert list(chain.run(events[-2:])) == whole[-2:]


def test_given_words_go_to_the_turn_that_holds_them_and_may_span_pieces():
    sound = vowel(150, 0.5)
    given = [(2.0, 2.4, "Zxq"), (0.3, 0.8, "Banana,"), (0.9, 1.5, "mostly"), (0.2, 0.2, "void")]
    events = [*turn_of(sound, sound), *turn_of(sound, id=1, speaker=1, start=2 * SAMPLE_RATE)]
    first, _, second, _ = run(events, given, keep_text=True)
    assert [[word.text for word in r.words] for r in (first, second)] == [["Banana,"], ["Zxq"]]
    assert feature(first, "syllable_rate") == [6]
    assert feature(second, "syllable_rate") == [2.5]
    assert first.unit == "given"
    assert run(events, given)[0].words[0].text is None
    assert run(events, [])[0].words == []


def test_a_recogniser_hears_each_turn_once_and_gives_its_words():
    def recognise(pieces):
        return [
            (piece.start / SAMPLE_RATE, piece.start / SAMPLE_RATE + 0.5, "hello")
            for piece in pieces
        ]

    events = [*turn_of(vowel(150, 0.5), vowel(150, 0.5)), *turn_of(id=1, start=SAMPLE_RATE)]
    first, _, second = Chain([WordStage(WordSettings(), recognise=recognise)]).run(events)
    assert (first.unit, feature(first, "syllable_rate")) == ("recognised", [4, 4])
    assert (second.unit, second.words) == ("recognised", [])


def test_syllables_come_from_the_dictionary():
    texts = ["the", "Isn’t", "“entrainment-free”", "conversation.", None]
    assert dictionary_syllables(texts).tolist() == [1, 2, 0, 4, 0]


@pytest.mark.parametrize("mains", [50, 60])
@pytest.mark.parametrize("hertz", [70, 105, 210])
def test_mains_hum_leaves_a_voice_its_pitch(hertz, mains):
    sound = phrase(*[vowel(hertz, decibels=20)] * 4)
    hum = 0.02 * np.sin(2 * np.pi * mains * np.arange(len(sound)) / SAMPLE_RATE)
    report, _ = run(turn_of(sound + hum))
    assert np.exp2(feature(report, "pitch_mean")) == pytest.approx([hertz] * 4, rel=0.02)
