import re
from html.parser import HTMLParser

import pytest
from msgspec.structs import replace

from dashboard.report import render_report
from processors.events import Affect, AffectModel, Marker, Names, Notice
from processors.store.database import SessionStore
from processors.store.events import Origin
from processors.summary import summarise
from streamer.events import Health, Stretch
from tests.dashboard.serving import store_session


class Report(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(render_report(folder))
        self.text = re.sub(r"\s+", " ", self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_it_gives_the_summarys_figures_and_says_what_they_rest_on(stored_demo):
    with SessionStore(stored_demo) as store:
        summary, model = summarise(store), store.latest(AffectModel)
    text = Report(stored_demo).text
    assert summary["pairs"][0]["verdict"] in text
    assert re.search(r"Analysed \d{4}-", text)
    for direction in summary["directions"]:
        z = direction["measures"][summary["primary"]]["z"]
        assert f"{z['mean']:+.2f} ({z['low']:+.2f} to".replace("-", "−") in text
    for speaker in summary["speakers"]:
        assert f"{speaker['talk_share']:.0%}" in text
    for words in ("synthetic", model.trained_on.rstrip("."), "Not for grading", "acoustic words"):
        assert words in text


def test_it_needs_no_other_file_and_users_text_stays_text(tmp_path, demo_rows):
    odd = "<script>alert(1)</script> \"'&amp; =1+1 {{ 7*7 }} 🙂"
    extra = [Names(time=0, names=(odd, "B")), Marker(time=16_000, id="m", text=odd, author=odd)]
    report = Report(
        store_session(tmp_path, [replace(demo_rows[0], title=odd), *demo_rows[1:], *extra])
    )
    assert f"0:01 {odd} {odd}" in report.text
    assert "script" not in {tag for tag, _ in report.tags}
    links = [found[name] for _, found in report.tags for name in ("src", "href") if name in found]
    assert links == ["data:,"]


def test_it_marks_calls_and_faults_and_omits_affect_that_was_not_estimated(tmp_path, demo_rows):
    rows = [event for event in demo_rows[1:] if not isinstance(event, Affect | AffectModel)]
    fault = Health(time=16_000 * 75, condition="clipping", active=True, detail="It clips.")
    report = Report(store_session(tmp_path, [replace(demo_rows[0], setting="call"), *rows, fault]))
    for words in ("Calls distort this measure", "At 1:15: It clips.", "Affect was not estimated"):
        assert words in report.text
    assert any(found.get("fill") == "url(#doubt)" for _, found in report.tags)


def test_a_fault_that_was_found_late_is_shown_from_its_start(tmp_path, demo_rows):
    def shown(name, **times):
        fault = Health(condition="quiet", active=True, detail="It is faint.", **times)
        (tmp_path / name).mkdir()
        report = Report(store_session(tmp_path / name, [*demo_rows, fault]))
        assert "At 0:07: It is faint." in report.text
        return [found for _, found in report.tags if found.get("fill") == "url(#doubt)"]

    assert shown("late", time=16_000 * 60, since=16_000 * 7) == shown("soon", time=16_000 * 7) != []


@pytest.mark.parametrize(("voices", "reason"), [(0, "No speech was heard"), (1, "Only one voice")])
def test_a_summary_with_nobody_to_compare_says_why(tmp_path, demo_rows, voices, reason):
    speech = [Stretch(time=16_000, speaker=0, start=0, end=16_000, turn=None)] * voices
    text = Report(store_session(tmp_path, [demo_rows[0], *speech])).text
    assert f"Summary {reason}" in text
    assert "More than one person" not in text


def test_a_damaged_file_is_reported_once_and_not_as_faultless(tmp_path, demo_rows):
    origin = Origin(time=0, fingerprint="", snr_db=None, damage="It is cut short.")
    rows = [demo_rows[0], Notice(time=0, text=origin.damage), origin]
    text = Report(store_session(tmp_path, rows)).text
    assert text.count(origin.damage) == 1
    assert "No fault" not in text


@pytest.mark.parametrize("kept", [1, 12])
def test_a_session_that_hardly_began_still_has_one(tmp_path, demo_rows, kept):
    text = Report(store_session(tmp_path, demo_rows[:kept])).text
    assert "Cannot tell" in text or kept == 1
    assert "had not ended normally" in text
