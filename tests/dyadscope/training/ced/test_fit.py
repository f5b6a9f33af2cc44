from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from dyadscope.training.ced import fit
from dyadscope.training.ced.corpus import Example
from dyadscope.training.ced.fit import Trainer
from dyadscope.training.ced.split import split
from dyadscope.training.ced.start import starting_network
from processors.ced.arrays import attention_maps, distances
from processors.ced.baselines import smooth_l1
from processors.ced.card import Card
from processors.ced.conversation import Conversation
from processors.ced.model import Model
from processors.ced.shuffling import real_against_shuffled
from tests.processors.ced.made_up import made_up_frames, made_up_talk


def as_model(network):
    return Model(Card(encoder="none", layers=(0,), inputs=24), network.eval())


def unnamed(talks):
    return [Example(talk, frozenset()) for talk in talks]


def auc(talk, network):
    return real_against_shuffled(talk, partial(distances, model=as_model(network)), repeats=3).auc


def following_in_two_features(seed):
    frames = made_up_frames(80, seed=seed)
    for turn, coupled in zip(frames, made_up_frames(80, seed=seed, following=0.9), strict=True):
        turn[:, :2] = coupled[:, :2]
    return Conversation.from_arrays(frames, np.arange(80) % 2)


def following_at_the_edges(seed):
    """Only the last two frames of a turn and the first two of its response share anything."""
    rng = np.random.default_rng(seed)
    frames = rng.normal(size=(24, 8, 24))
    shared = rng.normal(size=(23, 1, 24))
    frames[:-1, -2:] += shared
    frames[1:, :2] += shared
    return Conversation.from_arrays(list(frames), np.arange(24) % 2, trim=0)


def test_the_start_finds_the_features_that_are_followed():
    network = starting_network(unnamed(map(following_in_two_features, range(5))))
    unseen = following_in_two_features(9)
    assert auc(unseen, network) > real_against_shuffled(unseen, smooth_l1).auc + 0.1


def test_planted_cues_get_their_share_of_the_distance():
    talks = [made_up_talk(80, seed=seed) for seed in range(3)]
    told = [Example(talk, frozenset(), talk.means()[:, :2]) for talk in talks]
    plain, taught = (
        starting_network(examples).project.weight.detach().square().sum(0)
        for examples in (unnamed(talks), told)
    )
    gain = (taught / taught[2:].mean()) / (plain / plain[2:].mean())
    assert gain[:2].min() > 1.5 > gain[2:].max()


def test_training_learns_where_in_a_turn_to_look(monkeypatch):
    monkeypatch.setitem(fit.RATES, "leaning", 1.0)
    trainer = Trainer(unnamed(map(following_at_the_edges, range(12))), seed=0)
    unseen = following_at_the_edges(99)
    before = auc(unseen, trainer.network)
    trainer.run(1)
    assert auc(unseen, trainer.network) > before + 0.03
    maps = attention_maps(unseen, 4, 5, as_model(trainer.network))
    assert maps.on_previous[..., -2:].sum() > 2 * maps.on_previous[..., :2].sum()
    assert maps.on_response[..., :2].sum() > 2 * maps.on_response[..., -2:].sum()


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_an_interrupted_run_resumes_to_the_same_weights_and_a_seed_matters(tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    talks, validation = [made_up_talk(12, seed=s) for s in range(2)], [made_up_talk(12, seed=5)]

    def trained(seed, **options):
        trainer = Trainer(unnamed(talks), seed=seed, device=device)
        trainer.run(2, validation=validation, patience=5, **options)
        return trainer.aucs, torch.nn.utils.parameters_to_vector(trainer.network.parameters())

    def interrupt(epoch, share):
        if epoch == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(0, checkpoint=tmp_path / "saved", progress=interrupt)
    epochs = set()
    aucs, weights = trained(0, checkpoint=tmp_path / "saved", progress=lambda e, _: epochs.add(e))
    unbroken_aucs, unbroken = trained(0)
    assert epochs == {2} and aucs == unbroken_aucs and torch.equal(weights, unbroken)
    assert not torch.equal(weights, trained(1)[1])


def test_training_stops_when_patience_runs_out():
    trainer = Trainer(unnamed([made_up_talk(8)]), seed=0)
    trainer.run(50, validation=[made_up_talk(8, seed=1)], patience=2)
    assert trainer.epoch == trainer.best + 2 < 50
    assert trainer.aucs[trainer.best - 1] == max(trainer.aucs)


def examples(casts):
    return [Example(None, frozenset(cast)) for cast in casts]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sets(st.sampled_from("abcdefgh"), min_size=2, max_size=3), max_size=12))
def test_nobody_is_on_both_sides_and_a_split_is_found_if_there_is_one(casts):
    training, validation = split(examples(casts), seed=0)
    assert all(a.people.isdisjoint(b.people) for a in training for b in validation)
    assert bool(training and validation) == any(a.isdisjoint(b) for a in casts for b in casts)


def test_separate_dyads_split_four_to_one_with_nothing_lost():
    training, validation = split(examples([{n, -n} for n in range(1, 11)] * 2), seed=0)
    assert (len(training), len(validation)) == (16, 4)
