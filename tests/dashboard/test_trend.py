"""A client's sessions side by side."""

import itertools
from pathlib import Path
from shutil import copytree

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from processors.events import Details, Names, Readings, TurnWords
from processors.store import corrections, library
from processors.store.database import SessionStore
from processors.summary import summarise
from streamer.events import Turn
from tests.dashboard.browsing import ODD, TABLET, serious_violations, watched
from tests.dashboard.serving import Server, store_session

RELEASED = Path(__file__).parents[1] / "processors" / "store" / "format-1"
TOO_LITTLE = {"missing": "not enough speech"}


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


@pytest.fixture
def add(tmp_path, demo_rows):
    """Stores the client's next session: the demo's, with other names, rows or opening."""
    days = itertools.count(1)

    def add(names=("Dr", "Pt"), rows=demo_rows[1:], **opening):
        day = f"2030-01-{next(days):02}"
        started = replace(demo_rows[0], started=f"{day}T12:00:00+00:00", **opening)
        more = [Names(time=0, names=names), Details(time=0, client_code="K")]
        return store_session(tmp_path / day, [started, *rows, *more])

    return add


def trend(server, measure="proximity"):
    found = server.http.get("/api/trend", params={"code": "K", "measure": measure}).json()
    series = {(each["speaker"], each["partner"]): each["cells"] for each in found["series"]}
    return series, [session["method"] for session in found["sessions"]]


def scores(folder):
    with SessionStore(folder) as store:
        return [d["measures"]["proximity"]["z"] for d in summarise(store)["directions"]]


def with_few_scores(rows):
    """Only the last four turns keep their readings."""
    last = max(event.id for event in rows if isinstance(event, Turn))
    return [e for e in rows[1:] if not isinstance(e, Readings) or e.turn > last - 4]


def test_only_a_mean_with_an_interval_is_given(server, add, demo_rows):
    whole, short = add(), add(rows=with_few_scores(demo_rows))
    add(rows=[])
    assert [z["low"] for z in scores(short)] == [None, None]
    series, _ = trend(server)
    assert list(series.values()) == [
        [{key: z[key] for key in ("mean", "low", "high")}, TOO_LITTLE, TOO_LITTLE]
        for z in scores(whole)
    ]


def test_ced_says_when_it_is_outdated_or_was_switched_off(server, add, demo_rows):
    corrections.exclude(add(), 200 * 16_000, 210 * 16_000)
    add(rows=[], models={})
    series, _ = trend(server, "ced")
    reasons = [{"missing": "outdated by a correction"}, {"missing": "not measured"}]
    assert list(series.values()) == [reasons, reasons]


def test_case_makes_no_other_person_except_within_one_session(server, add):
    for names in (("Dr", "Pt"), ("PT", "dr"), ("dr", "DR")):
        add(names)
    series, _ = trend(server)
    first, second = (cells[0] for cells in list(series.values())[:2])
    assert first != second
    assert series == {
        ("Dr", "Pt"): [first, second, None],
        ("Pt", "Dr"): [second, first, None],
        ("Dr", "DR"): [None, None, first],
        ("DR", "Dr"): [None, None, second],
    }
    assert list(trend(server, "self_ssim_local_weighted")[0]) == [
        (name, None) for name in ("Dr", "Pt", "DR")
    ]


def test_sessions_are_set_apart_by_what_bears_on_the_measure(server, add, demo_rows):
    settings, models = demo_rows[0].settings, demo_rows[0].models
    add()
    add(
        settings=settings | {"entrainment": settings["entrainment"] | {"window_words": 30}},
        models=models | {"ced": "0123456789"},
    )
    assert trend(server)[1] == ["", ""]
    assert trend(server, "dsim_local_from")[1] == ["windows of 50 words", "windows of 30 words"]
    assert trend(server, "ced")[1] == [f"CED model {models['ced'][:8]}", "CED model 01234567"]
    given = [replace(e, unit="given") if isinstance(e, TurnWords) else e for e in demo_rows[1:]]
    add(rows=given, causal=False)
    assert trend(server)[1][1:] == [
        "measured as heard, acoustic words",
        "measured with hindsight, given words",
    ]


def test_a_session_of_the_first_release_has_a_place(server, tmp_path):
    library.annotate(copytree(RELEASED, tmp_path / "old"), Details(time=0, client_code="K"))
    series, _ = trend(server, "dsim_local_from")
    assert series == {
        ("Counsellor", "Client"): [TOO_LITTLE],
        ("Client", "Counsellor"): [TOO_LITTLE],
    }
    assert server.http.get("/api/trend?code=K&measure=other").status_code == 404


def test_the_page_names_every_series_and_says_what_differs(browser, server, add, demo_rows):
    add(("Dr", "Pt", ODD), mode="live")
    add(rows=with_few_scores(demo_rows), mode="analyze", causal=False, title="tape")
    with watched(browser, server.url, viewport=TABLET, locale="en-US") as page:
        page.get_by_role("link", name="Past sessions").click()
        expect(page.get_by_role("cell", name="Analysed Jan")).to_have_count(1)
        page.get_by_text("Across sessions").click()
        table = page.locator(".trend table")
        expect(table.locator("tbody th span")).to_have_text(
            [
                f"{speaker} replying to {partner}"
                for pair in itertools.combinations(("Dr", "Pt", ODD), 2)
                for speaker, partner in (pair, pair[::-1])
            ]
        )
        expect(table.get_by_role("img")).to_have_count(2)
        cells = table.locator("tbody tr").first.get_by_role("cell")
        expect(cells).to_have_text(["", "not enough speech"])
        expect(table.locator("thead small")).to_have_text(
            ["Jan 1, 2030", "Method 1", "Analysed Jan 2, 2030", "Method 2"]
        )
        expect(page.locator(".methods li")).to_have_text(
            ["Method 1: Measured as heard.", "Method 2: Measured with hindsight."]
        )
        assert serious_violations(page) == []
