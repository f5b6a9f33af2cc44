"""The card that is saved beside an affect model."""

from collections.abc import Sequence
from importlib.metadata import version

from processors.affect.cues import VoiceCues
from processors.affect.model import Model

Results = dict[str, list[dict[str, float]]]
"""By the data that they were taken on, the figures of each seed."""

ACTED = """\
Sessions are assembled from one actor's clips, and scored eight turns after an opening of 4 to 12.
Held-out actors chose each network's stopping epoch, and share scripts and studios with the others,
so they flatter the model. A test split chooses nothing.

## Limits

- It learnt acted emotion. What a voice sounds like is not what a person feels, and no one has
  checked it against ratings of real conversations.
- A speaker who opens in a mood and then calms down may be read as moving the other way.
- It has not been checked on ages, accents or languages that its clips lack.
- It observes no entrainment.
"""
RATED = """\
Figures come from fivefold validation by couple. The same folds chose the model's size, forgetting
and calibration, so they flatter it; `dyadscope validate` gives the unbiased, nested figure.

## Limits

- It knows only the two extremes of the ratings, so it has no neutral class.
- A rating covers a whole session. The turn-by-turn line was never checked against rated turns.
- It holds for sessions recorded like its own, and measured with the same entrainment settings.
"""


def card(model: Model, results: Results, seeds: Sequence[int]) -> str:
    observer, classifier = model.observer, model.classifier
    first = next(iter(classifier.models.values()))
    components, chains, states, cues = first.contributions.shape
    if acted := isinstance(observer, VoiceCues):
        numbers = " and ".join(map(str, observer.layers))
        layers = f"layers {numbers}" if len(observer.layers) > 1 else f"layer {numbers}"
        observes = f"{cues} emotion scores a turn, from {layers} of `{observer.encoder}`"
    else:
        observes = f"the {cues} PCA entrainment measures"
    lines = [
        f"# {model.name}",
        "",
        f"Made by `dyadscope train affect` {version('dyadscope')}, with seed {seeds[0]}.",
        "",
        f"- **Trained on** {model.trained_on}.",
        f"- **Observes** {observes}.",
        f"- **Classes:** {', '.join(classifier.models)}. Each has a factorial HMM "
        f"(chains: {chains}, states: {states}, mixture components: {components}).",
        f"- **Relative to** {model.relative_to}.",
        f"- **Forgetting:** evidence counts half after {classifier.half_life:g} turns.",
    ]
    for data, by_seed in results.items():
        lines += ["", f"## {data}", "", _row("Figure", [f"Seed {seed}" for seed in seeds])]
        lines.append(_row("---", ["---:"] * len(seeds)))
        lines += [_row(name, [f"{run[name]:.3f}" for run in by_seed]) for name in by_seed[0]]
    closing = "- It is not for grading a clinician or judging anyone's safety.\n"
    return "\n".join([*lines, "", (ACTED if acted else RATED) + closing])


def _row(name: str, cells: Sequence[str]) -> str:
    return f"| {' | '.join([name, *cells])} |"
