"""The page marks what is in doubt as the session's files do."""

import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from dashboard.report import render_report
from dyadscope import wiring
from dyadscope.settings import Settings, change
from processors.events import Affect, Readings, SessionEnded
from processors.store import corrections
from processors.store.database import SessionStore
from processors.store.events import Origin
from processors.store.provenance import NAME_BOTH, quality, too_few_voices
from processors.store.tables import measure_table
from streamer.event import to_seconds
from streamer.events import Health, Stretch, Turn
from tests.dashboard.browsing import in_page, plotted, row_of, watched
from tests.dashboard.serving import Server, receive, store_session


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


def colour_at(row, time, value):
    return row.locator(".chart").evaluate(
        """async (element, [time, value]) => {
            const { charts } = await import(`${document.baseURI}static/plots/chart.js`);
            const { plot } = charts.get(element);
            const [x, y] = [plot.valToPos(time, "x", true), plot.valToPos(value, "y", true)];
            const parts = [...plot.ctx.getImageData(x - 0.5, y, 1, 1).data.slice(0, 3)];
            return `#${parts.map((part) => part.toString(16).padStart(2, "0")).join("")}`;
        }""",
        [time, value],
    )


def test_a_reply_to_a_faulty_turn_is_marked_too(browser, server, demo_rows):
    reply = [e for e in demo_rows if isinstance(e, Turn) and e.partner is not None][-1]
    rows = [
        replace(e, flags=("clipping",)) if isinstance(e, Turn) and e.id == reply.id - 1 else e
        for e in demo_rows
    ]
    store_session(server.sessions / "clean", demo_rows)
    with SessionStore(store_session(server.sessions / "faulty", rows)) as store:
        table = measure_table(store)
    flagged = {
        row["turn"]
        for row in (dict(zip(table.columns, row, strict=True)) for row in table.rows)
        if row["flags"]
    }
    assert flagged == {reply.id - 1, reply.id}

    for name, marked in (("clean", 0), ("faulty", 1)):
        with watched(browser, f"{server.url}#session/detail/{name}") as page:
            row, time = row_of(page, "proximity"), to_seconds(reply.end)
            z = plotted(row)[2::3][reply.speaker][time]
            centre = "surface" if marked else f"speaker-{reply.speaker}"
            assert colour_at(row, time, z) == in_page(
                page, "plots/palette", f"m.colour('{centre}')"
            )
            points = "[0, 1].flatMap((speaker) => m.feed.session.points('proximity', speaker))"
            faulty = in_page(page, "feed", f"{points}.filter((p) => m.feed.session.isFaulty(p))")
            assert {point["turn"] for point in faulty} == (flagged if marked else set())
            page.keyboard.press("g")
            finding = page.locator(".findings > div").nth(reply.speaker)
            expect(finding).to_contain_text("other moments")
            expect(finding.get_by_text("Faulty signal")).to_have_count(marked)


def test_what_a_manifest_left_out_is_hatched_as_a_correction_would_be(browser, server, demo_rows):
    start, end = 100 * 16_000, 130 * 16_000
    rows = [e for e in demo_rows if not isinstance(e, Health)]
    origin = Origin(time=0, fingerprint="private", snr_db=None, excluded=((start, end),))
    folder = store_session(server.sessions / "cut", [*rows, origin])
    corrected = store_session(server.sessions / "corrected", rows)
    corrections.exclude(corrected, start, end)
    manifests, corrections_own = (
        re.findall(r"<rect[^>]*url\(#doubt\)[^>]*>", render_report(each))
        for each in (folder, corrected)
    )
    assert set(manifests) == set(corrections_own) != set()

    token = server.invite("cut")
    with server.socket("ws?session=cut", token=token) as socket:
        last = receive(socket, "Rows", lambda batch: not batch["more"])["events"][-1]
    assert last == {"kind": "Origin", "time": 0, "excluded": [[start, end]]}
    with watched(browser, f"{server.origin}/?token={token}") as page:
        expect(page.locator(".person")).to_have_count(2)
        page.keyboard.press("d")
        row = row_of(page, "proximity")
        plotted(row)
        # Above every dot and grid line, there is only the hatching.
        inside, outside = (
            {colour_at(row, time + step / 3, 4.1) for step in range(12)} for time in (103, 133)
        )
        assert len(inside) > len(outside) == 1


@pytest.mark.parametrize(("voices", "problem"), [(0, "no speech"), (1, "one voice")])
def test_a_session_with_nobody_to_compare_says_so(browser, server, demo_rows, voices, problem):
    speech = [Stretch(time=16_000, speaker=0, start=0, end=16_000, turn=None)] * voices
    folder = store_session(server.sessions / "lone", [*demo_rows[:2], *speech, demo_rows[-1]])
    with (
        SessionStore(folder) as store,
        watched(browser, f"{server.url}#session/glance/lone") as page,
    ):
        assert problem in quality(store).problems
        expect(page.locator(".banners")).to_have_text(too_few_voices(store))


@pytest.mark.parametrize(
    "given", [{}, {"voices": 2}, {"channels": True}, {"call_voices": 1}, {"enrolment": ["a", "b"]}]
)
def test_naming_both_is_advised_only_if_the_voices_were_not_counted(browser, server, given):
    opening = wiring.describe_session(change(Settings(), hearing=given), title="t", mode="live")
    speech = Stretch(time=16_000, speaker=0, start=0, end=16_000, turn=None)
    ended = SessionEnded(time=16_000, reason="stopped")
    folder = store_session(server.sessions / "lone", [*opening, speech, ended])
    assert render_report(folder).count(NAME_BOTH) == (not given)
    with watched(browser, f"{server.url}#session/glance/lone") as page:
        expect(page.locator(".banners")).to_contain_text("Only one voice")
        assert page.locator("body").inner_text().count(NAME_BOTH) == (not given)


def test_affect_that_a_correction_outdated_is_called_that(browser, server, demo_rows):
    rows = [replace(e, stale=True) if isinstance(e, Affect) else e for e in demo_rows]
    store_session(server.sessions / "old", rows)
    with watched(browser, f"{server.url}#session/glance/old") as page:
        expect(page.locator(".person").first).to_contain_text("(outdated)")
        page.keyboard.press("d")
        row = page.locator(".row.affect").first
        plotted(row)
        expect(row).to_contain_text("Outdated where faded")


def test_a_session_that_has_ended_promises_nothing_more(browser, server, demo_rows):
    turns = [e for e in demo_rows if isinstance(e, Turn)][:3]
    heard = [e for e in demo_rows if isinstance(e, Stretch) and e.end <= turns[-1].end]
    found = [e for e in demo_rows if isinstance(e, Readings | Affect) and e.turn < len(turns)]
    assert [e.missing for e in found if isinstance(e, Affect)] == ["not enough speech yet"] * 3
    store_session(
        server.sessions / "short", [*demo_rows[:2], *heard, *turns, *found, demo_rows[-1]]
    )
    with watched(browser, f"{server.url}#session/glance/short") as page:
        expect(page.locator(".person").first).to_contain_text("Not enough speech")
        assert not re.findall(r".*\byet\b", page.locator("body").inner_text())
        page.keyboard.press("d")
        for row in (row_of(page, "ced"), page.locator(".row.affect").first):
            row.scroll_into_view_if_needed()
            expect(row.locator(".note")).to_contain_text("enough speech")
        assert not re.findall(r".*\byet\b", page.locator("body").inner_text())
