"""Vocal entrainment and affect in conversation. These names are the public API.

Each is imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import streamer  # noqa: F401  (it turns off the libraries' telemetry before any is imported)

if TYPE_CHECKING:
    from dyadscope.api import Session, Stream, analyze, ced, load
    from processors.affect.estimator import FHMM, FHMMClassifier
    from processors.entrainment.arrays import pca_measures
    from processors.events import Affect, Reading, Readings, TurnWords
    from streamer.errors import DyadscopeError
    from streamer.event import SAMPLE_RATE, Event
    from streamer.events import Health, Speech, Stretch, Turn
    from streamer.stage import Stage

__all__ = [
    "FHMM",
    "SAMPLE_RATE",
    "Affect",
    "DyadscopeError",
    "Event",
    "FHMMClassifier",
    "Health",
    "Reading",
    "Readings",
    "Session",
    "Speech",
    "Stage",
    "Stream",
    "Stretch",
    "Turn",
    "TurnWords",
    "analyze",
    "ced",
    "load",
    "pca_measures",
]

# Lightest first: a name is taken from the first of these that has it.
_HOMES = (
    *("streamer.errors", "streamer.event", "streamer.events", "streamer.stage"),
    *("processors.events", "processors.entrainment.arrays", "processors.affect.estimator"),
    "dyadscope.api",
)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'dyadscope' has no attribute {name!r}")
    return next(getattr(home, name) for home in map(import_module, _HOMES) if hasattr(home, name))


def __dir__() -> list[str]:
    return __all__
