import argparse
import json
import subprocess

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from transformers.audio_utils import mel_filter_bank, spectrogram, window_function
from transformers.models.bert.modeling_bert import BertEncoder

from processors.encoder import DEFAULT_ENCODER, load_encoder, model_files
from processors.encoder.base import frame_times
from processors.encoder.padded import FIRST_SILENT_STEP
from streamer.errors import DyadscopeError


def sound(seconds, seed=0):
    """A gliding, swelling buzz in faint noise."""
    time = np.arange(round(seconds * 16000)) / 16000
    buzz = np.sign(np.sin(2 * np.pi * 140 * time + 30 * np.sin(3 * time))) * np.sin(7 * time) ** 2
    return (0.1 * buzz + 1e-4 * np.random.default_rng(seed).normal(size=len(time))).astype("f")


def assert_same_layers(ours, theirs, atol=1e-4):
    for mine, reference in zip(ours, theirs, strict=True):
        torch.testing.assert_close(mine, reference[0], atol=atol, rtol=1e-3)


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def whisper():
    return load_encoder(DEFAULT_ENCODER, {0, 4})


def test_whisper_matches_transformers_on_the_real_length(whisper):
    samples = sound(2)
    folder = model_files({DEFAULT_ENCODER: {4}})[DEFAULT_ENCODER].parent
    reference = transformers.WhisperModel.from_pretrained(folder).encoder
    reference.config.max_source_positions = 100
    reference.embed_positions = torch.nn.Embedding.from_pretrained(
        reference.embed_positions.weight[:100]
    )
    features = transformers.WhisperFeatureExtractor()(
        samples, sampling_rate=16000, padding="longest", return_tensors="pt"
    ).input_features
    expected = list(reference(features, output_hidden_states=True).hidden_states)
    expected[0] = expected[0] - reference.embed_positions.weight
    assert_same_layers(whisper(torch.from_numpy(samples)), expected, atol=2e-3)


def test_a_shallow_whisper_gives_the_same_early_layers(whisper):
    shallow = load_encoder(DEFAULT_ENCODER, {0, 1})
    assert len(shallow.layers) == 1
    clip = torch.from_numpy(sound(1))
    assert torch.equal(shallow(clip)[1], whisper(clip)[1])


def test_a_build_without_onednn_gives_the_same_layers(whisper, monkeypatch):
    clip = torch.from_numpy(sound(1))
    expected = [layer[None] for layer in whisper(clip)]
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    assert_same_layers(whisper(clip), expected)


@pytest.fixture(scope="module")
def on_30_seconds():
    """The layers that `transformers` gives for padded clips: shape (silence or sound, steps, …)."""
    folder = model_files({DEFAULT_ENCODER: {4}})[DEFAULT_ENCODER].parent
    features = transformers.WhisperFeatureExtractor()(
        [np.zeros(16_000, "f"), sound(2)], sampling_rate=16000, return_tensors="pt"
    ).input_features
    reference = transformers.WhisperModel.from_pretrained(folder).encoder
    with torch.no_grad():
        return reference(features, output_hidden_states=True).hidden_states


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 0.001), (True, 0.03)])
def test_padded_whisper_is_exact_on_silence_and_nearer_on_sound(
    whisper, on_30_seconds, monkeypatch, bfloat16, tolerance
):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bfloat16)
    padded = load_encoder(f"{DEFAULT_ENCODER}+padded", {2})
    entering, (silent, sounding) = on_30_seconds[0][0, :FIRST_SILENT_STEP], on_30_seconds[2]

    def error(found, expected):
        return (found - expected[: len(found)]).norm() / found.norm()

    clip = torch.from_numpy(sound(2))
    assert error(padded(clip)[2], sounding) < error(whisper(clip)[2], sounding)
    ours, plain = (torch.nn.Sequential(*each.layers[:2])(entering) for each in (padded, whisper))
    assert error(ours, silent) < tolerance < error(plain, silent)


def test_only_whisper_can_be_padded(tmp_path):
    (tmp_path / "tera.ckpt").touch()
    with pytest.raises(DyadscopeError, match="Only a Whisper"):
        load_encoder(f"{tmp_path / 'tera.ckpt'}+padded", {0})


def test_loudness_stays_audible(whisper):
    clip = torch.from_numpy(sound(1))
    shift = whisper.log_mel(clip) - whisper.log_mel(clip / 10)
    torch.testing.assert_close(shift, torch.full_like(shift, 0.5), atol=1e-3, rtol=0)
    loud, softer, soft = (
        whisper.encode(sound(1) * gain)[0].mean(0, dtype="f") for gain in (1, 0.7, 0.3)
    )
    assert 0 < np.abs(loud - softer).mean() < np.abs(loud - soft).mean()


@pytest.mark.parametrize(
    ("samples", "frames"), [(0, 0), (800, 0), (801, 1), (16_700, 10), (496_000, 310)]
)
def test_any_length_gives_a_frame_per_tenth_of_a_second(samples, frames):
    encoded = load_encoder(DEFAULT_ENCODER, {0}).encode(np.zeros(samples, "f"))[0]
    assert (encoded.shape, encoded.dtype) == ((frames, 384), np.float16)
    assert np.isfinite(encoded).all()
    times = frame_times(1000, samples)
    assert len(times) == frames
    assert ((times > 1000) & (times < 1000 + samples)).all()


@pytest.mark.parametrize("legacy_file", [False, True])
def test_another_whisper_loads_from_a_folder(tmp_path, legacy_file):
    config = transformers.WhisperConfig(
        num_mel_bins=128, d_model=24, encoder_layers=2, decoder_layers=0, encoder_ffn_dim=32
    )
    reference = transformers.WhisperModel(config).eval()
    reference.save_pretrained(tmp_path)
    if legacy_file:
        torch.save(load_file(tmp_path / "model.safetensors"), tmp_path / "pytorch_model.bin")
        (tmp_path / "model.safetensors").unlink()
    features = transformers.WhisperFeatureExtractor(feature_size=128)(
        sound(30), sampling_rate=16000, return_tensors="pt"
    ).input_features
    ours = load_encoder(str(tmp_path), {2})(torch.from_numpy(sound(30)))
    assert_same_layers(ours[2:], reference.encoder(features)[:1], atol=1e-3)


@pytest.mark.parametrize(
    ("family", "stable"), [("Wav2Vec2", False), ("Wav2Vec2", True), ("WavLM", False)]
)
def test_the_wav2vec2_family_loads_from_a_folder(tmp_path, family, stable):
    config = getattr(transformers, f"{family}Config")(
        hidden_size=48,
        num_hidden_layers=3,
        intermediate_size=32,
        conv_dim=[8] * 7,
        do_stable_layer_norm=stable,
    )
    reference = transformers.AutoModel.from_config(config).eval()
    reference.save_pretrained(tmp_path)
    extractor = transformers.Wav2Vec2FeatureExtractor()
    extractor.save_pretrained(tmp_path)
    inputs = extractor(sound(1), sampling_rate=16000, return_tensors="pt")
    expected = reference(**inputs, output_hidden_states=True).hidden_states
    encoder = load_encoder(str(tmp_path), {1})
    assert_same_layers(encoder(torch.from_numpy(sound(1)))[:2], expected[:2])
    assert encoder.encode(sound(0.06))[1].shape == (1, 48)


def tera_checkpoint():
    """Random weights in s3prl's layout, whose blocks are BERT's, and the modules holding them."""
    shape = {
        "hidden_size": 24,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "intermediate_size": 32,
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
    }
    inputs = {"spec_transform": torch.nn.Linear(80, 24), "LayerNorm": torch.nn.LayerNorm(24, 1e-12)}
    model = torch.nn.ModuleDict(
        {
            "input_representations": torch.nn.ModuleDict(inputs),
            "encoder": BertEncoder(transformers.BertConfig(**shape, attn_implementation="eager")),
        }
    ).eval()
    for parameter in model.parameters():
        parameter += 0.1 * torch.randn_like(parameter)
    audio = {"target_level": -25, "win_ms": 25, "hop_ms": 10, "n_freq": 201, "n_mels": 80}
    audio["input"] = {"feat_type": "mel", "log": True, "delta": 0, "cmvn": True}
    config = {
        "transformer": shape | {"pre_layer_norm": False},
        "task": {"sequence_length": 1500},
        "audio": audio,
    }
    return model, {
        "Transformer": model.state_dict(),
        "Upstream_Config": config,
        "Config": {"runner": {}},
        "Args": argparse.Namespace(seed=1337),
    }


def test_tera_matches_bert_blocks_on_an_independent_spectrogram(tmp_path):
    model, checkpoint = tera_checkpoint()
    torch.save(checkpoint, tmp_path / "states.ckpt")
    samples = sound(1)
    power = spectrogram(
        samples * 10 ** (-25 / 20) / np.sqrt(np.mean(samples**2)),
        window_function(400),
        frame_length=400,
        hop_length=160,
        power=2,
        mel_filters=mel_filter_bank(201, 80, 0, 8000, 16000, mel_scale="htk"),
        mel_floor=0,
    )
    bands = torch.from_numpy(np.log(power.T + 1e-10)).float()
    bands = (bands - bands.mean(0)) / (bands.std(0) + 1e-10)
    positions = [
        [(np.cos if unit % 2 else np.sin)(step / 1e4 ** (unit // 2 / 12)) for unit in range(24)]
        for step in range(len(bands))
    ]
    inputs = model.input_representations
    first = inputs.LayerNorm(inputs.spec_transform(bands) + torch.tensor(positions).float())[None]
    ours = load_encoder(str(tmp_path / "states.ckpt"), {2})(torch.from_numpy(samples))
    assert_same_layers(ours[::2], [first, model.encoder(first).last_hidden_state], atol=2e-3)


def test_a_tera_checkpoint_with_other_features_or_objects_is_refused(tmp_path):
    path = tmp_path / "states.ckpt"
    _, checkpoint = tera_checkpoint()
    torch.save(checkpoint | {"Extra": subprocess.CompletedProcess([], 0)}, path)
    with pytest.raises(DyadscopeError, match="does not hold a tera encoder"):
        load_encoder(str(path), {1})
    checkpoint["Upstream_Config"]["audio"] = {"kaldi": {"feat_type": "fbank"}}
    torch.save(checkpoint, path)
    with pytest.raises(DyadscopeError, match="logMelBase"):
        load_encoder(str(path), {1})


def test_a_wrong_encoder_gives_one_clear_message(tmp_path):
    with pytest.raises(DyadscopeError, match="has layers 0 to 4"):
        load_encoder(DEFAULT_ENCODER, {5})
    with pytest.raises(DyadscopeError, match="no TERA checkpoint"):
        load_encoder(str(tmp_path / "absent.ckpt"), {1})
    with pytest.raises(DyadscopeError, match=r"has no config\.json"):
        load_encoder(str(tmp_path), {1})
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(DyadscopeError, match="is a gpt2 model"):
        load_encoder(str(tmp_path), {1})
    transformers.WhisperConfig().save_pretrained(tmp_path)
    with pytest.raises(DyadscopeError, match=r"has no model\.safetensors"):
        load_encoder(str(tmp_path), {1})
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(DyadscopeError, match="is damaged"):
        load_encoder(str(tmp_path), {1})


def test_a_refused_checkpoint_of_the_old_format_says_what_reads_it(tmp_path):
    torch.save(subprocess.Popen, tmp_path / "old.ckpt", _use_new_zipfile_serialization=False)
    with pytest.raises(DyadscopeError, match=r"before PyTorch 1\.6"):
        load_encoder(str(tmp_path / "old.ckpt"), {0})
