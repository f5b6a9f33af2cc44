"""Which recordings a list of files, folders and manifests stands for."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from dyadscope.manifest import TABLES, WORKBOOKS, WRITTEN, Entry, read_manifest
from processors.store.database import FILENAME
from streamer.errors import DyadscopeError

MANIFEST_SUFFIXES = {".csv", ".tsv", *WORKBOOKS}
RECORDING_SUFFIXES = {
    *(".wav", ".flac", ".aif", ".aiff", ".au", ".caf", ".sph", ".w64", ".aifc", ".bwf", ".rf64"),
    *(".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".wma", ".amr", ".3gp", ".mka"),
    *(".m4b", ".qta", ".3ga", ".3gpp", ".mp2", ".ac3", ".weba"),
    *(".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".wmv", ".mpg", ".mpeg", ".mts"),
    *(".m2ts", ".vob", ".dv", ".mxf", ".flv", ".asf", ".ogv"),
    # Dictation recorders. Not all can be decoded, and a listed failure beats a silent omission.
    *(".dss", ".ds2", ".dvf", ".msv"),
}


def is_recording(path: Path) -> bool:
    """Whether a path on the command line stands for one recording."""
    return not path.is_dir() and path.suffix.lower() not in MANIFEST_SUFFIXES


def find_entries(paths: Iterable[Path]) -> list[Entry]:
    """One entry for each recording. A folder that `analyze` wrote stands for its manifest."""
    entries: list[Entry] = []
    seen: set[Path] = set()
    for path in (path.expanduser().absolute() for path in paths):
        if found := [path] if is_recording(path) else sorted(_recordings_in(path)):
            for recording in found:
                if recording.resolve() not in seen:
                    seen.add(recording.resolve())
                    entries.append(Entry(path=recording))
        elif not path.is_dir() or (path / WRITTEN).is_file():
            entries += read_manifest(path)
        elif path.name == TABLES and (path.parent / WRITTEN).is_file():
            raise DyadscopeError(f"{path} holds only the tables of a corpus. Name {path.parent}.")
        else:
            raise DyadscopeError(f"{path} holds no audio or video files.")
    return entries


def _recordings_in(folder: Path, within: tuple[Path, ...] = ()) -> Iterator[Path]:
    """At any depth and through links, but for hidden files and the audio that sessions keep."""
    place = folder.resolve()
    if any(outer.is_relative_to(place) for outer in within):  # a link that leads back up
        return
    for path in folder.glob("[!.]*"):
        # `Path`'s own tests raise for a link into a folder that is closed to this user.
        is_folder, exists = os.path.isdir(path), os.path.exists(path)  # noqa: PTH110, PTH112
        if is_folder and os.access(path, os.R_OK | os.X_OK):
            yield from _recordings_in(path, (*within, place))
        elif path.suffix.lower() in RECORDING_SUFFIXES and not (folder / FILENAME).exists():
            yield path
        elif is_folder or not exists:  # such as a link to an unplugged drive
            print(f"Cannot open {path}, so any recordings in it are left out.", file=sys.stderr)
