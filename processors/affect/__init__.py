"""Each speaker's affect, turn by turn, from one factorial HMM per class."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from processors.events import Affect
from streamer.errors import DyadscopeError
from streamer.stage import Stage

if TYPE_CHECKING:
    from processors.affect.model import Model
    from processors.entrainment import EntrainmentSettings

SHIPPED = Path(__file__).parent / "shipped"
FILENAME = "affect.safetensors"


class AffectSettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    enabled: bool = True
    """When false, affect is neither computed nor stored."""
    large: bool = False
    """Use the shipped model that runs Whisper small, at a cost in time and memory."""
    model: str | None = None
    """A folder written by `dyadscope train affect`, to use in place of either shipped model."""


def load_model(settings: AffectSettings) -> "Model":
    from processors.affect.model import read_model

    return read_model(_model_file(settings))


def needs(settings: AffectSettings) -> dict[str, set[int]]:
    from processors.affect.cues import VoiceCues

    observer = load_model(settings).observer if settings.enabled else None
    return {observer.encoder: set(observer.layers)} if isinstance(observer, VoiceCues) else {}


def stages(
    settings: AffectSettings, entrainment: "EntrainmentSettings | None" = None
) -> list[Stage]:
    """A model that observes entrainment is refused if it was trained with other `entrainment`."""
    from processors.affect.cues import EntrainmentCues
    from processors.affect.stage import AffectStage

    if not settings.enabled:
        return []
    model = load_model(settings)
    if entrainment and isinstance(model.observer, EntrainmentCues):
        for key, value in model.observer.measured_with.items():
            if getattr(entrainment, key) != value:
                raise DyadscopeError(
                    f"The affect model in {settings.model} was trained with entrainment.{key} = "
                    f"{str(value).lower()}. Set that too, or train the model again."
                )
    return [AffectStage(model)]


def model_files(settings: AffectSettings) -> dict[str, Path]:
    return {"affect": _model_file(settings)} if settings.enabled else {}


def retracked(settings: AffectSettings, events: Iterable[Affect]) -> list[Affect]:
    """Stored events, in turn order, with their posteriors worked out again after a correction.

    A user's own model may have moved or changed since, or may observe measures that the
    correction altered, so its events are marked stale instead.
    """
    from processors.affect.stage import AffectStage

    if settings.model:
        return [msgspec.structs.replace(event, stale=True) for event in events]
    return list(map(AffectStage(load_model(settings)).track, events))


def _model_file(settings: AffectSettings) -> Path:
    shipped = SHIPPED / "large" if settings.large else SHIPPED
    folder = Path(settings.model).expanduser() if settings.model else shipped
    if not (folder / FILENAME).is_file():
        raise DyadscopeError(
            f"{folder} has no {FILENAME}. Set affect.model to a folder that "
            "`dyadscope train affect` wrote."
        )
    return folder / FILENAME
