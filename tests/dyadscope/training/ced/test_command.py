"""`train ced` and `attention` as users run them, on cuts of the bundled dialogue."""

import json
import shutil

import numpy as np
import pytest
import transformers
from matplotlib.image import imread
from typer.testing import CliRunner

from dyadscope import demo, wiring
from dyadscope.cli import app
from dyadscope.corpus import analyse_entries
from dyadscope.manifest import Entry, Person
from dyadscope.settings import Settings, change
from dyadscope.training.ced import frames, run
from dyadscope.training.ced.corpus import people_in
from processors.events import Readings
from processors.store.corrections import exclude
from streamer.errors import DyadscopeError
from streamer.events import Speech, Turn
from streamer.sources.file import read_clip
from streamer.stage import Chain
from tests.running import write_wav
from tests.sessions import write_rows


def dyadscope(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Four recordings of 45 s, each with its turns beside it, and a very small Whisper."""
    folder = tmp_path_factory.mktemp("corpus")
    samples = read_clip(demo.RECORDING)
    rows = [line.split() for line in demo.TURNS.read_text().splitlines()]
    for index, start in enumerate(range(0, 180, 45)):
        write_wav(folder / f"{index}.wav", samples[start * 16_000 :][: 45 * 16_000])
        (folder / f"{index}.rttm").write_text(
            "".join(
                f"SPEAKER {index} 1 {float(row[3]) - start} {row[4]} <NA> <NA> {row[7]}\n"
                for row in rows
                if start <= float(row[3]) < start + 43
            )
        )
    sizes = {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "encoder_ffn_dim": 32}
    config = transformers.WhisperConfig(d_model=16, encoder_layers=1, decoder_layers=1, **sizes)
    transformers.WhisperModel(config).save_pretrained(folder / "encoder")
    return folder


@pytest.fixture
def train(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "FEWEST_EXCHANGES", 20)

    def train(rows, *options):
        lines = (f"{corpus / str(index)}.wav,{row}" for index, row in enumerate(rows))
        manifest = tmp_path / "manifest.csv"
        manifest.write_text("\n".join(["path,therapist_id,client_id,split", *lines]))
        fixed = ["--out", tmp_path / "model", "--encoder", corpus / "encoder", "--epochs", 1]
        result = dyadscope("train", "ced", manifest, *fixed, *options)
        assert result.exit_code == 0, result.output
        return json.loads((tmp_path / "model" / "card.json").read_text()), result.output

    return train


def test_a_model_trained_on_another_encoder_runs_live(train, corpus, tmp_path, demo_events):
    card, output = train(["a,b,", "c,d,", "e,f,", "g,h,test"], "--seeds", 2)
    model = tmp_path / "model"
    assert f"Saved: {model}" in output
    assert {path.name for path in model.iterdir()} == {"card.json", "card.md", "model.safetensors"}
    assert (card["encoder"], card["layers"], card["inputs"]) == (
        str(corpus / "encoder"),
        [0, 1],
        32,
    )
    assert (card["recordings"], card["people"], card["held_out_recordings"]) == (3, 6, 1)
    assert [figures["seed"] for figures in card["trained"]] == [0, 1]
    assert f"{card['untrained']['auc']:.3f}" in (model / "card.md").read_text()

    settings = change(Settings(), ced={"model": str(model)}, affect={"enabled": False})
    stages = wiring.PIPELINE["neural"](settings, wiring.NOTHING_GIVEN)
    speech = [e for e in demo_events if isinstance(e, Speech | Turn) and e.time < 16_000 * 90]
    events = list(Chain(stages).run(speech))
    assert [e for e in events if isinstance(e, Readings)][-1].readings[0].z is not None
    with pytest.raises(DyadscopeError, match="already holds a model"):
        train(["a,b,"])


def test_kept_frames_give_the_same_model_without_listening_again(train, tmp_path, monkeypatch):
    rows, options = ["a,b,", "c,d,", "e,f,", "a,h,test"], ["--keep-frames", tmp_path / "kept"]
    card, output = train(rows, *options)
    assert card["held_out"] == "validation" and "with a person who is in training" in output
    first = (tmp_path / "model" / "model.safetensors").read_bytes()
    monkeypatch.delattr(frames, "encode_audio")
    train(rows, *options, "--overwrite")
    assert (tmp_path / "model" / "model.safetensors").read_bytes() == first


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["a,b,"], [], "at least 20 exchanges"),
        (["a,b,"] * 5, [], r"no file at .*4\.wav"),
        (["a,b,"], ["--layer", 9], "has layers 0 to 1"),
        (["a,b,"], ["--voices", "nowhere"], "speakers.csv"),
    ],
)
def test_what_cannot_be_trained_gives_one_message(train, tmp_path, rows, options, message):
    with pytest.raises(DyadscopeError, match=message):
        train(rows, *options)
    assert not (tmp_path / "model" / "model.safetensors").exists()


def test_one_therapist_throughout_is_refused_before_any_listening(train, monkeypatch):
    monkeypatch.delattr(frames, "encode_audio")
    with pytest.raises(DyadscopeError, match="--patience 0"):
        train(["a,b,", "A,c,", "a,d,"])


def test_a_copy_of_a_training_recording_is_not_held_out(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "FEWEST_EXCHANGES", 20)
    copy = shutil.copy(corpus / "0.wav", tmp_path / "0 (1).wav")
    rows = [(corpus / f"{n}.wav", "test" * (n == 3)) for n in range(4)]
    manifest = write_rows(tmp_path / "m.csv", [("path", "split"), (copy, "test"), *rows])
    options = ["--encoder", corpus / "encoder", "--epochs", 1, "--patience", 0]
    said = dyadscope("train", "ced", manifest, "--out", tmp_path / "model", *options).output
    card = json.loads((tmp_path / "model" / "card.json").read_text())
    assert (card["recordings"], card["held_out_recordings"]) == (3, 1)
    assert f"Left out {copy}: it repeats" in said


def test_what_was_excluded_in_the_page_trains_nothing(corpus, tmp_path):
    settings = change(Settings(), ced={"enabled": False}, affect={"enabled": False})
    row = Entry(path=corpus / "0.wav", turns=corpus / "0.rttm")
    (entry,) = analyse_entries([row], tmp_path, settings).entries
    exclude(entry.folder, 0, 20 * 16_000)
    turns = frames.encode_entry(entry, settings, {str(corpus / "encoder"): {0}})
    assert 20 * 16_000 <= np.concatenate([turn.times for turn in turns]).min() < 25 * 16_000


def test_a_dyad_or_a_therapist_ties_rows_together_where_people_have_no_ids(tmp_path):
    def shared(first, second):
        return people_in(Entry(path=tmp_path / "1", **first)) & people_in(
            Entry(path=tmp_path / "2", **second)
        )

    assert shared({"dyad": "x"}, {"dyad": "x"})
    assert shared({"dyad": "x", "therapist": "t"}, {"dyad": "y", "therapist": "t"})
    assert shared({"therapist": "t"}, {"people": (Person(role="client", id="t"),)})
    assert not shared({"dyad": "x"}, {"dyad": "y"}) and not shared({}, {})


def test_attention_draws_the_pair_at_a_time_or_names_the_nearest(corpus, tmp_path):
    turn = (corpus / "0.rttm").read_text().splitlines()[5].split()
    command = ["attention", corpus / "0.wav", "--turns", corpus / "0.rttm", "--out"]
    assert dyadscope(*command, tmp_path / "map.png", "--at", float(turn[3]) + 0.2).exit_code == 0
    assert imread(tmp_path / "map.png").std() > 0.1
    with pytest.raises(DyadscopeError, match="The nearest runs from"):
        dyadscope(*command, tmp_path / "late.png", "--at", 500)
    with pytest.raises(DyadscopeError, match=r"\.png"):
        dyadscope(*command, tmp_path / "map.doc", "--at", 20)
