import re

import msgspec
import pytest

from dyadscope.settings import PRESETS, Settings, load_settings
from streamer.errors import DyadscopeError


def test_the_default_preset_shows_every_setting_at_its_default():
    assert load_settings("default") == Settings()
    text = (PRESETS / "default.toml").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^\[(\w+)\]\n((?:(?!\[).*\n)*)", text, re.MULTILINE))
    for section, values in msgspec.to_builtins(Settings()).items():
        shown = re.findall(r"^(?:# )?(\w+) = ", sections[section], re.MULTILINE)
        assert set(shown) == set(values)


@pytest.mark.parametrize("preset", ["couple", "two-mics", "paper"])
def test_each_other_preset_changes_something(preset):
    assert load_settings(preset) != Settings()


def test_a_file_from_notepad_reads_like_any_other(tmp_path):
    (tmp_path / "a.toml").write_bytes('\ufeff[session]\r\nnames = ["Zoë", "李"]\r\n'.encode())
    settings = load_settings(tmp_path / "a.toml")
    assert (settings.session.names, settings.hearing.voices) == (("Zoë", "李"), 2)


def test_options_override_the_file():
    settings = load_settings("couple", speakers="A, B", channels=True)
    assert settings.session.names == ("A", "B")
    assert (settings.hearing.voices, settings.hearing.channels) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[affect]\nenable = false", "no setting affect.enable. Did you mean affect.enabled"),
        ("[afect]\nenabled = false", "Did you mean affect.enabled"),
        ("voices = 2", "Did you mean hearing.voices"),
        ('[affect]\nenabled = "no"', "Expected `bool`.*affect.enabled"),
        ("[hearing]\nvoices = 9", "<= 3.*hearing.voices"),
        ("[hearing", "cannot be read as TOML"),
        ('[hearing]\nenrolment = ["C:\\Users\\a.wav"]', "single quotes"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(DyadscopeError, match=message):
        load_settings(tmp_path / "a.toml")


@pytest.mark.parametrize("speakers", ["alone", "a,b,c,d", "a,,b", "Ann,ann"])
def test_unusable_names_are_refused(speakers):
    with pytest.raises(DyadscopeError):
        load_settings(speakers=speakers)


def test_a_pair_is_chosen_by_name():
    assert load_settings(speakers="Therapist,Left,Right", pair="right, left").hearing.pair == (2, 1)
    with pytest.raises(DyadscopeError, match="two of the names"):
        load_settings(speakers="Therapist,Left,Right", pair="Left,Middle")
