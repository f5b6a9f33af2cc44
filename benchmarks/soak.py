"""A long replay while viewers come and go: lost events, memory and delay from start to end.

python -m benchmarks.soak [--minutes 600] [--speed max]
"""

import argparse
import itertools
import json
import random
import sqlite3
import tempfile
import time
import wave
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.live import INTERVIEW
from benchmarks.watching import messages, usage, watch
from dashboard.tail import HOST_KINDS
from processors.store.database import FILENAME, SessionStore
from streamer.event import SAMPLE_RATE, to_samples, to_seconds
from streamer.events import Turn
from streamer.sources.file import read_clip
from tests.running import Running, until

VIEWERS = 20


def write_looped(recording: Path, path: Path, *, minutes: float) -> None:
    once = (np.clip(read_clip(recording), -1, 1) * 32767).astype("<i2")
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for left in range(to_samples(60 * minutes), 0, -len(once)):
            file.writeframes(once[:left].tobytes())


def come_and_go(url: str, seed: int) -> list[int]:
    """A hash of each event that one viewer gets, across connections that keep being dropped."""
    chance, received, place = random.Random(seed), [], {}
    while True:
        with closing(messages(url, **place)) as connection:
            for message in itertools.islice(connection, chance.randint(5, 100)):
                if message["kind"] == "Rows":
                    received += [hash(json.dumps(event)) for event in message["events"]]
                    place = {"after": message["cursor"], "edition": message["edition"]}
                elif message["kind"] == "State" and message["phase"] in ("ended", "failed"):
                    return received
        time.sleep(chance.uniform(0, 20))


def times_stored(folder: Path) -> list[float]:
    """When each turn reached the session's file."""
    with closing(sqlite3.connect(folder / FILENAME)) as database:
        query = "SELECT stored_at FROM events WHERE kind = 'Turn' ORDER BY position"
        return [stored_at for (stored_at,) in database.execute(query)]


def allocated(app: Running) -> float:
    """GB not backed by files. The system can drop idle library pages, which hides a leak in PSS."""
    sizes = [process.memory_info() for process in (app.process, *app.process.children())]
    return sum(size.rss - size.shared for size in sizes) / 1e9


def soak(recording: Path, out: Path, *, speed: str) -> None:
    replay = Running("replay", recording, "--speed", speed, "--out", out, "--port", 0)
    with replay as app, ThreadPoolExecutor(VIEWERS + 1) as pool:
        app.wait_for("Replaying")
        watching = pool.submit(watch, app)
        viewers = [pool.submit(come_and_go, app.url, seed) for seed in range(VIEWERS)]
        memory = []
        with SessionStore(out / recording.stem) as store:
            until(lambda: store.latest(Turn))
            while not watching.done():
                with suppress(psutil.NoSuchProcess):
                    sample = to_seconds(store.latest(Turn).end) / 60, usage(app)[1], allocated(app)
                    if len(app.process.children()) == 4:  # they leave as the session ends
                        memory.append(sample)
                time.sleep(2)
            expected = [hash(json.dumps(json.loads(body))) for *_, body in store.rows(HOST_KINDS)]
        seen, whole = watching.result(), sum(viewer.result() == expected for viewer in viewers)

    pace = seen.seconds / (seen.ended - seen.running)
    print(f"{seen.seconds / 60:.0f} minutes at {pace:.1f}× real time")
    print(f"  {whole} of {VIEWERS} viewers got all {len(expected)} events, once each and in order")
    minutes, *kinds = np.transpose(memory)
    for name, sizes in zip(("PSS", "allocated"), kinds, strict=True):
        early, late = (np.median(sizes[abs(minutes - at) < 3]) for at in (10, minutes[-1] - 3))
        print(f"  memory, {name}: {early:.3f} GB around minute ten, {late:.3f} GB at the end")
        print("    by ninths:", *(f"{np.median(part):.3f}" for part in np.array_split(sizes, 9)))
    closed = times_stored(app.folder)
    delays = [1000 * (seen.last_measure[turn["id"]] - closed[turn["id"]]) for turn in seen.turns]
    for name, share in (("median", 50), ("p95", 95)):
        ninths = (f"{np.percentile(part, share):.0f}" for part in np.array_split(delays, 9))
        print(f"  turn closed to websocket in ms, {name} by ninths:", *ninths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", type=Path, default=INTERVIEW)
    parser.add_argument("--minutes", type=float, default=600)
    parser.add_argument("--speed", default="max")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_looped(arguments.recording, Path(folder, "long.wav"), minutes=arguments.minutes)
        soak(Path(folder, "long.wav"), Path(folder, "sessions"), speed=arguments.speed)
