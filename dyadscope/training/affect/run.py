"""From a manifest to a folder with a model and its card."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rich.progress import Progress, TaskID

from dyadscope.corpus import analyse_entries
from dyadscope.manifest import read_manifest
from dyadscope.settings import Settings, change
from dyadscope.training.affect import Options, acted, rated
from dyadscope.training.affect.card import Results, card
from dyadscope.training.affect.clips import (
    CLASS_OF,
    Clip,
    Take,
    encode_speaker,
    is_index,
    read_index,
)
from dyadscope.training.affect.paper import train_paper_model
from processors.affect import FILENAME
from processors.affect.model import Model, to_bytes
from processors.encoder import DEFAULT_ENCODER, load_encoder
from processors.store.folders import private_file, private_folder
from streamer.errors import DyadscopeError

CARD = "CARD.md"


def train_affect(
    manifest: Path, out: Path, settings: Settings, options: Options, progress: Progress
) -> str:
    """Train the kind of model that `manifest` has data for, save it, and return its card."""
    if (out / FILENAME).exists() and not options.overwrite:
        raise DyadscopeError(f"{out} already holds a model. Add --overwrite to replace it.")
    if (manifest / "index.csv").is_file():
        manifest /= "index.csv"
    seeds = range(options.seed, options.seed + options.seeds)
    if manifest.is_file() and is_index(manifest):
        model, results = _from_clips(manifest, out, options, seeds, progress)
    else:
        model, results = _from_ratings(manifest, out, settings, options, seeds, progress)
    text = card(model, results, seeds)
    for name, content in ((CARD, text.encode()), (FILENAME, to_bytes(model))):
        with private_file(out / name) as draft:
            draft.write_bytes(content)
    return text


def _from_clips(
    index: Path, out: Path, options: Options, seeds: Sequence[int], progress: Progress
) -> tuple[Model, Results]:
    training, test = read_index(index), read_index(index, split="test")
    _require_actors(index, training, test)
    private_folder(out)
    encoder = load_encoder(options.encoder or DEFAULT_ENCODER, options.layers)

    def encoded(speakers: dict[str, list[Clip]], takes: int, label: str) -> list[Take]:
        return [
            take
            for clips in progress.track(speakers.values(), description=label)
            for take in encode_speaker(clips, encoder, takes=takes, cache=options.keep_frames)
        ]

    takes = encoded(training, options.takes, "Encoding actors")
    test_takes = encoded(test, 1, "Encoding test actors") if test else []
    task = progress.add_task("Training", total=len(seeds) * acted.FOLDS)
    shape = acted.SHAPE._replace(states=options.states)
    models = []
    results: Results = defaultdict(list)
    for seed in seeds:
        folds = acted.train_folds(
            takes,
            encoder=encoder.name,
            layers=encoder.wanted,
            seed=seed,
            advance=lambda: progress.advance(task),
        )
        model = acted.acted_model(folds, credit=options.credit, seed=seed, shape=shape)
        models.append(model)
        held_out = acted.cross_validated(folds, seed=seed, shape=shape)
        results["Held-out training actors"].append(held_out)
        if test_takes:
            trial = acted.Fold(test_takes, acted.averaged([fold.head for fold in folds]))
            corpora = ", ".join(sorted({clip.corpus for t in test_takes for clip in t.clips}))
            results[f"Test split: {len(test)} actors in `{corpora or '.'}`"].append(
                acted.figures([(trial, model.classifier)], seed=seed)
            )
    return models[0], results


def _require_actors(
    index: Path, training: dict[str, list[Clip]], test: dict[str, list[Clip]]
) -> None:
    if shared := training.keys() & test.keys():
        raise DyadscopeError(f"{index}: {min(shared)} is in both splits. Keep each actor in one.")
    if len(training) < acted.FOLDS:
        raise DyadscopeError(f"{index} needs at least {acted.FOLDS} actors to train on.")
    for speaker, clips in (training | test).items():
        emotions = {clip.emotion for clip in clips}
        if "neutral" not in emotions or len({CLASS_OF[emotion] for emotion in emotions}) < 3:
            raise DyadscopeError(
                f"{index}: {speaker} needs a neutral, a happy and a negative clip. "
                "Add them, or leave that actor out."
            )


def _from_ratings(
    manifest: Path,
    out: Path,
    settings: Settings,
    options: Options,
    seeds: Sequence[int],
    progress: Progress,
) -> tuple[Model, Results]:
    entries = read_manifest(manifest)
    rated.require_ratings(entries)
    private_folder(out)
    # Beside the model rather than in it, so that sharing the model shares no session.
    sessions = options.sessions or out.with_name(f"{out.name}-sessions")
    settings = change(settings, ced={"enabled": False}, affect={"enabled": False})
    corpus = analyse_entries(
        entries, sessions, settings, causal=True, jobs=options.jobs, progress=True
    )
    for failure in corpus.failures:
        progress.console.print(f"Left out {failure.path}: {failure.cause}", markup=False)
    speakers = rated.usable(rated.rated_speakers(corpus.entries), rated.ENTRAINMENT)
    runs = []
    for seed in seeds:
        task = progress.add_task(f"Training with seed {seed}")

        def report(done: int, total: int, task: TaskID = task) -> None:
            progress.update(task, completed=done, total=total)

        runs.append(train_paper_model(speakers, seed=seed, progress=report))
    model = runs[0][0]
    if options.credit:
        model = replace(model, trained_on=f"{model.trained_on}, from {options.credit}")
    return model, {"Held-out couples": [figures for _, figures in runs]}
