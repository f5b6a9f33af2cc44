"""The `validate` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dyadscope.commands.options import Channels, Config, Out, sessions_folder
from dyadscope.validation import Match, Options


class Skippable(StrEnum):
    """The analyses that can take long."""

    artificial = "artificial"
    recognition = "recognition"
    shuffled = "shuffled"
    windows = "windows"


def validate(
    manifest: Annotated[
        Path,
        Argument(
            metavar="MANIFEST",
            help="A manifest, a folder of recordings, or the folder that `analyze` wrote.",
            readable=False,
        ),
    ],
    config: Config = None,
    channels: Channels = False,
    out: Out = None,
    jobs: Annotated[int, Option(min=1, help="Recordings to analyse at once.")] = 1,
    match: Annotated[
        Match, Option(help="What a stranger shares with the partner whom they replace.")
    ] = Options.match,
    runs: Annotated[
        int, Option(min=1, max=100_000, help="Runs of artificial dialogues.")
    ] = Options.runs,
    seed: Annotated[int, Option(min=0, help="Seeds every random draw.")] = Options.seed,
    skip: Annotated[
        list[Skippable] | None, Option(help="An analysis to leave out. May be repeated.")
    ] = None,
) -> None:
    """Run both papers' experiments on a corpus, and write a report."""
    from dyadscope.corpus import analyse_entries, find_entries
    from dyadscope.corpus.tables import write_tables
    from dyadscope.manifest import WRITTEN
    from dyadscope.settings import load_settings
    from dyadscope.validation.analyses import validate_corpus

    settings = load_settings(config, channels=channels)
    entries = find_entries([manifest])
    analysed = manifest.is_dir() and all(entry.folder for entry in entries)
    out = sessions_folder(out or (manifest if analysed else None))
    corpus = analyse_entries(entries, out, settings, jobs=jobs, progress=True)
    if corpus.entries and not all(e.folder for e in entries) and not (out / WRITTEN).exists():
        write_tables(corpus, out)  # so that `out` stands for this corpus, as after `analyze`
    report = validate_corpus(
        corpus.entries,
        [(str(failure.path), failure.cause) for failure in corpus.failures],
        Options(match=match, runs=runs, seed=seed, skip=tuple(skip or ())),
        out / "validation",
        title=manifest.resolve().name,
        copies=corpus.copies,
    )
    print(f"Saved: {report}")
