"""Senko with its defaults for a CPU, which are its fastest settings.

Its own warm-up compiles its clustering, and keeps the result on disk. So only `--first` runs it.
"""

import os
import sys

import senko

from benchmarks.speed.workers import Span, serve

diarizer = senko.Diarizer(device="cpu", warmup="--first" in sys.argv)
diarizer.logical_cores = int(os.environ["OMP_NUM_THREADS"])  # or it takes every core there is


def diarize(path: str) -> list[Span]:
    found = diarizer.diarize(path) or {"raw_segments": []}
    return [(float(s["start"]), float(s["end"]), s["speaker"]) for s in found["raw_segments"]]


serve(diarize)
