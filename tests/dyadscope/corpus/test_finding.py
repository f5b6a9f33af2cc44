"""Which recordings a run finds, and that each counts once."""

import os
import shutil
import sys

import pytest

from dyadscope.corpus import find_entries
from processors.events import Marker
from processors.store.library import annotate, describe
from streamer.errors import DyadscopeError
from tests.sessions import read_rows, write_excerpt, write_rows


def test_a_folder_without_recordings_is_refused(tmp_path):
    with pytest.raises(DyadscopeError, match="no audio or video"):
        find_entries([tmp_path])


def test_a_folder_gives_the_recordings_of_phones_and_dictaphones_too(tmp_path):
    for name in ("a.3ga", "b.DS2", "c.dss", "d.m2ts", "e.m4b", "f.qta"):
        (tmp_path / name).touch()
    assert [entry.path for entry in find_entries([tmp_path])] == sorted(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_linked_folders_are_searched_and_no_recording_counts_twice(tmp_path):
    for name in ("study/b.wav", "share/dyad/talk.wav", "unrelated.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {"a": "share/dyad", "again": "share/dyad", "c.wav": "study/b.wav", "up": "."}
    for name, target in links.items():
        (tmp_path / "study" / name).symlink_to(tmp_path / target)
    (tmp_path / "share/dyad/back").symlink_to(tmp_path / "study")
    found = [entry.path for entry in find_entries([tmp_path / "study"])]
    assert found == [tmp_path / "study/a/talk.wav", tmp_path / "study/b.wav"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_a_folder_that_cannot_be_searched_is_named(tmp_path, capsys):
    for name in ("a.wav", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "north").symlink_to(tmp_path / "unplugged")
    (tmp_path / "south").mkdir(mode=0)
    assert [entry.path.name for entry in find_entries([tmp_path])] == ["a.wav"]
    (tmp_path / "south").rmdir()
    said = capsys.readouterr().err
    named = [name for name in ("notes.txt", "north", "south") if f"open {tmp_path / name}" in said]
    assert named == (["north", "south"] if os.geteuid() else ["north"])  # root may enter anywhere


def test_a_copy_counts_once_and_a_session_with_notes_is_the_one_that_counts(command, tmp_path):
    talk, out = write_excerpt(tmp_path / "in/talk.wav", 0, 7), tmp_path / "out"
    copy = shutil.copy(talk, talk.with_name("talk - Copy.wav"))

    def counted():
        return [row["recording"] for row in read_rows(out / "tables/sessions.csv")]

    assert f"Left out {copy}: it repeats {talk}." in command("analyze", talk.parent, "--out", out)
    assert counted() == ["talk"]
    assert read_rows(out / "tables/copies.csv") == [{"path": str(copy), "same_as": str(talk)}]
    assert not (out / copy.stem).exists()

    command("analyze", copy, "--out", out)
    annotate(out / copy.stem, Marker(time=0, id="1", text="mine", author=""))
    said = command("analyze", talk.parent, "--out", out)
    assert "0 of 1 recordings to analyse" in said
    assert counted() == [copy.stem]
    assert describe(out / "talk").problem is None


def test_rows_that_cut_different_parts_from_one_recording_all_count(command, tmp_path):
    shutil.copy(write_excerpt(tmp_path / "a.wav", 0, 7), tmp_path / "b.wav")
    rows = [
        ("path", "start", "end", "exclude", "label"),
        ("a.wav", "", "", "", "whole"),
        ("b.wav", 0, 60, "", "whole again"),
        ("a.wav", "", 3, "", "early"),
        ("b.wav", 3, "", "", "late"),
        ("b.wav", 3, "", "", "late again"),
        ("a.wav", "", "", "2-4", "both ends"),
    ]
    command("analyze", write_rows(tmp_path / "m.csv", rows), "--out", tmp_path / "out")
    labels = [row["label"] for row in read_rows(tmp_path / "out/tables/sessions.csv")]
    assert labels == ["whole", "early", "late", "both ends"]
