"""Lee's analyses II and III, on the people rated most positive and most negative."""

from collections import defaultdict

import numpy as np

from dyadscope.manifest import Entry
from dyadscope.training.affect.rated import (
    is_rated_with,
    rated_speakers,
    require_ratings,
    top_fifths,
)
from dyadscope.validation.affect import analysis_three
from dyadscope.validation.clustered import closer_or_further, corrected, passed, tested, verdict
from dyadscope.validation.findings import Finding, Plot, Progress, Row, UnsupportedError
from dyadscope.validation.lee import closer_p_values
from dyadscope.validation.sessions import PCA, Direction, closeness, scores
from dyadscope.validation.statistics import clustered_difference
from processors.entrainment.cues import known_mean
from streamer.event import Array

FEWEST_IN_CLASS = 3


def by_affect_class(entries: list[Entry], directions: list[Direction]) -> list[Finding]:
    require_ratings(entries)
    classes = {(entry.folder, person.role): label for entry, person, label in top_fifths(entries)}
    replies = defaultdict(list)
    for d in directions:
        person, partner = d.session.people.get(d.speaker), d.session.people.get(d.partner)
        if person and is_rated_with(d.session.entry, person, partner):
            replies[d.session.folder, person.role].append(d)
    people = [who for who in replies if who in classes]
    positive = np.array([classes[who] == "positive" for who in people], dtype=bool)
    if min(positive.sum(), (~positive).sum()) < FEWEST_IN_CLASS:
        raise UnsupportedError(
            f"Each class needs {FEWEST_IN_CLASS} people with a settled role, and the top fifths "
            f"hold {positive.sum()} positive and {(~positive).sum()} negative."
        )
    rows = corrected(
        [_compare([replies[who] for who in people], positive, measure) for measure in PCA]
    )
    title = "How much closer the positive class is than the negative, in standard deviations"
    points = passed(
        rows, lambda r: f"{r['measure']}: {closer_or_further(r['closer_by'])} in the positive class"
    )
    said = verdict(rows, "a difference between the classes")
    return [Finding("classes", rows, [Plot(title, "closer_by", "measure")], said, points)]


def affect_recognition(entries: list[Entry], *, seed: int, progress: Progress) -> list[Finding]:
    require_ratings(entries)
    tables = analysis_three(rated_speakers(entries), seed=seed, progress=progress)
    accuracy = tables["affect_accuracy"]
    plot = Plot("Share of held-out people classed rightly", "accuracy", "model", "measures", 0.5)
    said = ", ".join(
        f"{r['model']} {r['accuracy']:.0%}" for r in accuracy if r["measures"] == "all"
    )
    return [
        Finding("recognition", accuracy, [plot], f"Accuracy, where chance is 50%: {said}."),
        Finding("recognition-mcnemar", tables["affect_comparisons"]),
        Finding("recognition-predictions", tables["affect_predictions"]),
    ]


def _compare(people: list[list[Direction]], positive: Array, measure: str) -> Row:
    """Someone who replies to two partners is still one person."""
    values = np.concatenate([known_mean(scores(own, measure, "value")[:, None]) for own in people])
    known = np.isfinite(values)
    first, second = values[known & positive], values[known & ~positive]
    row = dict.fromkeys(("positive_mean", "negative_mean", "p_t", "p_mann_whitney"))
    standard = np.full(len(values), np.nan)
    if min(len(first), len(second)) >= FEWEST_IN_CLASS:
        figures = (first.mean(), second.mean(), *closer_p_values(measure, first, second))
        row = dict(zip(row, map(float, figures), strict=True))
        standard = closeness(measure) * values / np.nanstd(values, ddof=1)
    sessions = [own[0].session for own in people]
    difference = tested("closer_by", clustered_difference, sessions, standard, positive)
    return {"measure": measure} | row | difference
