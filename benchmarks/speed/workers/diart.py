"""diart's pipeline at our window, step and longest delay, with our networks for its gated ones."""

import math
import sys
from collections.abc import Callable, Iterator
from unittest.mock import Mock

import numpy as np
import torch
from pyannote.core import Annotation, SlidingWindow, SlidingWindowFeature
from scipy.io import wavfile

from benchmarks.speed.workers import Span, serve
from streamer.encoders import load_encoder
from streamer.event import SAMPLE_RATE, Array, to_seconds
from streamer.events import FRAME
from streamer.pace import FEWEST_FRAMES, LIVE
from streamer.segmentation import POWERSET, Segmenter
from streamer.settings import DEFAULT_ENCODER, DEFAULT_SEGMENTATION

# diart imports torchaudio to read and resample files, which it is not asked to do here, and calls
# a function that no torchaudio for this PyTorch still has.
sys.modules |= {f"torchaudio{part}": Mock() for part in ("", ".functional", ".transforms")}

from diart import SpeakerDiarization, SpeakerDiarizationConfig, models  # noqa: E402

WINDOW, STEP = LIVE.window * FRAME, LIVE.step * FRAME
DELAY = (2 + math.ceil(LIVE.ahead / LIVE.step)) * STEP
"""That of our doubtful labels, rounded up to the whole steps that diart averages over."""
THRESHOLDS = {"tau_active": 0.5, "rho_update": 0.5, "delta_new": 0.49}
"""The best of a grid, by word error on the first four minutes of three training interviews."""
COLLAR = 0.05
"""diart's own writers join a speaker's segments over this many seconds."""

segmenter, encoder = Segmenter(DEFAULT_SEGMENTATION), load_encoder(DEFAULT_ENCODER)
NO_VOICE = np.full_like(encoder(np.zeros(STEP, np.float32)), np.nan)


def segment(windows: Array) -> list[Array]:
    return [segmenter.classes(samples) @ POWERSET for (samples,) in windows]


def embed(windows: Array, weights: Array) -> list[Array]:
    """The encoder hears only each voice's own frames, and is spared an absent voice."""
    frames = windows.reshape(*weights.shape, FRAME)
    return [
        encoder(window[own].ravel()) if own.sum() >= FEWEST_FRAMES else NO_VOICE
        for window, own in zip(frames, weights > 0.5, strict=True)
    ]


class Adapter(torch.nn.Module):
    def __init__(self, network: Callable[..., list[Array]]) -> None:
        super().__init__()
        self.network = network

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(np.stack(self.network(*(tensor.numpy() for tensor in tensors))))


def windows_of(path: str) -> Iterator[SlidingWindowFeature]:
    samples = np.pad(wavfile.read(path)[1] / np.float32(2**15), (0, DELAY))
    for start in range(0, len(samples) - WINDOW + 1, STEP):
        clock = SlidingWindow(1 / SAMPLE_RATE, 1 / SAMPLE_RATE, start=to_seconds(start))
        yield SlidingWindowFeature(samples[start : start + WINDOW, None], clock)


def diarize(path: str) -> list[Span]:
    config = SpeakerDiarizationConfig(
        segmentation=models.SegmentationModel(lambda: Adapter(segment)),
        embedding=models.EmbeddingModel(lambda: Adapter(embed)),
        duration=to_seconds(WINDOW),
        step=to_seconds(STEP),
        latency=to_seconds(DELAY),
        device=torch.device("cpu"),
        **THRESHOLDS,
    )
    pipeline, found = SpeakerDiarization(config), Annotation()
    for window in windows_of(path):
        ((labels, _),) = pipeline([window])
        found.update(labels)
    tracks = found.support(COLLAR).itertracks(yield_label=True)
    return [(span.start, span.end, speaker) for span, _, speaker in tracks]


if __name__ == "__main__":
    serve(diarize)
