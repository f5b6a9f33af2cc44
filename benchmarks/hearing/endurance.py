"""Long sessions, and sessions with no conversation."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.hearing import sounds
from benchmarks.hearing.cases import built, held_out
from benchmarks.hearing.scores import diarization_error, pairings
from benchmarks.hearing.systems import span_of
from dyadscope.dialogues.readers import load_reader
from streamer import hearing
from streamer.event import Array, Event, to_samples
from streamer.events import Stretch, Turn
from streamer.settings import HearingSettings
from streamer.sources.file import as_audio
from streamer.stage import Chain


class Run:
    """A live run, with its CPU time and memory minute by minute."""

    def __init__(self, samples: Array, settings: HearingSettings) -> None:
        self.events: list[Event] = []
        self.cpu_seconds: list[float] = []
        self.megabytes: list[float] = []
        chain = Chain(hearing.stages(settings))
        chunks = as_audio(samples, chunk=to_samples(0.5))
        for first in range(0, len(chunks), 120):
            began = time.process_time()
            for chunk in chunks[first : first + 120]:
                self.events += [e for e in chain.handle(chunk) if e.durable]
            self.cpu_seconds.append(time.process_time() - began)
            self.megabytes.append(psutil.Process().memory_info().rss / 1e6)
        self.events += chain.finish()
        self.turns = [event for event in self.events if isinstance(event, Turn)]


def long(data: Path, settings: HearingSettings) -> Iterator[str]:
    case = built(data, held_out(data, "M")[:2], seconds=5420)
    run, reference = Run(case.samples, settings), case.spans
    found = [span_of(event) for event in run.events if isinstance(event, Stretch)]
    first, *later = pairings(reference, found, every=180)
    swaps = sum(pairing != first for pairing in later)
    start, end = (np.median(run.cpu_seconds[n : n + 10]) / 60 * 1000 for n in (0, 80))
    yield f"90 minutes: {diarization_error([(reference, found)])}"
    yield f"three-minute parts whose labels differ from the first's: {swaps} of {len(later)}"
    yield f"CPU per second: {start:.1f} ms in the first ten minutes, {end:.1f} ms in the last"


def idle(data: Path, settings: HearingSettings) -> Iterator[str]:
    voice = load_reader(data / "voices", held_out(data, "F")[0]).samples
    for name, samples in {
        "hiss": sounds.noise(60),
        "rumble": sounds.noise(60, pole=0.98),
        "knocks": sounds.knocks(60),
        "music": sounds.music(60),
    }.items():
        yield f"{name}: {len(Run(samples, settings).turns)} turns"
    for name, samples in {
        "monologue": np.resize(voice, to_samples(600)),
        "silence": sounds.noise(600, decibels=-65),
    }.items():
        run = Run(samples, settings)
        speakers = len({turn.speaker for turn in run.turns})
        growth = run.megabytes[-1] - run.megabytes[1]
        yield f"ten minutes of {name}: {speakers} speaker(s), {growth:+.1f} MB since minute two"
