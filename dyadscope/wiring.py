"""The pipeline: which stages run, in what order, and which of them share a process."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from dyadscope.settings import Settings
from processors import affect, ced, encoder, entrainment, words
from processors.events import Names, SessionStarted
from streamer import hearing
from streamer.errors import DyadscopeError
from streamer.event import Event
from streamer.events import Audio, Speech
from streamer.models import verify
from streamer.settings import MAX_VOICES
from streamer.stage import Stage
from streamer.twins import twin_channels


class Given(NamedTuple):
    """Annotations, in seconds, that replace what would otherwise be found in the audio."""

    turns: Sequence[tuple[float, float, int]] | None = None
    words: Sequence[tuple[float, float, str | None]] | None = None


NOTHING_GIVEN = Given()

# Praat holds the GIL and PyTorch is large, so each gets one process and stays out of the others.
PIPELINE: dict[str, Callable[[Settings, Given], list[Stage]]] = {
    "hearing": lambda settings, given: hearing.stages(settings.hearing, given.turns),
    "acoustic": lambda settings, given: [
        *words.stages(settings.words, given.words),
        *entrainment.stages(settings.entrainment),
    ],
    "neural": lambda settings, given: [
        *encoder.stages(_encoder_needs(settings), device=settings.ced.device),
        *ced.stages(settings.ced),
        *affect.stages(settings.affect, settings.entrainment),
    ],
}


def stages(settings: Settings, given: Given = NOTHING_GIVEN) -> list[Stage]:
    """The whole pipeline, for running in one process."""
    first, *others = (build(settings, given) for build in PIPELINE.values())
    # Stages that hear speech go before any that waits for hindsight, so that no sound is kept.
    return first + sorted(chain(*others), key=lambda stage: Speech not in stage.consumes)


def model_files(settings: Settings) -> dict[str, Path]:
    """Every model that these settings need, by name, downloaded if it is not yet cached."""
    return {
        **hearing.model_files(settings.hearing),
        **words.model_files(settings.words),
        **encoder.model_files(_encoder_needs(settings)),
        **ced.model_files(settings.ced),
        **affect.model_files(settings.affect),
    }


def check_channels(settings: Settings, channels: int, source: str) -> None:
    """Refuse a source whose channels cannot be the speakers that the settings expect."""
    if settings.hearing.mono:
        return
    expected = 2 if settings.hearing.call_voices else settings.hearing.voices
    if not 2 <= channels <= MAX_VOICES or expected not in (None, channels):
        raise DyadscopeError(
            f"{source} has {channels} channel{'s' * (channels != 1)}, and these settings need "
            f"{expected or 'two or three'}. Leave out --channels to tell the voices apart by ear."
        )


def check_channels_differ(settings: Settings, audio: Iterable[Audio], source: str) -> None:
    """Refuse a recording in which two speakers' channels are one signal."""
    if settings.hearing.mono or not (twins := twin_channels(audio)):
        return
    option = "call_voices" if settings.hearing.call_voices else "--channels"
    raise DyadscopeError(
        f"Channels {twins[0] + 1} and {twins[1] + 1} of {source} carry the same sound, so they "
        f"cannot tell the speakers apart. Leave out {option} to tell the voices apart by ear."
    )


def describe_session(
    settings: Settings,
    *,
    id: str | None = None,
    title: str,
    mode: Literal["live", "replay", "analyze"],
    causal: bool = True,
    seconds: float | None = None,
    synthetic: bool = False,
) -> list[Event]:
    """The events with which a session begins."""
    started = SessionStarted(
        time=0,
        id=id or uuid.uuid4().hex,
        title=title,
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        mode=mode,
        setting="call" if settings.hearing.call_voices else settings.session.setting,
        synthetic=synthetic,
        causal=causal,
        seconds=seconds,
        version=version("dyadscope"),
        settings=msgspec.to_builtins(settings),
        models={name: verify(path) for name, path in model_files(settings).items()},
    )
    names = settings.session.names
    return [started, Names(time=0, names=names)] if names else [started]


def _encoder_needs(settings: Settings) -> dict[str, set[int]]:
    """The layers of each encoder that CED and affect read, so that each runs once."""
    merged: dict[str, set[int]] = {}
    for needs in (ced.needs(settings.ced), affect.needs(settings.affect)):
        for name, layers in needs.items():
            merged.setdefault(name, set()).update(layers)
    return merged
