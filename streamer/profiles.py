"""Voiceprints that the user has asked to keep, each under a name."""

import re
import tempfile
from itertools import takewhile
from pathlib import Path

import msgspec
import numpy as np
import platformdirs
from pathvalidate import is_valid_filename

from streamer.errors import DyadscopeError
from streamer.event import Array, to_samples
from streamer.settings import DEFAULT_ENCODER, HearingSettings

NAME = re.compile(r"\w[\w -]{0,63}")
LONGEST_CLIP = to_samples(120)


class Profile(msgspec.Struct, frozen=True):
    encoder: str
    voiceprint: list[float]
    edition: int = 1
    """Of the default encoder's projection."""


def folder() -> Path:
    return platformdirs.user_data_path("dyadscope", appauthor=False) / "voices"


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.json"))


def save(name: str, clip: Path, settings: HearingSettings) -> None:
    """Keep a clip's voiceprint, and nothing else of it."""
    keep(name, _of_file(clip, settings), settings)


def keep(name: str, voiceprint: Array, settings: HearingSettings) -> None:
    """Write a voiceprint where only this user can read it."""
    from streamer import ge2e

    if not NAME.fullmatch(name):
        raise DyadscopeError("A voice's name is up to 64 letters, digits, spaces and dashes.")
    if not is_valid_filename(_path(name).name):
        raise DyadscopeError(f"Windows keeps the name {name} for itself. Choose another.")
    if _path(name).exists():
        raise DyadscopeError(
            f"A voice is already saved as {name}. Delete it, or choose a new name."
        )
    profile = Profile(settings.encoder, voiceprint.tolist(), edition=ge2e.EDITION)
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder(), delete=False) as file:
        file.write(msgspec.json.encode(profile))
    Path(file.name).replace(_path(name))


def delete(name: str) -> None:
    if name not in names():
        raise DyadscopeError(f"No voice is saved as {name}. `dyadscope voices` lists them.")
    _path(name).unlink()


def exists(name_or_clip: str) -> bool:
    return name_or_clip in names() or Path(name_or_clip).expanduser().is_file()


def enrolled(name_or_clip: str, settings: HearingSettings) -> Array:
    """The voiceprint of a saved profile or, if none has that name, of a sound file."""
    if not exists(name_or_clip):
        raise DyadscopeError(
            f"{name_or_clip} is neither a sound file nor a saved voice. "
            "`dyadscope voices` lists those."
        )
    if name_or_clip in names():
        return _load(name_or_clip, settings)
    return _of_file(Path(name_or_clip).expanduser(), settings)


def _path(name: str) -> Path:
    return folder() / f"{name}.json"


def _load(name: str, settings: HearingSettings) -> Array:
    from streamer import encoders, ge2e

    try:
        profile = msgspec.json.decode(_path(name).read_bytes(), type=Profile)
    except msgspec.DecodeError as error:
        raise DyadscopeError(
            f"The saved voice {name} is damaged. Delete it and add it again."
        ) from error
    if profile.encoder != settings.encoder:
        raise DyadscopeError(
            f"The voice {name} was saved with the encoder {profile.encoder}, not "
            f"{settings.encoder}. Add it again with these settings."
        )
    voiceprint = np.array(profile.voiceprint, np.float32)
    if profile.encoder == DEFAULT_ENCODER and profile.edition == 1:
        return encoders.unit(ge2e.from_first_edition(voiceprint))
    return voiceprint


def _of_file(clip: Path, settings: HearingSettings) -> Array:
    from streamer.sources.file import Recording
    from streamer.voiceprints import of_clip

    chunks = takewhile(lambda audio: audio.time <= LONGEST_CLIP, Recording(clip))
    samples = np.concatenate([audio.samples[0] for audio in chunks])
    try:
        return of_clip(samples, settings)
    except DyadscopeError as error:
        raise DyadscopeError(f"{clip}: {error}") from error
