from dataclasses import replace as changed

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from processors import affect
from processors.affect import AffectSettings
from processors.affect.model import read_model, to_bytes
from processors.affect.stage import NO_CUES, NOT_ENOUGH, AffectStage
from processors.affect.tracker import Baseline, Reference, Tracker
from processors.events import Affect, AffectModel, TurnFrames
from streamer.errors import DyadscopeError
from streamer.events import Turn
from streamer.stage import Chain

SETTINGS, LARGE = AffectSettings(), AffectSettings(large=True)
NEUTRAL = np.full(5, -2.0)
ANGRY, HAPPY = NEUTRAL + 6 * np.eye(5)[[0, 3]] + 1


@pytest.fixture(scope="module")
def model():
    return affect.load_model(SETTINGS)


@pytest.fixture(scope="module", params=[SETTINGS, LARGE], ids=["default", "large"])
def settings(request):
    return request.param


def turn_frames(model, number, speaker, count, encoder=None):
    generator, observer = np.random.default_rng(number), model.observer
    width = len(observer.hidden) // len(observer.layers)
    layers = {n: generator.normal(size=(count, width)).astype(np.float16) for n in observer.layers}
    turn = Turn(time=number, id=number, speaker=speaker, start=0, end=1600 * count)
    encoder = encoder or observer.encoder
    return TurnFrames(
        time=number, turn=turn, encoder=encoder, layers=layers, times=np.arange(count)
    )


def conversation(model):
    return [turn_frames(model, n, n % 2, count) for n, count in enumerate([30, 0, 9, 20, 3] * 8)]


def run(events, settings=SETTINGS):
    return list(Chain(affect.stages(settings)).run(events))


def posteriors(model, cues):
    tracker, result = Tracker(model.classifier), []
    for turn in cues:
        tracker.add(turn)
        row = model.classifier.posterior(tracker.scores)
        result.append(dict(zip(model.classifier.models, row, strict=True)))
    return result


def test_the_model_is_announced_and_every_turn_gets_a_storable_event(model):
    announcement, *events = run(conversation(model))
    assert isinstance(announcement, AffectModel)
    assert announcement.classes == ("positive", "neutral", "negative")
    assert "CREMA-D" in announcement.trained_on
    assert [(event.turn, event.speaker) for event in events] == [(n, n % 2) for n in range(40)]
    assert msgspec.json.decode(msgspec.json.encode(events), type=list[Affect]) == events
    assert sum(events[-2].probabilities.values()) == pytest.approx(1)


def test_there_is_no_posterior_until_that_speaker_has_said_enough(model):
    counts = [(0, 40), (0, 40), (1, 40), (0, 3), (0, 40), (1, 8), (0, 0)]
    _, *events = run(turn_frames(model, n, *turn) for n, turn in enumerate(counts))
    assert [event.missing for event in events] == [NOT_ENOUGH] * 4 + [None, NOT_ENOUGH, NO_CUES]
    assert [event.probabilities is None for event in events] == [True] * 4 + [False, True, True]


def test_speakers_do_not_sway_each_other(model):
    turns = conversation(model)
    alone = run(event for event in turns if event.turn.speaker == 1)[1:]
    assert [event for event in run(turns)[1:] if event.speaker == 1] == alone


def test_another_encoders_frames_are_ignored(model):
    assert run([turn_frames(model, 0, 0, 30, encoder="another")]) == []


@pytest.mark.parametrize("cut", [0, 1, 7, 25])
def test_a_restart_needs_only_the_stored_events(model, cut):
    turns = conversation(model)
    before = run(turns[:cut])
    restarted = Chain(affect.stages(SETTINGS))
    restarted.recall([*turns[max(cut - 2, 0) : cut], *before])
    assert [*before, *restarted.run(turns[cut:])] == run(turns)


def test_a_correction_gives_what_the_right_speakers_would_have_given(settings):
    turns = conversation(affect.load_model(settings))
    stored = run(turns, settings)[1:]
    stored[5] = replace(stored[5], speaker=0)
    turns[5] = replace(turns[5], turn=replace(turns[5].turn, speaker=0))
    assert affect.retracked(settings, stored) == run(turns, settings)[1:] != stored
    assert all(event.stale for event in affect.retracked(AffectSettings(model="gone"), stored))


def test_the_posterior_follows_changes_however_long_the_last_mood_lasted(settings):
    model = affect.load_model(settings)
    noise = np.random.default_rng(0).normal(size=(470, 5))
    found = posteriors(
        model, np.repeat([NEUTRAL, ANGRY, HAPPY, NEUTRAL], [300, 150, 8, 12], 0) + noise
    )
    leading = [max(found[turn], key=found[turn].get) for turn in (299, 307, 449, 457, 469)]
    assert leading == ["neutral", "negative", "negative", "positive", "neutral"]


def test_one_wild_turn_does_not_overturn_a_settled_posterior(settings):
    model = affect.load_model(settings)
    *_, last = posteriors(model, [NEUTRAL] * 6 + [ANGRY] * 12 + [100 * HAPPY])
    assert last["negative"] > 0.5


def test_the_baseline_is_the_weighted_mean_that_it_claims_to_be():
    generator = np.random.default_rng(0)
    cues, weights = generator.normal(size=(9, 2)), generator.uniform(0.3, 1, 9)
    baseline = Baseline(Reference(share=0.6, opening=3.0))
    *_, last = map(baseline.relative, cues, weights)
    counts = weights / (1 + ((weights.cumsum() - weights) / 3) ** 2)
    np.testing.assert_allclose(last, cues[-1] - 0.6 * np.average(cues, axis=0, weights=counts))


def test_many_speakers_at_once_score_as_each_does_alone(model):
    generator = np.random.default_rng(1)
    cues, weights = generator.normal(size=(6, 4, 5)), generator.uniform(0.3, 1, (6, 4))
    together, alone = Tracker(model.classifier), Tracker(model.classifier)
    for turn, weight in zip(cues, weights, strict=True):
        together.add(turn, weight)
        alone.add(turn[2], weight[2])
    np.testing.assert_allclose(together.scores[2], alone.scores)


def test_switched_off_it_needs_runs_and_records_nothing():
    off = AffectSettings(enabled=False, model="nowhere")
    assert (affect.stages(off), affect.needs(off), affect.model_files(off)) == ([], {}, {})


def test_only_the_large_model_needs_whisper_small_and_ones_own_replaces_either():
    assert affect.needs(LARGE) == {"openai/whisper-small+padded": {6}}
    own = replace(LARGE, model=str(affect.SHIPPED))
    assert affect.needs(own) == affect.needs(SETTINGS) == {"openai/whisper-tiny": {2, 3}}


def test_a_saved_model_behaves_as_it_did(model, tmp_path):
    (tmp_path / "copy").write_bytes(to_bytes(changed(model, name="Copy")))
    copy = read_model(tmp_path / "copy")
    announcement, *events = Chain([AffectStage(copy)]).run(conversation(model))
    assert (announcement.name, events) == ("Copy", run(conversation(model))[1:])


@pytest.mark.parametrize("content", [None, b"", b"text", b"\x02\0\0\0\0\0\0\0{}"])
def test_a_missing_or_damaged_model_says_how_to_make_one(tmp_path, content):
    if content is not None:
        (tmp_path / affect.FILENAME).write_bytes(content)
    with pytest.raises(DyadscopeError, match="dyadscope train affect"):
        affect.stages(AffectSettings(model=str(tmp_path)))
