"""The shipped model's settings against their alternatives, on training data alone."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from scipy.special import logsumexp
from scipy.stats import mannwhitneyu
from typer import Option

from benchmarks.affect.live import INDEX, doctor_turns, posteriors
from benchmarks.measures_common import INTERVIEWS, interviews, percent, print_table
from dyadscope.training.affect import Options, acted
from dyadscope.training.affect.classes import Shape, balanced_accuracy, log_loss
from dyadscope.training.affect.clips import CLASS_OF, Take, encode_speaker, read_index
from dyadscope.training.affect.head import averaged
from dyadscope.training.affect.sessions import CLASSES
from processors import encoder
from processors.affect.model import Model
from processors.affect.tracker import Classifier, Reference
from streamer.stage import Chain

TRAINING_INTERVIEWS = INTERVIEWS.with_name("train")
TRIALS = ("Held-out actors", "Other channels", "To EmoDB", "From EmoDB")
ALTERNATIVES: dict[str, dict[str, Any]] = {
    "As chosen": {},
    "No baseline": {"reference": Reference(0.0)},
    "Half of the baseline": {"reference": acted.REFERENCE._replace(share=0.5)},
    "All of the baseline": {"reference": acted.REFERENCE._replace(share=1.0)},
    "All turns count alike in the baseline": {"reference": acted.REFERENCE._replace(opening=1e6)},
    "Half-life of 2 turns": {"half_life": 2.0},
    "Half-life of 8 turns": {"half_life": 8.0},
    "States not shrunk": {"shrink_to": 1.0},
    "One Gaussian a class": {"shape": Shape(1, 1, 1)},
    "Plain HMM, 3 states": {"shape": Shape(1, 3, 1)},
    "5 states, 2 components": {"shape": Shape(2, 5, 2)},
}


def choices(
    index: Path = INDEX,
    folder: Path = TRAINING_INTERVIEWS,
    keep_frames: Path | None = None,
    layer: Annotated[list[int] | None, Option(help="May be repeated.")] = None,
    takes: int = Options.takes,
) -> None:
    """From CREMA-D to its held-out actors and to EmoDB, from EmoDB back, and on the doctors."""
    network = encoder.load_encoder(encoder.DEFAULT_ENCODER, layer or Options.layers)
    heard = [
        take
        for clips in read_index(index).values()
        for take in encode_speaker(clips, network, takes=takes, cache=keep_frames)
    ]
    cremad, emodb = ([t for t in heard if t.clips[0].corpus == c] for c in ("cremad", "emodb"))
    (held_out, *english), german = (
        acted.train_folds(corpus, encoder=network.name, layers=network.wanted, seed=0)
        for corpus in (cremad, emodb)
    )
    head = averaged([fold.head for fold in (held_out, *english)])
    trials = [
        held_out._replace(takes=[take for take in held_out.takes if take.number == 0]),
        held_out._replace(takes=[take for take in held_out.takes if take.number > 0]),
        acted.Fold(emodb, head),
        acted.Fold([t for t in cremad if t.number == 0], averaged([f.head for f in german])),
    ]
    aucs = map(_auc, trials, (cremad, cremad, cremad, emodb))
    print_table(["Single clips", *TRIALS], [["AUC", *(f"{auc:.3f}" for auc in aucs)]])

    encoders = Chain(encoder.stages({network.name: network.wanted}))
    doctors = [doctor_turns(recording, encoders) for recording in interviews(folder)]
    rows = []
    for name, changes in ALTERNATIVES.items():
        there, back = (acted.fit_classifier(f, seed=0, **changes) for f in (english, german))
        figures = np.array([*map(_figures, trials, (there, there, there, back))])
        loss, _, lasting = figures.mean(axis=0)
        model = Model(name, "", "", head, there)
        leading = np.concatenate([posteriors(model, turns).argmax(axis=1) for turns in doctors])
        shares = [f"{share:.0%}" for share in (*figures[:, 1], lasting)]
        rows.append([name, f"{loss:.3f}", *shares, percent(leading == CLASSES.index("neutral"), 0)])
    print_table(["Setting", "Log loss", *TRIALS, "Lasting", "Doctors neutral"], rows)


def _auc(fold: acted.Fold, trained_on: list[Take]) -> float:
    """How often a happy clip outscores a negative one, each less its actor's neutral mean."""
    moods = sorted({clip.emotion for take in trained_on for clip in take.clips} - {"neutral"})
    happy = moods.index("happy")
    labels, relative = [], []
    for take in fold.takes:
        labels.append(own := np.array([CLASS_OF[clip.emotion] for clip in take.clips]))
        cues = np.array([fold.head.of_frames(frames) for frames in take.frames])
        relative.append(cues - cues[own == "neutral"].mean(axis=0))
    cues = np.concatenate(relative)
    valence = cues[:, happy] - logsumexp(np.delete(cues, happy, axis=1), axis=1)
    positive, negative = (valence[np.concatenate(labels) == c] for c in ("positive", "negative"))
    return mannwhitneyu(positive, negative).statistic / (len(positive) * len(negative))


def _figures(fold: acted.Fold, classifier: Classifier) -> tuple[float, float, float]:
    """Positive against negative's log loss and accuracy, then the accuracy on lasting moods."""
    generator, trial = np.random.default_rng(0), [(fold, classifier)]
    pole, between = acted.polar(*acted.outcomes(trial, generator, lasting=False))
    labels, lasting = acted.outcomes(trial, generator, lasting=True)
    return (
        log_loss(pole, between),
        balanced_accuracy(pole, between.argmax(axis=1)),
        balanced_accuracy(labels, lasting.argmax(axis=1)),
    )
