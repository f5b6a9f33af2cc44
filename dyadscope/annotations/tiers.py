"""Praat's TextGrids and ELAN's files, which both keep annotations in named tiers."""

import re
from pathlib import Path

from dyadscope.annotations.segment import Segment
from dyadscope.annotations.table import read_text
from processors.store.tiers import Intervals, Tiers
from streamer.errors import DyadscopeError

# The Montreal Forced Aligner writes "Ann - words"; in ELAN, "words@Ann" is usual.
WORD_TIER = re.compile(r"(?:(.+?)[\s_@-]+)?words?(?:[\s_@-]+(.+))?", re.IGNORECASE)
OTHER_TIER = re.compile(
    r"(.+[\s_@-])?(phones?|phonemes?|syllables?|notes?|comments?|markers?)([\s_@-].+)?",
    re.IGNORECASE,
)
SPEAKER_TIER = re.compile(r"speakers?|turns?", re.IGNORECASE)
SILENCE = {"", "sil", "sp", "<sil>", "<eps>", "<p:>"}
SILENCE_BETWEEN_TURNS = {*SILENCE, "silence", "silent"}
"""In a tier of words, these two were spoken."""


def read_textgrid(path: Path, *, words: bool) -> list[Segment]:
    from praatio.utilities import errors, textgrid_io

    text = read_text(path)
    try:
        tiers = textgrid_io.parseTextgridStr(text)["tiers"] if "ooTextFile" in text else None
        intervals = [
            (tier["name"], [(float(a), float(b), label) for a, b, label in tier["entries"]])
            for tier in tiers  # type: ignore[union-attr]
            if tier["class"] == "IntervalTier"
        ]
    except (errors.PraatioException, ValueError, LookupError, TypeError) as error:
        raise DyadscopeError(
            f"{path} cannot be read as a TextGrid. Open it in Praat and save it as a text file."
        ) from error
    if len(dict(intervals)) < len(intervals):
        raise DyadscopeError(f"{path} has two tiers of one name. Name each after its speaker.")
    return _segments(dict(intervals), words=words)


def read_elan(path: Path, *, words: bool) -> list[Segment]:
    from pympi import Eaf

    try:
        document = Eaf(str(path), suppress_version_warning=True)
    except Exception as error:  # pympi raises a bare Exception for malformed XML
        raise DyadscopeError(f"{path} cannot be read as an ELAN file.") from error
    tiers: Tiers = {}
    for name in document.get_tier_names():
        about = document.get_parameters_for_tier(name)
        of_words = WORD_TIER.fullmatch(name)
        if OTHER_TIER.fullmatch(name) or (about.get("PARENT_REF") and not of_words):
            continue
        if participant := about.get("PARTICIPANT"):
            key = f"{participant} - words" if of_words else participant
        else:
            key = name
        tiers.setdefault(key, []).extend(
            # Segmenting in ELAN leaves annotations without text, and they are still speech.
            (start / 1000, end / 1000, label or "…")
            for start, end, label, *_ in document.get_annotation_data_for_tier(name)
            if start is not None and end is not None
        )
    return _segments(tiers, words=words)


def _segments(tiers: Tiers, *, words: bool) -> list[Segment]:
    spoken = {
        name.strip(): kept
        for name, intervals in tiers.items()
        if not OTHER_TIER.fullmatch(name)
        if (kept := _speech(intervals, of_words=bool(WORD_TIER.fullmatch(name.strip()))))
    }
    of_words = [
        Segment(start, end, match[1] or match[2], label)
        for name, intervals in spoken.items()
        if (match := WORD_TIER.fullmatch(name))
        for start, end, label in intervals
    ]
    others = {name: kept for name, kept in spoken.items() if not WORD_TIER.fullmatch(name)}
    if of_words and (words or not others):
        return of_words
    labelled = [name for name in others if SPEAKER_TIER.fullmatch(name) or len(others) == 1]
    if labelled and not words:
        return [Segment(*interval) for interval in others[labelled[0]]]
    return [
        Segment(start, end, name if len(others) > 1 else None, label)
        for name, intervals in others.items()
        for start, end, label in intervals
    ]


def _speech(intervals: Intervals, *, of_words: bool) -> Intervals:
    silence = SILENCE if of_words else SILENCE_BETWEEN_TURNS
    return [(a, b, text.strip()) for a, b, text in intervals if text.strip().lower() not in silence]
