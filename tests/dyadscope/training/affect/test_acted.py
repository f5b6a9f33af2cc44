import numpy as np
import pytest
from rich.progress import Progress
from scipy.signal import sawtooth

from benchmarks.affect.live import acted_turns, posteriors
from dyadscope.settings import Settings
from dyadscope.training.affect import Options
from dyadscope.training.affect.channel import Channel, speech_span
from dyadscope.training.affect.classes import balanced_accuracy, calibration_error
from dyadscope.training.affect.clips import read_index
from dyadscope.training.affect.run import train_affect
from dyadscope.training.affect.sessions import CLASSES
from processors import affect, encoder
from processors.affect import FILENAME, AffectSettings
from streamer.errors import DyadscopeError
from streamer.stage import Chain
from tests.running import run_here, write_wav

GLIDES = {"neutral": 0.0, "happy": 1.0, "angry": -1.0}
"""Octaves that each toy emotion's pitch moves during a clip."""
TOY = Options(layers=(0,), takes=2)


def buzz(hertz, octaves, generator):
    pitch = hertz * generator.uniform(0.95, 1.05) * 2 ** np.linspace(0, octaves, 16_000)
    return (0.1 * sawtooth(2 * np.pi * pitch.cumsum() / 16_000)).astype(np.float32)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    root, generator = tmp_path_factory.mktemp("clips"), np.random.default_rng(0)
    lines = ["Clip;Speaker;Emotion;Split"]
    for actor in range(9):
        for emotion, octaves in GLIDES.items():
            for take in range(2):
                name = f"{actor}-{emotion}-{take}.wav"
                write_wav(root / name, buzz(180 + actor % 8 * 3, octaves, generator))
                lines.append(f"{name};a{actor};{emotion.title()};{'test' * (actor == 8)}")
    (root / "index.csv").write_text("\n".join(lines), encoding="utf-8-sig")
    return root / "index.csv"


def train(index, out, options=TOY):
    return train_affect(index, out, Settings(), options, Progress(disable=True))


def leading(settings, clips, moods):
    turns = acted_turns(clips, Chain(encoder.stages(affect.needs(settings))))
    model, opening = affect.load_model(settings), (turns["neutral"] * 4)[:6]
    return [
        CLASSES[posteriors(model, opening + (turns[mood] * 4)[:8])[-1].argmax()] for mood in moods
    ]


def test_a_model_trained_on_clips_follows_a_new_voice_and_can_be_made_again(index, tmp_path):
    options = Options(layers=(0,), takes=2, keep_frames=tmp_path / "frames")
    card = train(index.parent, tmp_path / "model", options)
    assert "48 acted clips by 8 actors" in card
    assert "Test split" in card
    (clips,) = read_index(index, split="test").values()
    settings = AffectSettings(model=str(tmp_path / "model"))
    assert leading(settings, clips, GLIDES) == ["neutral", "positive", "negative"]

    first = (tmp_path / "model" / FILENAME).read_bytes()
    with pytest.raises(DyadscopeError, match="--overwrite"):
        train(index, tmp_path / "model", options)
    kept = {path: path.stat().st_mtime_ns for path in options.keep_frames.iterdir()}
    train(index, tmp_path / "again", options)
    assert (tmp_path / "again" / FILENAME).read_bytes() == first
    assert {path: path.stat().st_mtime_ns for path in options.keep_frames.iterdir()} == kept


def test_the_large_models_recipe_runs_from_the_command_line(index, tmp_path):
    recipe = ["--encoder", "openai/whisper-tiny+padded", "--layer", "1", "--states", "1"]
    run_here("train", "affect", index, "--out", tmp_path, "--takes", "1", *recipe)
    assert "states: 1," in (tmp_path / "CARD.md").read_text(encoding="utf-8")
    (clips,) = read_index(index, split="test").values()
    settings = AffectSettings(model=str(tmp_path))
    assert leading(settings, clips, GLIDES) == ["neutral", "positive", "negative"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (";a0;Happy", ";a0;Bored", "line 4: emotion"),
        (";a0;Happy", ";a0;Angry", "a0 needs a neutral, a happy"),
        (";a8;", ";a7;", "a7 is in both splits"),
        ("0-happy-0.wav", "gone.wav", "no such file"),
        ("0-happy-0.wav", "silent.wav", "silent.wav is silent"),
        ("Clip;Speaker", "Thing;Speaker", "`clip`, `speaker` and `emotion`"),
        ("Clip;Speaker", "Path;Speaker", "no affect ratings"),
    ],
)
def test_a_faulty_index_gets_one_clear_message(index, tmp_path, old, new, message):
    write_wav(index.with_name("silent.wav"), np.zeros(16_000))
    faulty = index.with_name("faulty.csv")
    faulty.write_bytes(index.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(DyadscopeError, match=message):
        train(faulty, tmp_path)


@pytest.mark.parametrize("large", [False, True], ids=["default", "large"])
def test_a_shipped_model_follows_a_change_in_actors_it_never_heard(data, large):
    actors = list(read_index(data / "affect" / "index.csv", split="test").values())[:6]
    moods = ("neutral", "happy", "angry")
    found = [
        leading(AffectSettings(large=large), [c for c in clips if c.emotion in moods], moods)
        for clips in actors
    ]
    right = np.array(found) == ["neutral", "positive", "negative"]
    assert right.mean(axis=0).min() >= 2 / 3


def test_silence_is_trimmed_from_a_clip_and_a_channel_keeps_it_audible():
    generator = np.random.default_rng(0)
    clip = np.pad(buzz(150, 0, generator), 16_000) + generator.normal(0, 1e-4, 48_000)
    span = speech_span(clip)
    assert (span.start, span.stop) == pytest.approx((16_000, 32_000), abs=1600)
    for seed in range(12):
        heard = Channel(np.random.default_rng(seed), level=0.06).record(clip.astype(np.float32))
        assert 14_000 < len(heard) < 22_000
        assert 1e-3 < heard.std() < 0.5


def test_the_scores_weigh_classes_equally():
    labels = np.array([0] * 8 + [1] * 2)
    assert balanced_accuracy(labels, np.zeros(10)) == pytest.approx(0.5)
    assert calibration_error(labels, np.tile([0.85, 0.15], (10, 1))) == pytest.approx(0.35)
