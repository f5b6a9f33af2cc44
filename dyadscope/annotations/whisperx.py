"""The JSON that WhisperX writes."""

import json
from pathlib import Path

import msgspec

from dyadscope.annotations.segment import Segment
from dyadscope.annotations.table import read_text
from streamer.errors import DyadscopeError


class _Word(msgspec.Struct):
    word: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


class _Phrase(msgspec.Struct):
    start: float
    end: float
    speaker: str | None = None
    words: list[_Word] = []


class _Result(msgspec.Struct):
    segments: list[_Phrase]


def read_whisperx(path: Path, *, words: bool) -> list[Segment]:
    try:
        # Python writes a time that is unknown as NaN, which is not JSON.
        document = json.loads(read_text(path), parse_constant=lambda _: None)
        phrases = msgspec.convert(document, _Result, strict=False).segments
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise DyadscopeError(f"{path} cannot be read as WhisperX's JSON: {error}.") from error
    if not words:
        return [Segment(phrase.start, phrase.end, phrase.speaker) for phrase in phrases]
    return [
        Segment(word.start, word.end, word.speaker or phrase.speaker, word.word.strip())
        for phrase in phrases
        for word in phrase.words
        if word.start is not None and word.end is not None  # WhisperX cannot time numerals
    ]
