"""Transcripts that say who spoke but not when: a name and a colon open each turn."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dyadscope.annotations.speakers import check_speakers, one_spelling, split_names
from dyadscope.annotations.table import read_text
from streamer.errors import DyadscopeError

UNSPOKEN = re.compile(r"\[[^\]]*\]|\([^)]*\)|<[^>]*>|^\s*\d+(:\d\d)+([.,]\d+)?\s")
"""Such as [laughs] and (inaudible), and a time that opens the line."""
MISTYPED_NAME = re.compile(r"([^:;]+)[:;](.*)")
WORD = re.compile(r"\w+(?:['’]\w+)*")


def read_transcript(path: Path) -> list[tuple[str, str]]:
    """Each word with its speaker."""
    lines = [UNSPOKEN.sub(" ", line).strip() for line in read_text(path).split("\n")]
    turns = list(_turns(lines))
    words = [(speaker, word) for speaker, text in turns for word in WORD.findall(text)]
    if not words:
        raise DyadscopeError(f'{path} has no lines of the form "Name: what was said".')
    check_speakers(path, (speaker for speaker, _ in turns))
    return words


def _turns(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each line after the heading, with who says it."""
    named = _mended(split_names(lines))
    names = one_spelling(name for name, _ in named)
    regulars = {name for name, count in Counter(names).items() if name and count > 1}
    speaker = None
    for name, (_, text) in zip(names, named, strict=True):
        # Before the talk begins, a name that never recurs is a field such as "Date:".
        if name and (speaker or name in regulars or len(regulars) < 2):
            speaker = name
        if speaker:
            yield speaker, text


def _mended(named: list[tuple[str | None, str]]) -> list[tuple[str | None, str]]:
    """A name that is known from other lines also counts as "Name;" or with no space after it."""
    known = {name.casefold() for name, _ in named if name}
    slips = (None if name else MISTYPED_NAME.fullmatch(text) for name, text in named)
    return [
        (slip[1], slip[2]) if slip and slip[1].strip().casefold() in known else line
        for slip, line in zip(slips, named, strict=True)
    ]
