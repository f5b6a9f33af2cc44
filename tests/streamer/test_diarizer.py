"""Giving pieces to speakers, on made-up voiceprints whose owners are known."""

from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace

from streamer.diarizer import Diarizer
from streamer.encoders import unit
from streamer.event import to_seconds
from streamer.events import FRAME, Labels
from streamer.links import Links
from streamer.listener import Heard, Piece
from streamer.pieces import Cut
from streamer.roster import REMEMBERED_PHRASES, Roster
from streamer.sequence import posteriors
from streamer.settings import HearingSettings
from streamer.stage import Chain

VOICES = np.linalg.qr(np.random.default_rng(0).normal(size=(64, 4)))[0].T.astype(np.float32)


def said(voice, rng, voices=VOICES):
    return unit(voices[voice] + rng.normal(0, 0.08, 64).astype(np.float32))


def alike(likeness):
    """Two voices with that cosine."""
    return np.array([VOICES[0], likeness * VOICES[0] + (1 - likeness**2) ** 0.5 * VOICES[1]])


def conversation(turns, voices=VOICES, *, at_changes=0.5, at_pauses=0.5):
    """Half-second blocks for (voice, seconds) turns, each followed by a second's silence.

    The segmentation's link across a silence depends on whether the voice changes there.
    """
    rng = np.random.default_rng(1)
    truth = [who for voice, seconds in turns for who in [voice] * round(2 * seconds) + [-1, -1]]
    blocks = []
    for n, who in enumerate(truth):
        link = 0.99 if truth[n - 1] == who else at_pauses if truth[n - 3] == who else at_changes
        pieces = [Piece(50 * n, 50 * n + 50, said(who, rng, voices), 160)] if who >= 0 else []
        frames = {"time": (50 * n + 80) * FRAME, "start": 50 * n, "end": 50 * n + 50}
        blocks.append(Heard(**frames, pieces=[pieces], links=[[link] * len(pieces)]))
    return blocks, np.array(truth)


def sounding(blocks, truth, *, pitch=(None, None), level=(0, 0)):
    """The blocks with each of two voices at its own pitch and level."""
    return [
        replace(b, pieces=[[p._replace(pitch=pitch[who], level=level[who]) for p in b.pieces[0]]])
        for b, who in zip(blocks, truth, strict=True)
    ]


def run_on(blocks, truth, voices):
    """The blocks with no pause, and no change heard, where one of `voices` follows another."""
    kept, links = list(blocks), range(3, len(truth))
    for n in (n for n in links if truth[n - 1] < 0 and {truth[n - 3], truth[n]} == voices):
        before = kept[n - 3].pieces[0][0]
        for gap in (n - 2, n - 1):
            piece = before._replace(start=50 * gap, end=50 * gap + 50)
            kept[gap] = replace(kept[gap], pieces=[[piece]], links=[[0.99]])
        kept[n] = replace(kept[n], links=[[0.99]])
    return kept


def delays(labels):
    return [to_seconds(block.time - block.start) for block in labels]


def label(blocks, *, hindsight=False, enrolled=None, **options):
    diarizer = Diarizer(HearingSettings(**options), enrolled or {})
    if hindsight:
        diarizer.preview(blocks)
    labels = [event for event in Chain([diarizer]).run(blocks) if isinstance(event, Labels)]
    speakers = [block.speaking[25].argmax() if block.speaking[25].any() else -1 for block in labels]
    return np.array(speakers), labels


def test_posteriors_match_enumeration_of_every_path():
    rng = np.random.default_rng(0)
    likelihoods, stays = rng.random((5, 3)), rng.random(5)
    expected = np.zeros((5, 3))
    for path in product(range(3), repeat=5):
        steps = [stays[n] if path[n] == path[n - 1] else (1 - stays[n]) / 2 for n in range(1, 5)]
        expected[range(5), path] += np.prod(steps) * likelihoods[range(5), path].prod()
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(posteriors(likelihoods, stays.tolist()), expected)


@pytest.mark.parametrize("hindsight", [False, True])
def test_three_voices_are_numbered_by_first_speech(hindsight):
    blocks, truth = conversation([(2, 4), (0, 4), (1, 5)] * 5)
    found, _ = label(blocks, hindsight=hindsight)
    assert found.tolist() == np.array([1, 2, 0, -1])[truth].tolist()


@pytest.mark.parametrize(
    ("turns", "until"),
    [
        pytest.param([(0, 6)] * 12, 60, id="one voice"),
        pytest.param([(0, 9), (1, 3)] + [(0, 6)] * 8, 13 + 20, id="a second that says little"),
        pytest.param([(0, 6), (1, 6)] * 4, 14, id="two clear voices"),
    ],
)
def test_labels_are_held_back_for_a_bounded_time_only(turns, until):
    waits = delays(label(conversation(turns)[0])[1])
    assert until - 3 < max(waits) <= until
    assert max(waits[2 * until :]) <= 1.3


def test_a_microphone_of_ones_own_is_not_held_back_for_a_call_that_is_silent():
    blocks, _ = conversation([(0, 6)] * 2)
    call = [replace(b, pieces=[*b.pieces, []], links=[*b.links, []]) for b in blocks]
    assert max(delays(label(call, call_voices=2)[1])) <= 0.8


@pytest.mark.parametrize("hindsight", [False, True])
@pytest.mark.parametrize("voices", [None, 2])
def test_a_passing_voice_founds_no_speaker_and_is_nobody(voices, hindsight):
    blocks, truth = conversation([(0, 5), (1, 5)] * 5 + [(2, 3)] + [(0, 5), (1, 5)] * 3)
    found, labels = label(blocks, hindsight=hindsight, voices=voices)
    assert found.tolist() == np.where(truth == 2, -1, truth).tolist()
    assert [block.other[25] for block in labels] == (truth == 2).tolist()


def test_a_nearly_silent_partner_is_remembered_long_after():
    blocks, truth = conversation([(0, 5), (1, 5), (2, 5)] + [(0, 8), (1, 8)] * 60 + [(2, 1)])
    found, _ = label(blocks, voices=3)
    assert found.tolist() == truth.tolist()


def test_the_history_is_bounded():
    roster, rng = Roster(None, {}), np.random.default_rng(0)
    for _ in range(REMEMBERED_PHRASES + 50):
        roster.remember(said(0, rng), seconds=2, stay=0.9)
        roster.update()
    assert (roster.size, len(roster._groups)) == (1, REMEMBERED_PHRASES)


def test_enrolled_voices_have_their_numbers_from_the_first_word():
    blocks, truth = conversation([(1, 30), (0, 0.5), (1, 4), (0, 6)])
    found, _ = label(blocks, enrolled={0: VOICES[0], 1: VOICES[1]})
    assert found.tolist() == truth.tolist()


@pytest.mark.parametrize("hindsight", [False, True])
@pytest.mark.parametrize("voices", [None, 2])
def test_a_profile_from_another_room_still_finds_its_voice(hindsight, voices):
    blocks, truth = conversation([(1, 6), (0, 6)] * 5)
    elsewhere = unit(VOICES[0] + VOICES[3])
    found, _ = label(blocks, enrolled={0: elsewhere}, hindsight=hindsight, voices=voices)
    assert found.tolist() == truth.tolist()


@pytest.mark.parametrize(("voices", "alike"), [(VOICES, False), (VOICES[[0, 0]], True)])
def test_two_announced_voices_that_cannot_be_parted_are_reported(voices, alike):
    blocks, _ = conversation([(0, 5), (1, 5)] * 8, voices)
    assert label(blocks, voices=2)[1][-1].alike == alike


def test_two_of_three_announced_voices_that_cannot_be_parted_are_reported():
    blocks, _ = conversation([(0, 9), (1, 9), (2, 9)] * 10, VOICES[[0, 1, 1]])
    assert label(blocks, voices=3, hindsight=True)[1][-1].alike


@pytest.mark.parametrize("hindsight", [False, True])
@pytest.mark.parametrize("voices", [None, 2])
@pytest.mark.parametrize(("likeness", "answer"), [(0.4, 75), (0.8, 40)])
def test_a_short_opening_line_is_the_first_speakers(likeness, answer, voices, hindsight):
    turns = [(0, 1), (1, answer)] + [(0, 5), (1, 5)] * 3
    blocks, truth = conversation(turns, alike(likeness), at_changes=0.3)
    assert label(blocks, voices=voices, hindsight=hindsight)[0].tolist() == truth.tolist()


def test_announced_speakers_end_up_in_order_even_if_the_opening_was_missed():
    blocks, truth = conversation([(0, 1), (1, 65)] + [(0, 5), (1, 5)] * 4, alike(0.8))
    found, _ = label(blocks, voices=2)
    assert found[4] == 0
    assert found[-40:].tolist() == truth[-40:].tolist()


@pytest.mark.parametrize("hindsight", [False, True])
def test_a_passing_voice_that_opens_the_recording_founds_no_speaker(hindsight):
    blocks, truth = conversation([(2, 2)] + [(0, 6), (1, 6)] * 4)
    assert (
        label(blocks, hindsight=hindsight)[0].tolist() == np.where(truth == 2, -1, truth).tolist()
    )


def test_labels_wait_while_a_third_voice_is_suspected():
    voices = np.array([VOICES[0], VOICES[1], unit(VOICES[0] + 0.85 * VOICES[2])])
    turns = [(0, 6), (1, 3), (2, 3), (0, 3), (1, 4)] * 3
    blocks, truth = conversation(turns, voices, at_changes=0.9, at_pauses=0.9)
    assert label(blocks)[0].tolist() == truth.tolist()


def test_of_two_voices_taken_for_one_the_more_talkative_keeps_the_number():
    voices = np.array([VOICES[0], VOICES[1], unit(VOICES[1] + 1.5 * VOICES[2])])
    roster, rng = Roster(None, {}), np.random.default_rng(0)

    def numbers_after(phrases):
        for voice in phrases:
            roster.remember(said(voice, rng, voices), seconds=2, stay=0.5)
        roster.settle()
        return [roster.speaker(group) for group in roster.fit(voices).argmax(axis=1)]

    assert numbers_after([0, 1] * 4) == [0, 1, 1]
    assert numbers_after([2, 2, 0] * 4) == [0, 2, 1]


def test_one_voice_whose_two_manners_blend_before_any_label_is_out_is_one_speaker():
    manners = np.array([*alike(0.82), unit(alike(0.82).sum(axis=0))])
    turns = [(0, 7), (1, 14), (0, 7), (2, 8)]
    blocks, _ = conversation(turns, manners, at_changes=0.95, at_pauses=0.95)
    assert label(blocks)[0].max() == 0


def test_a_first_sound_without_a_voiceprint_names_nobody():
    blocks, truth = conversation([(0, 6), (1, 6)] * 3)
    overlapped = [Piece(0, 10), *blocks[0].pieces[0]]
    blocks[0] = replace(blocks[0], pieces=[overlapped], links=[[0.5, 0.0]])
    assert label(blocks)[0].tolist() == truth.tolist()


def test_similar_voices_are_parted_from_the_start_by_where_they_hand_over():
    turns = [(0, 4), (1, 3)] * 8
    blocks, truth = conversation(turns, alike(0.93), at_changes=0.2)
    assert (label(blocks)[0] == truth).mean() > 0.97


def test_one_persons_okay_between_pauses_is_no_third_speaker():
    voices = np.array([VOICES[0], VOICES[1], unit(VOICES[0] + 0.6 * VOICES[2])])
    blocks, _ = conversation([(0, 3), (2, 0.5), (0, 2), (1, 4)] * 25, voices, at_changes=0.3)
    assert label(blocks)[0].max() == 1


def test_later_windows_correct_the_first_impression_of_a_reply():
    def window(first, *voices):
        activity = np.zeros((500, 3))
        for start, end, local in voices:
            activity[start - first : end - first, local] = 1
        return activity

    links = Links()
    cuts = [Cut(300, 400, 0, np.arange(300, 400)), Cut(460, 470, 0, np.arange(460, 500))]
    assert links.revise(cuts, window(0, (300, 400, 0), (460, 500, 0)), first=0)[1] > 0.99
    # The second window calls the voices by other numbers, and has 140 frames of the reply, not 40.
    revised = links.revise([], window(100, (300, 400, 2), (460, 600, 1)), first=100)
    assert revised[1] == pytest.approx(40 / 180, abs=0.01)


@pytest.mark.parametrize(("before", "speakers"), [(1, 3), (16, 2)])
def test_a_slightly_different_third_voice_is_believed_only_early_on(before, speakers):
    voices = np.array([VOICES[0], VOICES[1], unit(VOICES[0] + 0.73 * VOICES[2])])
    blocks, _ = conversation([(0, 6), (1, 6)] * before + [(2, 6), (1, 6), (0, 6)] * 5, voices)
    assert label(blocks, hindsight=True)[0].max() + 1 == speakers


@pytest.mark.parametrize("hindsight", [False, True])
@pytest.mark.parametrize(
    ("hertz", "voices", "speakers"),
    [
        pytest.param((120, 180), None, 1, id="only raised"),
        pytest.param((120, 125), None, 2, id="at one pitch"),
        pytest.param((120, None), None, 2, id="whispered"),
        pytest.param((120, 180), 2, 2, id="announced"),
    ],
)
def test_what_pitch_explains_is_no_sign_of_a_second_person(hertz, voices, speakers, hindsight):
    blocks, truth = conversation([(0, 6), (1, 6)] * 8, alike(0.82), at_changes=1, at_pauses=1)
    found, _ = label(sounding(blocks, truth, pitch=hertz), voices=voices, hindsight=hindsight)
    assert found.max() + 1 == speakers


@pytest.mark.parametrize("hindsight", [False, True])
def test_a_man_and_a_woman_are_two_whatever_their_pitch_explains(hindsight):
    blocks, truth = conversation([(0, 6), (1, 6)] * 4, alike(0.4))
    found, _ = label(sounding(blocks, truth, pitch=(100, 220)), hindsight=hindsight)
    assert found.tolist() == truth.tolist()


@pytest.mark.parametrize("hindsight", [False, True])
def test_one_passage_that_a_voice_runs_into_and_out_of_is_no_second_speaker(hindsight):
    blocks, truth = conversation([(0, 20), (1, 10), (0, 25)], alike(0.76))
    assert label(blocks, hindsight=hindsight)[0].max() == 1
    assert label(run_on(blocks, truth, {0, 1}), hindsight=hindsight)[0].max() == 0


ANSWERS = [[1], [1], [1, 2], [2], [1], [2], [2, 1], [2], [1], [2], [1], [2]]


def two_manners(seconds, answers=ANSWERS, apart=1.35):
    """Voices 1 and 2 answer voice 0, whose turns last so long, and now and then each other."""
    voices = np.array([VOICES[0], VOICES[1], unit(VOICES[1] + apart * VOICES[2])])
    turns = [turn for answer in answers for turn in [(0, seconds), *((v, 6) for v in answer)]]
    return conversation(turns, voices, at_changes=0.3)


@pytest.mark.parametrize("hindsight", [False, True])
@pytest.mark.parametrize("seconds", [6, 2.5])
@pytest.mark.parametrize("enrolled", [None, {0: VOICES[0], 1: VOICES[1]}], ids=["told", "enrolled"])
def test_both_manners_of_one_of_two_announced_speakers_are_theirs(enrolled, seconds, hindsight):
    blocks, truth = two_manners(seconds)
    blocks = run_on(blocks, truth, {1, 2})
    found, _ = label(blocks, voices=2, enrolled=enrolled, hindsight=hindsight)
    later = (truth >= 0) & (np.arange(len(truth)) > len(truth) / 2)
    assert found[later].tolist() == truth[later].clip(max=1).tolist()


@pytest.mark.parametrize(
    ("runs_on", "options"),
    [
        pytest.param(set(), {}, id="heard to take over"),
        pytest.param({1, 2}, {"answers": [[1], [2]] * 6}, id="never next to them"),
        pytest.param({1, 2}, {"answers": [[1, 2, 1], [2, 1, 2]] * 3}, id="talking with them"),
        pytest.param({1, 2}, {"apart": 3}, id="of another timbre"),
    ],
)
def test_a_third_person_joins_neither_announced_speaker(runs_on, options):
    blocks, truth = two_manners(6, **options)
    found, _ = label(run_on(blocks, truth, runs_on), voices=2, hindsight=True)
    assert sorted(n for voice in range(3) for n in set(found[truth == voice])) == [-1, 0, 1]


def test_two_enrolled_voices_are_never_manners_of_one():
    blocks, truth = two_manners(2.5)
    enrolled = {0: VOICES[1], 1: unit(VOICES[1] + 1.35 * VOICES[2])}
    found, _ = label(run_on(blocks, truth, {1, 2}), enrolled=enrolled, hindsight=True)
    assert found[truth > 0].tolist() == (truth[truth > 0] - 1).tolist()


def test_a_passing_voice_does_not_make_one_speaker_of_two_partners():
    blocks, truth = two_manners(6)
    visitor = [Piece(b.start, b.end, VOICES[3], 160) for b in blocks[-10:-2]]
    blocks[-10:-2] = [
        replace(b, pieces=[[p]]) for b, p in zip(blocks[-10:-2], visitor, strict=True)
    ]
    found, _ = label(run_on(blocks, truth, {1, 2}), voices=3, hindsight=True)
    assert found[:-10][truth[:-10] >= 0].tolist() == truth[:-10][truth[:-10] >= 0].tolist()
    assert set(found[-10:]) == {-1}


@pytest.mark.parametrize("hindsight", [False, True])
@pytest.mark.parametrize(
    ("turns", "level", "voices", "numbers"),
    [
        pytest.param([(1, 2), (0, 30), (1, 3), (0, 30)], -30, None, [0, -1], id="next door"),
        pytest.param([(1, 2), (0, 30), (1, 3), (0, 30)], -18, None, [1, 0], id="soft-spoken"),
        pytest.param([(1, 2), (0, 30), (1, 3), (0, 30)], -30, 2, [1, 0], id="announced"),
        pytest.param([(1, 4), (0, 7)] * 4, -30, None, [1, 0], id="talkative"),
    ],
)
def test_a_few_very_faint_words_found_no_speaker(turns, level, voices, numbers, hindsight):
    blocks, truth = conversation(turns)
    found, _ = label(sounding(blocks, truth, level=(0, level)), voices=voices, hindsight=hindsight)
    assert found.tolist() == np.array([*numbers, -1])[truth].tolist()
