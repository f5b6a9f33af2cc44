"""Our diarizer, as a function from samples to who spoke when."""

import time
from typing import NamedTuple

from benchmarks.speed.workers import Span
from dyadscope.offline import run_stages
from streamer import hearing
from streamer.event import Array, to_seconds
from streamer.events import Labels, Stretch
from streamer.settings import HearingSettings
from streamer.sources.file import as_audio


class Result(NamedTuple):
    spans: list[Span]
    cpu_seconds: float
    wall_seconds: float
    delays: list[float]
    """For each block of labels, the seconds from its first frame to its release."""


def ours(samples: Array, settings: HearingSettings, *, live: bool) -> Result:
    stages = hearing.stages(settings)
    spans, delays = [], []
    cpu, wall = time.process_time(), time.perf_counter()
    for event in run_stages(stages, as_audio(samples), causal=live):
        if isinstance(event, Stretch):
            spans.append(span_of(event))
        elif isinstance(event, Labels) and live:
            delays.append(to_seconds(event.time - event.start))
    return Result(spans, time.process_time() - cpu, time.perf_counter() - wall, delays)


def span_of(stretch: Stretch) -> Span:
    return to_seconds(stretch.start), to_seconds(stretch.end), str(stretch.speaker)
