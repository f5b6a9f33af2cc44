from benchmarks.formats import FORMATS, analysed_copies, on_turns
from tests.sessions import excerpt


def test_copies_in_every_format_agree_on_turns_and_pitch(config, tmp_path):
    (_, original), *copies = analysed_copies(excerpt(0, 22)[0], tmp_path, config)
    assert [name for name, _ in copies] == list(FORMATS)
    for name, copy in copies:
        figures = on_turns(original, copy)
        assert figures["same speaker"] >= 0.97, name
        assert figures["turns matched"] >= 0.85, name
        assert figures["pitch, semitones"] <= 0.25, name
