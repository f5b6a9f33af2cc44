"""Turns and words from the files that annotation tools, aligners and meeting software write."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dyadscope.annotations.segment import Segment
from dyadscope.annotations.speakers import check_speakers, one_spelling
from dyadscope.annotations.subtitles import read_subtitles
from dyadscope.annotations.table import Row, read_table, read_text
from dyadscope.annotations.tiers import read_elan, read_textgrid
from dyadscope.annotations.whisperx import read_whisperx
from streamer.errors import DyadscopeError

TIME_UNITS = ("time", "s", "seconds", "time_s", "time_ss_msec", "time_hh_mm_ss_ms")
"""What may follow a time's name in a header. The last two are ELAN's."""
CSV_ALIASES = {
    "start": (
        *(f"start_{unit}" for unit in TIME_UNITS),
        "begin",
        *(f"begin_{unit}" for unit in TIME_UNITS),
        "onset",
        "tmin",
    ),
    "end": (*(f"end_{unit}" for unit in TIME_UNITS), "stop", "offset", "tmax"),
    "duration": ("dur", "duration_s"),
    "speaker": ("speaker_name", "speaker_id", "participant", "role", "tier"),
    "word": ("text", "token", "label"),
}
"""The first that a file has is taken, so the least ambiguous come first."""
RTTM_FIELDS = ("type", "recording", "channel", "start", "duration", "word", "subtype", "speaker")
CTM_FIELDS = ("recording", "speaker", "start", "duration", "word")
NO_WORD = re.compile(r"!?sil|sp|<(?!unk>).*>|\[.*\]", re.IGNORECASE)
"""How aligners write silence and noise. An unknown word is still a word."""
MAY_LACK_NAMES = (".json", ".vtt", ".srt")
"""The programs that write these fail to name the speaker of a few phrases."""


def read_turns(path: Path, *, recording: str = "") -> list[Segment]:
    """Who speaks when, in order of time. `recording` picks one from a file that holds several."""
    segments = _read(path, recording, words=False)
    named = [segment for segment in segments if segment.speaker]
    if not named or (named != segments and path.suffix.lower() not in MAY_LACK_NAMES):
        start = next(segment.start for segment in segments if not segment.speaker)
        raise DyadscopeError(f"{path} does not say who speaks at {start:g} s.")
    check_speakers(path, (str(segment.speaker) for segment in named))
    return named


def read_words(path: Path, *, recording: str = "") -> list[Segment]:
    """Each word's times, in order, with its speaker and text where the file has them."""
    return _read(path, recording, words=True)


def _read(path: Path, recording: str, *, words: bool) -> list[Segment]:
    readers: dict[str, Callable[[Path], list[Segment]]] = {
        ".csv": _read_csv,
        ".tsv": _read_csv,
        ".textgrid": partial(read_textgrid, words=words),
        ".eaf": partial(read_elan, words=words),
        ".json": partial(read_whisperx, words=words),
        ".ctm": partial(_read_ctm, recording=recording),
    }
    if not words:
        readers[".rttm"] = partial(_read_rttm, recording=recording)
        readers[".vtt"] = readers[".srt"] = read_subtitles
    what = "words" if words else "turns"
    if not path.is_file():
        raise DyadscopeError(f"There is no file of {what} at {path}.")
    if path.suffix.lower() not in readers:
        raise DyadscopeError(f"{path}: {what} can be read from {', '.join(readers)} files.")
    segments = readers[path.suffix.lower()](path)
    for segment in segments:
        if not 0 <= segment.start <= segment.end < math.inf:
            raise DyadscopeError(
                f"{path} has impossible times: from {segment.start:g} s to {segment.end:g} s."
            )
    if words:
        segments = [segment for segment in segments if not NO_WORD.fullmatch(segment.text or "")]
    segments = sorted((s for s in segments if s.end > s.start), key=lambda s: s[:2])
    if not segments:
        raise DyadscopeError(f"{path} holds no {what}.")
    names = one_spelling(segment.speaker for segment in segments)
    return [segment._replace(speaker=name) for segment, name in zip(segments, names, strict=True)]


def _read_csv(path: Path) -> list[Segment]:
    rows = read_table(
        path,
        aliases=CSV_ALIASES,
        is_header=lambda columns: "start" in columns and bool({"end", "duration"} & {*columns}),
        expected="`start`, `end` and `speaker` columns",
    )
    # The Montreal Forced Aligner lists each word's phones in the same table.
    return [_segment(row) for row in rows if row.text("type") != "phones"]


def _read_rttm(path: Path, *, recording: str) -> list[Segment]:
    rows = [row for row in _fields(path, RTTM_FIELDS) if row.cells["type"].upper() == "SPEAKER"]
    return [_segment(row)._replace(text=None) for row in _of_recording(rows, recording)]


def _read_ctm(path: Path, *, recording: str) -> list[Segment]:
    segments = [_segment(row) for row in _of_recording(_fields(path, CTM_FIELDS), recording)]
    if len({segment.speaker for segment in segments}) > 1:
        return segments
    return [segment._replace(speaker=None) for segment in segments]  # one channel names nobody


def _fields(path: Path, names: tuple[str, ...]) -> list[Row]:
    """The lines of one of NIST's formats, whose fields are separated by spaces."""
    return [
        Row(path, number, dict(zip(names, line.split(), strict=False)))
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if line.strip() and not line.lstrip().startswith((";;", "#"))
    ]


def _of_recording(rows: list[Row], recording: str) -> list[Row]:
    if len({row.text("recording") for row in rows}) <= 1:
        return rows
    if chosen := [row for row in rows if row.text("recording") == recording]:
        return chosen
    raise DyadscopeError(f"{rows[0].path} covers several recordings, and none is {recording!r}.")


def _segment(row: Row) -> Segment:
    start, end = row.seconds("start"), row.seconds("end")
    if start is None:
        raise row.error("start", "give a time")
    if end is None:
        if (duration := row.seconds("duration")) is None:
            raise row.error("end" if "end" in row.cells else "duration", "give a time")
        end = round(start + duration, 6)
    if end < start:
        raise row.error("end", "it must come after the start")
    return Segment(start, end, row.text("speaker"), row.text("word"))
