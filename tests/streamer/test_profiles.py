"""Saved voices, through the command that manages them."""

import shutil
import sys
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.hearing import sounds
from benchmarks.hearing.cases import acted
from benchmarks.room import in_room
from dyadscope import demo
from dyadscope.annotations.read import read_turns
from dyadscope.commands.voices import app
from streamer import hearing, profiles, voiceprints
from streamer.errors import DyadscopeError
from streamer.event import to_samples
from streamer.events import Turn
from streamer.settings import HearingSettings
from streamer.sources.file import as_audio, read_clip
from streamer.stage import Chain
from tests.running import write_wav

DEFAULTS = HearingSettings()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(profiles, "folder", lambda: tmp_path / "voices")
    return tmp_path / "voices"


@pytest.fixture(scope="module")
def clip(demo_clip):
    return write_wav(demo_clip.with_name("voice.wav"), read_clip(demo_clip)[:44_000])


def voices(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_a_voice_is_saved_privately_used_and_deleted(clip, folder):
    assert voices() == "No voices are saved.\n"
    voices("add", "Zoë B", clip)
    assert voices() == "Zoë B\n"
    (saved,) = folder.iterdir()
    assert sys.platform == "win32" or saved.stat().st_mode & 0o077 == 0
    assert (profiles.enrolled("Zoë B", DEFAULTS) == profiles.enrolled(str(clip), DEFAULTS)).all()
    voices("delete", "Zoë B")
    assert list(folder.iterdir()) == []


def test_a_voice_saved_by_the_first_release_still_names_its_speaker(folder):
    shutil.copytree(Path(__file__).with_name("voices-0.1.0"), folder)
    stages = hearing.stages(HearingSettings(enrolment=("Second",)))
    events = Chain(stages).run(as_audio(read_clip(demo.RECORDING)[: to_samples(12)]))
    assert [event.speaker for event in events if isinstance(event, Turn)] == [1, 0, 1, 0]


def test_a_voice_saved_by_the_first_release_is_like_one_saved_today(folder):
    shutil.copytree(Path(__file__).with_name("voices-0.1.0"), folder)
    spans = [(t.start, t.end, demo.NAMES.index(t.speaker)) for t in read_turns(demo.TURNS)[:10]]
    today = voiceprints.of_speakers(as_audio(read_clip(demo.RECORDING)), spans, DEFAULTS)
    saved = profiles.enrolled("Second", DEFAULTS)
    assert saved @ today[1] > 0.7 > saved @ today[0]


def test_enrolling_from_a_clip_keeps_nothing(clip, folder):
    profiles.enrolled(str(clip), DEFAULTS)
    assert not folder.exists()


@pytest.mark.parametrize("name", ["Dr. O'Brien (UK)", "प्रिया", "Renée", "50% #1, too"])
def test_a_name_as_people_write_it_is_found_however_its_accents_are_typed(name):
    profiles.keep(normalize("NFD", f" {name} "), np.ones(4), DEFAULTS)
    assert profiles.enrolled(name, DEFAULTS).tolist() == [1] * 4
    with pytest.raises(DyadscopeError, match="already saved"):
        profiles.keep(name, np.ones(4), DEFAULTS)
    voices("delete", name)
    assert profiles.names() == []


@pytest.fixture(scope="module")
def alone():
    """What each of the dialogue's voices says in its first minute."""
    talk, turns = read_clip(demo.RECORDING), [t for t in read_turns(demo.TURNS) if t.end < 60]
    return [
        np.concatenate(
            [talk[to_samples(t.start) : to_samples(t.end)] for t in turns if t.speaker == name]
        )
        for name in demo.NAMES
    ]


def test_a_clip_of_two_voices_is_refused(alone, tmp_path):
    both = write_wav(tmp_path / "both.wav", np.concatenate([v[: to_samples(5)] for v in alone]))
    with pytest.raises(DyadscopeError, match=r"both\.wav: .* two voices"):
        voices("add", "both", both)
    voices("add", "one", write_wav(tmp_path / "one.wav", alone[0]))
    assert profiles.names() == ["one"]


def test_one_voice_for_two_speakers_is_refused_unless_the_session_is_under_way(alone, tmp_path):
    earlier, later = np.array_split(alone[0], 2)
    voices("add", "first", write_wav(tmp_path / "first.wav", earlier))
    for enrolment, clips in ((("first", "first"), ()), (("first",), [later, later])):
        with pytest.raises(DyadscopeError, match=r"Speakers 1 and 2 .* the same voice"):
            hearing.stages(HearingSettings(enrolment=enrolment), clips=clips)
    assert hearing.stages(HearingSettings(enrolment=("first",)), clips=alone)
    assert hearing.stages(DEFAULTS, heard=[earlier, later])


@pytest.mark.parametrize("actors", [(2, 4), (6, 24)])
def test_two_people_who_sound_alike_in_one_room_can_both_be_enrolled(data, actors):
    clips = [in_room(np.concatenate(acted(data, actor, "[12]"))) for actor in actors]
    assert hearing.stages(DEFAULTS, clips=clips)


def test_a_voice_belongs_to_a_model_wherever_that_is_kept(tmp_path):
    (model := tmp_path / "model.onnx").write_bytes(b"first")
    profiles.keep("Ann", np.ones(4), HearingSettings(encoder=str(model)))
    assert profiles.enrolled("Ann", HearingSettings(encoder=str(tmp_path))).tolist() == [1] * 4
    model.write_bytes(b"second")
    for settings in (HearingSettings(encoder=str(model)), DEFAULTS):
        with pytest.raises(DyadscopeError, match="not the model in use"):
            profiles.enrolled("Ann", settings)


def test_mistakes_are_named(clip, folder, tmp_path):
    voices("add", "kept", clip)
    (folder / "broken.json").write_text("{")
    hiss = write_wav(tmp_path / "hiss.wav", sounds.noise(3))
    for message, attempt in {
        "already saved": lambda: voices("add", "kept", clip),
        "begins with a letter": lambda: voices("add", "../outside", clip),
        "as a file name": lambda: voices("add", "a/../../outside", clip),
        "none of": lambda: voices("add", "Ren\udce9e", clip),
        "not Con": lambda: voices("add", "Con", clip),
        "up to 64": lambda: voices("add", "n" * 65, clip),
        "^n+ is neither": lambda: profiles.enrolled("n" * 300, DEFAULTS),
        "under a second of speech": lambda: voices("add", "hiss", hiss),
        "No voice is saved": lambda: voices("delete", "../voices/kept"),
        "neither a sound file nor": lambda: profiles.enrolled("nobody", DEFAULTS),
        "is damaged": lambda: profiles.enrolled("broken", DEFAULTS),
        "with the encoder ge2e": lambda: profiles.enrolled("kept", HearingSettings(encoder="x")),
    }.items():
        with pytest.raises(DyadscopeError, match=message):
            attempt()
    assert profiles.names() == ["broken", "kept"]
