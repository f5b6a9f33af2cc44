import pytest
from msgspec.structs import replace

from dyadscope.dialogues.features import build_words
from processors import entrainment
from processors.events import Names, Reading, Readings, SessionStarted
from processors.store.database import SessionStore
from processors.summary import summarise
from streamer.events import Stretch
from streamer.stage import Chain


def summary_of(folder, turn_words, *extra, names=("Ann", "Bo")):
    heard = []
    for event in turn_words:
        turn = event.turn
        span = {"speaker": turn.speaker, "start": turn.start, "end": turn.end}
        heard += [Stretch(time=turn.time, turn=turn.id, **span), turn, event]
    timing, classic, _ = entrainment.stages(entrainment.EntrainmentSettings())
    events = [Names(time=0, names=names), *heard, *Chain([timing, classic]).run(heard), *extra]
    with SessionStore.create(folder) as store:
        store.append("test", events)
        return summarise(store)


def test_it_names_the_follower_with_intervals(tmp_path):
    summary = summary_of(tmp_path, build_words(0, scenario="follows", strength=0.7))
    assert summary["pairs"] == [
        {
            "speakers": ["Ann", "Bo"],
            "exchanges": 150,
            "follower": "Bo",
            "verdict": "Bo's voice follows Ann's (150 direct exchanges).",
        }
    ]
    leader, follower = summary["directions"]
    assert (leader["follows"], follower["speaker"], follower["exchanges"]) == (False, "Bo", 75)
    assert follower["measures"]["proximity"]["z"]["low"] > 0
    synchrony = follower["measures"]["synchrony_intensity"]["value"]
    assert 0 < synchrony["low"] < 0.7 < synchrony["high"] <= 1
    assert follower["measures"]["response_gap"]["value"]["mean"] == pytest.approx(0.5)
    assert sum(speaker["talk_share"] for speaker in summary["speakers"]) == pytest.approx(1)
    assert 60 < summary["speakers"][0]["measures"]["pitch"]["value"]["mean"] < 400


@pytest.mark.parametrize(("exchanges", "words"), [(150, "whether"), (8, "too seldom")])
def test_it_says_when_it_cannot_tell(tmp_path, exchanges, words):
    (pair,) = summary_of(tmp_path, build_words(0, exchanges=exchanges))["pairs"]
    assert pair["follower"] is None
    assert pair["verdict"].startswith("Cannot tell")
    assert words in pair["verdict"]


def test_two_who_follow_only_a_third_do_not_follow_each_other(tmp_path):
    turns = build_words(0, scenario="third", strength=0.8, exchanges=300)
    pairs = summary_of(tmp_path, turns, names=("Ann", "Bo", "Cy"))["pairs"]
    assert [pair["follower"] for pair in pairs] == [None, "Ann", "Bo"]
    assert pairs[0]["exchanges"] == sum({e.turn.speaker, e.turn.partner} == {0, 1} for e in turns)


def test_only_a_chosen_pair_gets_a_verdict(tmp_path):
    about = dict.fromkeys(("id", "title", "started", "version"), "")
    chosen = {"hearing": {"pair": [2, 1]}}
    started = SessionStarted(time=0, mode="live", settings=chosen, models={}, **about)
    summary = summary_of(tmp_path, [], started, names=("Ann", "Bo", "Cy"))
    assert [pair["speakers"] for pair in summary["pairs"]] == [["Bo", "Cy"]]


def test_flags_backchannels_overlap_and_foreign_measures(tmp_path):
    turns = build_words(0, exchanges=6)
    turns[3] = replace(turns[3], turn=replace(turns[3].turn, flags=("clipping",)))
    own = [Reading(measure="mine", value=2.0), Reading(measure="ced", value=1.0, stale=True)]
    summary = summary_of(
        tmp_path,
        turns,
        Stretch(time=0, speaker=1, start=0, end=1600, turn=None),
        Readings(time=0, turn=1, speaker=1, partner=0, readings=own),
    )
    assert summary["flagged_turns"] == [{"turn": 3, "flags": ["clipping"]}]
    assert [direction["flagged"] for direction in summary["directions"]] == [1, 1]
    assert (summary["overlap_seconds"], summary["speakers"][1]["backchannels"]) == (0.1, 1)
    measures = summary["directions"][1]["measures"]
    assert measures["mine"]["value"]["mean"] == 2
    assert measures["ced"] == {"value": None, "z": None, "p": None, "stale": True}


def test_a_session_without_speech_has_a_summary(tmp_path):
    summary = summary_of(tmp_path, [])
    assert summary["directions"] == []
    assert [speaker["turns"] for speaker in summary["speakers"]] == [0, 0]
