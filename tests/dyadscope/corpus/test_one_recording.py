import json

import numpy as np
import pandas as pd
import pytest

from dyadscope import wiring
from dyadscope.corpus.inputs import open_inputs
from dyadscope.corpus.session import Planner
from dyadscope.manifest import Entry, Person
from dyadscope.offline import run_stages
from dyadscope.settings import change
from processors.events import Marker, Readings
from processors.store.database import SessionStore
from processors.store.events import Origin
from processors.store.library import annotate
from streamer.sources.file import Recording
from tests.running import run, write_wav
from tests.sessions import excerpt, read_rows, write_excerpt, write_rows


@pytest.fixture
def talk(tmp_path):
    """The arguments that analyse a short recording with known turns."""
    path = write_excerpt(tmp_path / "talk.wav", 0, 20)
    return path, "--turns", path.with_suffix(".csv"), "--out", tmp_path / "out"


def speakers(folder):
    return [row["speaker"] for row in read_rows(folder / "turns.csv")]


def apart(samples, spans):
    """A channel for each speaker, the client's first."""
    channels = np.zeros((2, len(samples)), np.float32)
    for start, end, speaker in spans:
        part = slice(round(start * 16_000), round(end * 16_000))
        channels[int(speaker != "Client"), part] = samples[part]
    return channels + np.random.default_rng(0).normal(0, 1e-4, channels.shape)


def test_a_recording_is_analysed_from_its_audio_and_exported(command, demo_clip, tmp_path):
    output = command("analyze", demo_clip, "--speakers", "Ann,Ben", "--out", tmp_path)
    assert output.endswith(f"Saved: {tmp_path / 'clip'}\n")
    assert [path.name for path in tmp_path.iterdir()] == ["clip"]
    assert speakers(tmp_path / "clip")[:4] == ["Ann", "Ben", "Ann", "Ben"]
    command("export", tmp_path / "clip", "--out", tmp_path / "copy")
    copies = list((tmp_path / "copy").iterdir())
    assert len(copies) >= 6
    for path in copies:
        assert path.read_bytes() == (tmp_path / "clip" / path.name).read_bytes()


def test_causal_gives_the_live_numbers_and_hindsight_others(command, talk, settings, tmp_path):
    command("analyze", *talk, "--causal")
    command("analyze", *talk)
    given = open_inputs(Entry(path=talk[0], turns=talk[2]), settings).given
    live = run_stages(wiring.stages(settings, given), Recording(talk[0]), causal=True)
    live = [event for event in live if isinstance(event, Readings)]
    for name, same in (("talk", True), ("talk-2", False)):
        with SessionStore(tmp_path / "out" / name) as store:
            assert (store.events(Readings) == live) is same


def test_a_rerun_keeps_the_session_and_a_changed_file_gets_another(command, talk, tmp_path):
    command("analyze", *talk)
    annotate(tmp_path / "out/talk", Marker(time=0, id="1", text="mine", author=""))
    assert "analysed before" in command("analyze", *talk)
    assert "no file of turns" in command("analyze", *talk, "--turns", tmp_path / "missing.rttm")
    write_excerpt(talk[0], 20, 30)
    assert command("analyze", *talk).endswith("talk-2\n")
    assert read_rows(tmp_path / "out/talk/markers.csv")[0]["text"] == "mine"


def test_a_replaced_enrolment_clip_is_new_work(talk, settings, tmp_path):
    enrolled = change(settings, hearing={"enrolment": [str(tmp_path / "clip.wav")]})
    fingerprints = set()
    for start in (0, 20):
        write_excerpt(tmp_path / "clip.wav", start, start + 10)
        fingerprints.add(
            Planner(tmp_path, enrolled, causal=False).plan(Entry(path=talk[0])).fingerprint
        )
    assert len(fingerprints) == 2


def test_names_that_match_an_annotation_are_never_swapped(command, talk, tmp_path):
    command("analyze", *talk, "--speakers", "client,Dr Who")
    assert speakers(tmp_path / "out/talk")[:2] == ["Dr Who", "client"]


def test_given_words_are_used_and_their_text_is_not_kept(command, talk, tmp_path):
    rows = [("start", "end", "word"), (0.3, 0.7, "secret"), (0.8, 1.4, "matters")]
    command("analyze", *talk, "--words", write_rows(tmp_path / "words.csv", rows))
    words = read_rows(tmp_path / "out/talk/words.csv")
    assert [(word["start"], word["word_unit"]) for word in words] == [
        ("0.3", "given"),
        ("0.8", "given"),
    ]
    assert not [p for p in (tmp_path / "out/talk").iterdir() if b"secret" in p.read_bytes()]


def test_another_recordings_transcript_is_refused(command, tmp_path):
    recording = write_excerpt(tmp_path / "talk.wav", 0, 3)
    (text := tmp_path / "talk.txt").write_text("A: Quick brown foxes jump\nB: over lazy dogs")
    message = command("analyze", recording, "--transcript", text, "--out", tmp_path / "out")
    assert "over 45% are needed" in message
    assert not list(tmp_path.glob("out/*"))


def test_a_file_each_gives_what_a_channel_each_gives(command, settings, tmp_path):
    channels = apart(*excerpt(0, 20))
    both = write_wav(tmp_path / "both.wav", channels)
    command("analyze", both, "--channels", "--speakers", "Client,Counsellor", "--out", tmp_path)
    people = tuple(
        Person(role=str(n), path=write_wav(tmp_path / f"{n}.wav", channels[n])) for n in (0, 1)
    )
    entry = Entry(path=tmp_path / "0.wav", people=people)
    separate = Planner(tmp_path, settings, causal=False).plan(entry).run()
    assert speakers(tmp_path / "both")[:2] == ["Counsellor", "Client"]
    values = [
        pd.read_csv(folder / "measures.csv").value for folder in (tmp_path / "both", separate)
    ]
    pd.testing.assert_series_equal(*values)


def test_an_annotations_speakers_find_their_channels(command, talk, tmp_path):
    write_wav(talk[0], apart(*excerpt(0, 20)) * [[0.1], [1]])
    command("analyze", *talk, "--channels")
    summary = json.loads((tmp_path / "out/talk/summary.json").read_bytes())
    assert summary["names"] == ["Client", "Counsellor"]


def test_start_end_and_excluded_times_keep_the_recordings_clock(talk, settings, tmp_path):
    entry = Entry(path=talk[0], turns=talk[2], start=2.7, end=15.1, exclude=((6.3, 8.6),))
    folder = Planner(tmp_path, settings, causal=False).plan(entry).run()
    words = pd.read_csv(folder / "words.csv")
    assert 2.7 <= words.start.min() < 3.2
    assert 13 < words.end.max() <= 15.1
    assert not ((words.end > 6.3) & (words.start < 8.6)).any()
    with SessionStore(folder) as store:
        assert store.latest(Origin).excluded == ((0, 43_200), (100_800, 137_600))


def test_a_truncated_file_gives_what_it_holds_and_says_so(command, talk, tmp_path):
    talk[0].write_bytes(talk[0].read_bytes()[: 2 * 16_000 * 10])
    assert "cut short" in command("analyze", *talk)
    summary = json.loads((tmp_path / "out/talk/summary.json").read_bytes())
    assert summary["seconds"] == pytest.approx(10, abs=0.01)
    assert "damaged file" in summary["quality"]["problems"]


def test_a_lone_voice_is_called_that_and_not_little_speech(command, talk):
    write_excerpt(talk[0], 0, 3)
    said = command("analyze", *talk)
    assert "Only one voice was heard" in said
    assert "little speech" not in said


@pytest.mark.parametrize("decibels", [3, 20])
def test_snr_is_that_of_the_noise_added(command, talk, tmp_path, decibels):
    samples, spans = excerpt(0, 20)
    power = np.mean(
        np.concatenate([samples[int(a * 16e3) : int(b * 16e3)] for a, b, _ in spans]) ** 2
    )
    noise = np.sqrt(power / (10 ** (decibels / 10) - 1))
    write_wav(talk[0], samples + np.random.default_rng(0).normal(0, noise, len(samples)))
    command("analyze", *talk)
    quality = json.loads((tmp_path / "out/talk/summary.json").read_bytes())["quality"]
    assert quality["snr_db"] == pytest.approx(decibels, abs=0.5)
    assert ("low SNR" in quality["problems"]) == (decibels < 5)


@pytest.mark.parametrize("cause", ["no file", "empty", "silent", "not an audio"])
def test_a_useless_file_gives_one_message_and_no_session(command, tmp_path, cause):
    path = tmp_path / "bad.wav"
    if cause == "silent":
        write_wav(path, np.zeros(16_000))
    elif cause != "no file":
        path.write_bytes(b"" if cause == "empty" else b"just some text\n" * 99)
    message = command("analyze", path, "--out", tmp_path / "out")
    assert message.startswith("dyadscope: ")
    assert cause in message.replace(str(tmp_path), "")
    assert not list(tmp_path.glob("out/*"))


def test_the_real_command_fails_with_one_line(tmp_path):
    result = run("export", tmp_path)
    assert result.returncode == 1
    assert (
        result.stderr == f"dyadscope: {tmp_path} is not a session folder: it has no session.db.\n"
    )
