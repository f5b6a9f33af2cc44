import weakref

import msgspec
import numpy as np
import pytest
import torch
from msgspec.structs import replace
from scipy.stats import ttest_1samp

from dyadscope import demo
from processors import ced, encoder
from processors.ced import stage as ced_stage
from processors.ced.arrays import distances
from processors.ced.conversation import Conversation
from processors.ced.model import load_model
from processors.ced.stage import TOO_EARLY, TOO_SHORT, CedStage
from processors.events import Attention, Notice, Readings
from streamer.event import to_seconds
from streamer.events import Speech, Turn
from streamer.stage import Chain
from tests.processors.ced.made_up import made_up_events

CUDA_TOLERANCE = 1e-3


@pytest.fixture(scope="module")
def model():
    return load_model()


def run(model, events, *, hindsight=False, device="cpu"):
    stage = CedStage(model, device=device)
    if hindsight:
        stage.preview(events)
    return list(Chain([stage]).run(events))


def readings(events, *, speaker=None):
    return {
        event.turn: reading
        for event in events
        if isinstance(event, Readings) and speaker in (None, event.speaker)
        for reading in event.readings
        if reading.measure == "ced"
    }


def scores(events, **which):
    return np.array([r.z for r in readings(events, **which).values() if r.z is not None])


def test_it_says_why_a_turn_has_no_value_or_no_z(model):
    events = made_up_events(30)
    short = events[20]
    layers = {layer: frames[:2] for layer, frames in short.layers.items()}
    events[20] = replace(short, layers=layers, times=short.times[:2])
    events[25] = replace(events[25], turn=replace(events[25].turn, partner=None))
    found = readings(run(model, events))
    assert set(found) == set(range(1, 30)) - {25}
    assert [turn for turn in found if found[turn].missing == TOO_EARLY] == [1, 2, 3, 4, 5, 6]
    assert [turn for turn in found if found[turn].missing == TOO_SHORT] == [20, 21]
    assert found[7].value > 0 and found[7].z is None and found[7].missing
    assert found[19].smoothed is not None and found[19].missing is None


def test_hindsight_gives_the_distances_of_the_arrays_from_the_first_turn(model):
    events = made_up_events(30, voices=3)
    found = readings(run(model, events, hindsight=True)).values()
    talk = Conversation.from_events(events, encoder=model.card.encoder, layers=model.card.layers)
    np.testing.assert_allclose([r.value for r in found], distances(talk, model=model), atol=1e-5)
    assert all(reading.z is not None for reading in found)


def test_a_live_value_and_its_null_come_from_the_turns_so_far(model):
    events = made_up_events(30)
    reading = readings(run(model, events))[21]
    card = model.card
    talk = Conversation.from_events(events[:22], encoder=card.encoder, layers=card.layers)
    *null, value = distances(talk, [(turn, 21) for turn in range(0, 21, 2)], model)
    assert (reading.value, reading.null_mean) == pytest.approx((value, np.mean(null)), abs=1e-5)
    assert reading.null_count == 10


@pytest.mark.parametrize("hindsight", [False, True])
def test_z_is_standard_normal_without_following_and_high_with_it(model, hindsight):
    z = np.concatenate(
        [scores(run(model, made_up_events(75, seed=s), hindsight=hindsight)) for s in range(4)]
    )
    assert abs(z.mean()) < 0.2 and 0.85 < z.std() < 1.15
    assert scores(run(model, made_up_events(30, following=0.6), hindsight=hindsight)).mean() > 1


def test_the_band_allows_for_voices_that_change_slowly_on_their_own(model):
    talks = (made_up_events(70, seed=seed, persistence=0.9, lengths=(9, 12)) for seed in range(3))
    found = [r for events in talks for r in readings(run(model, events)).values() if r.z]
    assert np.mean([abs(reading.smoothed) > reading.smoothed_band for reading in found]) < 0.1
    assert np.mean([reading.echo for reading in found]) > 0.25


def test_a_restarted_stage_goes_on_as_if_undisturbed(model, monkeypatch):
    monkeypatch.setattr(ced_stage, "REMEMBERED_TURNS", 20)
    events = made_up_events(50)
    whole = run(model, events)
    before = [event for event in whole if event.turn < 40]
    restarted = Chain([CedStage(model)])
    restarted.recall(sorted([*events[20:40], *before], key=lambda event: event.time))
    assert before + list(restarted.run(events[40:])) == whole


def test_old_turns_are_let_go(model, monkeypatch):
    monkeypatch.setattr(ced_stage, "REMEMBERED_TURNS", 20)
    stage, seen = CedStage(model), weakref.WeakSet()
    for event in made_up_events(40):
        stage.handle(event)
        seen.update(stage._turns)
    assert len(seen) == 20


def test_another_encoders_frames_are_ignored(model):
    events = made_up_events(16)
    mixed = [each for event in events for each in (replace(event, encoder="other"), event)]
    for hindsight in (False, True):
        assert run(model, mixed, hindsight=hindsight) == run(model, events, hindsight=hindsight)


def test_attention_is_shared_out_within_the_two_turns(model):
    events = made_up_events(12)
    produced = run(model, events)
    assert msgspec.json.encode(produced)  # refuses numpy's scalars
    last = [event for event in produced if isinstance(event, Attention)][-1]
    for shares, event in ((last.previous, events[10]), (last.response, events[11])):
        times, weights = zip(*shares, strict=True)
        assert list(times) == event.times[1:-1].tolist()
        assert sum(weights) == pytest.approx(1, abs=0.005)


def test_the_demos_client_follows_in_the_second_half(demo_events):
    turns = [event for event in demo_events if isinstance(event, Turn)]
    late = {turn.id for turn in turns if to_seconds(turn.end) > demo.following_starts() + 1}
    second = [e for e in demo_events if isinstance(e, Readings) and e.turn in late]
    following = scores(second, speaker=demo.FOLLOWER)
    assert ttest_1samp(following, 0, alternative="greater").pvalue < 0.01
    assert following.mean() > scores(second, speaker=demo.LEADER).mean()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a computer with no GPU")
def test_asking_for_a_missing_gpu_gives_one_notice_and_the_same_values(model):
    events = made_up_events(16)
    produced = run(model, events, device="cuda")
    (notice,) = [event for event in produced if isinstance(event, Notice)]
    assert "runs on the CPU" in notice.text
    assert [event for event in produced if event is not notice] == run(model, events)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_and_cpu_agree_from_the_audio_on(demo_events):
    speech = [event for event in demo_events if isinstance(event, Speech | Turn)]
    values = {}
    for device in ("cpu", "cuda"):
        settings = ced.CedSettings(device=device)
        stages = [*encoder.stages(ced.needs(settings), device=device), *ced.stages(settings)]
        produced = list(Chain(stages).run(speech))
        assert not [event for event in produced if isinstance(event, Notice)]
        values[device] = [r.value for r in readings(produced).values() if r.value is not None]
    assert len(values["cpu"]) > 50
    np.testing.assert_allclose(values["cuda"], values["cpu"], rtol=0, atol=CUDA_TOLERANCE)
