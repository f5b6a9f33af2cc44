import pytest
from msgspec.structs import replace

from dyadscope.corpus.written_manifest import manifest_table
from dyadscope.manifest import Entry, Person, read_manifest
from processors.store.writers import write_csv
from streamer.errors import DyadscopeError

CLEAN = (
    "path,session,site,therapist,therapist_clip,client_id,client_speaks_at,client_distress,"
    "end,exclude,alliance,native_speaker\n"
    "audio/s1.wav,1,Zürich,T1,t1.wav,C1,12.5,-3,1800.5,60-90; 400-420,5.25,=yes\n"
)
AS_SAVED = (
    "Our study;;\r\n\r\nRecording;Session;Site;Therapist;Therapist clip;Client ID;"
    "Client speaks at;Client distress;End;Exclude;Alliance;Native speaker;\r\n"
    'audio\\s1.wav;1; Zürich ;T1;t1.wav;C1;0:12,5;-3;1.800,5;"1:00-1:30; 400-420";5,25;=yes;'
    "\r\n;;\r\n"
)


def expected(folder):
    return Entry(
        path=folder / "audio/s1.wav",
        people=(
            Person(role="therapist", id="T1", clip=folder / "t1.wav"),
            Person(role="client", id="C1", speaks_at=12.5, scores={"distress": -3}),
        ),
        dyad="C1+T1",
        therapist="T1",
        session=1,
        site="Zürich",
        end=1800.5,
        exclude=((60, 90), (400, 420)),
        scores={"alliance": 5.25},
        groups={"native_speaker": "=yes"},
    )


@pytest.mark.parametrize(("text", "encoding"), [(CLEAN, "utf-8"), (AS_SAVED, "cp1252")])
def test_a_spreadsheets_file_reads_as_a_clean_one(tmp_path, text, encoding):
    (tmp_path / "m.csv").write_bytes(text.encode(encoding))
    assert read_manifest(tmp_path / "m.csv") == [expected(tmp_path)]


def test_rs_empty_cells_and_a_participant_id_make_no_people(tmp_path):
    (tmp_path / "m.csv").write_text(
        "path,turns,participant_id,therapist_id,client_id,parent_id,start_time\na,NA,7,T,C,NA,5\n"
    )
    (entry,) = read_manifest(tmp_path / "m.csv")
    assert [person.id for person in entry.people] == ["T", "C"]
    assert (entry.turns, entry.start, entry.groups) == (None, 5, {"participant_id": "7"})


def read(folder, text):
    (folder / "m.csv").write_text(text)
    return read_manifest(folder / "m.csv")


def test_case_does_not_split_a_person_or_a_group(tmp_path):
    first, second = read(
        tmp_path,
        "path,dyad,site,a_id,b_id,a_sex,arm\nX,C01,North,P1,P2,F,CBT\nx,c01,north,p2,p1,f,cbt\n",
    )
    assert (second.dyad, second.site, second.groups) == ("C01", "North", {"arm": "CBT"})
    assert [(p.id, p.sex) for p in second.people] == [("P2", "F"), ("P1", None)]
    assert first.path.name != second.path.name


@pytest.mark.parametrize("blank", ["-", ".", "n/a", "None"])
def test_a_dash_is_nobodys_id(tmp_path, blank):
    (entry,) = read(tmp_path, f"path,dyad,therapist,a_id,b_id,drug\nx,{f'{blank},' * 3}B,none\n")
    assert (entry.dyad, entry.therapist, entry.groups) == (None, None, {"drug": "none"})
    assert [person.id for person in entry.people] == ["B"]


@pytest.mark.parametrize(
    ("people", "rows", "dyads"),
    [
        ("therapist_id,client_id", "1,2 2,1", ["client 2+therapist 1", "client 1+therapist 2"]),
        ("wife_id,husband_id", "c7,c7", ["husband c7+wife c7"]),
        ("therapist_id,client_id", "1,101 1,102", ["1+101", "1+102"]),
        ("doctor_id,patient_id", "v1,v2 v2,v1", ["v1+v2", "v1+v2"]),
        ("a_id,b_id", "1,2 2,1", ["1+2", "1+2"]),
    ],
)
def test_roles_that_are_numbered_apart_are_different_people(tmp_path, people, rows, dyads):
    entries = read(tmp_path, "\n".join([f"path,{people}", *(f"x,{row}" for row in rows.split())]))
    assert [entry.dyad for entry in entries] == dyads
    entries = [replace(entry, folder=tmp_path / "s") for entry in entries]
    write_csv(tmp_path / "m.csv", manifest_table(entries, tmp_path))
    assert read_manifest(tmp_path / "m.csv") == entries


def test_a_pair_of_affect_ratings_makes_a_person(tmp_path):
    (entry,) = read(
        tmp_path,
        "path,wife_speaks_at,husband_positive,husband_negative,panas_positive,panas_negative\n"
        "x,1,2,3,4,5\n",
    )
    assert entry.people[1:] == (Person(role="husband", scores={"positive": 2, "negative": 3}),)
    assert entry.scores == {"panas_positive": 4, "panas_negative": 5}
    (entry,) = read(tmp_path, "path,a_id,b_id,wife_positive,wife_negative\nx,w,h,1,2\n")
    assert [person.role for person in entry.people] == ["a", "b"]


def test_the_manifest_that_a_run_writes_reads_back(tmp_path):
    entry = replace(expected(tmp_path), folder=tmp_path / "-s1")
    write_csv(tmp_path / "m.csv", manifest_table([entry], tmp_path))
    assert read_manifest(tmp_path / "m.csv") == [entry]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,score\na,1\n", "`path` column"),
        ("path\n", "lists no recordings"),
        ("path,x\n,1\n", "line 2: path is empty"),
        ("path,x,x\na,1,2\n", "two columns named x"),
        ("path,x\na,1,2\n", "more cells than columns"),
        ("path,start,end\na,5,4\n", "after the start"),
        ("path,exclude\na,9-3\n", "START-END"),
        ("path,score\na,1\nb,2\nc,3?\n", r"line 4: score is '3\?'"),
        ("path;end;score\na;1.800;2,5\n", "end is '1.800'"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, cause):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(DyadscopeError, match=cause):
        read_manifest(tmp_path / "m.csv")
