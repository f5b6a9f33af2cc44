"""The programs that are timed. A peer's runs in its own Python, so this file imports no library.

Each reads the path of a 16 kHz, 16-bit mono WAV file from every line of its input, and answers
with a line of JSON: the spans that it found, its CPU seconds and its wall seconds.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout

Span = tuple[float, float, str]


def serve(diarize: Callable[[str], list[Span]]) -> None:
    for line in sys.stdin:
        cpu, wall = time.process_time(), time.perf_counter()
        with redirect_stdout(sys.stderr):
            spans = diarize(line.strip())
        answer = [spans, time.process_time() - cpu, time.perf_counter() - wall]
        print(json.dumps(answer), flush=True)
