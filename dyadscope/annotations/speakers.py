"""The speakers' names in an annotation or a transcript."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from streamer.errors import DyadscopeError
from streamer.settings import MAX_VOICES

NAMED_LINE = re.compile(r"(?:- )?([^\s:.?!][^:?!\n]{0,59}):(?:\s+(.*))?", re.DOTALL)
USUAL_NAME_WORDS = 3


def split_names(lines: Sequence[str]) -> list[tuple[str | None, str]]:
    """Each "Name: words" as the name and the words, and any other line as None and itself.

    A long opening is taken for speech, unless it recurs or every line has one. Even then, one that
    reads as a sentence is speech if two other speakers are named.
    """
    matches = [NAMED_LINE.fullmatch(line.strip()) for line in lines]
    openings = one_spelling(match and match[1] for match in matches)
    counts, all_named = Counter(filter(None, openings)), all(openings)
    names = {
        opening
        for opening, count in counts.items()
        if all_named or count > 1 or len(opening.split()) <= USUAL_NAME_WORDS
    }
    surer = {name for name in names if not _reads_as_speech(name)}
    names = surer if len(surer) > 1 else names
    return [
        (opening, match[2] or "") if match and opening in names else (None, line)
        for opening, match, line in zip(openings, matches, lines, strict=True)
    ]


def _reads_as_speech(opening: str) -> bool:
    """A long name has few words in lower case, leaving aside an addition such as "(she/her)"."""
    words = re.sub(r"\(.*?\)|\[.*?\]", "", opening).split()
    return len(words) > USUAL_NAME_WORDS and 2 * sum(map(str.islower, words)) > len(words)


def one_spelling(names: Iterable[str | None]) -> list[str | None]:
    """Names that differ only in case or spacing are one person, spelled as they first were."""
    first: dict[str, str] = {}
    spaced = (" ".join((name or "").split()) for name in names)
    return [first.setdefault(name.casefold(), name) or None for name in spaced]


def check_speakers(path: Path, names: Iterable[str]) -> None:
    speakers = list(dict.fromkeys(names))
    if len(speakers) > MAX_VOICES:
        raise DyadscopeError(
            f"{path} names {len(speakers)} speakers ({', '.join(speakers[:6])}), and at most "
            f"{MAX_VOICES} can be analysed. Correct the names, or remove the extra ones."
        )
