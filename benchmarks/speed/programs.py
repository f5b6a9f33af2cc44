"""Timing one of the workers in a process of its own, the same way for ours and the peers'."""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.environments import INSTALLS, python_of
from benchmarks.speed.inputs import Input

THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "NUMBA")


class Seconds(NamedTuple):
    work: float
    """From the path of the file to its result, with models loaded and warmed up."""
    whole: float
    """The life of the process: imports, models, the warm-up, the work and the exit."""


class Run(NamedTuple):
    wall: Seconds
    cpu: Seconds
    word_error: float


def launch(worker: str, *options: str, threads: int) -> dict[str, Any]:
    """The arguments of `subprocess` that start a worker."""
    python = python_of(worker) if worker in INSTALLS else sys.executable
    return {
        "args": [python, "-m", f"benchmarks.speed.workers.{worker}", *options],
        "cwd": Path(__file__).parents[2],
        # Importing `streamer` has put the switches for telemetry among our variables.
        "env": os.environ | {f"{name}_NUM_THREADS": str(threads) for name in THREAD_LIMITS},
        "text": True,
    }


def measure(recording: Input, worker: str, *options: str, threads: int) -> Run:
    _rehearse(worker, options, threads, recording.warm_up)
    began, used = time.perf_counter(), _cpu_of_children()
    spans, cpu, wall = _last_answer(worker, options, threads, [recording.warm_up, recording.path])
    whole_wall, whole_cpu = time.perf_counter() - began, _cpu_of_children() - used
    return Run(Seconds(wall, whole_wall), Seconds(cpu, whole_cpu), recording.word_error(spans))


@cache
def _rehearse(worker: str, options: tuple[str, ...], threads: int, clip: Path) -> None:
    """A first run installs, compiles and reads from a cold disk, which is nobody's start-up."""
    _last_answer(worker, (*options, "--first"), threads, [clip])


def _last_answer(worker: str, options: tuple[str, ...], threads: int, paths: list[Path]) -> Any:
    lines = "".join(f"{path}\n" for path in paths)
    done = subprocess.run(
        **launch(worker, *options, threads=threads), input=lines, capture_output=True
    )
    if done.returncode:
        raise SystemExit(f"{done.stderr}\nThe {worker} worker failed on {paths[-1].name}.")
    return json.loads(done.stdout.splitlines()[-1])


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
