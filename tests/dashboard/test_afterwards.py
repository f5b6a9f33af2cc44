"""What `serve` offers for sessions that have ended."""

import csv
import io
import itertools
import zipfile
from datetime import date, timedelta

import numpy as np
import pytest
from matplotlib.image import imread
from msgspec.structs import replace
from playwright.sync_api import expect

from dyadscope import demo
from processors.events import Attention, Contours, Details, Marker, Names, Reading, Readings
from processors.store import corrections
from processors.store.database import SessionStore
from processors.store.events import Role, Roles
from processors.summary import summarise
from streamer.event import to_seconds
from streamer.events import Health, Turn
from tests.dashboard.browsing import (
    LAPTOP,
    ODD,
    TABLET,
    from_menu,
    in_page,
    plotted,
    press,
    row_of,
    serious_violations,
    stored_series,
    wait_until,
    watched,
)
from tests.dashboard.serving import store_session
from tests.running import Running

numbers = itertools.count()


@pytest.fixture(scope="module")
def sessions(tmp_path_factory):
    return tmp_path_factory.mktemp("sessions")


@pytest.fixture(scope="module")
def app(sessions):
    with Running("serve", "--out", sessions, "--port", 0) as app:
        yield app


@pytest.fixture
def add_session(sessions, demo_rows):
    """Stores another copy of the demo's session, with more events or another opening."""

    def add(*events, **opening):
        title = f"session {next(numbers)} é#%"
        started = replace(demo_rows[0], title=title, id=title, **opening)
        return store_session(sessions / title, [started, *demo_rows[1:], *events])

    return add


@pytest.fixture
def page(browser, app):
    with watched(browser, app.url) as page:
        yield page


def reopen(page, folder):
    page.get_by_role("link", name="Past sessions").click()
    page.get_by_role("link", name=folder.name, exact=True).click()
    expect(page.locator(".timeline")).to_be_visible()


def inspect_turn(page, number):
    page.get_by_role("slider", name="Turn").focus()
    for key in ("Home", *["ArrowRight"] * number):
        page.keyboard.press(key)
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuenow", str(number + 1))
    return page.get_by_role("region", name="Turn")


def test_plots_share_their_zoom_and_cursor_and_a_click_inspects_a_turn(page, add_session):
    folder = add_session()
    with SessionStore(folder) as store:
        turns, contours = store.events(Turn), {e.turn: e for e in store.events(Contours)}
        attention = {event.turn: event for event in store.events(Attention)}
    turn = next(turn for turn in turns[40:] if turn.id in attention)
    reopen(page, folder)
    drawn = "[...m.charts.values()].filter((c) => c.onScreen && c.plot).map((c) => c.plot.scales.x)"
    wait_until(page, f"{drawn}.length >= 6", "plots/chart")
    area = row_of(page, "ced").locator(".u-over").bounding_box()

    def move_to(seconds):
        scale = in_page(page, "plots/chart", f"{drawn}.map(({{ min, max }}) => [min, max])")[0]
        share = (seconds - scale[0]) / (scale[1] - scale[0])
        page.mouse.move(area["x"] + share * area["width"], area["y"] + 20, steps=3)

    middle = to_seconds(turn.start + turn.end) / 2
    move_to(middle - 20)
    page.mouse.down()
    move_to(middle + 20)
    page.mouse.up()
    wait_until(page, f"{drawn}.every((x) => Math.abs(x.max - x.min - 40) < 2)", "plots/chart")
    expect(page.get_by_role("region", name="Turn")).to_be_hidden()

    move_to(middle)
    z = stored_series(folder, "proximity", turn.speaker)[to_seconds(turn.end)]
    value = row_of(page, "proximity").locator(".values b").nth(turn.speaker)
    expect(value).to_contain_text(f"{abs(z):.1f}")
    expect(page.locator(".timeline .cursor")).to_be_visible()

    page.mouse.down()
    page.mouse.up()
    pitch, loudness, attended = page.locator(".inspector figure").all()
    expect(page.locator(".inspector .u-over")).to_have_count(3)
    expect(loudness.locator(".note")).to_be_hidden()
    for figure, cue in ((pitch, "pitch"), (loudness, "loudness")):
        stored = [getattr(contours[number], cue) for number in (turn.id - 1, turn.id)]
        assert [list(series.values()) for series in plotted(figure)] == [
            [value for value in curve if value is not None] for curve in stored
        ]
    assert list(plotted(attended)[1].values()) == [w for _, w in attention[turn.id].response]

    page.keyboard.press("Escape")
    page.keyboard.press("0")
    wait_until(page, f"{drawn}.every((x) => x.max - x.min > 250)", "plots/chart")


def test_corrections_change_the_plots_and_the_files_and_can_be_taken_back(page, add_session):
    folder = add_session()
    with SessionStore(folder) as store:
        turn = store.events(Turn)[12]
    other = 1 - turn.speaker
    reopen(page, folder)
    proximity, corrections = (
        row_of(page, "proximity"),
        page.get_by_role("region", name="Corrections"),
    )
    original = plotted(proximity)

    inspect_turn(page, turn.id)
    press(page, f"Give to {demo.NAMES[other]}")
    expect(corrections).to_contain_text(f"was given to {demo.NAMES[other]}")
    assert original[2::3] != plotted(proximity)[2::3]
    assert plotted(proximity)[2::3] == [stored_series(folder, "proximity", s) for s in (0, 1)]
    expect(row_of(page, "ced")).to_contain_text("Outdated where hollow")
    with (folder / "turns.csv").open(encoding="utf-8") as file:
        assert list(csv.DictReader(file))[turn.id]["speaker"] == demo.NAMES[other]

    press(page, "Close")
    press(page, "Exclude a stretch")
    page.get_by_label("From", exact=True).fill("2:00")
    page.get_by_label("To", exact=True).fill("2:30")
    page.keyboard.press("Enter")
    expect(corrections).to_contain_text("2:00 to 2:30 is excluded")
    assert not [time for series in plotted(proximity) for time in series if 121 < time < 149]
    assert "Corrections applied: 2" in (folder / "report.html").read_text(encoding="utf-8")

    press(page, "Undo the last")
    expect(corrections).not_to_contain_text("is excluded")
    press(page, "Restore the original")
    expect(corrections).to_contain_text("None")
    assert plotted(proximity) == original


def test_names_and_notes_stay_text_in_the_page_the_report_and_the_export(page, add_session):
    reopen(page, add_session())
    from_menu(page, "Speakers")
    page.get_by_label("Speaker 1", exact=True).fill(ODD)
    press(page, "Swap names")
    press(page, "Save")
    expect(page.locator(".timeline .lanes bdi")).to_have_text([demo.NAMES[1], ODD])

    expect(page.get_by_role("dialog")).to_be_hidden()
    inspect_turn(page, 3)
    for note in ("removed again", f"=1+1 {ODD}"):
        page.keyboard.press("m")
        page.keyboard.type(note)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()
    markers = page.get_by_role("region", name="Markers")
    markers.get_by_role("listitem").filter(has_text="removed").get_by_text(
        "Remove", exact=True
    ).click()
    expect(markers.locator(".text")).to_have_text([f"=1+1 {ODD} Host"])
    page.keyboard.press("g")
    expect(page.locator(".person h2").last).to_have_text(ODD)
    assert page.locator("main img").count() == 0

    with page.expect_download() as download:
        from_menu(page, "Export")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert {"report.html", "summary.json", "measures.csv"} <= set(archive.namelist())
        (marker,) = csv.DictReader(io.StringIO(archive.read("markers.csv").decode("utf-8-sig")))
    assert marker["text"] == f"'=1+1 {ODD}"

    with page.context.expect_page() as opened:
        from_menu(page, "Report")
    report = opened.value
    expect(report.locator("ol li")).to_contain_text(f"=1+1 {ODD}")
    expect(report.locator("h2").first).to_have_css("border-top-style", "solid")
    assert report.locator("img").count() == 0
    assert serious_violations(report) == []
    assert report.pdf().startswith(b"%PDF")


def test_sessions_are_searched_grouped_compared_and_deleted(page, add_session):
    code = f"K-17 {ODD}"
    room = add_session(Details(time=0, client_code=code), started="2030-01-01T10:00:00+00:00")
    call = add_session(setting="call", started="2030-01-08T10:00:00+00:00")
    add_session()
    reopen(page, call)
    expect(row_of(page, "proximity")).to_contain_text("Distorted by calls")
    from_menu(page, "Details")
    page.get_by_label("Client code").fill(code)
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()

    page.get_by_role("link", name="Past sessions").click()
    page.get_by_role("searchbox").fill("k-17")
    expect(page.get_by_role("status")).to_have_text("2 sessions")
    expect(page.locator(".groups h2")).to_have_text([f"Client {code}"])
    page.get_by_text("Across sessions").click()
    with SessionStore(room) as store:
        means = [d["measures"]["proximity"]["z"]["mean"] for d in summarise(store)["directions"]]
    marks = page.locator(".trend [role=img]")
    expect(marks).to_have_count(4)
    cases = itertools.product(means, ("room", "call"))
    for mark, (mean, setting) in zip(marks.all(), cases, strict=True):
        assert f"{abs(mean):.1f} (" in mark.get_attribute("aria-label")
        assert mark.locator(f".dot.{setting}").count() == 1
    assert serious_violations(page) == []

    press(page, f"Delete {call.name}")
    press(page, "Delete")
    expect(page.get_by_role("status")).to_have_text("1 session")
    assert room.exists()
    assert not call.exists()


def test_doubtful_roles_are_flagged_until_the_speakers_are_named(page, add_session):
    unsettled = Role(role="therapist", speaker=None, evidence="none")
    reopen(page, add_session(Roles(time=0, roles=(unsettled,), basis="")))
    press(page, "Name them")
    press(page, "Save")
    expect(page.get_by_text("not certain who is who")).to_be_hidden()


def test_a_session_that_was_ever_corrected_does_not_offer_to_continue(page, sessions, demo_rows):
    cut_off = [replace(demo_rows[0], mode="live", title="cut off"), *demo_rows[1:60]]
    folder = store_session(sessions / "cut off", cut_off)
    reopen(page, folder)
    expect(page.get_by_role("button", name="Continue it")).to_be_visible()
    corrections.exclude(folder, 0, 16_000)
    corrections.undo(folder)
    page.reload()
    expect(page.get_by_text("This session was interrupted")).to_be_visible()
    expect(page.get_by_role("button", name="Continue it")).to_be_hidden()


def test_a_linked_recording_plays_a_turn_at_its_offset(page, add_session):
    folder = add_session(Details(time=0, recording="audio.flac"))
    expiry = (date.today() + timedelta(days=30)).isoformat()
    reopen(page, folder)
    from_menu(page, "Details")
    page.get_by_label("Your own recording").set_input_files(demo.RECORDING)
    page.get_by_label("Seconds into").fill("100")
    page.get_by_label("Delete the kept audio on").fill(expiry)
    press(page, "Save")
    wait_until(page, "m.feed.session.details.linked_offset === 100")
    expect(page.get_by_role("dialog")).to_be_hidden()
    with SessionStore(folder) as store:
        turn, details = store.events(Turn)[2], store.latest(Details)
    assert (details.linked_file, details.audio_expires) == (demo.RECORDING.name, expiry)

    inspect_turn(page, turn.id)
    note_time = "window.times = [...(window.times ?? []), m.player.audio.currentTime]"
    in_page(
        page,
        "audio/player",
        f"m.player.audio.onseeking = m.player.audio.onpause = () => {note_time}",
    )
    press(page, "Play turn")
    wait_until(page, "window.times?.length === 2")
    began, ended = page.evaluate("times")
    assert 100 + to_seconds(turn.start) - 0.01 < began < ended
    assert 100 + to_seconds(turn.end) <= ended < 250


@pytest.mark.parametrize(("scheme", "viewport"), [("light", LAPTOP), ("dark", TABLET)])
def test_every_view_is_accessible_and_fits_the_screen(browser, app, add_session, scheme, viewport):
    folder = add_session(Health(time=16_000, condition="noisy", active=True, detail="It is noisy."))
    with watched(browser, app.url, color_scheme=scheme, viewport=viewport) as page:

        def check(selector):
            expect(page.locator(selector)).to_be_visible()
            assert serious_violations(page) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

        check(".start-form")
        reopen(page, folder)
        inspect_turn(page, 1)
        check(".inspector")
        page.keyboard.press("g")
        check(".glance")
        from_menu(page, "Observers")
        check("dialog")
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Glance").focus()
        page.keyboard.press("b")
        assert page.locator("dialog.blank").bounding_box() == {"x": 0, "y": 0} | viewport
        page.keyboard.press("b")
        expect(page.locator("dialog")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_speakers_colours_differ_in_chromiums_colour_blindness(browser, app, scheme):
    with watched(browser, app.url, color_scheme=scheme) as page:
        press(page, "Add a third speaker")
        expect(page.locator(".voice:visible")).to_have_count(3)
        boxes = [field.bounding_box() for field in page.locator(".voice input").all()]
        # Each name's field has a stripe of that speaker's colour; beside it is the background.
        spots = [(box["x"] + 3, box["y"] + box["height"] / 2) for box in boxes]
        spots.append((boxes[0]["x"] - 5, boxes[0]["y"]))
        tools = page.context.new_cdp_session(page)
        seen = []
        for deficiency in ("protanopia", "deuteranopia", "tritanopia"):
            tools.send("Emulation.setEmulatedVisionDeficiency", {"type": deficiency})
            image = imread(io.BytesIO(page.screenshot()))
            colours = [image[int(y), int(x), :3] for x, y in spots]
            seen.append(colours)
            for one, other in itertools.combinations(colours, 2):
                assert np.linalg.norm(one - other) > 0.35, (deficiency, one, other)
        assert not np.allclose(seen[0], seen[2])


def test_an_observer_of_a_past_session_can_look_and_mark_but_not_correct(
    browser, page, add_session
):
    reopen(page, add_session(Marker(time=0, id="hosts", text="the host's", author="Host")))
    from_menu(page, "Observers")
    page.get_by_label("Observer’s name").fill(ODD)
    page.keyboard.press("Enter")
    with watched(browser, page.get_by_label("Link for").input_value()) as observer:
        expect(observer.locator(".person")).to_have_count(2)
        expect(page.locator(".about")).to_contain_text(f"{ODD} is watching")
        observer.keyboard.press("d")
        expect(inspect_turn(observer, 2).get_by_role("button")).to_have_text(["Close"])
        observer.keyboard.press("m")
        observer.keyboard.press("Enter")
        markers = observer.get_by_role("region", name="Markers")
        expect(markers.locator(".text")).to_have_text(["the host's Host", f"No note {ODD}"])
        expect(markers.get_by_text("Remove")).to_have_count(1)
        expect(observer.get_by_role("link", name="Past sessions")).to_have_count(0)


def test_with_three_voices_a_pairs_plot_holds_only_that_pairs_exchanges(page, add_session):
    folder = add_session(Names(time=0, names=("A", "B", "C")))
    with SessionStore(folder) as store:
        turns = store.events(Turn)
        # As if the third had answered the first in the second's place, once.
        reply = next(turn for turn in turns if (turn.speaker, turn.partner) == (1, 0))
        reading = Reading(measure="proximity", value=0.5, z=3.5)
        store.append(
            "more", [Readings(time=0, turn=reply.id, speaker=2, partner=0, readings=[reading])]
        )
    reopen(page, folder)
    proximity = row_of(page, "proximity")
    assert plotted(proximity)[2::3] == [stored_series(folder, "proximity", s) for s in (0, 1)]
    page.get_by_label("Pair").select_option(label="A and C: 0 exchanges")
    expect(proximity.locator(".values bdi")).to_have_text(["A", "C"])
    assert plotted(proximity)[2::3] == [{}, {to_seconds(reply.end): 3.5}]
