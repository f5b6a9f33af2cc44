from importlib.metadata import version

import numpy as np

from streamer import profiles
from streamer.settings import HearingSettings
from tests.running import run


def test_the_version_is_shown():
    assert run("--version").stdout == f"dyadscope {version('dyadscope')}\n"


def test_output_in_a_windows_code_page_survives_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    profiles.keep("李", np.ones(4), HearingSettings())
    result = run("voices", env={"PYTHONIOENCODING": "cp1252"})
    assert result.returncode == 0, result.stderr
    assert "\\u674e" in result.stdout


def test_replaying_a_folder_points_to_the_commands_that_take_one(tmp_path):
    result = run("replay", tmp_path, "--no-browser")
    assert result.returncode == 1
    assert "is a folder" in result.stderr and "dyadscope analyze" in result.stderr


def test_a_path_that_the_system_refuses_is_named():
    result = run("voices", "add", "Ann", "n" * 300)
    assert result.returncode == 1
    assert result.stderr.startswith("dyadscope: ") and "n" * 300 in result.stderr
