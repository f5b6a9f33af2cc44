"""How far found spans are from the reference."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from benchmarks.hearing.systems import Span

COLLAR = 0.25
"""Seconds left unscored on each side of a reference boundary, as NIST counts it."""


def word_error(tool: Path, pairs: Sequence[tuple[Path, list[Span]]]) -> str:
    *each, silence, error = word_scores(tool, pairs)
    return f"word error {error:.2f}% (worst {max(each):.1f}%), silence labelled {silence:.1f}%"


def word_scores(tool: Path, pairs: Sequence[tuple[Path, list[Span]]]) -> list[float]:
    """The data set's own scorer, on pairs of a words file and the spans found for it.

    In percent: each pair's word error, then the silence labelled and the word error of all.
    """
    with tempfile.TemporaryDirectory() as folder:
        arguments = []
        for number, (words, spans) in enumerate(pairs):
            rttm = Path(folder) / f"{number}.rttm"
            lines = [f"SPEAKER x 1 {a:.3f} {b - a:.3f} <NA> <NA> {who}\n" for a, b, who in spans]
            rttm.write_text("".join(lines), encoding="utf-8")
            arguments += [words, rttm]
        printed = subprocess.check_output([sys.executable, tool, *arguments], text=True)
    return [float(line.split("\t")[1]) for line in printed.splitlines()]


def diarization_error(pairs: Sequence[tuple[list[Span], list[Span]]]) -> str:
    """DER with overlap scored, over pairs of reference and found spans."""
    metric = DiarizationErrorRate(collar=2 * COLLAR)
    each = [
        metric(annotation(reference), annotation(found), uem=_whole(reference + found))
        for reference, found in pairs
    ]
    parts = ", ".join(
        f"{name} {metric[name] / metric['total']:.1%}"
        for name in ("missed detection", "false alarm", "confusion")
    )
    return f"DER {abs(metric):.2%} (worst {max(each):.1%}; {parts})"


def pairings(reference: list[Span], found: list[Span], *, every: float) -> list[dict[str, str]]:
    """For each part of a recording, which label goes best with which reference speaker."""
    ours, theirs = annotation(found), annotation(reference)
    parts = range(round(max(end for _, end, _ in reference) / every))
    return [
        DiarizationErrorRate().optimal_mapping(
            theirs, ours, uem=Timeline([Segment(n * every, (n + 1) * every)])
        )
        for n in parts
    ]


def first_is_first(reference: list[Span], found: list[Span]) -> bool:
    """Whether whoever speaks first mostly has the first label, as `--speakers` assumes."""
    theirs = annotation(reference).label_timeline(min(reference)[2]).support()
    return bool(found) and annotation(found).crop(theirs).argmax() == min(s[2] for s in found)


def annotation(spans: list[Span]) -> Annotation:
    result = Annotation()
    for number, (start, end, speaker) in enumerate(spans):
        result[Segment(start, end), number] = speaker
    return result


def _whole(spans: list[Span]) -> Timeline:
    return Timeline([Segment(0, max(end for _, end, _ in spans))])
