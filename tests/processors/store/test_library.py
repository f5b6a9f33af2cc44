from datetime import date
from pathlib import Path

import pytest

from processors.events import Details, Marker, Names
from processors.store import library
from processors.store.database import SessionBusyError, SessionStore
from processors.store.folders import set_aside
from streamer.errors import DyadscopeError
from tests.sessions import read_rows, store_session


@pytest.fixture
def root(tmp_path):
    for title in ("monday", "tuesday"):
        store_session(tmp_path / title, [], title=title)
    return tmp_path


def titles(root, search=""):
    return {listing.title for listing in library.list_sessions(root, search)}


def test_search_finds_titles_codes_names_and_current_notes(root):
    library.annotate(root / "monday", Details(time=0, client_code="K-17"))
    library.annotate(root / "monday", Names(time=0, names=("Zoë", "100%")))
    library.annotate(root / "tuesday", Marker(time=0, id="1", text="sleep", author=""))
    library.annotate(root / "tuesday", Marker(time=0, id="1", text="homework", author=""))
    assert titles(root, "k-17 ZOË") == titles(root, "%") == {"monday"}
    assert titles(root, "homework") == {"tuesday"}
    assert titles(root, "sleep") == set()


def test_names_and_markers_reach_the_exports(folder):
    library.annotate(folder, Names(time=0, names=("Client", "Counsellor")))
    for marker in ("kept", "removed"):
        library.annotate(folder, Marker(time=8000, id=marker, text=marker, author="me"))
    library.annotate(folder, Marker(time=8000, id="removed", text="", author="me", removed=True))
    assert read_rows(folder / "turns.csv")[0]["speaker"] == "Client"
    assert read_rows(folder / "markers.csv") == [{"time": "0.5", "text": "kept", "author": "me"}]


def test_a_broken_session_is_listed_and_can_be_deleted(root):
    (root / "monday" / "session.db").write_bytes(b"broken" * 1000)
    (broken,) = [listing for listing in library.list_sessions(root) if listing.problem]
    library.delete_session(broken.folder)
    assert [path.name for path in root.iterdir()] == ["tuesday"]
    assert "not a session" in library.describe(broken.folder).problem


def test_only_a_session_that_has_ended_is_deleted(root):
    with pytest.raises(DyadscopeError, match="nothing was deleted"):
        library.delete_session(root)
    with SessionStore(root / "monday") as running:
        running.claim()
        with pytest.raises(SessionBusyError):
            library.delete_session(root / "monday")
    assert titles(root) == {"monday", "tuesday"}


def test_kept_audio_goes_on_its_expiry_date(root):
    for title, day in (("monday", "2030-01-01"), ("tuesday", "2030-01-02")):
        (root / title / "audio.flac").touch()
        library.annotate(root / title, Details(time=0, recording="audio.flac", audio_expires=day))
    for path in set_aside(root / "monday" / "audio.flac"):
        path.touch()
    assert library.expire_audio(root, date(2030, 1, 1)) == [root / "monday"]
    assert list(root.glob("*/*.flac")) == [root / "tuesday" / "audio.flac"]
    assert library.expire_audio(root, date(2030, 1, 1)) == []


def test_audio_that_is_in_use_stays_listed_and_keeps_no_other_alive(root, monkeypatch):
    for title in ("monday", "tuesday"):
        (root / title / "audio.flac").touch()
        details = Details(time=0, recording="audio.flac", audio_expires="2030-01-01")
        library.annotate(root / title, details)

    def as_windows_does(path, unlink=Path.unlink, **options):
        if path == root / "monday/audio.flac":
            raise PermissionError(13, "The file is in use")
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_windows_does)
    assert library.expire_audio(root, date(2030, 1, 1)) == [root / "tuesday"]
    with pytest.raises(DyadscopeError, match="in use"):
        library.delete_session(root / "monday")
    assert titles(root) == {"monday", "tuesday"}
