"""The `train` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from dyadscope.commands.options import Channels, Config
from dyadscope.commands.train_affect import affect
from dyadscope.training.ced import Options

train = Typer(help="Train a model on your own recordings.", no_args_is_help=True)
train.command()(affect)


@train.command()
def ced(
    manifest: Annotated[
        Path,
        Argument(metavar="MANIFEST", help="A manifest or a folder of recordings.", readable=False),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for the model and its card.")
    ] = Path("ced-model"),
    config: Config = None,
    channels: Channels = False,
    encoder: Annotated[
        str,
        Option(
            metavar="NAME",
            help="A Whisper or wav2vec2-family model by hub name or folder, or a TERA .ckpt.",
        ),
    ] = Options.encoder,
    layer: Annotated[
        list[int] | None,
        Option(
            min=0, help="An encoder layer to read. May be repeated.", show_default="first, last"
        ),
    ] = None,
    voices: Annotated[
        Path | None,
        Option(metavar="DIR", help="Read speech, to build dialogues in which one voice follows."),
    ] = None,
    epochs: Annotated[int, Option(min=1, help="The most passes over the data.")] = Options.epochs,
    patience: Annotated[
        int,
        Option(min=0, help="Stop after this many epochs with no gain. 0 sets nothing aside."),
    ] = Options.patience,
    seed: Annotated[int, Option(min=0, max=2**32, help="Seeds every random draw.")] = Options.seed,
    seeds: Annotated[
        int, Option(min=1, help="Seeds to score on the test rows. The first one's model is kept.")
    ] = Options.seeds,
    credit: Annotated[
        str, Option(metavar="TEXT", help="Where the data comes from, for the card.")
    ] = Options.credit,
    keep_frames: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Keep the embeddings here for the next run. They reveal voices and words.",
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model in --out.")] = False,
) -> None:
    """Train the contextual entrainment distance. Run it again to resume."""
    from rich.console import Console
    from rich.progress import Progress

    from dyadscope.corpus import find_entries
    from dyadscope.corpus.copies import copy_notice, find_copies
    from dyadscope.settings import load_settings
    from dyadscope.training.ced.describe import verdict
    from dyadscope.training.ced.run import train_ced

    settings = load_settings(config, channels=channels)
    options = Options(
        encoder=encoder,
        layers=tuple(layer or ()),
        voices=voices,
        epochs=epochs,
        patience=patience,
        seed=seed,
        seeds=seeds,
        credit=credit,
        keep_frames=keep_frames,
        overwrite=overwrite,
    )
    entries = find_entries([manifest])
    out = out.expanduser().absolute()
    with Progress(console=Console(stderr=True)) as progress:
        # A copy would pass for new people, and could be held out while its original is trained on.
        copies = find_copies(dict(enumerate(entries)))
        for copy, kept in copies.items():
            progress.console.out(copy_notice(entries[copy].path, entries[kept].path))
        entries = [entry for row, entry in enumerate(entries) if row not in copies]
        card = train_ced(entries, out, settings, options, progress)
    print(verdict(card))
    print(f"Saved: {out}")
