"""The rules of turns and of the signal's health, on labels that are given."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer import hearing
from streamer.event import SAMPLE_RATE, to_samples, to_seconds
from streamer.events import Health, Labels, Level, Speech, Stretch, Turn
from streamer.settings import HearingSettings
from streamer.sources.file import as_audio
from streamer.stage import Chain
from streamer.turns import TurnBuilder


def sound(spans, seconds, *, voice=0.05, background=0.001):
    scale = np.full(to_samples(seconds), background)
    for start, end, _ in spans:
        scale[to_samples(start) : to_samples(end)] = np.hypot(voice, background)
    return (np.random.default_rng(0).normal(size=len(scale)) * scale).clip(-1, 1)


def run(spans, audio=None, **options):
    if audio is None:
        audio = as_audio(sound(spans, max(end for _, end, _ in spans) + 1))
    return list(Chain(hearing.stages(HearingSettings(**options), spans)).run(audio))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def placed(events):
    return [(to_seconds(event.start), to_seconds(event.end), event.speaker) for event in events]


def faults(events):
    return [(event.condition, event.active) for event in only(Health, events)]


def test_a_turn_runs_over_pauses_until_another_takes_the_floor():
    events = run([(0, 1, 0), (1.2, 2, 0), (2.8, 4, 0), (4.3, 6, 1)])
    assert placed(only(Turn, events)) == [(0, 4, 0), (4.3, 6, 1)]
    assert placed(only(Stretch, events)) == [(0, 2, 0), (2.8, 4, 0), (4.3, 6, 1)]
    assert [turn.partner for turn in only(Turn, events)] == [None, 0]


def test_a_backchannel_is_recorded_but_closes_no_turn_and_yields_no_speech():
    events = run([(0, 6, 0), (2, 2.4, 1)])
    assert placed(only(Turn, events)) == [(0, 6, 0)]
    assert placed(s for s in only(Stretch, events) if s.turn is None) == [(2, 2.4, 1)]
    assert sum(len(piece.samples) for piece in only(Speech, events)) == to_samples(5.6)


def test_a_one_word_answer_is_a_turn():
    turns = only(Turn, run([(0, 3, 0), (3.5, 3.8, 1), (4.6, 7, 0)]))
    assert placed(turns) == [(0, 3, 0), (3.5, 3.8, 1), (4.6, 7, 0)]


def test_a_monologue_is_reported_in_pieces_and_a_long_silence_ends_it():
    spans = [(4.0 * n, 4.0 * n + 3.5, 0) for n in range(6)] + [(30, 32, 0)]
    turns = only(Turn, run(spans, monologue_piece=10))
    assert placed(turns) == [(0, 11.5, 0), (12, 23.5, 0), (30, 32, 0)]
    assert [turn.continues for turn in turns] == [False, True, False]


@pytest.mark.parametrize(
    ("pair", "partners"), [(None, [None, 0, 2, 1]), ((0, 1), [None, None, None, 1])]
)
def test_only_direct_exchanges_of_the_chosen_pair_are_responses(pair, partners):
    turns = only(Turn, run([(0, 2, 0), (2.5, 4, 2), (4.5, 6, 1), (6.5, 8, 0)], pair=pair))
    assert [turn.partner for turn in turns] == partners


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 150), st.integers(1, 40), st.integers(0, 2)), min_size=1))
def test_no_other_voice_ever_leaks_into_a_turns_speech(drawn):
    spans = [(start / 10, (start + length) / 10, who) for start, length, who in drawn]
    closed = []
    for event in run(spans):
        if isinstance(event, Turn):
            assert event.id == len(closed)
            closed.append(event)
        elif isinstance(event, Speech):
            assert event.turn == len(closed)
            end = event.start + len(event.samples)
            assert not any(
                who != event.speaker and to_samples(a) < end and to_samples(b) > event.start
                for a, b, who in spans
            )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 150), st.integers(1, 40), st.integers(0, 2)), min_size=1),
    st.integers(300, 40_000),
)
def test_turns_keep_their_order_and_ignore_the_size_of_chunks(drawn, chunk):
    spans = [(start / 10, (start + length) / 10, who) for start, length, who in drawn]
    events = run(spans, as_audio(sound(spans, 20), chunk=chunk))
    turns = only(Turn, events)
    assert turns == only(Turn, run(spans, as_audio(sound(spans, 20))))
    assert all(turn.start < turn.end <= turn.time for turn in turns)
    for before, turn in itertools.pairwise(turns):
        assert before.time <= turn.time
        assert turn.partner is None or turn.partner == before.speaker != turn.speaker


SPANS = [(1, 5, 0), (8, 12, 1)]


def test_a_healthy_signal_has_levels_and_no_faults():
    events = run(SPANS)
    assert faults(events) == []
    assert only(Level, events)[8].decibels[0] == pytest.approx(20 * np.log10(0.05), abs=0.5)


@pytest.mark.parametrize(
    ("condition", "levels"),
    [
        ("clipping", {"voice": 0.6}),
        ("quiet", {"voice": 0.001, "background": 0.0001}),
        ("noisy", {"voice": 0.05, "background": 0.045}),
    ],
)
def test_a_bad_signal_is_reported_and_marks_its_turns(condition, levels):
    events = run(SPANS, as_audio(sound(SPANS, 13, **levels)))
    assert {name for name, _ in faults(events)} == {condition}
    assert only(Turn, events)[-1].flags == (condition,)


def test_a_dead_input_is_reported_until_it_returns():
    samples = sound(SPANS, 22)
    samples[to_samples(13) : to_samples(20)] = 0
    assert faults(run(SPANS, as_audio(samples))) == [("dead", True), ("dead", False)]


@pytest.mark.parametrize(("cause", "turns"), [("dropped", 2), ("unplugged", 3)])
def test_lost_audio_is_reported_and_yields_no_speech(cause, turns):
    audio = as_audio(sound(SPANS, 13), chunk=SAMPLE_RATE)
    audio[2] = replace(audio[2], samples=0 * audio[2].samples, missing=cause)
    events = run(SPANS, audio)
    assert faults(events) == [(cause, True), (cause, False)]
    assert len(only(Turn, events)) == turns
    assert sum(len(piece.samples) for piece in only(Speech, events)) == to_samples(7)
    assert only(Turn, events)[-1].flags == ()


@pytest.mark.parametrize(
    ("options", "silent", "dead"),
    [
        ({"call_voices": 1}, np.s_[0, to_samples(20) :], True),
        ({"call_voices": 1}, np.s_[1], False),
        ({"channels": True}, np.s_[1], True),
        ({"channels": True}, np.s_[1, to_samples(20) :], True),
        ({"call_voices": 1}, np.s_[1, to_samples(20) :], False),
    ],
)
def test_a_dead_microphone_is_a_fault_but_a_listeners_silent_line_is_not(options, silent, dead):
    samples = np.tile(sound(SPANS, 35), (2, 1))
    samples[silent] = 0
    assert (("dead", True) in faults(run(SPANS, as_audio(samples), **options))) == dead


def test_turns_on_either_side_of_lost_audio_are_no_exchange():
    audio = as_audio(sound(SPANS, 13), chunk=SAMPLE_RATE)
    audio[6] = replace(audio[6], samples=0 * audio[6].samples, missing="dropped")
    assert [turn.partner for turn in only(Turn, run(SPANS, audio))] == [None, None]


def test_an_outsiders_voice_spoils_speech_and_parts_an_exchange():
    speaking, other = np.zeros((1300, 2), bool), np.zeros(1300, bool)
    speaking[100:500, 0] = speaking[800:1200, 1] = other[400:790] = True
    labels = Labels(time=to_samples(13), start=0, speaking=speaking, other=other)
    audio = as_audio(sound([(1, 12, 0)], 13))
    events = list(Chain([TurnBuilder(HearingSettings())]).run([*audio, labels]))
    assert placed(only(Turn, events)) == SPANS
    assert [turn.partner for turn in only(Turn, events)] == [None, None]
    assert sum(len(piece.samples) for piece in only(Speech, events)) == to_samples(7)
    assert faults(events) == []
