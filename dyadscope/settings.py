"""Every setting, and how presets, files and command-line options combine into them."""

import difflib
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from processors.affect import AffectSettings
from processors.ced import CedSettings
from processors.entrainment import EntrainmentSettings
from processors.words import WordSettings
from streamer.errors import DyadscopeError
from streamer.settings import MAX_VOICES, HearingSettings

PRESETS = Path(__file__).parent.parent / "configs"


class SessionSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    names: tuple[str, ...] = ()
    setting: Literal["room", "call"] = "room"


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    session: SessionSettings = SessionSettings()
    hearing: HearingSettings = HearingSettings()
    words: WordSettings = WordSettings()
    entrainment: EntrainmentSettings = EntrainmentSettings()
    ced: CedSettings = CedSettings()
    affect: AffectSettings = AffectSettings()


def load_settings(
    config: Settings | str | Path | None = None,
    *,
    speakers: str | Sequence[str] | None = None,
    channels: bool = False,
    call: bool = False,
    pair: str | Sequence[str] | None = None,
    enrol: Sequence[str | Path] | None = None,
) -> Settings:
    """The defaults, a preset, a TOML file or loaded settings, overridden by the other arguments."""
    settings = _read(config) if isinstance(config, str | Path) else config or Settings()
    settings = with_names(settings, _listed(speakers) or settings.session.names)
    chosen = {
        "channels": channels,
        "pair": pair and _numbers(_listed(pair), settings.session.names),
        "enrolment": [str(voice) for voice in enrol or ()],
    }
    return change(
        settings,
        session={"setting": "call"} if call else {},
        hearing={name: value for name, value in chosen.items() if value},
    )


def change(settings: Settings, **sections: dict[str, Any]) -> Settings:
    """A copy with some settings replaced: `change(settings, affect={"enabled": False})`."""
    table = msgspec.to_builtins(settings)
    for section, values in sections.items():
        table[section] = table.get(section, {}) | values
    return _convert(table, "The settings")


def with_names(settings: Settings, names: Sequence[str]) -> Settings:
    """Naming the speakers also says how many there are."""
    if not names:
        return settings
    names = tuple(name.strip() for name in names)
    if not 2 <= len(names) <= MAX_VOICES or not all(names):
        raise DyadscopeError("Name two or three speakers, as in --speakers therapist,client.")
    if len({name.casefold() for name in names}) < len(names):
        raise DyadscopeError("Give each speaker a different name.")
    settings = replace(settings, session=replace(settings.session, names=names))
    return change(settings, hearing={"voices": len(names)})


def _listed(names: str | Sequence[str] | None) -> Sequence[str]:
    return names.split(",") if isinstance(names, str) else names or ()


def _numbers(pair: Sequence[str], names: Sequence[str]) -> list[int]:
    known = [name.casefold() for name in names]
    wanted = [name.strip().casefold() for name in pair]
    if len(set(wanted)) != 2 or not set(wanted) <= set(known):
        raise DyadscopeError("--pair takes two of the names given to --speakers.")
    return [known.index(name) for name in wanted]


def _read(config: str | Path) -> Settings:
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    path = presets.get(str(config), Path(config).expanduser())
    if not path.is_file():
        raise DyadscopeError(f"{config} is neither a file nor a preset ({', '.join(presets)}).")
    try:
        text = path.read_text(encoding="utf-8-sig")
        table = tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise DyadscopeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise DyadscopeError(f"Cannot read {path}: {error.strerror}.") from error
    except tomllib.TOMLDecodeError as error:
        advice = " Put a path with backslashes in single quotes." if "\\" in text else ""
        raise DyadscopeError(f"{path} cannot be read as TOML: {error}.{advice}") from error
    return _convert(table, str(path))


def _convert(table: dict[str, Any], origin: str) -> Settings:
    defaults = msgspec.to_builtins(Settings())
    known = [*defaults, *_dotted(defaults)]
    for name in _dotted(table):
        if name not in known:
            (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
            raise DyadscopeError(f"{origin}: there is no setting {name}. Did you mean {nearest}?")
    try:
        return msgspec.convert(table, Settings)
    except msgspec.ValidationError as error:
        raise DyadscopeError(f"{origin}: {str(error).replace('$.', '')}.") from error


def _dotted(table: dict[str, Any]) -> list[str]:
    """Each setting's name as `section.key`."""
    return [
        name
        for section, values in table.items()
        for name in ([f"{section}.{k}" for k in values] if isinstance(values, dict) else [section])
    ]
