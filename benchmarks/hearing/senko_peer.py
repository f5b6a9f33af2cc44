"""Senko, as a function from samples to who spoke when."""

import json
import subprocess
import tempfile
from pathlib import Path

from benchmarks.hearing.systems import Result
from benchmarks.speed.programs import launch
from streamer.event import Array
from tests.running import write_wav


class Senko:
    """In its own environment, on one thread, loaded and warmed up before anything is timed."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            **launch("senko", "--first", threads=1), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __call__(self, samples: Array) -> Result:
        assert self._process.stdin and self._process.stdout
        with tempfile.TemporaryDirectory() as folder:
            path = write_wav(Path(folder) / "samples.wav", samples)
            print(path, file=self._process.stdin, flush=True)
            spans, cpu, wall = json.loads(self._process.stdout.readline())
        return Result([tuple(span) for span in spans], cpu, wall, [])

    def close(self) -> None:
        self._process.communicate()
