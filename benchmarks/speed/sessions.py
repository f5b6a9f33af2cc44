"""The real command against its own limits: replay, start-up, and a session at normal speed."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import live
from benchmarks.speed.inputs import Input
from benchmarks.speed.table import Row, against_limit, against_peer
from dyadscope.annotations.read import read_turns

STARTS = 3


def replay(recording: Input) -> Iterator[Row]:
    run = live.replay(recording.path)
    error = _word_error(recording, run.rttm)
    for suffix, seconds in (("", run.running), (", with start-up", run.whole)):
        yield against_peer(
            f"`replay --speed max`, all stages{suffix}",
            str(recording),
            f"{seconds:.2f} s, {error}",
            f"Real time: {recording.seconds} s",
            ratio=recording.seconds / seconds,
            least=20,
        )


def start_up(recording: Input) -> Iterator[Row]:
    """Medians, after one run that may have read from a cold disk."""
    _, *runs = (live.replay(recording.path) for _ in range(1 + STARTS))
    for what, seconds, most in (
        ("`--help`", median(live.help_seconds() for _ in runs), 0.3),
        ("page served", median(run.served for run in runs), 2),
        ("all stages running", median(run.listening for run in runs), 3),
    ):
        yield against_limit(f"Start-up: {what}", "", seconds, most=most, form="{:.2f} s")


def session(recording: Input) -> Iterator[Row]:
    run = live.session(recording.path)
    for work, delays, most in (
        ("Last sound to plot in Chromium, reply at once (p95)", run.felt, 2),
        ("Of which computing and drawing (p95)", run.computing, 0.15),
    ):
        within = sum(delay <= most for delay in delays)
        given = f"{recording}, {len(delays)} turns, {within} of them in time"
        yield against_limit(work, given, np.percentile(delays, 95), most=most, form="{:.3f} s")
    given = f"{recording}, {_word_error(recording, run.rttm)}"
    yield against_limit("Live session: one core's time", given, run.load, most=0.25, form="{:.0%}")
    yield against_limit("Live session: PSS", given, run.gigabytes, most=1.2, form="{:.2f} GB")


def _word_error(recording: Input, rttm: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "turns.rttm").write_text(rttm, encoding="utf-8")
        spans = [(turn.start, turn.end, str(turn.speaker)) for turn in read_turns(path)]
    return f"word error {recording.word_error(spans):.1f}%"
