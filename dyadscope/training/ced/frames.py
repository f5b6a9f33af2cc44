"""Frame embeddings of a recording's turns, which reach the disk only if a folder is named."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
from safetensors import safe_open
from safetensors.numpy import save

from dyadscope import wiring
from dyadscope.corpus.inputs import open_inputs, reopen_inputs, track_paths
from dyadscope.manifest import Entry
from dyadscope.offline import run_stages
from dyadscope.settings import Settings
from processors import encoder
from processors.encoder.tensors import expecting
from processors.events import TurnFrames
from processors.store.folders import private_file, private_folder
from processors.store.library import was_edited
from streamer import hearing
from streamer.events import Audio, Turn
from streamer.models import sha256


class Encoded(NamedTuple):
    turns: list[TurnFrames]
    planted: Sequence[list[float]] = ()
    """In a built dialogue, each turn's pitch, loudness and pace."""


def encode_audio(
    audio: Iterable[Audio], settings: Settings, needs: encoder.Needs, given: wiring.Given
) -> list[TurnFrames]:
    """The frames of each turn, for the `given` turns or else for those that `analyze` finds."""
    stages = [
        *hearing.stages(settings.hearing, given.turns),
        *encoder.stages(needs, device=settings.ced.device),
    ]
    return [e for e in run_stages(stages, audio, causal=False) if isinstance(e, TurnFrames)]


def encode_entry(
    entry: Entry, settings: Settings, needs: encoder.Needs, *, keep: Path | None = None
) -> list[TurnFrames]:
    """The frames of each turn of a manifest's row."""
    edited = entry.folder and was_edited(entry.folder)
    inputs = (reopen_inputs if edited else open_inputs)(entry, settings)
    origin = (
        [sha256(path) for path in track_paths(entry)],
        (entry.start, entry.end, entry.exclude),
        inputs.given.turns,
        inputs.settings.hearing,
    )
    return kept(
        lambda: Encoded(encode_audio(inputs.audio, inputs.settings, needs, inputs.given)),
        origin=origin,
        needs=needs,
        folder=keep,
    ).turns


def kept(
    encode: Callable[[], Encoded],
    *,
    origin: object,
    needs: encoder.Needs,
    folder: Path | None,
) -> Encoded:
    """What `encode` returns, read from `folder` if the same `origin` was encoded there before."""
    if folder is None:
        return encode()
    key = msgspec.json.encode((origin, {name: sorted(needs[name]) for name in needs}))
    path = folder / f"{hashlib.sha256(key).hexdigest()[:32]}.safetensors"
    if path.is_file():
        return _read(path)
    private_folder(folder)
    encoded = encode()
    with private_file(path) as draft:
        draft.write_bytes(_as_bytes(encoded))
    return encoded


_Described = tuple[list[tuple[Turn, str, list[int]]], list[list[float]]]


def _as_bytes(encoded: Encoded) -> bytes:
    tensors = {}
    for index, event in enumerate(encoded.turns):
        tensors[f"{index}.times"] = event.times
        tensors |= {f"{index}.{layer}": frames for layer, frames in event.layers.items()}
    turns = [(event.turn, event.encoder, list(event.layers)) for event in encoded.turns]
    return save(tensors, {"turns": msgspec.json.encode((turns, encoded.planted)).decode()})


def _read(path: Path) -> Encoded:
    with expecting(path, "kept frames"), safe_open(path, "np") as file:
        turns, planted = msgspec.json.decode(file.metadata()["turns"], type=_Described)
        events = [
            TurnFrames(
                time=turn.time,
                turn=turn,
                encoder=name,
                layers={layer: file.get_tensor(f"{index}.{layer}") for layer in layers},
                times=file.get_tensor(f"{index}.times"),
            )
            for index, (turn, name, layers) in enumerate(turns)
        ]
    return Encoded(events, planted)
