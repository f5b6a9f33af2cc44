"""The `train affect` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dyadscope.commands.options import Channels, Config
from dyadscope.training.affect import Options


def affect(
    manifest: Annotated[
        Path,
        Argument(
            metavar="MANIFEST",
            help="Rated sessions, or acted clips in the columns clip, speaker and emotion.",
            readable=False,
        ),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for the model and its card.")
    ] = Path("affect-model"),
    seed: Annotated[int, Option(min=0, max=2**32, help="Seeds every random draw.")] = Options.seed,
    seeds: Annotated[
        int, Option(min=1, help="Seeds to report on the card. The first one's model is kept.")
    ] = Options.seeds,
    credit: Annotated[
        str, Option(metavar="TEXT", help="Where the data comes from, for the card and the page.")
    ] = Options.credit,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model in --out.")] = False,
    config: Config = None,
    channels: Channels = False,
    sessions: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Ratings: where analysed sessions go. A second run reuses them.",
            show_default="--out with -sessions added",
        ),
    ] = None,
    jobs: Annotated[
        int, Option(min=1, help="Ratings: recordings to analyse at once.")
    ] = Options.jobs,
    encoder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Clips: a Whisper or wav2vec2-family model by hub name or folder, or a TERA file.",
            show_default="Whisper tiny",
        ),
    ] = Options.encoder,
    layer: Annotated[
        list[int] | None,
        Option(
            min=0, help="Clips: an encoder layer to read. May be repeated.", show_default="2, 3"
        ),
    ] = None,
    takes: Annotated[
        int, Option(min=1, help="Clips: each is heard as it is, then through simulated channels.")
    ] = Options.takes,
    states: Annotated[
        int,
        Option(min=1, max=7, help="Clips: states in each chain. 1 makes each class one Gaussian."),
    ] = Options.states,
    keep_frames: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Clips: keep the embeddings here, to resume from. They reveal voices and words.",
        ),
    ] = None,
) -> None:
    """Train an affect model: the paper's from rated sessions, or the shipped kind from clips."""
    from rich.console import Console
    from rich.progress import Progress

    from dyadscope.settings import load_settings
    from dyadscope.training.affect.run import train_affect

    settings = load_settings(config, channels=channels)
    options = Options(
        seed=seed,
        seeds=seeds,
        credit=credit,
        overwrite=overwrite,
        encoder=str(Path(encoder).absolute()) if encoder and Path(encoder).exists() else encoder,
        layers=tuple(layer or Options.layers),
        takes=takes,
        states=states,
        keep_frames=keep_frames and keep_frames.expanduser(),
        sessions=sessions and sessions.expanduser(),
        jobs=jobs,
    )
    out = out.expanduser().absolute()
    with Progress(console=Console(stderr=True)) as progress:
        card = train_affect(manifest.expanduser(), out, settings, options, progress)
    print(card)
    print(f"Saved: {out}")
