"""Pretrained models: downloaded once, then read from the cache with no connection."""

import hashlib
import re
from pathlib import Path

import platformdirs

from streamer.errors import DyadscopeError


def cache_folder() -> Path:
    """Where models that do not come from the Hugging Face hub, or are converted, are kept."""
    return platformdirs.user_cache_path("dyadscope", appauthor=False, ensure_exists=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal_of(path: Path) -> Path:
    """The file that holds the hash which a model had when it was made or fetched."""
    return path.with_name(f"{path.name}.sha256")


def expected_hash(path: Path) -> str | None:
    """The hash that a model had when it was downloaded or converted, if that is known."""
    # The hub's cache names a large file after its published hash.
    known = seal_of(path).read_text("ascii") if seal_of(path).is_file() else path.resolve().name
    return known if re.fullmatch("[0-9a-f]{64}", known) else None


def verify(path: Path) -> str:
    """A model file's hash. Raises if it has changed since it was downloaded or converted."""
    found = sha256(path)
    if expected_hash(path) not in (None, found):
        raise DyadscopeError(f"{path.resolve()} is damaged. Delete it, then run dyadscope models.")
    return found


def hub_file(repository: str, filename: str, *, revision: str | None = None) -> Path:
    """A model's file, where `repository` is a Hugging Face name or a local folder."""
    if Path(repository).is_dir():
        if not (Path(repository) / filename).is_file():
            raise DyadscopeError(f"The model folder {repository} has no {filename}.")
        return Path(repository) / filename

    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(repository, filename, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        # Fails at once without a connection, where the download would retry for half a minute.
        published = hub.get_hf_file_metadata(
            hub.hf_hub_url(repository, filename, revision=revision)
        )
        path = Path(hub.hf_hub_download(repository, filename, revision=revision))
        if not path.is_symlink():  # as on Windows, where the cache keeps no hash
            seal_of(path).write_text(published.etag or "", encoding="ascii")
        return path
    except Exception as error:  # the hub client raises a different type for each layer that fails
        raise DyadscopeError(
            f"Could not download {filename} of the model {repository} ({type(error).__name__}). "
            "Check the name and the connection, then try again; one download is enough."
        ) from error
