"""Where an encoder's files are, and which family it belongs to."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from streamer.errors import DyadscopeError
from streamer.models import hub_file

DEFAULT_ENCODER = "openai/whisper-tiny"
PINNED = {
    DEFAULT_ENCODER: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}
PADDED = "+padded"
"""After a Whisper's name: run it as if each clip were padded to 30 s."""


class EncoderFiles(NamedTuple):
    family: Literal["whisper", "padded Whisper", "wav2vec2", "tera"]
    weights: Path
    config: dict[str, Any]


def encoder_files(name: str) -> EncoderFiles:
    """Find or download `name`: a hub name with an optional `@revision`, a folder or a `.ckpt`."""
    if name.endswith(PADDED):
        files = encoder_files(name.removesuffix(PADDED))
        if files.family != "whisper":
            raise DyadscopeError(f"Only a Whisper model can be padded. Take {PADDED} off {name}.")
        return files._replace(family="padded Whisper")
    if name.endswith(".ckpt"):
        if not Path(name).is_file():
            raise DyadscopeError(f"There is no TERA checkpoint at {name}.")
        return EncoderFiles("tera", Path(name), {})
    config = _read_json(name, "config.json")
    if config.get("model_type") == "whisper":
        return EncoderFiles("whisper", _weights(name), config)
    if "conv_stride" in config:  # the convolutions over raw audio that the whole family has
        config |= _read_json(name, "preprocessor_config.json")
        return EncoderFiles("wav2vec2", _weights(name), config)
    raise DyadscopeError(
        f"{name} is a {config.get('model_type')} model. The encoder must be a Whisper or "
        "wav2vec2-family model, or a TERA checkpoint ending in .ckpt."
    )


def _weights(name: str) -> Path:
    try:
        return _file(name, "model.safetensors")
    except DyadscopeError:
        with suppress(DyadscopeError):
            return _file(name, "pytorch_model.bin")
        raise


def _file(name: str, filename: str) -> Path:
    if Path(name).is_dir():
        return hub_file(name, filename)
    repository, _, revision = name.partition("@")
    return hub_file(repository, filename, revision=revision or PINNED.get(repository))


def _read_json(name: str, filename: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_file(name, filename).read_bytes()))
    except (ValueError, TypeError) as error:
        raise DyadscopeError(f"{filename} of the model {name} is damaged.") from error
