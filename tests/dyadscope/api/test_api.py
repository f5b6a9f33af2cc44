import gc
import tempfile

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import dyadscope
from dyadscope.api.chunks import MOST_HELD, Chunks
from dyadscope.api.options import checked_settings
from processors.store import corrections
from tests.sessions import WITHOUT_NETWORKS, excerpt, read_rows, write_excerpt, write_rows


@pytest.fixture
def options(tmp_path):
    (config := tmp_path / "light.toml").write_text(WITHOUT_NETWORKS)
    write_excerpt(tmp_path / "talk.wav", 0, 15)
    return {"config": config, "turns": tmp_path / "talk.csv"}


def test_every_public_name_exists_and_no_other():
    assert all(getattr(dyadscope, name) for name in dyadscope.__all__)
    assert not hasattr(dyadscope, "Chain")


def test_an_array_gives_what_its_file_gives(options, tmp_path):
    rate, samples = wavfile.read(tmp_path / "talk.wav")
    expected = dyadscope.analyze(tmp_path / "talk.wav", **options).measures
    for array in (samples, np.column_stack([samples, samples]) / 32768):
        pd.testing.assert_frame_equal(
            dyadscope.analyze(array, rate=rate, **options).measures, expected
        )


def test_without_out_nothing_stays_on_disk(options, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    session = dyadscope.analyze(tmp_path / "talk.wav", **options)
    assert session.folder.is_relative_to(scratch)
    assert session.affect.empty
    del session
    gc.collect()
    with pytest.raises(dyadscope.DyadscopeError, match="no file"):
        dyadscope.analyze(tmp_path / "missing.wav")
    assert not list(scratch.glob("dyadscope*"))


def test_the_plot_draws_the_tables_values(options, tmp_path):
    session = dyadscope.analyze(tmp_path / "talk.wav", **options)
    (axes,) = session.plot("pitch").axes
    for line in axes.lines:
        own = session.turns[session.turns.speaker == line.get_label()]
        assert line.get_ydata() == pytest.approx(own.pitch_hz.to_numpy())
    assert len(axes.lines) == 2
    with pytest.raises(dyadscope.DyadscopeError, match="no measure pich"):
        session.plot("pich")


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.ones(99), None, "rate"),
        (np.zeros(99), 16_000, "silent"),
        (np.zeros(0), 16_000, "empty"),
        (np.zeros((0, 2)), 16_000, "empty"),
        (np.ones(99), "16000", "rate"),
        ([[0.1, 0.2], [0.1]], 16_000, "same number"),
        (np.ones((99, 99)), 16_000, "not channels"),
        (np.ones(99, np.int64), 16_000, "not as int64"),
    ],
)
def test_samples_that_make_no_sense_are_refused(samples, rate, cause):
    with pytest.raises(dyadscope.DyadscopeError, match=cause):
        dyadscope.analyze(samples, rate=rate)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"speakers": 2}, "speakers takes names"),
        ({"speakers": "A,B,C", "pair": (0, 2)}, "pair takes names"),
        ({"config": {}}, "config takes a path"),
        ({"enrol": [np.ones(9)]}, "enrol takes paths"),
        ({"processors": [dyadscope.Stage]}, "processors takes instances"),
    ],
)
def test_keywords_of_the_wrong_type_are_named(keywords, cause):
    with pytest.raises(dyadscope.DyadscopeError, match=cause):
        dyadscope.analyze(np.ones(99), rate=16_000, **keywords)
    with pytest.raises(dyadscope.DyadscopeError, match=cause):
        dyadscope.Stream(16_000, **keywords)


def test_one_string_is_one_item(options, tmp_path):
    dyadscope.analyze(tmp_path / "talk.wav", **options).export(tmp_path / "out", "textgrid")
    assert (tmp_path / "out/session.TextGrid").exists()
    for clip in ("clip.wav", tmp_path / "clip.wav"):
        settings = checked_settings(
            None, speakers=np.array(["A", "B"]), channels=False, pair=None, enrol=clip
        )
        assert settings.hearing.enrolment == (str(clip),)
        assert settings.session.names == ("A", "B")


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_chunks_of_any_size_keep_their_samples(channels, channels_last):
    rng = np.random.default_rng(channels)
    sound = rng.random((channels, 200), np.float32)
    for _ in range(50):
        chunks, found = Chunks(mono=True), []
        for piece in np.split(sound, rng.integers(0, 4, 12).cumsum(), axis=1):
            buffer = (piece.T if channels_last else piece).copy()
            found += chunks.add(buffer)
            buffer[:] = 0
        np.testing.assert_array_equal(np.hstack(found), sound)


@pytest.mark.parametrize(
    ("shape", "mono", "channels"), [((16, 2), True, 2), ((1, 2), True, 1), ((1, 2), False, 2)]
)
def test_chunks_that_never_tell_their_layout_are_not_held_for_long(shape, mono, channels):
    chunks = Chunks(mono=mono)
    found = [each for _ in range(MOST_HELD + 1) for each in chunks.add(np.ones(shape))]
    assert [len(each) for each in found] == [channels] * (MOST_HELD + 1)


def test_tiny_stereo_chunks_change_no_turn(options):
    stereo = np.column_stack([excerpt(0, 8)[0]] * 2)

    def turns(cuts):
        stream = dyadscope.Stream(16_000, config=options["config"])
        events = [event for chunk in np.split(stereo, cuts) for event in stream.feed(chunk)]
        with pytest.raises(dyadscope.DyadscopeError, match="1 channels, not 2"):
            stream.feed(np.zeros(99))
        events += stream.finish()
        return [(e.start, e.end, e.speaker) for e in events if isinstance(e, dyadscope.Turn)]

    assert turns([0, 1, 3, 9000, 9001, 9001, 9003]) == turns([]) != []


@pytest.mark.parametrize(
    ("speakers", "measured"),
    [("AB", []), ("ABABABA", []), ("ABABCABAB", [1, 2, 3, 6, 7, 8]), ("", [])],
)
def test_ced_needs_four_turns_of_both_speakers(speakers, measured):
    clips = excerpt(0, 15)[0][: 8000 * len(speakers)].reshape(-1, 8000)
    found = dyadscope.ced(clips, list(speakers), rate=16_000)
    assert len(found) == len(speakers)
    assert np.flatnonzero(np.isfinite(found)).tolist() == measured


@pytest.mark.parametrize(
    ("lengths", "speakers", "cause"),
    [
        ([99, 0], [0, 1], "Turn 1 has no samples"),
        ([99, 99, 99], [0, 1], "turns has 3 and speakers 2"),
        ([99, 99], [0, None], "a name or a number"),
    ],
)
def test_ced_names_what_is_wrong(lengths, speakers, cause):
    with pytest.raises(dyadscope.DyadscopeError, match=cause):
        dyadscope.ced([np.ones(length) for length in lengths], speakers, rate=16_000)


@pytest.fixture(scope="module")
def trio(tmp_path_factory):
    """A session in which every fifth turn is given to a third speaker."""
    folder = tmp_path_factory.mktemp("trio")
    (config := folder / "light.toml").write_text(
        WITHOUT_NETWORKS + "[entrainment]\nwindow_words = 40\n"
    )
    talk, turns = write_excerpt(folder / "talk.wav", 0, 60), folder / "talk.csv"
    rows = [
        (row["start"], row["end"], "C" if index % 5 == 4 else "AB"[index % 2])
        for index, row in enumerate(read_rows(turns))
    ]
    write_rows(turns, [("start", "end", "speaker"), *rows])
    return dyadscope.analyze(talk, config=config, turns=turns, processors=Lengths())


class Lengths(dyadscope.Stage):
    consumes = (dyadscope.Turn,)

    def handle(self, turn):
        reading = dyadscope.Reading(measure="length", value=float(turn.end - turn.start))
        yield dyadscope.Readings(
            time=turn.time,
            turn=turn.id,
            speaker=turn.speaker,
            partner=turn.partner,
            readings=[reading],
        )


def test_pca_measures_of_a_sessions_words_are_the_sessions_own(trio):
    words = trio.words
    assert words.pitch_mean.isna().any()
    rows = trio.measures.query("measure.str.contains('^.sim_') and value.notna()")
    last = rows[rows.turn == rows.turn.max()]
    turn, speaker, partner = last.iloc[0][["turn", "speaker", "partner"]]
    ours, theirs = (words[words.speaker == name] for name in (speaker, partner))
    windows = (own[own.turn <= turn].tail(40) for own in (ours, theirs))
    found = dyadscope.pca_measures(*windows, global1=ours, global2=theirs)
    assert found == pytest.approx(dict(zip(last.measure, last.value, strict=True)), rel=1e-3)


def test_with_three_voices_each_partner_has_a_line(trio):
    gaps, pitch = trio.plot("response_gap", "pitch").axes
    rows = trio.measures.query("measure == 'response_gap'")
    expected = {
        f"{a} to {b}": list(own.value) for (a, b), own in rows.groupby(["speaker", "partner"])
    }
    assert len(expected) > 3
    assert {line.get_label(): list(line.get_ydata()) for line in gaps.lines} == expected
    assert [line.get_label() for line in pitch.lines] == ["A", "B", "C"]


def test_an_empty_panel_says_why(options, tmp_path):
    session = dyadscope.analyze(tmp_path / "talk.wav", processors=[Lengths()], **options)

    def notes(measure):
        return " ".join(text.get_text() for text in session.plot(measure).axes[0].texts)

    assert notes("length") == ""
    assert "Not measured" in notes("ced")
    assert "not enough speech yet" in notes("ssim_local_weighted")
    corrections.reassign(session.folder, 1, 0)
    assert "outdated by a correction" in notes("length")
