"""Reading weights without running anything that their file contains."""

import pickle
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from streamer.errors import DyadscopeError

# TERA checkpoints carry their training arguments and schedule, which are read as inert records.
_RECORDS = (
    "argparse.Namespace",
    "optimizers.WarmupLinearSchedule",
    "s3prl.optimizers.WarmupLinearSchedule",
)


def read_torch_file(path: Path) -> dict[str, Any]:
    """Tensors and plain values only; any other object in the file is refused."""
    with torch.serialization.safe_globals([(Namespace, name) for name in _RECORDS]):
        try:
            return torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            if zipfile.is_zipfile(path):
                raise
            raise DyadscopeError(
                f"{path} is damaged, or was saved before PyTorch 1.6 in a format that the newest "
                "PyTorch refuses. If it is that old, install torch==2.13.0 to read it."
            ) from error


@contextmanager
def expecting(path: Path, content: str) -> Iterator[None]:
    """Turns the many ways in which a file of weights can be wrong into one message."""
    try:
        yield
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
        EOFError,
        OSError,
    ) as error:
        raise DyadscopeError(f"{path} is damaged, or does not hold {content}.") from error
