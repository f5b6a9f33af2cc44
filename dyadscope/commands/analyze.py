"""The `analyze` command."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dyadscope.commands.export import Formats
from dyadscope.commands.options import (
    Call,
    Channels,
    Config,
    Enrol,
    Out,
    Pair,
    Speakers,
    sessions_folder,
)
from streamer.errors import DyadscopeError

if TYPE_CHECKING:
    from dyadscope.corpus import Corpus
    from dyadscope.corpus.session import Job

Inputs = Annotated[
    list[Path],
    Argument(
        metavar="FILE|FOLDER|MANIFEST.csv ...",
        help="One recording gives a session. Anything more also gives corpus tables.",
        readable=False,
    ),
]
Turns = Annotated[
    Path | None,
    Option(metavar="FILE", help="Who speaks when: RTTM, TextGrid, ELAN, CSV, WebVTT or SRT."),
]
Words = Annotated[
    Path | None, Option(metavar="FILE", help="Word times: TextGrid, CTM, CSV or WhisperX JSON.")
]
Transcript = Annotated[
    Path | None, Option(metavar="FILE", help='Untimed "Name: words" lines, in English, to align.')
]
Causal = Annotated[
    bool, Option("--causal", help="Use only the past, and so give the live numbers.")
]
Jobs = Annotated[int, Option(metavar="N", min=1, help="Analyse this many recordings at once.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster that shares your files.")
]


def analyze(
    inputs: Inputs,
    config: Config = None,
    speakers: Speakers = None,
    channels: Channels = False,
    call: Call = False,
    pair: Pair = None,
    enrol: Enrol = None,
    out: Out = None,
    turns: Turns = None,
    words: Words = None,
    transcript: Transcript = None,
    causal: Causal = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    formats: Formats = None,
) -> None:
    """Analyse recordings without the dashboard. A rerun skips those that are done."""
    from msgspec.structs import replace

    from dyadscope.corpus import analyse_entries, find_entries
    from dyadscope.corpus.discovery import is_recording
    from dyadscope.corpus.roles import store_named_roles
    from dyadscope.corpus.run import keeping_older_sessions, without_guessed_names
    from dyadscope.corpus.session import Planner
    from dyadscope.settings import load_settings

    settings = load_settings(
        config, speakers=speakers, channels=channels, call=call, pair=pair, enrol=enrol
    )
    out, entries = sessions_folder(out), find_entries(inputs)
    if len(inputs) == 1 and is_recording(inputs[0]):
        entry = replace(entries[0], turns=turns, words=words, transcript=transcript)
        job = Planner(out, settings, causal=causal).plan(entry)
        return _one_recording(job, scheduler, formats or ())
    if turns or words or transcript:
        raise DyadscopeError(
            "--turns, --words and --transcript describe one recording. For a corpus, name each "
            "recording's files in a manifest's columns of the same names."
        )
    if without_guessed_names(settings) != settings:
        _say("In a corpus, --speakers only counts the voices: roles need evidence in a manifest.")
        if settings.hearing.pair:
            _say("Every pair is therefore measured. Pick yours by its roles in the tables.")
    entries = keeping_older_sessions(entries, out)
    kept = {entry.folder for entry in entries if entry.folder}
    if kept:
        _say(
            f"{len(kept)} session(s) of another version are kept, whatever the settings or rows "
            "now say. To analyse afresh, name the recordings, your own manifest or another --out."
        )
    corpus = analyse_entries(
        entries, out, settings, causal=causal, jobs=jobs, scheduler=scheduler, progress=True
    )
    for entry in corpus.entries:
        if entry.folder in kept:
            store_named_roles(entry)
    _finish_corpus(corpus, out, formats or ())


def _one_recording(job: "Job", scheduler: str | None, formats: Sequence[str]) -> None:
    from dyadscope.corpus.session import superseded_notice
    from dyadscope.corpus.workers import Workers
    from dyadscope.files import write_files
    from processors.store.database import SessionStore
    from processors.store.provenance import quality, too_few_voices

    if job.finished:
        _say("This recording was analysed before with these settings, so that session is kept.")
    for earlier in job.supersedes:
        _say(superseded_notice(earlier))
    with Workers(scheduler=scheduler) as workers:
        ((_, folder),) = workers.run({0: job.run}) if scheduler else [(0, job.run())]
    if isinstance(folder, DyadscopeError):
        raise folder
    if job.finished or formats:
        write_files(folder, folder, formats)
    with SessionStore(folder) as store:
        found, too_few = quality(store), too_few_voices(store)
    if found.damage:
        _say(found.damage)
    if too_few:
        _say(too_few)
    elif found.problems:
        _say(f"Read the figures with care: {', '.join(found.problems)}.")
    print(f"Saved: {folder}")


def _finish_corpus(corpus: "Corpus", out: Path, formats: Sequence[str]) -> None:
    from dyadscope.corpus.tables import write_tables
    from dyadscope.files import write_files
    from dyadscope.manifest import WRITTEN

    if not corpus.entries and (out / WRITTEN).is_file():  # as when a drive is not plugged in
        _list_failures(corpus)
        raise DyadscopeError(f"Every recording failed, so the tables in {out} were not replaced.")
    for entry in corpus.entries if formats else ():
        assert entry.folder
        write_files(entry.folder, entry.folder, formats)
    folder = write_tables(corpus, out, formats)
    if doubtful := sum(any(p.speaker is None for p in entry.people) for entry in corpus.entries):
        _say(
            f"Who is who is doubtful in {doubtful} session(s); see doubtful.csv. Add evidence to "
            f'the manifest, or name the speakers in `dyadscope serve --out "{out}"`, and run again.'
        )
    _warn_of_quality(corpus)
    _list_failures(corpus)
    print(f"Saved: {folder}")
    if corpus.failures:
        total = len(corpus.entries) + len(corpus.failures)
        raise DyadscopeError(f"{len(corpus.failures)} of {total} recordings failed; see above.")


def _list_failures(corpus: "Corpus") -> None:
    for path, cause in corpus.failures:
        _say(f"Failed: {cause if str(path) in cause else f'{path}: {cause}'}")


def _warn_of_quality(corpus: "Corpus") -> None:
    from processors.store.database import SessionStore
    from processors.store.provenance import NAME_BOTH, quality, too_few_voices

    poor, total, advised = 0, len(corpus.entries), False
    for entry in corpus.entries:
        assert entry.folder
        with SessionStore(entry.folder) as store:
            found, too_few = quality(store), too_few_voices(store, remedy=not advised)
        advised |= NAME_BOTH in (too_few or "")
        poor += bool(found.problems)
        for loss in filter(None, (found.damage, too_few)):
            _say(f"{entry.path}: {loss}")
    if poor:
        _say(f"Read {poor} of {total} sessions with care; see quality in sessions.csv.")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
