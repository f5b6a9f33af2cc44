"""Frame embeddings of each turn, from a pretrained speech encoder that CED and affect share."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from processors.encoder.files import DEFAULT_ENCODER, encoder_files

if TYPE_CHECKING:
    from processors.encoder.base import Encoder
    from streamer.stage import Stage

__all__ = [
    "DEFAULT_ENCODER",
    "Device",
    "Needs",
    "depth_of",
    "load_encoder",
    "model_files",
    "stages",
]

Device = Literal["auto", "cpu", "cuda"]
Needs = Mapping[str, Collection[int]]
"""The layers wanted from each encoder, by the encoder's name."""


def load_encoder(name: str, layers: Collection[int]) -> "Encoder":
    """The encoder called `name`, on the CPU, built only as deep as the last of `layers`."""
    files = encoder_files(name)
    from processors.encoder.padded import PaddedWhisperEncoder
    from processors.encoder.tensors import expecting
    from processors.encoder.tera import TeraEncoder
    from processors.encoder.wav2vec2 import Wav2Vec2Encoder
    from processors.encoder.whisper import WhisperEncoder

    family: dict[str, type[WhisperEncoder | Wav2Vec2Encoder | TeraEncoder]] = {
        "whisper": WhisperEncoder,
        "padded Whisper": PaddedWhisperEncoder,
        "wav2vec2": Wav2Vec2Encoder,
        "tera": TeraEncoder,
    }
    with expecting(files.weights, f"a {files.family} encoder's weights"):
        return family[files.family](name, layers, files).eval()


def depth_of(name: str) -> int:
    """The number of the last layer of the encoder called `name`."""
    return load_encoder(name, {0}).depth


def stages(needs: Needs, *, device: Device = "cpu") -> list["Stage"]:
    if not needs:
        return []
    from processors.encoder.stage import EncoderStage

    return [
        EncoderStage(load_encoder(name, layers), device=device) for name, layers in needs.items()
    ]


def model_files(needs: Needs) -> dict[str, Path]:
    return {name: encoder_files(name).weights for name in needs}
