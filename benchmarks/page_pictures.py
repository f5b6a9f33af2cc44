"""Makes the pictures in docs/images from two sessions: an interview's and the demo's.

python -m benchmarks.page_pictures INTERVIEW_SESSION DEMO_SESSION
"""

import argparse
import tempfile
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import Page

from dashboard.control import HostState, Stored
from dashboard.tail import HOST_KINDS
from processors.events import Attention, Contours, Details, SessionEnded, TurnWords
from processors.store.database import SessionStore
from streamer.event import Event
from streamer.events import Activity, Level, Turn
from tests.dashboard.browsing import chromium, watched
from tests.dashboard.serving import Server, store_session

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def read(folder: Path) -> list[Event]:
    with SessionStore(folder) as store:
        return store.events(*HOST_KINDS, TurnWords, Contours, Attention)


def hold(server: Server, name: str, events: list[Event], share: float) -> None:
    """Shows a stored session as it stood part of the way through its replay."""
    turns = [event for event in events if isinstance(event, Turn)]
    turn = turns[int(share * (len(turns) - 1))]
    now = (turn.start + turn.end) // 2
    so_far = [e for e in events if e.time <= now and not isinstance(e, SessionEnded)]
    folder = store_session(server.sessions / name, so_far)
    server.say(
        HostState(phase="running", folder=str(folder), source="file", speed=1),
        Stored(time=now),
        Activity(time=now, speakers=(turn.speaker,)),
        Level(time=now, decibels=(-26.0,)),
    )


def take(page: Page, name: str, selector: str) -> None:
    page.wait_for_selector(selector)
    page.wait_for_timeout(2000)
    page.screenshot(path=IMAGES / f"{name}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interview", type=Path)
    parser.add_argument("demo", type=Path)
    arguments = parser.parse_args()
    interview, demo = read(arguments.interview), read(arguments.demo)
    with (
        tempfile.TemporaryDirectory() as out,
        Server(Path(out)) as server,
        chromium() as browser,
        watched(browser, server.url, device_scale_factor=2) as page,
    ):
        take(page, "start", ".start-form")
        store_session(Path(out, "interview"), interview)
        whole = [*demo, Details(time=0, client_code="DEMO")]
        store_session(Path(out, "demo"), whole)
        half = [event for event in whole[1:] if event.time < max(e.time for e in demo) / 2]
        end = SessionEnded(time=max(event.time for event in half), reason="stopped")
        store_session(Path(out, "half"), [replace(demo[0], title="demo, first half"), *half, end])
        page.get_by_role("link", name="Past sessions").click()
        page.get_by_text("Across sessions").click()
        take(page, "past", ".trend .mark")

        page.emulate_media(color_scheme="dark")
        page.get_by_role("link", name=arguments.interview.name, exact=True).click()
        page.locator("[data-measure=ced] .u-over").click(position={"x": 590, "y": 20})
        for _ in range(3):
            page.keyboard.press("+")
        take(page, "turn", ".inspector canvas")

        page.emulate_media(color_scheme="light")
        hold(server, "live interview", interview, 0.93)
        page.get_by_role("link", name="Current session").click()
        page.get_by_role("link", name="Detail").click()
        take(page, "detail", ".detail canvas")
        hold(server, "live demo", demo, 0.9)
        page.get_by_role("link", name="Glance").click()
        take(page, "glance", ".glance canvas")


if __name__ == "__main__":
    main()
