"""From a manifest to a model and its card."""

import hashlib
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np
from rich.progress import Progress
from safetensors.torch import save

from dyadscope.manifest import Entry
from dyadscope.settings import Settings
from dyadscope.training.ced import Options
from dyadscope.training.ced.corpus import (
    BUILT_DIALOGUES,
    Example,
    Listener,
    is_for_testing,
    people_in,
    reader_pairs,
)
from dyadscope.training.ced.describe import as_markdown
from dyadscope.training.ced.fit import Trainer, can_teach
from dyadscope.training.ced.split import Peopled, apart_from, split
from processors.ced.arrays import distances
from processors.ced.baselines import Distance, smooth_l1
from processors.ced.card import CARD, WEIGHTS, Card, Figures
from processors.ced.model import Model, packed, unpacked
from processors.ced.shuffling import real_against_shuffled
from processors.encoder import Device, depth_of
from processors.store.folders import private_file, private_folder, write_text
from streamer.errors import DyadscopeError

FEWEST_EXCHANGES = 40
CHECKPOINTS = ".checkpoints"

P = TypeVar("P", bound=Peopled)


class _Unheard(NamedTuple):
    people: frozenset[str]


def train_ced(
    entries: Sequence[Entry], out: Path, settings: Settings, options: Options, progress: Progress
) -> Card:
    """Find the number of epochs on people set aside, then train that long on everyone."""
    if (out / WEIGHTS).exists() and not options.overwrite:
        raise DyadscopeError(f"{out} already holds a model. Name another folder, or --overwrite.")
    listener = _listener(settings, options)
    readers = reader_pairs(options.voices)[:BUILT_DIALOGUES] if options.voices else []
    _check(entries, options)
    private_folder(out / CHECKPOINTS)
    recorded, testing = _hear(entries, listener, progress)
    built = []
    if options.voices:
        for seed, pair in enumerate(progress.track(readers, description="Building dialogues")):
            built.append(listener.following(options.voices, pair, seed=seed))
    card = Card(
        encoder=listener.encoder,
        layers=listener.layers,
        inputs=recorded[0].talk.frames[0].shape[1],
        credit=options.credit,
        recordings=len(recorded),
        people=len({p for example in recorded for p in example.people if p.startswith("person ")}),
        exchanges=sum(len(example.talk.exchanges) for example in recorded),
        built_dialogues=len(built),
        seed=options.seed,
        epochs=options.epochs,
    )

    train = partial(_train, out=out, device=settings.ced.device, progress=progress)
    if options.patience:
        training, validation = _set_aside(recorded, options.seed)
        built_training, built_validation = split(built, seed=options.seed)
        search = train(
            "Finding when to stop",
            training + built_training,
            card,
            validation=validation + built_validation,
            patience=options.patience,
        )
        card = msgspec.structs.replace(card, epochs=search.best)
        if not testing:
            card = _with_figures(card, [Model(card, search.network)], validation, "validation")

    weights, models = [], []
    for seed in range(options.seed, options.seed + (options.seeds if testing else 1)):
        seeded = msgspec.structs.replace(card, seed=seed)
        weights.append(packed(train(f"Training, seed {seed}", recorded + built, seeded).network))
        models.append(Model(seeded, unpacked(weights[-1], inputs=card.inputs)))
    if testing:
        card = _with_figures(card, models, testing, "test")

    write_text(out / CARD, msgspec.json.format(msgspec.json.encode(card).decode()) + "\n")
    write_text(out / "card.md", as_markdown(card))
    with private_file(out / WEIGHTS) as draft:
        draft.write_bytes(save(weights[0]))
    shutil.rmtree(out / CHECKPOINTS)
    return card


def _listener(settings: Settings, options: Options) -> Listener:
    name = options.encoder
    if Path(name).expanduser().exists():  # the card must name it from any working folder
        name = str(Path(name).expanduser().resolve())
    layers = tuple(sorted(set(options.layers or (0, depth_of(name)))))
    return Listener(settings, name, layers, options.keep_frames)


def _check(entries: Sequence[Entry], options: Options) -> None:
    """Refuse what the manifest alone shows, before hours of listening."""
    if missing := [entry.path for entry in entries if not entry.path.is_file()]:
        raise DyadscopeError(f"There is no file at {missing[0]}.")
    rows = [_Unheard(people_in(entry)) for entry in entries if not is_for_testing(entry)]
    if options.patience and len(rows) > 1:
        _set_aside(rows, options.seed)


def _hear(
    entries: Sequence[Entry], listener: Listener, progress: Progress
) -> tuple[list[Example], list[Example]]:
    """The recordings to train on, and those marked `test` whose people they do not hold."""
    training: list[Example] = []
    testing: list[Example] = []
    for entry in progress.track(entries, description="Listening"):
        example = listener.recorded(entry)
        if can_teach(example.talk):
            (testing if is_for_testing(entry) else training).append(example)
        else:
            progress.console.out(f"Left out {entry.path}: it has too few exchanges.")
    if (found := sum(len(example.talk.exchanges) for example in training)) < FEWEST_EXCHANGES:
        raise DyadscopeError(
            f"Training needs at least {FEWEST_EXCHANGES} exchanges of turns outside the test rows, "
            f"and found {found}. Add recordings."
        )
    unheard = apart_from(testing, training)
    if shared := len(testing) - len(unheard):
        progress.console.out(f"Left out {shared} test row(s) with a person who is in training.")
    return training, unheard


def _set_aside(examples: list[P], seed: int) -> tuple[list[P], list[P]]:
    training, validation = split(examples, seed=seed)
    if not validation:
        raise DyadscopeError(
            "No recording can be set aside for early stopping without its people being heard in "
            "training. Add recordings of other people, or train for a fixed time with "
            "--patience 0 --epochs 5."
        )
    return training, validation


def _train(
    title: str,
    examples: Sequence[Example],
    card: Card,
    *,
    out: Path,
    device: Device,
    progress: Progress,
    validation: Sequence[Example] = (),
    patience: int = 0,
) -> Trainer:
    # Named after all that it depends on, so that only the same run resumes from it.
    name = hashlib.sha256(msgspec.json.encode((card.seed, card.epochs, patience, len(validation))))
    for example in (*examples, *validation):
        name.update(example.talk.means().tobytes())
    checkpoint = out / CHECKPOINTS / f"{name.hexdigest()[:32]}.safetensors"
    if checkpoint.is_file():
        progress.console.out(f"{title}: resuming.")
    task = progress.add_task(title, total=card.epochs)
    trainer = Trainer(examples, seed=card.seed, device=device)
    trainer.run(
        card.epochs,
        validation=[example.talk for example in validation],
        patience=patience,
        checkpoint=checkpoint,
        progress=lambda epoch, share: progress.update(task, completed=epoch - 1 + share),
    )
    progress.update(task, completed=card.epochs)
    return trainer


def _with_figures(
    card: Card, models: Sequence[Model], examples: Sequence[Example], kind: str
) -> Card:
    def figures(measure: Distance, seed: int | None) -> Figures:
        outcomes = [real_against_shuffled(example.talk, measure) for example in examples]
        accuracy, auc = np.mean([outcome[:2] for outcome in outcomes], axis=0).round(3).tolist()
        return Figures(seed=seed, accuracy=accuracy, auc=auc)

    return msgspec.structs.replace(
        card,
        held_out=kind,
        held_out_recordings=len(examples),
        trained=tuple(figures(partial(distances, model=m), m.card.seed) for m in models),
        untrained=figures(smooth_l1, None),
    )
