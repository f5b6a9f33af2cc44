"""The analyses on corpora whose answers are known."""

import base64
import re
import shutil
from functools import partial

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from scipy import stats

from dyadscope.commands.validate import validate
from dyadscope.manifest import read_manifest
from dyadscope.training.affect.rated import rated_speakers
from dyadscope.validation import ratings
from dyadscope.validation.lee import closer_p_values
from dyadscope.validation.sessions import load_session
from processors.store.corrections import exclude
from streamer.errors import DyadscopeError
from tests.dyadscope.validation.corpora import (
    FOLLOWING,
    LEADING,
    table,
    write_corpus,
    write_manifest,
    write_session,
)

DYADS = 20
HOSTILE = "=<script>alert(1)</script>$x^$"
SLOW = ["artificial", "windows"]


def columns(number):
    """Closeness rises with the dyad's number, and `noise` has nothing to do with it."""
    return {
        "alliance": number,
        "noise": 7 * number % 5,
        "site": "north" if number < DYADS / 2 else HOSTILE,
        "client_positive": number,
        "client_negative": -number,
    }


def validated(manifest, **options):
    validate(manifest, out=manifest.parent, **options)
    return manifest.parent / "validation"


@pytest.fixture(scope="module")
def coupled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coupled")
    return validated(write_corpus(folder, np.linspace(0, 0.95, DYADS), columns=columns))


@pytest.fixture(scope="module")
def uncoupled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uncoupled")
    manifest = write_corpus(folder, [0] * DYADS, columns=columns, one_room=False)
    return validated(manifest, skip=["windows"])


def test_following_is_found_in_its_own_direction_only(coupled):
    (following,) = table(coupled, "chance", measure="proximity", direction=FOLLOWING)
    (leading,) = table(coupled, "chance", measure="proximity", direction=LEADING)
    assert following["passes"] == "True"
    assert following["low"] > 0.3
    assert leading["low"] < 0 < leading["high"]
    assert following["p_dyad"] < following["p_dyad_holm"] < following["p_therapist_holm"]


@pytest.mark.parametrize("name", ["chance", "artificial", "classes", "correlations", "groups"])
def test_nothing_is_found_where_nothing_was_planted(uncoupled, name):
    assert {row["passes"] for row in table(uncoupled, name)} == {"False"}


def test_planted_covariance_beats_both_nulls(coupled, uncoupled):
    for null in ("strangers", "other moments"):
        (row,) = table(coupled, "artificial", null=null, measure="dsim_local_toward")
        assert row["real"] < row["artificial"]
        assert row["low"] > 0
    for rate in ("runs_rejected_t", "runs_rejected_mann_whitney"):
        assert min(row[rate] for row in table(coupled, "artificial", null="strangers")) > 0.95
        assert np.mean([row[rate] for row in table(uncoupled, "artificial")]) < 0.07


def test_steady_likeness_fools_the_papers_null_but_not_the_other(tmp_path):
    found = validated(write_corpus(tmp_path, [0] * 8), skip=["windows"], runs=50)
    strangers, moments = table(found, "artificial", measure="dsim_local_toward")
    assert (strangers["passes"], moments["passes"]) == ("True", "False")


def test_a_finding_says_when_therapists_are_too_few_to_allow_for(tmp_path, coupled):
    manifest = write_corpus(tmp_path, [0.9] * 6, columns=lambda n: {"therapist_id": f"t{n % 2}"})
    few, enough = (
        (found / "validation.html").read_text("utf-8")
        for found in (validated(manifest, skip=SLOW), coupled)
    )
    assert "so few therapists" in few
    assert "so few therapists" not in enough


def test_the_papers_tests_are_one_sided_and_use_its_transforms():
    low, high = np.random.default_rng(0).gamma([[4], [6]], size=(2, 15))
    similar, divergent = (
        closer_p_values(m, high, low) for m in ("ssim_local_weighted", "dsim_local_from")
    )
    assert similar[0] == pytest.approx(stats.ttest_ind(high**0.5, low**0.5).pvalue / 2)
    assert divergent[0] == pytest.approx(1 - stats.ttest_ind(high**2, low**2).pvalue / 2)
    assert similar[1] < 0.05 < 0.95 < divergent[1]


def test_the_positive_class_is_the_closer_one(coupled):
    (row,) = table(coupled, "classes", measure="dsim_local_toward")
    assert row["n"] == 2 * DYADS / 5
    assert row["positive_mean"] < row["negative_mean"]
    assert row["closer_by"] > 0
    assert row["p_t"] < 0.05


@pytest.mark.parametrize(("third", "partners"), [("therapist", 1), ("child", 2)])
def test_a_rated_person_counts_once_and_not_with_the_therapist(tmp_path, third, partners):
    roles = ("wife", "husband", third)
    for seed in range(3):
        write_session(tmp_path / str(seed), seed, 0.5, exchanges=120, roles=roles)
    for number in range(3, 15):
        shutil.copytree(tmp_path / str(number % 3), tmp_path / str(number))
    voices = {f"{role}_speaker": role for role in roles}
    rows = [
        {"path": "a", "folder": n, "wife_positive": n, "wife_negative": -n} | voices
        for n in range(15)
    ]
    entries = read_manifest(write_manifest(tmp_path / "manifest.csv", rows))
    directions = [load_session(entry)[1] for entry in entries]
    assert [d.label for d in directions[0][:2]] == ["wife after husband", f"wife after {third}"]
    measure = "dsim_local_toward"
    hers = [[d.series[measure, "value"] for d in own[:partners]] for own in directions[-3:]]

    (found,) = ratings.by_affect_class(entries, [d for own in directions for d in own])
    (row,) = (row for row in found.rows if row["measure"] == measure)
    assert row["n"] == 6
    assert row["positive_mean"] == pytest.approx(np.mean([np.nanmean(s) for h in hers for s in h]))
    observed = rated_speakers(entries)[-1].sequence([measure])
    assert len(observed) == np.isfinite(np.concatenate(hers[-1])).sum() > 0


def test_affect_recognition_reaches_the_report(tmp_path, monkeypatch):
    smallest = partial(ratings.analysis_three, states=[2], components=[1])
    monkeypatch.setattr(ratings, "analysis_three", smallest)
    found = validated(write_corpus(tmp_path, [0] * 30, columns=columns, exchanges=40), skip=SLOW)
    assert len(table(found, "recognition")) == 5 * 3
    assert len(table(found, "recognition-mcnemar")) == 4
    predictions = table(found, "recognition-predictions", rated="positive")
    assert {row["session"] for row in predictions} == {f"s{n}" for n in range(24, 30)}
    assert "Accuracy, where chance is 50%: HMM" in (found / "validation.html").read_text("utf-8")


def test_a_score_correlates_with_the_direction_that_it_was_planted_in(coupled):
    found = table(coupled, "correlations", passes="True", measure="proximity", of="z")
    assert {(row["score"], row["direction"], round(row["r"])) for row in found} == {
        ("alliance", FOLLOWING, 1),
        ("client_positive", FOLLOWING, 1),
        ("client_negative", FOLLOWING, -1),
    }


def test_groups_differ_as_planted(coupled):
    (north,) = table(coupled, "groups", group="north", measure="proximity", direction=FOLLOWING)
    assert (north["n"], north["passes"]) == (DYADS / 2, "True")
    assert north["closer_by"] < 0


def test_a_score_is_reliable_only_where_dyads_really_differ(coupled, uncoupled):
    (planted,) = table(coupled, "reliability", measure="proximity", of="z")
    assert planted["reliability"] > 0.7
    # Running correlations share their exchanges, and would agree with themselves at about 0.55.
    assert (
        np.mean([row["reliability"] for row in table(uncoupled, "reliability", of="z")[:10]]) < 0.15
    )


def test_raw_values_move_with_the_window_but_keep_their_order(coupled):
    smaller, larger = table(coupled, "windows", measure="dsim_local_toward", of="value")
    assert smaller["mean"] > smaller["mean_as_set"] > larger["mean"]
    assert 0.7 < smaller["r"] < 0.9999


def test_the_report_stands_alone_and_text_stays_text(coupled):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((coupled / "validation.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        assert page.locator("script").count() == 0
        assert HOSTILE in page.locator("#groups").text_content()
        widths = page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
        assert len(widths) >= 10
        assert min(widths) > 0
        plot = page.locator("#groups img").get_attribute("src").split(",")[1]
        assert "&lt;script&gt;alert(1)&lt;/script&gt;$x^$" in base64.b64decode(plot).decode()
        assert "Not run. CED was switched off" in page.locator("#shuffled").inner_text()
        assert "Not run. Each class needs" in page.locator("#recognition").inner_text()
    assert table(coupled, "groups", group=f"'{HOSTILE}")


def test_a_seed_repeats_and_a_skipped_analysis_leaves_no_old_table(tmp_path):
    manifest = write_corpus(tmp_path, [0.5] * 4, exchanges=40)
    first, again, other = (
        table(validated(manifest, seed=seed, runs=200, skip=["windows"]), "artificial")
        for seed in (0, 0, 1)
    )
    assert first == again != other
    (own := tmp_path / "validation" / "artificial-for-the-paper.csv").write_text("mine")
    assert not (validated(manifest, skip=SLOW) / "artificial.csv").exists()
    assert own.read_text() == "mine"


@pytest.mark.filterwarnings("error::UserWarning")
def test_sessions_and_any_script_make_groups_and_unknown_sex_is_admitted(tmp_path):
    def visits(number):
        return {"session": number % 2, "ward": "病棟" * 80 * (number % 2) or "b"}

    manifest = write_corpus(tmp_path, [0] * 4, columns=visits, exchanges=40)
    found = validated(manifest, match="sex", runs=10, skip=["windows"])
    assert {row["column"] for row in table(found, "groups")} == {"session", "ward"}
    assert "Partners of unknown sex" in (found / "validation.html").read_text("utf-8")


def test_corrections_count(tmp_path):
    manifest = write_corpus(tmp_path, [0.5] * 4, exchanges=60)
    exclude(tmp_path / "s00", 1_000_000, 2_000_000)
    found = validated(manifest, runs=10)
    corrected, *others = (row["exchanges"] for row in table(found, "corpus"))
    assert corrected < 58
    assert others == [60] * 3
    assert table(found, "artificial")[0]["n"] == 8


@pytest.mark.parametrize("exchanges", [0, 1, 5])
def test_a_corpus_too_small_for_anything_says_so(tmp_path, exchanges):
    write_session(tmp_path / "brief", 0, 0, exchanges=exchanges)
    rows = [
        {"path": "a.wav", "folder": "brief", "score": 1},
        {"path": "gone.wav", "folder": "", "score": 2},
        {"path": "b.wav", "folder": "deleted", "score": 3},
    ]
    found = validated(write_manifest(tmp_path / "manifest.csv", rows))
    recording, folder = table(found, "corpus-left-out")
    assert "gone.wav" in recording["cause"]
    assert "deleted" in folder["cause"]
    page = (found / "validation.html").read_text("utf-8")
    assert "Not run" in page
    assert not re.search(r"\bnan\b|tests find", page)


def test_sessions_measured_in_different_ways_are_refused(tmp_path):
    for name, size in (("a", 50), ("b", 60)):
        write_session(tmp_path / name, size, 0, exchanges=5, window_words=size)
    rows = [{"path": f"{name}.wav", "folder": name} for name in "ab"]
    with pytest.raises(DyadscopeError, match=r"differ in the \[entrainment\] settings"):
        validated(write_manifest(tmp_path / "manifest.csv", rows))
