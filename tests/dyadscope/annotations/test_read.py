import json

import parselmouth
import pympi
import pytest
from parselmouth.praat import call

from dyadscope.annotations.read import read_turns, read_words
from dyadscope.annotations.transcript import read_transcript
from streamer.errors import DyadscopeError

TURNS = [(0.5, 2.49, "Renée"), (3.12, 5.9, "Client"), (66.69, 68.5, "Renée")]
CUES = [
    ("00:00:00.500 --> 00:00:02.490", "Renée"),
    ("00:00:03.120 --> 00:00:05.900", "Client"),
    ("00:01:06.690 --> 00:01:08.500", "Renée"),
]
TURN_FILES = {
    "plain.csv": "start,end,speaker\n0.5,2.49,Renée\n3.12,5.9,Client\n66.69,68.5,renée \n",
    "european.csv": "Turns\n\nSpeaker;Begin Time;Duration\nClient;3,12;2,78\nRenée;0,5;1,99\n"
    ";;\nRenée;1:06,69;1,81\n",
    "turns.rttm": ";; a comment\n"
    + "".join(f"SPEAKER s1 1 {a} {b - a:.2f} <NA> <NA> {who} <NA> <NA>\n" for a, b, who in TURNS)
    + "SPEAKER s2 1 0 1 <NA> <NA> Stranger <NA> <NA>\n",
    "zoom.vtt": "WEBVTT\n\n"
    + "".join(f"{n}\n{times}\n{who}: Well: yes.\n\n" for n, (times, who) in enumerate(CUES, 1)),
    "teams.vtt": "WEBVTT\n\n"
    + "".join(f"a1/{n}-0\n{t}\n<v {who}>So: yes,\nno.</v>\n\n" for n, (t, who) in enumerate(CUES)),
    "older-teams.vtt": "WEBVTT\n\n0:0:0.500 --> 0:0:2.490\n<v Renée>Yes.</v>\n\n"
    "0:0:3.120 --> 0:0:5.900\n<v Client>No.</v>\n\n0:1:6.690 --> 0:1:8.500\n<v Renée>Oh.</v>\n",
    "elan.csv": "Tier,Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms\n"
    + "".join(f"{who},{times.replace(' --> ', ',')}\n" for times, who in CUES),
    "turns.srt": "".join(
        f"{n}\n{times.replace('.', ',')}\n{who}: Yes.\n\n" for n, (times, who) in enumerate(CUES, 1)
    ),
}
WORDS = [(0.5, 0.75, "café"), (3.12, 3.9, "yes")]
UNTIMED = [{"word": "7"}, {"word": "8", "start": float("nan"), "end": float("nan")}]
WORD_FILES = {
    "words.csv": "start,end,speaker,word,confidence\n0.5,0.75,a,café,1\n3.12,3.9,b,yes,1\n",
    "words.ctm": "s1 1 0.5 0.25 café 0.9\ns1 1 3.12 0.78 yes\n",
    "kaldi.ctm": "s1 1 0 0.5 <eps>\ns1 1 0.5 0.25 café\ns1 1 1 1 [noise]\ns1 1 3.12 0.78 yes\n",
    "mfa.csv": "Begin,End,Label,Type,Speaker\n0.5,0.75,café,words,a\n3.12,3.9,yes,words,a\n"
    "0.5,0.6,K,phones,a\n",
    "whisperx.json": json.dumps(
        {
            "segments": [
                {"start": a, "end": b, "words": [{"word": w, "start": a, "end": b}, *UNTIMED]}
                for a, b, w in WORDS
            ]
        },
        ensure_ascii=False,
    ),
}
SAVINGS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]


@pytest.mark.parametrize(("encoding", "newline"), SAVINGS)
@pytest.mark.parametrize("name", TURN_FILES)
def test_turns_are_the_same_in_every_format(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(TURN_FILES[name], encoding=encoding, newline=newline)
    assert [turn[:3] for turn in read_turns(tmp_path / name, recording="s1")] == TURNS


@pytest.mark.parametrize("name", WORD_FILES)
def test_words_are_the_same_in_every_format(tmp_path, name):
    (tmp_path / name).write_text(WORD_FILES[name], encoding="utf-8")
    assert [(word.start, word.end, word.text) for word in read_words(tmp_path / name)] == WORDS


def test_a_colon_in_speech_and_an_unlabelled_segment_make_no_speaker(tmp_path):
    (srt := tmp_path / "a.srt").write_text(
        "".join(
            f"{n}\n00:00:0{n},000 --> 00:00:0{n},500\n{text}\n\n"
            for n, text in enumerate(("Ann: Hello", "and then she told me this: go", "home"), 1)
        )
    )
    segments = [{"start": 0, "end": 1, "speaker": "Ann"}, {"start": 1, "end": 2}]
    (whisperx := tmp_path / "a.json").write_text(json.dumps({"segments": segments}))
    assert {turn.speaker for path in (srt, whisperx) for turn in read_turns(path)} == {"Ann"}


def test_older_teams_counts_milliseconds_without_leading_zeros(tmp_path):
    (path := tmp_path / "a.vtt").write_text("WEBVTT\n\n0:0:2.90 --> 0:12:4.5\n<v A>1.5</v>\n")
    assert read_turns(path)[0][:2] == (2.09, 724.005)


def test_zoom_may_leave_cues_unnamed_and_names_may_be_long(tmp_path):
    doctor = "Dr. Jane van der Berg (she/her)"
    texts = ("Yeah.", f"{doctor}: Hello", "Bob's iPhone: Hi", "more", f"{doctor.upper()}: Oh")
    cues = (f"00:00:0{n}.000 --> 00:00:0{n}.500\n{text}\n\n" for n, text in enumerate(texts))
    (path := tmp_path / "a.vtt").write_text("WEBVTT\n\n" + "".join(cues))
    assert [turn.speaker for turn in read_turns(path)] == [doctor, *["Bob's iPhone"] * 2, doctor]


def test_silent_is_a_word_in_a_tier_of_words_only(tmp_path):
    document = pympi.Eaf()
    for tier in ("Ann", "Ben", "words@Ann"):
        document.add_tier(tier)
        document.add_annotation(tier, 0, 500, "was")
        document.add_annotation(tier, 500, 900, "silent")
    document.to_file(str(path := tmp_path / "a.eaf"))
    assert [word.text for word in read_words(path)] == ["was", "silent"]
    assert {turn.end for turn in read_turns(path)} == {0.5}


def test_utf8_is_never_taken_for_another_encoding(tmp_path):
    (path := tmp_path / "turns.csv").write_text("start,end,speaker\n0,1,腹乎娥枷腹\n", "utf-8")
    assert read_turns(path)[0].speaker == "腹乎娥枷腹"


@pytest.mark.parametrize("command", ["Save as text file", "Save as short text file"])
def test_praats_own_textgrids_load(tmp_path, command):
    grid = call("Create TextGrid", 0, 70, "Renée Client notes", "notes")
    for start, end, speaker in TURNS:
        tier = 1 + (speaker == "Client")
        call(grid, "Insert boundary", tier, start)
        call(grid, "Insert boundary", tier, end)
        call(grid, "Set interval text", tier, call(grid, "Get interval at time", tier, start), "ő")
    call(grid, command, str(path := tmp_path / "turns.TextGrid"))
    assert isinstance(parselmouth.read(str(path)), parselmouth.TextGrid)
    assert path.read_bytes().startswith(b"\xfe\xff")
    assert [turn[:3] for turn in read_turns(path)] == TURNS


def test_elan_tiers_are_named_by_participant_and_need_no_text(tmp_path):
    document = pympi.Eaf()
    for speaker in ("Renée", "Client"):
        document.add_tier(f"speech@{speaker[0]}", part=speaker)
    for start, end, speaker in TURNS:
        document.add_annotation(f"speech@{speaker[0]}", round(1000 * start), round(1000 * end))
    document.to_file(str(tmp_path / "turns.eaf"))
    assert [turn[:3] for turn in read_turns(tmp_path / "turns.eaf")] == TURNS


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "start,end,speaker\n2,1,A\n", "line 2: end is '1'"),
        ("a.csv", "start,end,speaker\n1,2,\n", "who speaks at 1 s"),
        ("a.csv", 'start,end,speaker\n1,"1,200",A\n', "plain number"),
        ("a.csv", "from,to\n1,2\n", "needs a header"),
        ("a.csv", "start,end,speaker\n" + "".join(f"1,2,{s}\n" for s in "ABCD"), "4 speakers"),
        ("a.rttm", "", "is empty"),
        ("a.rttm", "\n", "holds no turns"),
        ("a.rttm", "SPEAKER x 1 0 1 _ _ A\nSPEAKER y 1 0 1 _ _ A\n", "several recordings"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nNo name here\n", "who speaks"),
        ("a.TextGrid", "ooBinaryFile", "as a TextGrid"),
        ("a.eaf", "<unclosed", "as an ELAN file"),
        ("a.docx", "", "can be read from"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(DyadscopeError, match=cause):
        read_turns(tmp_path / name)


def test_a_transcript_gives_each_spoken_word_its_speaker(tmp_path):
    (path := tmp_path / "talk.txt").write_text(
        "A heading\n\nD: It’s late. [coughs]\nAnd this is what I mean: no.\r\np : Yes\nP: (um) so",
        encoding="utf-8",
    )
    speakers, words = zip(*read_transcript(path), strict=True)
    assert " ".join(words) == "It’s late And this is what I mean no Yes so"
    assert "".join(speakers) == "DDDDDDDDDpp"


@pytest.mark.parametrize(
    "text",
    [
        "Date: 3 May\nSession: 4\n\nA: one\nB: two\nA: three\nB: four",
        "A: one\nB: two\nA; three\nb:four",
        "00:01 A: one\n00:00:05.5 B: two\n[00:09] A: three\nB (0:12): four",
    ],
)
def test_a_transcripts_heading_times_and_slips_change_nothing(tmp_path, text):
    (path := tmp_path / "talk.txt").write_text(text)
    assert read_transcript(path) == [("A", "one"), ("B", "two"), ("A", "three"), ("B", "four")]


def test_a_column_called_offset_yields_to_the_end_time(tmp_path):
    (tmp_path / "turns.csv").write_text("onset,start_time,end_time,speaker,offset\n7,1,2,A,9\n")
    assert [turn[:2] for turn in read_turns(tmp_path / "turns.csv")] == [(1, 2)]


def test_a_phrase_that_recurs_before_a_colon_is_no_speaker(tmp_path):
    cues = ["A: Well.", "And then she said to me: no.", "B: So.", "And then she said to me: yes."]
    text = "".join(f"\n00:0{n}.000 --> 00:0{n}.900\n{cue}\n" for n, cue in enumerate(cues))
    (tmp_path / "talk.vtt").write_text(f"WEBVTT\n{text}")
    assert {turn.speaker for turn in read_turns(tmp_path / "talk.vtt")} == {"A", "B"}
    (tmp_path / "talk.vtt").write_text(f"WEBVTT\n{text.replace('B:', 'A:')}")
    assert len({turn.speaker for turn in read_turns(tmp_path / "talk.vtt")}) == 2
