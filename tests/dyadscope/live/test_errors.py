"""Each of these gives one clear message, and leaves nothing behind."""

import socket

import numpy as np
import pytest

from streamer.sources.file import read_clip
from tests.running import run, write_wav


def refusal(result):
    assert result.returncode == 1, result.stdout + result.stderr
    (line,) = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("command", [["replay", "--no-browser"], ["analyze"]])
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "no file"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: write_wav(path, np.zeros(0)), "holds no sound"),
        (lambda path: write_wav(path, np.zeros(48_000)), "is silent"),
        (lambda path: path.write_text("Dear diary,\n" * 100), "not an audio or video file"),
    ],
)
def test_an_unusable_file(tmp_path, command, make, message):
    make(tmp_path / "talk.wav")
    line = refusal(run(*command, tmp_path / "talk.wav", "--out", tmp_path / "out"))
    assert message in line and "talk.wav" in line
    assert not list(tmp_path.glob("out/*/session.db"))


def test_a_missing_microphone(tmp_path):
    result = run("live", "--device", "no such thing", "--no-browser", "--out", tmp_path)
    assert "No microphone" in refusal(result)


def test_a_busy_port(tmp_path, demo_clip):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        result = run("replay", demo_clip, "--port", port, "--no-browser", "--out", tmp_path)
    assert f"Port {port} is busy" in refusal(result)
    assert not list(tmp_path.glob("*/session.db"))


def test_a_model_that_cannot_be_downloaded(tmp_path, demo_clip):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        empty = {"HF_HOME": tmp_path, "HF_HUB_CACHE": tmp_path, "XDG_CACHE_HOME": tmp_path}
        env = {name: str(value) for name, value in empty.items()}
        env |= {"HF_ENDPOINT": nowhere, "PIP_INDEX_URL": nowhere}
        result = run("replay", demo_clip, "--no-browser", "--out", tmp_path / "out", env=env)
    assert "Could not download" in refusal(result)


def test_one_channel_cannot_be_a_speaker_each(tmp_path, demo_clip):
    result = run("replay", demo_clip, "--channels", "--no-browser", "--out", tmp_path)
    assert "has 1 channel" in refusal(result)


@pytest.mark.parametrize("command", [["replay", "--no-browser"], ["analyze"]])
def test_nor_can_the_same_sound_on_two(tmp_path, demo_clip, command):
    both = write_wav(tmp_path / "talk.wav", read_clip(demo_clip) * np.array([[1], [0.5]]))
    line = refusal(run(*command, both, "--channels", "--out", tmp_path / "out"))
    assert "carry the same sound" in line and "Leave out --channels" in line
    assert not list(tmp_path.glob("out/*/session.db"))


def test_serving_beyond_this_computer_needs_tls(tmp_path):
    assert "needs TLS" in refusal(run("serve", "--host", "clinic.invalid", "--out", tmp_path))
