"""A caller's keywords, checked and put in the form that the commands give them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from dyadscope.settings import Settings, load_settings
from streamer.errors import DyadscopeError
from streamer.stage import Stage

File = str | PathLike[str]


def listed(keyword: str, given: object, kind: Any, wanted: str) -> list[Any]:
    """The items of `given`, which must each be of `kind`. One alone is a list of one."""
    if given is None:
        return []
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if wrong := [item for item in items if not isinstance(item, kind)]:
        raise DyadscopeError(f"{keyword} takes {wanted}, not {type(wrong[0]).__name__}.")
    return items


def checked_path(keyword: str, file: object) -> Path:
    if not isinstance(file, str | PathLike):
        raise DyadscopeError(f"{keyword} takes a path, not {type(file).__name__}.")
    return Path(file).expanduser()


def optional_path(keyword: str, file: object) -> Path | None:
    return None if file is None else checked_path(keyword, file)


def checked_stages(processors: object) -> list[Stage]:
    return listed("processors", processors, Stage, "instances of Stage")


def checked_settings(
    config: object,
    *,
    speakers: object,
    channels: bool,
    call: bool = False,
    pair: object,
    enrol: object,
) -> Settings:
    return load_settings(
        optional_path("config", config),
        speakers=_names("speakers", speakers),
        channels=channels,
        call=call,
        pair=_names("pair", pair),
        enrol=listed("enrol", enrol, str | PathLike, "paths or the names of saved voices"),
    )


def _names(keyword: str, names: object) -> str | list[str]:
    if isinstance(names, str):
        return names
    return listed(keyword, names, str, 'names, as in ["therapist", "client"]')
