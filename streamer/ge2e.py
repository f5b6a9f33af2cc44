"""The GE2E voice encoder, with the weights that Resemble AI publishes (Apache-2.0).

Its own embedding was trained on clean, long clips, and blurs voices in a room. So the mean state of
each of its layers is read too, as is the fine spectrum that its mel bands hide, and a trained
linear projection makes the voiceprint from them all.
"""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from streamer.event import Array
from streamer.networks import Network, converted, quantize
from streamer.spectra import fine_spectrum, slaney_mel_power

WHEEL = "Resemblyzer-0.1.4-py3-none-any.whl"
WHEEL_SHA256 = "8f12eb2f1a9982d32e8db7856de754709b59c93a77bcf0ff536584b619a9dd1f"
PROJECTION = Path(__file__).with_name("ge2e_projection.npz")
EDITION = 2
"""Counts the projections that have been released. Each has voiceprints of its own."""
LAYERS = 3
UNITS = 256
BANDS = 40
LEVEL = 10 ** (-26 / 20)


class Cues:
    """What the projection is given."""

    def __init__(self) -> None:
        self._network = Network(model_file())

    def __call__(self, samples: Array) -> Array:
        """The published embedding, each layer's mean state and the fine spectrum, end to end."""
        # Its input is power, not log power, so it would hear a louder voice as another voice.
        mels = slaney_mel_power(samples * (LEVEL / max(float(samples.std()), 1e-6)))
        states = self._network(mels[:, None]).ravel()
        states[:UNITS] /= max(float(np.linalg.norm(states[:UNITS])), 1e-6)
        return np.concatenate([states, fine_spectrum(samples)])


class Ge2e:
    def __init__(self) -> None:
        self._cues = Cues()
        with np.load(PROJECTION) as trained:
            self._mean, self._axes = trained["mean"], trained["axes"].astype(np.float32)

    def __call__(self, samples: Array) -> Array:
        return (self._cues(samples) - self._mean) @ self._axes


def from_first_edition(voiceprint: Array) -> Array:
    """What this projection is likely to make of a voice, given what the first one made of it."""
    with np.load(PROJECTION) as trained:
        return voiceprint @ trained["from_first"].astype(np.float32)


def model_file() -> Path:
    return converted("ge2e-0.1.4-states-int8.onnx", _convert)


def published_weights() -> dict[str, Array]:
    """Read from their places in the pinned file, a pickle that PyTorch no longer loads safely."""
    from streamer.package_index import download_wheel

    wheel = zipfile.ZipFile(io.BytesIO(download_wheel("resemblyzer", WHEEL, sha256=WHEEL_SHA256)))
    checkpoint = io.BytesIO(wheel.read("resemblyzer/pretrained.pt"))

    def read(*shape: int, at: int | None = None) -> Array:
        checkpoint.seek(at or checkpoint.tell())
        return np.frombuffer(checkpoint.read(4 * int(np.prod(shape))), "<f4").reshape(shape)

    weights = {"linear.bias": read(UNITS, at=6_699), "linear.weight": read(UNITS, UNITS, at=7_731)}
    checkpoint.seek(269_883)
    parts = [f"{side}_l{n}" for n in range(LAYERS) for side in ("ih", "hh")]
    for part in parts:
        weights[f"lstm.weight_{part}"] = read(4 * UNITS, BANDS if part == "ih_l0" else UNITS)
    return weights | {f"lstm.bias_{part}": read(4 * UNITS) for part in parts}


def write_graph(weights: Mapping[str, Array], path: Path) -> None:
    """Save the network as ONNX: mel power (frames, 1, 40) in, states (4, 1, 256) out."""
    import onnx
    from onnx import helper

    def gates(name: str) -> Array:
        entry, forget, cell, output = np.split(weights[f"lstm.{name}"], 4)
        return np.concatenate([entry, output, forget, cell])[None]

    constants = {
        "direction_axis": np.array([1]),
        "projection": weights["linear.weight"].T,
        "bias": weights["linear.bias"],
    }
    nodes = []
    for n in range(LAYERS):
        constants[f"w{n}"], constants[f"r{n}"] = gates(f"weight_ih_l{n}"), gates(f"weight_hh_l{n}")
        constants[f"b{n}"] = np.hstack([gates(f"bias_ih_l{n}"), gates(f"bias_hh_l{n}")])
        inputs, outputs = [f"{kind}{n}" for kind in "xwrb"], [f"states{n}", f"last{n}"]
        nodes += [
            helper.make_node("LSTM", inputs, outputs, f"lstm{n}", hidden_size=UNITS),
            helper.make_node("Squeeze", [f"states{n}", "direction_axis"], [f"x{n + 1}"]),
            helper.make_node("ReduceMean", [f"x{n + 1}"], [f"mean{n}"], axes=[0]),
        ]
    means = [f"mean{n}" for n in range(LAYERS)]
    nodes += [
        helper.make_node("MatMul", [f"last{LAYERS - 1}", "projection"], ["projected"]),
        helper.make_node("Add", ["projected", "bias"], ["shifted"]),
        helper.make_node("Relu", ["shifted"], ["embedding"]),
        helper.make_node("Concat", ["embedding", *means], ["states"], axis=0),
    ]
    graph = helper.make_graph(
        nodes,
        "ge2e",
        [helper.make_tensor_value_info("x0", onnx.TensorProto.FLOAT, ["frames", 1, BANDS])],
        [helper.make_tensor_value_info("states", onnx.TensorProto.FLOAT, [LAYERS + 1, 1, UNITS])],
        [onnx.numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opset = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model_gen_version(graph, opset_imports=opset), path)


def _convert(path: Path) -> None:
    exact = path.with_name("exact.onnx")
    write_graph(published_weights(), exact)
    # The first layer reads mel power, whose range is far too wide for eight bits.
    quantize(exact, path, sparing=["lstm0"])
