"""Voiceprints that the user has asked to keep, each under a name."""

import tempfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize

import msgspec
import numpy as np
import platformdirs
from pathvalidate import is_valid_filename

from streamer.checkpoints import locate
from streamer.errors import DyadscopeError
from streamer.event import Array, to_samples
from streamer.models import sha256
from streamer.settings import DEFAULT_ENCODER, HearingSettings

LONGEST_NAME = 64
LONGEST_CLIP = to_samples(120)


class Profile(msgspec.Struct, frozen=True):
    encoder: str
    voiceprint: list[float]
    edition: int = 1
    """Of the default encoder's projection."""
    model: str | None = None
    """Any other encoder's hash: its folder may move, or come to hold another."""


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

    name = name.strip().encode(errors="replace").decode()
    if not (name[:1].isalnum() and len(name) <= LONGEST_NAME and is_valid_filename(f"{name}.json")):
        raise DyadscopeError(
            f"A voice's name begins with a letter or digit, has up to {LONGEST_NAME} characters, "
            'and must do as a file name anywhere: none of \\ / : * ? " < > |, and not Con or Nul.'
        )
    if _path(name).exists():
        raise DyadscopeError(
            f"A voice is already saved as {name}. Delete it, or choose a new name."
        )
    profile = Profile(settings.encoder, voiceprint.tolist(), ge2e.EDITION, _model(settings))
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder(), delete=False) as file:
        file.write(msgspec.json.encode(profile))
    Path(file.name).replace(_path(name))


def delete(name: str) -> None:
    if _spelling(name) not in names():
        raise DyadscopeError(f"No voice is saved as {name}. `dyadscope voices` lists them.")
    _path(name).unlink()


def exists(name_or_clip: str) -> bool:
    with suppress(OSError):  # a path that is too long, or in a folder that is closed to this user
        return _spelling(name_or_clip) in names() or Path(name_or_clip).expanduser().is_file()
    return False


def enrolled(name_or_clip: str, settings: HearingSettings) -> Array:
    """The voiceprint of a saved profile or, if none has that name, of a sound file."""
    if not exists(name_or_clip):
        raise DyadscopeError(
            f"{name_or_clip} is neither a sound file nor a saved voice. "
            "`dyadscope voices` lists those."
        )
    if _spelling(name_or_clip) in names():
        return _load(name_or_clip, settings)
    return _of_file(Path(name_or_clip), settings)


def _path(name: str) -> Path:
    return folder() / f"{_spelling(name)}.json"


def _spelling(name: str) -> str:
    """The name as it is saved, if it is: an accent may be part of its letter or follow it."""
    return next((n for n in names() if normalize("NFC", n) == normalize("NFC", name)), name)


def _model(settings: HearingSettings) -> str | None:
    return None if settings.encoder == DEFAULT_ENCODER else sha256(locate(settings.encoder))


def _load(name: str, settings: HearingSettings) -> Array:
    from streamer import encoders, ge2e

    try:
        profile = msgspec.json.decode(_path(name).read_bytes(), type=Profile)
    except msgspec.DecodeError as error:
        raise DyadscopeError(
            f"The saved voice {name} is damaged. Delete it and add it again."
        ) from error
    same = (
        profile.model == _model(settings) if profile.model else profile.encoder == settings.encoder
    )
    if not same:
        raise DyadscopeError(
            f"The voice {name} was saved with the encoder {profile.encoder}, which is not the "
            "model in use now. Delete it and add it again with these settings."
        )
    voiceprint = np.array(profile.voiceprint, np.float32)
    if profile.encoder == DEFAULT_ENCODER and profile.edition == 1:
        return encoders.unit(ge2e.from_first_edition(voiceprint))
    return voiceprint


def _of_file(clip: Path, settings: HearingSettings) -> Array:
    from streamer.sources.file import Recording
    from streamer.voiceprints import of_clip

    recording = Recording(clip.expanduser())
    chunks = takewhile(lambda audio: audio.time <= LONGEST_CLIP, recording)
    samples = np.concatenate([audio.samples[0] for audio in chunks])
    try:
        return of_clip(samples, settings)
    except DyadscopeError as error:
        raise DyadscopeError(f"{clip}: {error}") from error
