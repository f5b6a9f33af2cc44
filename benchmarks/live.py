"""Replay speed, start-up, live delay and load of the whole pipeline, with every stage on.

python -m benchmarks.live [RECORDING] [--only replay|session]
"""

import argparse
import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.chromium import HELPERS, new_tab
from benchmarks.watching import MEASURED, usage, watch
from streamer.event import to_samples, to_seconds
from tests.running import Running, run

INTERVIEW = Path("../shared/data/interviews/test/RES0206.mp3")
AT_ONCE = to_samples(1)
"""A reply that begins within this follows at once."""

NOTE_PAINTING = f"""async (kinds) => {{
    {HELPERS}
    const session = Object.getPrototypeOf(feed.session);
    const add = session.add;
    window.paintedAt = {{}};
    session.add = async function (events) {{
        add.call(this, events);
        await frame();
        await painted();
        for (const event of events)
            if (kinds.includes(event.kind)) paintedAt[event.turn] = Date.now() / 1000;
    }};
    return null;
}}"""
PAINTED_AT = f"""async () => {{
    {HELPERS}
    await frame();
    await painted();
    if (![...charts.values()].some((chart) => chart.plot)) throw new Error("nothing was plotted");
    return paintedAt;
}}"""


class Replayed(NamedTuple):
    """A replay at full speed with one viewer. Times are in seconds."""

    seconds: float
    whole: float
    """From the command to saved files."""
    running: float
    """The same, from when all stages had loaded."""
    served: float
    listening: float
    rttm: str


class Watched(NamedTuple):
    """A replay at normal speed in the detail view. Delays end when a turn's plots are painted."""

    felt: list[float]
    """From a turn's last sound, for the turns that were answered at once."""
    felt_by_all: list[float]
    computing: list[float]
    """From the sound that showed the turn to be over."""
    load: float
    """The share of one core, without the browser."""
    gigabytes: float
    rttm: str


def help_seconds() -> float:
    began = time.time()
    run("--help").check_returncode()
    return time.time() - began


def replay(recording: Path) -> Replayed:
    with tempfile.TemporaryDirectory() as out:
        began = time.time()
        with Running("replay", recording, "--speed", "max", "--out", out, "--port", 0) as app:
            seen = watch(app)
            return Replayed(
                seconds=seen.seconds,
                whole=seen.ended - began,
                running=seen.ended - seen.running,
                served=seen.served - began,
                listening=seen.running - began,
                rttm=(app.folder / "turns.rttm").read_text(),
            )


def session(recording: Path) -> Watched:
    with (
        tempfile.TemporaryDirectory() as out,
        new_tab() as tab,
        ThreadPoolExecutor() as pool,
        Running("replay", recording, "--out", out, "--port", 0) as app,
    ):
        tab.open(f"{app.url}#live/detail")
        tab.call(NOTE_PAINTING, MEASURED)
        app.wait_for("Replaying")
        watching, samples = pool.submit(watch, app), []
        while not watching.done():
            samples.append((time.time(), *usage(app)))
            time.sleep(5)
        seen, painted = watching.result(), tab.call(PAINTED_AT)
        rttm = (app.folder / "turns.rttm").read_text()

    def since(moment: str, turns: list[dict]) -> list[float]:
        return [painted[str(t["id"])] - seen.audio_began - to_seconds(t[moment]) for t in turns]

    answered = [
        turn
        for turn, reply in itertools.pairwise(seen.turns)
        if reply["speaker"] != turn["speaker"] and reply["start"] - turn["end"] < AT_ONCE
    ]
    clock, cpu, memory = np.transpose(samples[:-1])
    return Watched(
        felt=since("end", answered),
        felt_by_all=since("end", seen.turns),
        computing=since("time", seen.turns),
        load=(cpu[-1] - cpu[0]) / (clock[-1] - clock[0]),
        gigabytes=memory.max(),
        rttm=rttm,
    )


def _print_replay(recording: Path) -> None:
    result = replay(recording)
    print(f"replay --speed max, {result.seconds:.0f} s of audio")
    print(f"  {result.seconds / result.whole:.1f}× real time, from command to saved files")
    print(f"  {result.seconds / result.running:.1f}× once started")
    print(f"  page served after {result.served:.1f} s, listening after {result.listening:.1f} s")
    print(f"  --help in {help_seconds():.2f} s")


def _print_session(recording: Path) -> None:
    result = session(recording)
    print("replay at normal speed, to a turn's plots in Chromium")
    for origin, delays in {
        "the sound that closed it": result.computing,
        "its last sound, when the reply follows at once": result.felt,
        "its last sound, every turn": result.felt_by_all,
    }.items():
        median, p95 = 1000 * np.percentile(delays, [50, 95])
        print(f"  from {origin}: median {median:.0f} ms, p95 {p95:.0f} ms ({len(delays)} turns)")
    print(f"  all processes: {result.load:.0%} of one core, up to {result.gigabytes:.2f} GB (PSS)")


if __name__ == "__main__":
    parts = {"replay": _print_replay, "session": _print_session}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", type=Path, default=INTERVIEW)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.recording)
