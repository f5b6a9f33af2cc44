"""Rows that hold the same sound, which would count twice in every test on a corpus."""

from collections.abc import Mapping

from dyadscope.corpus.session import Job
from processors.store.library import was_edited


def find_copies(jobs: Mapping[int, Job]) -> dict[int, int]:
    """For each row to leave out, the row that counts in its place."""
    alike: dict[str, list[int]] = {}
    for row, job in jobs.items():
        alike.setdefault(job.content, []).append(row)
    copies: dict[int, int] = {}
    for rows in (rows for rows in alike.values() if len(rows) > 1):
        kept = min(rows, key=lambda row: _precedence(jobs[row]))
        copies |= {row: kept for row in rows if row != kept}
    return dict(sorted(copies.items()))


def _precedence(job: Job) -> tuple[bool, bool, int]:
    """Work done on a session comes first. Then the shorter name, since copying lengthens one."""
    edited = job.finished and was_edited(job.folder)
    return not edited, not job.finished, len(job.entry.path.name)
