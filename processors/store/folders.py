"""Folders and files that only their owner can read."""

import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pathvalidate import sanitize_filename

from streamer.errors import DyadscopeError

LONGEST_NAME = 120
"""In bytes, which leaves room for a suffix on every file system."""


def as_unicode(text: str | Path) -> str:
    """A file's name need not be valid Unicode, but what is stored must be."""
    return str(text).encode(errors="replace").decode()


def folder_names(stem: str) -> Iterator[str]:
    """`stem`, `stem-2` and so on, as names of visible folders that are valid on every system."""
    text = as_unicode(stem)
    name = sanitize_filename(text, replacement_text="_", max_len=LONGEST_NAME, fs_encoding="utf-8")
    name = name.strip(". ") or "session"
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def new_session_folder(parent: Path, stem: str) -> Path:
    """Make `parent/stem`, or `parent/stem-2` and so on if that name is taken."""
    names = folder_names(stem)
    private_folder(parent)
    with writing(parent):
        while True:
            folder = parent / next(names)
            try:
                folder.mkdir(mode=0o700)  # atomic, so two processes never get the same folder
            except FileExistsError:
                continue
            return folder


def private_folder(folder: Path) -> None:
    """Make `folder` if it is missing. One that exists keeps its permissions."""
    with writing(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """A draft to write, which replaces `path` once it is whole."""
    with writing(path), tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as drafts:
        draft = Path(drafts) / path.name
        yield draft
        draft.chmod(0o600)
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with private_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns a refusal by the file system into a message."""
    try:
        yield
    except OSError as error:
        raise DyadscopeError(f"Cannot write to {path}: {error.strerror}.") from error


def set_aside(audio: Path) -> tuple[Path, Path]:
    """Where kept audio waits while a continued session rewrites it, and stays if unreadable."""
    return audio.with_name(f"earlier-{audio.name}"), audio.with_name(f"unreadable-{audio.name}")
