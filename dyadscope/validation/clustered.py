"""The columns that every analysis sets beside the papers' own tests."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dyadscope.validation.findings import Row
from dyadscope.validation.sessions import Session
from dyadscope.validation.statistics import ALPHA, FEWEST_CLUSTERS, Estimate, holm
from streamer.event import Array


def tested(
    name: str, estimator: Callable[..., Estimate], sessions: list[Session], *columns: Array
) -> Row:
    """The estimate from the rows where all `columns` have a value, clustered in both ways.

    `sessions` gives the session that each row comes from.
    """
    known = np.isfinite(columns).all(axis=0)
    sessions = [sessions[row] for row in np.flatnonzero(known)]
    estimate = partial(estimator, *(column[known] for column in columns))
    dyads = [session.dyad for session in sessions]
    therapists = [session.entry.therapist or session.dyad for session in sessions]
    named = [session.entry.therapist for session in sessions if session.entry.therapist]
    recurs = len(set(named)) < len(named)
    by_dyad = estimate(dyads)
    return {
        "n": len(sessions),
        name: by_dyad.value,
        "low": by_dyad.low,
        "high": by_dyad.high,
        "p_dyad": by_dyad.p,
        "therapists": len(set(named)) if recurs else None,
        "p_therapist": estimate(therapists).p if recurs else None,
    }


def corrected(rows: list[Row]) -> list[Row]:
    """One family of tests with Holm's p added, and whether each passes every clustering it has."""
    dyad, therapist = (holm([row[p] for row in rows]) for p in ("p_dyad", "p_therapist"))
    return [
        row
        | {"p_dyad_holm": by_dyad, "p_therapist_holm": by_therapist}
        | {"passes": None if by_dyad is None else max(by_dyad, by_therapist or 0) < ALPHA}
        for row, by_dyad, by_therapist in zip(rows, dyad, therapist, strict=True)
    ]


def verdict(rows: list[Row], finds: str) -> str:
    """How many of the corrected tests pass. `finds` says what that means."""
    done = [row["passes"] for row in rows if row["passes"] is not None]
    if not done:
        return f"No clustered test: it needs scores from at least {FEWEST_CLUSTERS} dyads."
    said = f"{sum(done) or 'None'} of {len(done)} tests find{'s' * (sum(done) <= 1)} {finds}"
    if any(row["passes"] and row["therapists"] and row["p_therapist"] is None for row in rows):
        return f"{said}, but with so few therapists that it may be theirs alone."
    return f"{said}."


def passed(rows: list[Row], describe: Callable[[Row], str]) -> list[str]:
    """The tests that pass, the surest first."""
    passing = [row for row in rows if row["passes"]]
    return [describe(row) for row in sorted(passing, key=lambda row: row["p_dyad"])]


def closer_or_further(difference: float) -> str:
    return "closer" if difference > 0 else "further apart"
