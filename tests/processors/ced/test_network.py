import shutil

import numpy as np
import pytest
import torch
from torch.nn import functional

from processors import ced
from processors.ced.arrays import attention_maps, distances
from processors.ced.card import CARD, SHIPPED, WEIGHTS, Card
from processors.ced.conversation import MOST_FRAMES, Conversation
from processors.ced.model import Model, load_model, packed, unpacked
from processors.ced.network import CedNetwork
from streamer.errors import DyadscopeError
from tests.processors.ced.made_up import made_up_frames, made_up_talk


@pytest.fixture(scope="module")
def model():
    """Every weight is stirred, so that no branch is silent."""
    torch.manual_seed(0)
    network = CedNetwork(24).eval().requires_grad_(False)
    for weight in network.parameters():
        weight += torch.randn_like(weight) * (0.05 if weight.ndim > 1 else 0.3)
    return Model(Card(encoder="none", layers=(0,), inputs=24), network)


def one_turn_conformer(network, frames):
    """One turn alone, through PyTorch's own attention layer."""
    block, x = network.conformer, network.project(torch.tensor(frames))
    x = x + 0.5 * block.first(x)
    attention = torch.nn.MultiheadAttention(352, 4).requires_grad_(False)
    attention.in_proj_weight[:] = block.attention.inward.weight
    attention.in_proj_bias[:] = block.attention.inward.bias
    attention.out_proj.load_state_dict(block.attention.outward.state_dict())
    x = x + attention(*[block.attention.norm(x)] * 3)[0]
    convolution = block.convolution
    x = x + convolution.outward(convolution.depthwise(convolution.gate(x).T).T)
    return block.norm(x + 0.5 * block.second(x))


def head_by_head_pooling(layer, own, other, from_edge):
    pooled = []
    for head in range(4):
        units = slice(16 * head, 16 * head + 16)
        scores = layer.query(other)[:, units] @ layer.key(own)[:, units].T / 4
        weights = (scores - layer.leaning[head] * from_edge / 50).softmax(1)
        pooled.append((weights @ own[:, 88 * head : 88 * head + 88]).mean(0))
    return torch.cat(pooled) + layer.refine(torch.cat(pooled))


def test_batches_of_padded_turns_match_one_pair_at_a_time(model):
    talk, network = made_up_talk(20, lengths=(3, 30)), model.network
    turns = [one_turn_conformer(network, frames) for frames in talk.frames]
    habits = [sum(turn.mean(0) for turn in turns[speaker::2]) / 10 for speaker in (0, 1)]
    expected = []
    for i, j in talk.exchanges:
        first, second = turns[i] - habits[i % 2], turns[j] - habits[j % 2]
        outputs = [
            head_by_head_pooling(network.previous, first, second, torch.arange(len(first)).flip(0)),
            head_by_head_pooling(network.response, second, first, torch.arange(len(second))),
        ]
        scaled = [output * network.log_gain.exp() for output in outputs]
        expected.append(functional.smooth_l1_loss(*(x / x.square().mean().sqrt() for x in scaled)))
    np.testing.assert_allclose(distances(talk, model=model), expected, atol=1e-4)


def test_the_two_directions_differ(model):
    there, back = distances(made_up_talk(12), [(2, 3), (3, 2)], model)
    assert abs(there - back) > 1e-3


def test_the_odds_of_a_real_pair_fall_with_the_distance(model):
    assert (model.network.logit(torch.linspace(0, 2, 9)).diff() < 0).all()


def test_the_shipped_network_is_about_the_size_of_the_papers():
    count = sum(weight.numel() for weight in load_model().network.parameters())
    assert count == pytest.approx(2.1e6, rel=0.1)


def test_attention_maps_belong_to_the_distance(model):
    talk = made_up_talk(12, lengths=(4, 30))
    comparisons = []
    with model.network.register_forward_hook(lambda _, __, output: comparisons.append(output)):
        maps = attention_maps(talk, 4, 5, model)
    first, second = len(talk.frames[4]), len(talk.frames[5])
    assert maps.on_previous.shape == (4, second, first) == maps.on_response.transpose(0, 2, 1).shape
    np.testing.assert_allclose(maps.on_previous.sum(axis=2), 1, atol=1e-5)
    np.testing.assert_allclose(maps.on_response.sum(axis=2), 1, atol=1e-5)
    (compared,) = comparisons
    np.testing.assert_array_equal(maps.on_previous, compared.on_previous[0, :, :second, :first])
    assert compared.distance.item() == pytest.approx(distances(talk, model=model)[4], abs=1e-5)


def test_storing_the_weights_as_bytes_barely_moves_a_distance(model):
    talk = made_up_talk(20)
    stored = Model(model.card, unpacked(packed(model.network), inputs=24))
    np.testing.assert_allclose(
        distances(talk, model=stored), distances(talk, model=model), atol=0.01
    )


def test_edges_are_trimmed_and_a_long_turn_keeps_both_ends():
    frames = [np.arange(count)[:, None] for count in (5, 2, 300, 3, 4, 4)]
    talk = Conversation.from_arrays(frames, ["a", "b", "a", "b", "b", "a"])
    assert talk.frames[0].ravel().tolist() == [1, 2, 3]
    assert (len(talk.frames[1]), talk.frames[1][0], talk.frames[1][-1]) == (MOST_FRAMES, 1, 298)
    assert talk.ids[talk.exchanges].tolist() == [[2, 3], [4, 5]]


@pytest.mark.parametrize("count", [0, 1])
def test_no_exchange_gives_no_distance(model, count):
    assert distances(made_up_talk(count), model=model).shape == (0,)


def test_wrong_arrays_are_refused():
    frames = made_up_frames(2)
    with pytest.raises(ValueError, match="speaker labels"):
        Conversation.from_arrays(frames, [0])
    with pytest.raises(ValueError, match="one width"):
        Conversation.from_arrays([frames[0], frames[1][:, :3]], [0, 1])
    with pytest.raises(ValueError, match="NaN"):
        Conversation.from_arrays([frames[0], frames[1] * np.nan], [0, 1])
    with pytest.raises(ValueError, match="whisper-tiny"):
        distances(made_up_talk(4))


@pytest.mark.parametrize(("damaged", "message"), [(CARD, "not the card"), (WEIGHTS, "damaged")])
def test_a_damaged_model_gives_one_message(tmp_path, damaged, message):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / damaged).write_bytes((folder / damaged).read_bytes()[:100])
    with pytest.raises(DyadscopeError, match=message):
        ced.stages(ced.CedSettings(model=str(folder)))


def test_a_missing_model_matters_only_while_ced_is_on(tmp_path):
    with pytest.raises(DyadscopeError, match="no CED model"):
        ced.needs(ced.CedSettings(model=str(tmp_path)))
    off = ced.CedSettings(enabled=False, model=str(tmp_path))
    assert (ced.needs(off), ced.stages(off), ced.model_files(off)) == ({}, [], {})
