"""WebVTT and SRT files with speakers' names, as meeting software saves them."""

import html
import io
import re
from pathlib import Path

from dyadscope.annotations.segment import Segment
from dyadscope.annotations.speakers import split_names
from dyadscope.annotations.table import read_text
from streamer.errors import DyadscopeError

CUE_TIMES = re.compile(r"^[ \t]*\d.*-->.*", re.MULTILINE)
UNPADDED = re.compile(r"^\d:\d:\d+\.\d+ -->", re.MULTILINE)
"""Older Teams pads none of a time's four numbers, so its 0:0:2.90 is 2.090 s."""


def read_subtitles(path: Path) -> list[Segment]:
    """Teams tags each cue's voice; Zoom starts it with a name. With neither, a speaker goes on."""
    import webvtt

    text = read_text(path).strip()
    if UNPADDED.search(text):
        text = CUE_TIMES.sub(_with_three_decimals, text)
    try:
        cues = webvtt.from_buffer(io.StringIO(text), format=path.suffix[1:].lower()).captions
    except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
        raise DyadscopeError(f"{path} cannot be read as subtitles: {error}.") from error
    if lost := len(CUE_TIMES.findall(text)) - len(cues):
        raise DyadscopeError(f"{path} has {lost} cue(s) with a malformed time or no text.")
    names = [cue.voice and html.unescape(cue.voice) for cue in cues]
    if not any(names):
        names = [name for name, _ in split_names([cue.text for cue in cues])]
    segments, speaker = [], None
    for cue, name in zip(cues, names, strict=True):
        speaker = name or speaker
        start, end = (time.in_milliseconds() / 1000 for time in (cue.start_time, cue.end_time))
        segments.append(Segment(start, end, speaker))
    return segments


def _with_three_decimals(times: re.Match[str]) -> str:
    return re.sub(r"(?<=\.)\d+", lambda milliseconds: milliseconds[0].zfill(3), times[0])
