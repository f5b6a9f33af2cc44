"""A corpus from its entries to its sessions, with each person's voice found."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from dyadscope import wiring
from dyadscope.corpus import alignment
from dyadscope.corpus.copies import copy_notice, find_copies
from dyadscope.corpus.pooling import pool_axes
from dyadscope.corpus.progress import Progress
from dyadscope.corpus.roles import as_now_named, settle_roles
from dyadscope.corpus.session import Job, Planner, superseded_notice
from dyadscope.corpus.workers import Workers, attempt
from dyadscope.manifest import Entry
from dyadscope.settings import Settings, change
from processors.store.database import SessionStore
from processors.store.library import describe
from streamer.errors import DyadscopeError
from streamer.settings import MAX_VOICES


class Failure(NamedTuple):
    path: Path
    cause: str


class Corpus(NamedTuple):
    entries: list[Entry]
    """Those that worked, in order, with `folder` set and each settled person's `speaker`."""
    failures: list[Failure]
    copies: Sequence[tuple[Path, Path]] = ()
    """Each recording that was left out for repeating another, with that other."""


def analyse_entries(
    entries: Sequence[Entry],
    out: Path,
    settings: Settings,
    *,
    causal: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> Corpus:
    """Analyse into `out` whatever is not there yet. An entry with a `folder` is taken as it is."""
    rows = dict(enumerate(entries))
    causes = {
        row: problem
        for row, entry in rows.items()
        if entry.folder and (problem := describe(entry.folder).problem)
    }
    planned = _plan(rows, out, without_guessed_names(settings), causal, causes)
    earlier = {folder for job in planned.values() for folder in job.supersedes}
    repeated = find_copies({r: planned.get(r, e) for r, e in rows.items() if r not in causes})
    copies = [(rows[row].path, rows[kept].path) for row, kept in repeated.items()]
    for row in repeated:
        del rows[row]
        planned.pop(row, None)
    waiting = {row: job for row, job in planned.items() if not job.finished}
    meter = Progress({row: job.seconds for row, job in waiting.items()}, shown=progress)
    meter.say(f"{len(waiting)} of {len(rows)} recordings to analyse.")
    if any(_therapist_may_be_silent(job.entry) for job in planned.values()):
        meter.say(
            "The manifest has columns for a therapist and two others, so three voices are told "
            "apart. If the therapist does not speak, that invents a voice: give only the id, in a "
            "column named `therapist`, and run again."
        )
    used = {job.folder.resolve() for job in planned.values()}
    used |= {entry.folder.resolve() for entry in rows.values() if entry.folder}
    for folder in sorted(earlier) if waiting else ():
        if folder.resolve() not in used:
            meter.say(superseded_notice(folder))
    done = {row: replace(j.entry, folder=j.folder) for row, j in planned.items() if j.finished}
    with Workers(jobs=jobs, scheduler=scheduler) as workers:
        for row, result in workers.run({row: job.run for row, job in waiting.items()}):
            if isinstance(result, DyadscopeError):
                causes[row] = str(result)
                meter.done(row, f"{rows[row].path.name} failed")
            else:
                done[row] = replace(rows[row], folder=result)
                meter.done(row, result.name)
        order = sorted(done)
        settled = settle_roles([done[row] for row in order], workers)
        if settings.entrainment.global_axes == "person":
            meter.say("Taking each person's global axes from all of their sessions.")
            pool_axes(settled, workers)
    for copy, kept in copies:  # last, or a long run's progress would scroll them away
        meter.say(copy_notice(copy, kept))
    rows |= {r: as_now_named(e) for r, e in rows.items() if e.folder and r not in causes}
    rows.update(zip(order, settled, strict=True))
    return Corpus(
        [entry for row, entry in rows.items() if row not in causes],
        [Failure(rows[row].path, cause) for row, cause in sorted(causes.items())],
        copies,
    )


def keeping_older_sessions(entries: Sequence[Entry], out: Path) -> list[Entry]:
    """Rows to plan afresh, but for sessions in `out` that this version could not make again."""

    def is_kept(folder: Path | None) -> bool:
        if folder and folder.parent.resolve() == out.resolve():
            with suppress(DyadscopeError), SessionStore(folder) as store:
                return store.started.version != version("dyadscope")
        return False

    return [entry if is_kept(entry.folder) else replace(entry, folder=None) for entry in entries]


def without_guessed_names(settings: Settings) -> Settings:
    """Across a corpus, who speaks first says nothing about who is who, or who the pair is."""
    hearing = settings.hearing
    voices = len(settings.session.names) or (MAX_VOICES if hearing.pair else 0)
    if hearing.channels or len(hearing.enrolment) >= voices - 1:
        return settings
    return change(settings, session={"names": ()}, hearing={"pair": None})


def _therapist_may_be_silent(entry: Entry) -> bool:
    """Listed as a third person, with nothing to show that they are heard."""
    return (
        len(entry.people) == 3
        and not (entry.turns or entry.transcript)
        and any(
            entry.is_therapist(p) and p.speaks_at is None and not (p.clip or p.channel or p.path)
            for p in entry.people
        )
    )


def _plan(
    rows: dict[int, Entry], out: Path, settings: Settings, causal: bool, causes: dict[int, str]
) -> dict[int, Job]:
    new = {row: entry for row, entry in rows.items() if not entry.folder}
    if new:
        wiring.model_files(settings)  # a model that is missing is no one recording's fault
    if any(entry.transcript for entry in new.values()):
        alignment.model_files()
    planner, planned = Planner(out, settings, causal=causal), {}
    for row, entry in new.items():
        job = attempt(partial(planner.plan, entry))
        if isinstance(job, DyadscopeError):
            causes[row] = str(job)
        else:
            planned[row] = job
    return planned
