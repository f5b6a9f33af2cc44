"""Every example in the manual runs, on small inputs, and gives what its page says."""

import functools
import re

import numpy as np
import pandas as pd
import psutil
import pytest
from matplotlib.image import imread

import dyadscope
from tests.docs.following import follow, too_long
from tests.docs.inputs import TWO_LINES, TWO_TURNS
from tests.docs.manual import PAGES, blocks
from tests.running import Running
from tests.sessions import excerpt, read_rows

NOT_RUN = {
    "README.md": ["make"],  # installs, or runs these tests
    "affect.md": ["dyadscope"],  # rebuilds the shipped model from the real recordings
    "architecture.md": ["text"],  # a diagram
    "ced.md": ["dyadscope"],  # likewise
}
"""By page, the programs whose commands take too long, and "text" for a block that is not code."""


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    return functools.cache(lambda name: follow(PAGES[name], tmp_path_factory.mktemp(name)))


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_examples_run(followed, name):
    followed(name)


@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_left_out_unless_it_is_listed(name):
    found = blocks(PAGES[name])
    left_out = [words[0] for block in found for words in block.commands if too_long(words)]
    left_out += [block.language for block in found if block.language == "text"]
    assert list(dict.fromkeys(left_out)) == NOT_RUN.get(name, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```r\nread.csv('turns.csv')\n```", "nothing runs a block of r"),
        ("- In a list:\n\n      ffmpeg -version", "nothing runs ffmpeg"),
        ("```sh\ndyadscope models --all\n```", "No such option"),
        ("```toml mine.toml\n[ced]\n```", "no example uses mine.toml"),
    ],
)
def test_an_example_that_is_wrong_or_never_run_fails(tmp_path, text, cause):
    (page := tmp_path / "page.md").write_text(text, encoding="utf-8")
    with pytest.raises(AssertionError, match=cause):
        follow(page, tmp_path)


def test_the_python_examples_give_what_they_say(followed):
    folder, made, _ = followed("python.md")
    written = pd.read_csv(folder / "results/talk/measures.csv")
    assert made["same"].measures.value.to_numpy() == pytest.approx(written.value, nan_ok=True)
    assert set(made["session"].turns.speaker) == {"therapist", "client"}
    assert imread(folder / "talk.png").std() > 0
    assert (folder / "for-praat/session.TextGrid").exists()
    changes = np.diff([turn.speaker for turn in made["turns"]]) != 0
    assert changes.sum() >= 4
    assert list(made["distances"] > 0) == [False, *changes]
    turns = made["extended"].turns
    assert list(made["lengths"].value) == pytest.approx(list(turns.end - turns.start))


def test_a_stream_and_an_outside_subscriber_get_a_replays_numbers(followed):
    folder, made, _ = followed("python.md")
    options = ("--speakers", "therapist,client", "--speed", "max", "--out", folder / "live")
    with Running("replay", folder / "talk.wav", *options) as replay:
        received = list(made["follow"](replay.url))
    streamed = [
        (event.turn, reading.value, reading.z)
        for event in made["events"]
        if isinstance(event, dyadscope.Readings)
        for reading in event.readings
        if reading.measure == "proximity"
    ]
    assert len(received) >= 4
    assert received == streamed


def test_real_words_are_found_live_and_offline_and_their_text_is_not_kept(followed):
    folder = followed("files.md").folder
    spoken = len(re.findall(r"[\w']+", " ".join(line.partition(":")[2] for line in TWO_LINES)))
    given, recognised, live, aligned = (
        dyadscope.load(folder / name).words
        for name in ("results/talk-2", "results/short", "live/short", "aligned/short")
    )
    assert set(given.word_unit) == set(aligned.word_unit) == {"given"}
    assert set(recognised.word_unit) == {"recognised"}
    assert len(recognised) == pytest.approx(spoken, abs=3)
    options = {"config": folder / "recognise.toml", "speakers": "A,B", "causal": True}
    pd.testing.assert_frame_equal(live, dyadscope.analyze(folder / "short.wav", **options).words)
    assert set(live.word_unit) == {"recognised"} and set(live.speaker) == {"A", "B"}
    assert pd.concat([recognised, aligned]).word.isna().all()
    assert len(aligned) == pytest.approx(spoken, abs=1)
    for start, end, speaker in excerpt(*TWO_TURNS)[1]:
        own = aligned[aligned.speaker == speaker]
        assert (own.start.min(), own.end.max()) == pytest.approx((start, end), abs=0.25)


def test_the_aligner_that_is_fetched_is_the_one_that_a_session_records(followed):
    folder, _, printed = followed("files.md")
    models = dyadscope.load(folder / "aligned/short").summary["provenance"]["models"]
    assert any("wav2vec2" in name for name in models)
    (listed,) = (text for text in printed if "SHA-256" in text)
    assert all(digest in listed for digest in models.values())


def test_the_corpus_examples_give_tables_and_roles(followed):
    folder = followed("corpus.md").folder
    sessions = read_rows(folder / "results/tables/sessions.csv")
    assert [row["recording"] for row in sessions] == ["first", "second"]
    assert read_rows(folder / "study/first/turns.csv")[0]["speaker"] == "therapist"


def test_several_cores_give_the_tables_of_one_and_leave_no_worker(followed):
    folder = followed("corpus.md").folder
    one, several = (
        {path.name: path.read_bytes() for path in (folder / name / "tables").iterdir()}
        for name in ("results", "parallel")
    )
    assert one == several
    commands = [" ".join(child.cmdline()) for child in psutil.Process().children()]
    assert not [command for command in commands if "spawn_main" in command]


def test_the_paper_example_pools_each_persons_sessions(followed):
    methods = followed("paper.md").folder / "results/tables/methods.md"
    assert "all sessions of each speaker" in methods.read_text(encoding="utf-8")


def test_the_validation_examples_settle_roles_and_analyse_once(followed):
    folder, _, printed = followed("validate.md")
    assert {row["roles"] for row in read_rows(folder / "results/validation/corpus.csv")} == {
        "settled"
    }
    assert [text[:6] for text in printed] == ["2 of 2", "0 of 2"]
