import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from processors.events import Marker, Notice
from processors.store.database import FILENAME, SessionBusyError, SessionStore
from processors.store.folders import new_session_folder
from streamer.errors import DyadscopeError
from streamer.events import Speech


def notices(*texts):
    return [Notice(time=0, text=text) for text in texts]


@pytest.fixture
def store(tmp_path):
    with SessionStore.create(tmp_path / "session") as store:
        yield store


def test_a_batch_delivered_twice_is_stored_once(store):
    store.append("stage", notices("a", "b"), sequence=0)
    store.append("stage", notices("b", "c"), sequence=1)
    assert store.events(Notice) == notices("a", "b", "c")


def test_an_archived_session_is_read_without_writing_beside_it(tmp_path, monkeypatch):
    with SessionStore.create(folder := tmp_path / "a?b #1") as store:
        store.append("stage", notices("a"))
    before = set(folder.iterdir())
    monkeypatch.setattr(os, "access", lambda *_: False)  # no permission would stop root
    with SessionStore(folder) as store:
        assert store.events(Notice) == notices("a")
        assert set(folder.iterdir()) == before


def test_a_batch_that_contradicts_the_past_is_refused_whole(store):
    store.append("stage", notices("b"), sequence=1)
    with pytest.raises(ValueError, match="already stored"):
        store.append("stage", notices("a", "other"), sequence=0)
    assert store.events(Notice) == notices("b")


def test_a_writer_can_tell_where_to_continue(store):
    assert (store.length, store.last_time, store.next_sequence("stage")) == (0, 0, 0)
    store.append("stage", [Notice(time=9, text=""), Notice(time=4, text="")], sequence=5)
    assert (store.length, store.last_time, store.next_sequence("stage")) == (2, 9, 7)
    store.append("page", [Marker(time=99, id="1", text="", author="")])
    assert store.last_time == 9


def test_each_commit_is_flushed_to_the_drive(store):
    assert [store._value(f"PRAGMA {name}") for name in ("synchronous", "fullfsync")] == [2, 1]


def test_a_sound_header_over_a_damaged_schema_gives_a_message(tmp_path):
    SessionStore.create(tmp_path).close()
    whole = (tmp_path / "session.db").read_bytes()
    (tmp_path / "session.db").write_bytes(whole.replace(b"CREATE TABLE", b"CREATE TABXX"))
    with pytest.raises(DyadscopeError, match="cannot be used as a session"):
        SessionStore(tmp_path)


def test_memory_only_events_are_not_stored(store):
    store.append("stage", [Speech(time=1, turn=0, speaker=0, start=0, samples=np.ones(9))])
    assert store.rows([Speech]) == []


def test_there_is_one_writer_and_any_number_of_readers(store):
    store.append("stage", notices("a"))
    with SessionStore(store.folder) as other:
        assert other.events(Notice) == notices("a")
        with pytest.raises(SessionBusyError):
            other.append("user", notices("b"))


def test_a_snapshot_does_not_see_later_events(store):
    store.append("stage", notices("a"))
    with SessionStore(store.folder) as reader, reader.snapshot():
        assert reader.latest(Notice).text == "a"
        store.append("stage", notices("b"))
        assert reader.events(Notice) == notices("a")


def test_text_stays_text(store):
    marker = Marker(time=0, id="'", text="'); DROP TABLE events; -- 🙂", author='"')
    store.append("it's", [marker])
    assert store.latest(Marker, producer="it's") == marker
    assert store.latest(Marker, producer="another") is None


def test_a_full_disk_is_named_and_loses_nothing_stored(store):
    store.append("stage", notices("a"))
    store._database.execute("PRAGMA max_page_count = 1")  # SQLite keeps the pages that it has
    with pytest.raises(DyadscopeError, match="disk is full"):
        store.append("stage", notices("b" * 100_000))
    assert store.events(Notice) == notices("a")


def test_a_newer_format_is_refused_by_name(store):
    with closing(sqlite3.connect(store.folder / FILENAME)) as database:
        database.execute("PRAGMA user_version = 7")
    with pytest.raises(DyadscopeError, match=r"session format 7.*Upgrade"):
        SessionStore(store.folder)


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 100])
def test_what_is_no_session_gives_a_message(tmp_path, content):
    if content is not None:
        (tmp_path / FILENAME).write_bytes(content)
    with pytest.raises(DyadscopeError, match="session"):
        SessionStore(tmp_path)


def test_a_session_is_never_created_over_another(store):
    with pytest.raises(DyadscopeError, match="Cannot start"):
        SessionStore.create(store.folder)


@pytest.mark.parametrize("stem", ["../up", "a/b", ".hidden", "", "é" * 300, "\udcff"])
def test_any_stem_gives_visible_folders_of_its_own(tmp_path, stem):
    folders = {new_session_folder(tmp_path, stem) for _ in range(2)}
    assert folders == set(tmp_path.iterdir())
    assert len(folders) == 2
    assert not any(folder.name.startswith(".") for folder in folders)
