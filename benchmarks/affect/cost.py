"""What the encoders, CED and affect cost together, with either shipped affect model."""

import time
from pathlib import Path

import numpy as np
import psutil
import torch

from benchmarks.measures_common import INTERVIEWS, heard, interviews, print_table
from dyadscope import wiring
from dyadscope.settings import Settings, change
from streamer.event import to_seconds
from streamer.events import Turn
from streamer.stage import Chain


def cost(large: bool = False, bfloat16: bool = True, folder: Path = INTERVIEWS) -> None:
    """CPU time and memory of the neural stages, on the first interview."""
    if not bfloat16:
        torch.cpu._is_avx512_bf16_supported = lambda: False
    events = heard(interviews(folder)[0], reference_turns=True)
    settings = change(Settings(), affect={"large": large}, ced={"device": "cpu"})
    started = time.process_time()
    stages = Chain(wiring.PIPELINE["neural"](settings, wiring.NOTHING_GIVEN))
    clock = [time.process_time()]
    for event in events:
        list(stages.handle(event))
        clock.append(time.process_time())
    spent = 1000 * np.diff(clock)
    closing = (spent + np.roll(spent, 1))[[isinstance(event, Turn) for event in events]]
    figures = {
        "A second of conversation": f"{spent.sum() / to_seconds(events[-1].time):.0f} ms",
        "A turn's last piece and its close, p95": f"{np.percentile(closing, 95):.0f} ms",
        "Start-up": f"{clock[0] - started:.1f} s",
        "Memory at the end": f"{psutil.Process().memory_info().rss / 1e6:.0f} MB",
    }
    print_table(list(figures), [list(figures.values())])
