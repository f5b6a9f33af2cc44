"""dyadscope's diarization alone: that of `analyze`, or with `--live`, that of a session."""

import sys
from pathlib import Path

from benchmarks.hearing.systems import ours
from benchmarks.speed.workers import Span, serve
from streamer.settings import HearingSettings
from streamer.sources.file import read_clip


def diarize(path: str) -> list[Span]:
    return ours(read_clip(Path(path)), HearingSettings(), live="--live" in sys.argv).spans


serve(diarize)
