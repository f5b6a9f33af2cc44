"""The voice encoders and their features, against independent implementations."""

import numpy as np
import onnx
import pytest
from onnx import helper

from dyadscope import demo
from streamer import ge2e
from streamer.encoders import load_encoder, unit
from streamer.errors import DyadscopeError
from streamer.networks import Network
from streamer.segmentation import Segmenter, model_file
from streamer.settings import DEFAULT_SEGMENTATION
from streamer.sources.file import Recording
from streamer.spectra import fine_spectrum, kaldi_log_mel, slaney_mel_power


@pytest.fixture(scope="module")
def speech():
    chunks = iter(Recording(demo.RECORDING))
    return np.concatenate([next(chunks).samples[0] for _ in range(5)])[8000:]


@pytest.fixture
def wespeaker_folder(tmp_path):
    """A model with WeSpeaker's interface, whose embedding is each band's highest energy."""
    graph = helper.make_graph(
        [helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)],
        "peaks",
        [helper.make_tensor_value_info("feats", onnx.TensorProto.FLOAT, ["B", "T", 80])],
        [helper.make_tensor_value_info("embs", onnx.TensorProto.FLOAT, ["B", 80])],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "voxceleb.onnx")
    return tmp_path


def test_mel_spectra_match_those_of_transformers(speech):
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    filters = mel_filter_bank(201, 40, 0, 8000, 16000, norm="slaney", mel_scale="slaney")
    expected = spectrogram(
        speech, window_function(400), 400, 160, power=2, pad_mode="constant", mel_filters=filters
    )
    np.testing.assert_allclose(slaney_mel_power(speech), expected.T, rtol=1e-2, atol=1e-8)

    filters = mel_filter_bank(
        257, 80, 20, 8000, 16000, mel_scale="kaldi", triangularize_in_mel_space=True
    )
    expected = spectrogram(
        speech * 2**15,
        window_function(400, "hamming", periodic=False),
        *(400, 160, 512),
        power=2,
        center=False,
        preemphasis=0.97,
        remove_dc_offset=True,
        mel_filters=filters,
        log_mel="log",
    )
    np.testing.assert_allclose(kaldi_log_mel(speech), expected.T, atol=1e-2)


def test_the_fine_spectrum_shows_each_harmonic_of_a_low_voice():
    harmonics = 93.75 * np.arange(1, 11)
    time = np.arange(16_000) / 16_000
    hum = np.sin(2 * np.pi * harmonics * time[:, None]).sum(axis=1).astype(np.float32)
    narrow, hertz = fine_spectrum(np.pad(hum, 8000))[:64], np.arange(2, 66) * 16_000 / 1024
    assert sorted(hertz[np.argsort(-narrow)[:10]]) == harmonics.tolist()
    assert np.isfinite(fine_spectrum(np.zeros(2000, np.float32))).all()


def test_the_ge2e_graph_computes_what_pytorch_does(tmp_path):
    import torch

    torch.manual_seed(0)
    network = torch.nn.ModuleDict(
        {"lstm": torch.nn.LSTM(40, 256, 3), "linear": torch.nn.Linear(256, 256)}
    ).requires_grad_(False)
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    ge2e.write_graph(weights, tmp_path / "graph.onnx")
    mels = torch.rand(30, 1, 40)
    states, _ = network.lstm(mels)
    found = Network(tmp_path / "graph.onnx")(mels.numpy())
    np.testing.assert_allclose(found[0], network.linear(states[-1]).relu(), atol=1e-5)
    np.testing.assert_allclose(found[-1], states.mean(0), atol=1e-5)


def test_a_voiceprint_ignores_loudness(speech):
    encoder = load_encoder("ge2e")
    assert encoder(speech) @ encoder(speech / 30) > 0.999


def test_a_wespeaker_model_gets_mean_normalised_kaldi_features(wespeaker_folder, speech):
    features = kaldi_log_mel(speech)
    expected = unit((features - features.mean(axis=0)).max(axis=0))
    for name in (wespeaker_folder, wespeaker_folder / "voxceleb.onnx"):
        np.testing.assert_allclose(load_encoder(str(name))(speech), expected, atol=1e-5)


def test_a_model_of_the_wrong_kind_is_named(wespeaker_folder):
    with pytest.raises(DyadscopeError, match="not a WeSpeaker-style voice encoder"):
        load_encoder(str(model_file(DEFAULT_SEGMENTATION)))
    with pytest.raises(DyadscopeError, match="not a segmentation model"):
        Segmenter(str(wespeaker_folder))


@pytest.mark.parametrize(
    ("name", "message"),
    [("", "has no .onnx file"), ("absent.onnx", "There is no model"), ("text.onnx", "not an ONNX")],
)
def test_a_missing_or_damaged_model_is_named(tmp_path, name, message):
    if name == "text.onnx":
        (tmp_path / name).write_text("a page that says the download failed")
    with pytest.raises(DyadscopeError, match=message):
        load_encoder(str(tmp_path / name))
