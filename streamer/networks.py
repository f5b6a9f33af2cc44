"""Running ONNX networks, and keeping the converted copies that run fastest."""

import logging
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import onnxruntime

from streamer.errors import DyadscopeError
from streamer.event import Array
from streamer.models import cache_folder, seal_of, sha256


class Network:
    """A model with one input and one output, on one thread so that its results repeat."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise DyadscopeError(f"{path} is not an ONNX model that can be run.") from error
        self.input = self._session.get_inputs()[0]
        self.output = self._session.get_outputs()[0]

    def __call__(self, values: Array) -> Array:
        return self._session.run([self.output.name], {self.input.name: values})[0]


def converted(name: str, write: Callable[[Path], None]) -> Path:
    """The cached file `name`, which `write` makes once. It appears whole or not at all."""
    path = cache_folder() / name
    if not (path.is_file() and seal_of(path).is_file()):
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            write(draft := Path(folder) / name)
            seal_of(path).write_text(sha256(draft), encoding="ascii")
            draft.replace(path)
    return path


def quantize(source: Path, target: Path, *, sparing: Sequence[str] = ()) -> None:
    """Give the LSTM layers 8-bit weights, which doubles their speed."""
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # it advises a preprocessing step that LSTMs do not need
    try:
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["LSTM"],
            nodes_to_exclude=list(sparing),
            per_channel=True,
            reduce_range=True,  # full 8-bit products overflow on processors without VNNI
        )
    finally:
        logging.disable(logging.NOTSET)
