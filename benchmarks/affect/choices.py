"""The shipped model's settings against their alternatives, on training data alone."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.affect.live import INDEX, doctor_turns, posteriors
from benchmarks.measures_common import INTERVIEWS, interviews, percent, print_table
from dyadscope.training.affect import Options, acted
from dyadscope.training.affect.classes import Shape
from dyadscope.training.affect.clips import encode_speaker, read_index
from dyadscope.training.affect.head import averaged
from dyadscope.training.affect.sessions import CLASSES
from processors import encoder
from processors.affect.model import Model
from processors.affect.tracker import Reference
from streamer.stage import Chain

TRAINING_INTERVIEWS = INTERVIEWS.with_name("train")
UNSEEN_CORPUS = "emodb"
ALTERNATIVES: dict[str, dict[str, Any]] = {
    "As shipped": {},
    "No baseline": {"reference": Reference(0.0)},
    "Half of the baseline": {"reference": acted.REFERENCE._replace(share=0.5)},
    "All of the baseline": {"reference": acted.REFERENCE._replace(share=1.0)},
    "All turns count alike in the baseline": {"reference": acted.REFERENCE._replace(opening=1e6)},
    "Half-life of 2 turns": {"half_life": 2.0},
    "Half-life of 8 turns": {"half_life": 8.0},
    "One Gaussian a class": {"shape": Shape(1, 1, 1)},
    "Plain HMM, 3 states": {"shape": Shape(1, 3, 1)},
    "5 states, 2 components": {"shape": Shape(2, 5, 2)},
}


def choices(
    index: Path = INDEX,
    folder: Path = TRAINING_INTERVIEWS,
    keep_frames: Path | None = None,
) -> None:
    """Train on CREMA-D; score a quarter of its actors, EmoDB, and the training interviews."""
    network = encoder.load_encoder(encoder.DEFAULT_ENCODER, Options.layers)
    takes = [
        take
        for clips in read_index(index).values()
        for take in encode_speaker(clips, network, takes=Options.takes, cache=keep_frames)
    ]
    seen = [take for take in takes if take.clips[0].corpus != UNSEEN_CORPUS]
    held_out, *folds = acted.train_folds(seen, encoder=network.name, layers=network.wanted, seed=0)
    head = averaged([fold.head for fold in (held_out, *folds)])
    unseen = acted.Fold([take for take in takes if take.clips[0].corpus == UNSEEN_CORPUS], head)
    encoders = Chain(encoder.stages({network.name: network.wanted}))
    doctors = [doctor_turns(recording, encoders) for recording in interviews(folder)]

    rows = []
    for name, changes in ALTERNATIVES.items():
        classifier = acted.fit_classifier(folds, seed=0, **changes)
        row = [name]
        for fold in (held_out, unseen):
            figures = acted.figures([(fold, classifier)], seed=0)
            row += [f"{v:.0%}" for key, v in figures.items() if key.startswith("Three classes: b")]
        model = Model(name, "", "", head, classifier)
        leading = np.concatenate([posteriors(model, turns).argmax(axis=1) for turns in doctors])
        rows.append([*row, percent(leading == CLASSES.index("neutral"), 0)])
    columns = [f"{c}, {k}" for c in ("CREMA-D", "EmoDB") for k in ("change", "lasting")]
    print_table(["Setting", *columns, "Doctors neutral"], rows)
