"""Which recordings a list of files, folders and manifests stands for."""

from collections.abc import Iterable
from pathlib import Path

from dyadscope.manifest import WORKBOOKS, WRITTEN, Entry, read_manifest
from processors.store.database import FILENAME
from streamer.errors import DyadscopeError

MANIFEST_SUFFIXES = {".csv", ".tsv", *WORKBOOKS}
RECORDING_SUFFIXES = {
    *(".wav", ".flac", ".aif", ".aiff", ".au", ".caf", ".sph", ".w64"),
    *(".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".wma", ".amr", ".3gp", ".mka"),
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".wmv", ".mpg", ".mpeg", ".mts"),
}


def is_recording(path: Path) -> bool:
    """Whether a path on the command line stands for one recording."""
    return not path.is_dir() and path.suffix.lower() not in MANIFEST_SUFFIXES


def find_entries(paths: Iterable[Path]) -> list[Entry]:
    """One entry for each recording. A folder that `analyze` wrote stands for its manifest."""
    entries: list[Entry] = []
    seen: set[Path] = set()
    for path in (path.expanduser().absolute() for path in paths):
        if found := [path] if is_recording(path) else _recordings_in(path):
            entries += [Entry(path=each) for each in found if each.resolve() not in seen]
            seen.update(each.resolve() for each in found)
        elif not path.is_dir() or (path / WRITTEN).is_file():
            entries += read_manifest(path)
        else:
            raise DyadscopeError(f"{path} holds no audio or video files.")
    return entries


def _recordings_in(folder: Path) -> list[Path]:
    """At any depth, but for hidden files and the audio that sessions keep."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in RECORDING_SUFFIXES and not path.is_dir()
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not path.with_name(FILENAME).exists()
    ]
