"""The whole `analyze` command with its defaults, as far as the saved files."""

import tempfile
from pathlib import Path

from benchmarks.speed.workers import Span, serve
from dyadscope.annotations.read import read_turns
from dyadscope.cli import app


def diarize(path: str) -> list[Span]:
    with tempfile.TemporaryDirectory() as out:
        app(["analyze", path, "--out", out], standalone_mode=False)
        (rttm,) = Path(out).glob("*/turns.rttm")
        return [(turn.start, turn.end, str(turn.speaker)) for turn in read_turns(rttm)]


serve(diarize)
