"""A replay by the real command, seen as a page sees it: through the websocket."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil
from websockets.sync.client import connect

from streamer.event import to_seconds
from tests.running import Running

MEASURED = ("Readings", "Affect")


def messages(url: str, **query: Any) -> Iterator[dict[str, Any]]:
    address = url.replace("http", "ws", 1).replace("/?", "/ws?")
    address += "".join(f"&{name}={value}" for name, value in query.items())
    with connect(address, max_size=None, proxy=None) as socket:
        yield from map(json.loads, socket)


@dataclass
class Seen:
    """Times are `time.time()`."""

    served: float = 0.0
    running: float = 0.0
    ended: float = 0.0
    audio_began: float = float("inf")
    """At normal speed, when the first sample was due: the earliest that any pulse implies."""
    seconds: float = 0.0
    turns: list[dict[str, Any]] = field(default_factory=list)
    last_measure: dict[int, float] = field(default_factory=dict)
    """By turn, when the last of its measures arrived."""


def watch(app: Running) -> Seen:
    url = app.url
    seen = Seen(served=time.time())
    for message in messages(url):
        now = time.time()
        if message["kind"] == "Rows":
            seen.turns += [e for e in message["events"] if e["kind"] == "Turn"]
            seen.last_measure |= {
                e["turn"]: now for e in message["events"] if e["kind"] in MEASURED
            }
        elif message["kind"] == "Pulse" and message["time"]:
            seen.seconds = to_seconds(message["time"])
            seen.audio_began = min(seen.audio_began, now - seen.seconds)
        elif message["kind"] == "State" and message["phase"] == "running":
            seen.running = seen.running or now
        elif message["kind"] == "State" and message["phase"] in ("ended", "failed"):
            assert message["phase"] == "ended", message["message"]
            seen.ended = now
            return seen
    raise AssertionError(f"the websocket closed early:\n{app.output}")


def usage(app: Running) -> tuple[float, float]:
    """CPU seconds so far, and proportional set size in GB, of all of the command's processes."""
    seconds = memory = 0.0
    for process in (app.process, *app.process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:2])
            memory += process.memory_full_info().pss / 1e9
    return seconds, memory
