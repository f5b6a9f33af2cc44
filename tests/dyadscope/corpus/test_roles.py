import numpy as np
import pytest
from msgspec.structs import replace

from dyadscope.corpus import analyse_entries, find_entries
from dyadscope.corpus.assignment import Evidence, assign
from dyadscope.corpus.tables import write_tables
from dyadscope.manifest import Entry, Person, read_manifest
from processors.events import Names
from processors.store.library import annotate, describe
from streamer.sources.file import read_clip
from tests.running import write_wav
from tests.sessions import excerpt, read_rows, write_excerpt, write_rows

ANONYMOUS = {"Counsellor": "x", "Client": "y"}
NOTHING = Evidence("no evidence")


def likeness(*values):
    return Evidence("clip", likeness=dict(enumerate(values)))


@pytest.mark.parametrize(
    ("evidence", "voices", "expected"),
    [
        ([likeness(0.6, 0.9), NOTHING], 2, [1, 0]),
        ([likeness(0.88, 0.9), NOTHING], 2, [None, None]),
        ([likeness(0.3, 0.6), NOTHING], 2, [None, None]),
        ([likeness(0.9, 0.6), likeness(0.92, 0.6)], 2, [None, None]),
        ([likeness(0.9, 0.5, 0.5), NOTHING, NOTHING], 3, [0, None, None]),
        ([likeness(0.9, 0.5, 0.5), NOTHING], 3, [0, None]),
        ([Evidence("time", 0), likeness(0.9, 0.5)], 2, [0, 1]),
        ([Evidence("time", 0), Evidence("time", 0)], 2, [None, None]),
        ([NOTHING, NOTHING], 2, [None, None]),
        ([NOTHING], 1, [None]),
        ([likeness(0.9), likeness(0.8)], 1, [None, None]),
    ],
)
def test_a_role_is_settled_only_by_clear_evidence(evidence, voices, expected):
    roles = assign("abc"[: len(evidence)], evidence, range(voices), least_likeness=0.75)
    assert [role.speaker for role in roles] == expected


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """In `second`, the client speaks first."""
    root = tmp_path_factory.mktemp("roles")
    write_excerpt(root / "first.wav", 0, 25, ANONYMOUS)
    write_excerpt(root / "second.wav", 3, 28, ANONYMOUS)
    return root


def therapists(root, settings, first, second, out="out"):
    """Runs the two sessions with this much known of the therapist, and says who that is in each."""
    entries = [
        Entry(
            path=root / f"{name}.wav",
            turns=root / f"{name}.csv",
            people=(Person(role="therapist", id="T", **known), Person(role="client", id="C")),
        )
        for name, known in (("first", first), ("second", second))
    ]
    corpus = analyse_entries(entries, root / out, settings)
    write_tables(corpus, root / out)
    names = [describe(entry.folder).names for entry in corpus.entries]
    return [each.index("therapist") if "therapist" in each else None for each in names]


def test_a_clip_given_once_finds_its_person_whoever_speaks_first(root, settings):
    samples, spans = excerpt(60, 90)
    parts = [samples[int(a * 16e3) : int(b * 16e3)] for a, b, who in spans if who == "Counsellor"]
    clip = write_wav(root / "clip.wav", np.concatenate(parts)[: 8 * 16_000])
    assert therapists(root, settings, {"clip": clip}, {}) == [0, 1]
    speakers = read_rows(root / "out/tables/speakers.csv")
    assert all(float(row["role_confidence"]) > 0.1 for row in speakers)


def test_a_time_in_one_session_settles_the_others_too(root, settings):
    assert therapists(root, settings, {"speaks_at": 1.0}, {}) == [0, 1]


@pytest.mark.parametrize("known", [{}, {"speaks_at": 0.05}, {"clip": "missing.wav"}])
def test_without_usable_evidence_speakers_stay_anonymous(root, settings, known):
    known = {k: root / v if k == "clip" else v for k, v in known.items()}
    assert therapists(root, settings, known, {}) == [None, None]
    assert len(read_rows(root / "out/tables/doubtful.csv")) == 4
    assert describe(root / "out/first").doubtful_roles


def test_annotation_labels_match_ids_that_are_numbered_by_role(tmp_path, settings):
    write_excerpt(tmp_path / "a.wav", 0, 20, {"counsellor": "2", "client": "1"})
    rows = "path,turns,therapist_id,client_id\na.wav,a.csv,2,1\ngone.wav,,1,2\n"
    (tmp_path / "m.csv").write_text(rows)
    (entry,) = analyse_entries(read_manifest(tmp_path / "m.csv"), tmp_path, settings).entries
    assert [person.speaker for person in entry.people] == ["therapist", "client"]


def test_the_users_own_naming_settles_a_session_and_outlasts_a_rerun(root, settings):
    assert therapists(root, settings, {}, {}, "named") == [None, None]
    annotate(root / "named/first", Names(time=0, names=("Client", "therapist")))
    assert not describe(root / "named/first").doubtful_roles
    finished = analyse_entries(find_entries([root / "named"]), root / "named", settings).entries
    assert [person.speaker for person in finished[0].people] == ["therapist", "Client"]
    assert therapists(root, settings, {"speaks_at": 1.0}, {}, "named") == [1, 0]


def test_the_voice_that_recurs_with_other_clients_is_the_therapist(root, settings, data):
    samples, spans = excerpt(30, 60)
    samples, stranger = samples.copy(), read_clip(min((data / "voices/many").rglob("*.opus")))
    for start, end, speaker in spans:
        if speaker == "Client":
            part = slice(int(start * 16e3), int(end * 16e3))
            samples[part] = np.resize(stranger, len(samples))[part]
    write_wav(write_excerpt(root / "third.wav", 30, 60, ANONYMOUS), samples)
    entry = Entry(path=root, people=(Person(role="therapist", id="T"),))
    entries = [
        replace(entry, path=root / f"{name}.wav", turns=root / f"{name}.csv")
        for name in ("second", "third")
    ]
    for found in analyse_entries(entries, root / "recurring", settings).entries:
        truth = [row["speaker"] == "x" for row in read_rows(found.turns)]
        assert [r["speaker"] == "therapist" for r in read_rows(found.folder / "turns.csv")] == truth


def test_no_voice_is_said_to_recur_in_a_recording_without_speech(command, tmp_path):
    write_wav(tmp_path / "room.wav", np.random.default_rng(0).normal(0, 0.003, 32_000))
    talk = write_excerpt(tmp_path / "talk.wav", 0, 15)
    rows = [("path", "turns", "counsellor_id"), (talk, "talk.csv", "T"), ("room.wav", "", "T")]
    out = tmp_path / "my results"
    said = command("analyze", write_rows(tmp_path / "m.csv", rows), "--out", out)
    (doubt,) = read_rows(out / "tables/doubtful.csv")
    assert (doubt["recording"], doubt["evidence"]) == (
        "room",
        "too little speech to compare voices",
    )
    assert f'serve --out "{out}"' in said
