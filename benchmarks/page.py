"""How fast the page opens and redraws a three-hour session, in Chromium.

python -m benchmarks.page [--session FOLDER]
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.chromium import HELPERS, new_tab
from dyadscope import demo
from processors.events import (
    Affect,
    AffectModel,
    Contours,
    Names,
    Readings,
    SessionEnded,
    SessionStarted,
)
from processors.store.database import SessionStore
from streamer.event import Event, to_samples
from streamer.events import Stretch, Turn
from streamer.takeover import shifted
from tests.dashboard.serving import store_session
from tests.running import Running, run

HOURS = 3
OPENINGS = 5
FRAMES = 100
ACTIONS = {"detail": ("a new turn", "zooming", "the cursor"), "glance": ("a new turn",)}

OPENED = f"""async () => {{
    {HELPERS}
    const shown = () => [...charts.values()].filter((chart) => chart.onScreen);
    while (!shown().length || shown().some((chart) => !chart.plot)) await frame();
    await painted();
    return performance.now();
}}"""
REDRAWN = f"""async ([action, frames]) => {{
    {HELPERS}
    const key = (key) =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
    const over = document.querySelector(".u-over");
    const actions = {{
        "a new turn": () => {{ feed.session.add([]); feed.changed(); }},
        "zooming": (count) => key(count % 12 < 6 ? "+" : "-"),
        "the cursor": (count) =>
            over.dispatchEvent(new PointerEvent("pointermove", {{ clientX: 450 + count }})),
    }};
    const times = [];
    for (let count = 0; count < frames; count++) {{
        await new Promise((resolve) => setTimeout(resolve, 40));
        const began = frame().then(() => performance.now());
        actions[action](count);
        await frame();
        await painted();
        times.push(performance.now() - await began);
    }}
    key("0");
    return times;
}}"""


def lengthened(source: Path) -> Iterator[Event]:
    """The session in `source`, end to end until it lasts three hours."""
    with SessionStore(source) as store:
        yield from store.events(SessionStarted, Names, AffectModel)
        events = store.events(Stretch, Turn, Readings, Affect, Contours)
        length, turns = store.events(SessionEnded)[-1].time, len(store.events(Turn))
    copies = math.ceil(to_samples(HOURS * 3600) / length)
    for copy in range(copies):
        for event in events:
            yield shifted(event, samples=copy * length, turns=copy * turns)
    yield SessionEnded(time=copies * length, reason="finished")


def measure(url: str) -> None:
    with new_tab() as tab:
        for view, actions in ACTIONS.items():
            openings = []
            for _ in range(OPENINGS):
                tab.open(f"{url}#session/{view}/long")
                openings.append(tab.call(OPENED))
            print(f"{view} view")
            print(f"  opens in {np.median(openings):.0f} ms (median), {max(openings):.0f} at worst")
            for action in actions:
                median, p95 = np.percentile(tab.call(REDRAWN, [action, FRAMES]), [50, 95])
                print(f"  redraws for {action} in {median:.1f} ms (median), {p95:.1f} (p95)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--session", type=Path, help="the session to repeat; by default the demo's")
    source = parser.parse_args().session
    with tempfile.TemporaryDirectory() as out:
        if source is None:
            run("analyze", demo.RECORDING, "--causal", "--out", out).check_returncode()
            source = Path(out, demo.RECORDING.stem)
        with SessionStore(store_session(Path(out, "long"), lengthened(source))) as store:
            readings = sum(len(event.readings) for event in store.events(Readings))
            print(f"{HOURS} hours: {len(store.events(Turn))} turns, {readings} readings")
        with Running("serve", "--out", out, "--port", 0) as app:
            measure(app.url)


if __name__ == "__main__":
    main()
