"""The analyses in the report's order, each with its method in a few sentences."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.progress import Progress as Bars

from dyadscope.manifest import Entry
from dyadscope.validation import Options, associations, ratings, reliability
from dyadscope.validation.artificial import real_against_artificial
from dyadscope.validation.findings import Finding, Progress, Section
from dyadscope.validation.overview import overview, require_comparable
from dyadscope.validation.report import write_report
from dyadscope.validation.sessions import Direction, Session, load_session
from dyadscope.validation.shuffled import REPEATS, real_against_shuffled
from processors.store.folders import private_folder
from streamer.errors import DyadscopeError


@dataclass(frozen=True)
class Study:
    """What every analysis works from."""

    entries: list[Entry]
    sessions: list[Session]
    directions: list[Direction]
    failures: Sequence[tuple[str, str]]
    copies: Sequence[tuple[Path, Path]]
    options: Options
    out: Path


class Analysis(NamedTuple):
    title: str
    method: str
    """Formatted with the options."""
    run: Callable[[Study, Progress], list[Finding]]


ANALYSES = {
    "corpus": Analysis(
        "The corpus",
        "An exchange is a turn that responds to another person's turn.",
        lambda study, _: overview(study.sessions, study.directions, study.failures, study.copies),
    ),
    "chance": Analysis(
        "Every measure against chance",
        "A turn's z sets it against the partner's other moments in the same session. It does not "
        "show steady similarity, and shared drift raises it. Each direction's mean z is tested "
        "against zero. Synchrony and convergence are one correlation over all exchanges.",
        lambda study, _: associations.against_chance(study.directions),
    ),
    "artificial": Analysis(
        "Real against artificial dialogues (Lee, analysis I)",
        "In each of {runs} runs, every partner is replaced, and the real means are tested against "
        "the artificial ones with the paper's transforms and its one-sided t and Mann–Whitney "
        "tests. The paper's null takes a stranger of the same {match} from another session, and so "
        "also rewards sharing a room and a microphone. The other null moves the real partner's "
        "turns by a quarter to three quarters of the session. The paper's tests are unpaired, and "
        "so weak under that null; the clustered ones pair each real dialogue with its own "
        "artificial ones.",
        lambda study, progress: real_against_artificial(
            study.directions, study.options, progress=progress
        ),
    ),
    "classes": Analysis(
        "Measures by affect class (Lee, analysis II)",
        "The classes are the people in the top fifth of the positive and of the negative ratings. "
        "The paper's one-sided t and Mann–Whitney tests ask whether the positive class is closer.",
        lambda study, _: ratings.by_affect_class(study.entries, study.directions),
    ),
    "recognition": Analysis(
        "Affect recognition (Lee, analysis III)",
        "The five models of the paper's table 5 tell the same two classes apart, from all their "
        "measures and from the directional and symmetric ones alone. One couple is left out at a "
        "time, and states and mixtures are chosen among the rest. McNemar's test compares models.",
        lambda study, progress: ratings.affect_recognition(
            study.entries, seed=study.options.seed, progress=progress
        ),
    ),
    "shuffled": Analysis(
        "Real against shuffled turns (Lahiri)",
        f"Each session's turns are shuffled {REPEATS} times, keeping the order of speakers. A "
        "repeat is right if the real session has the smaller mean distance. The baselines are "
        "taken on the same embeddings; dtwd and scdc are reconstructions. CED is flattered on any "
        "recording that its model was trained on.",
        lambda study, progress: real_against_shuffled(
            study.sessions, kept=study.out / ".kept", seed=study.options.seed, progress=progress
        ),
    ),
    "correlations": Analysis(
        "Correlations with scores",
        "Pearson's r between each direction's session mean and each column of numbers, for raw "
        "values and for z. p pearson is the plain test. The correction covers one score at a time. "
        "A raw distance falls as voices grow alike, and z rises.",
        lambda study, _: associations.correlations(study.directions),
    ),
    "groups": Analysis(
        "Breakdowns by group",
        "Session means within each value of a text column. Each group is tested against the "
        "others together, and the correction covers one column at a time.",
        lambda study, _: associations.breakdowns(study.directions),
    ),
    "reliability": Analysis(
        "Split-half reliability",
        "The correlation between the first and second halves of each direction, within roles, "
        "stepped up by Spearman and Brown's formula. A score that does not agree with itself "
        "cannot correlate well with anything else. A raw value can be reliable because of the "
        "room or the voices alone. With hindsight, each half is in the other's null, which pulls "
        "the figure for z down.",
        lambda study, _: reliability.split_half(study.directions),
    ),
    "windows": Analysis(
        "Sensitivity to window size",
        "Every session is measured again from its stored words with other window sizes, and each "
        "score is correlated with the one that the settings gave. Raw PCA values move with the "
        "number of words, so compare them only at one size.",
        lambda study, progress: reliability.window_sensitivity(study.directions, progress=progress),
    ),
}


def validate_corpus(
    entries: list[Entry],
    failures: Sequence[tuple[str, str]],
    options: Options,
    out: Path,
    *,
    title: str,
    copies: Sequence[tuple[Path, Path]] = (),
) -> Path:
    """Write the report on analysed `entries` to `out`. `failures` are recordings and causes."""
    if not entries:
        raise DyadscopeError(f"No recording could be analysed. {failures[0][1]}")
    private_folder(out)
    study = load_study(entries, failures, copies, options, out)
    console = Console(stderr=True)
    with Bars(console=console, disable=not console.is_terminal) as bars:
        sections = [_section(name, study, bars) for name in ANALYSES]
    first = study.sessions[0]
    provenance = (
        f"Measures are taken {'as they are live' if first.causal else 'with hindsight'}, on "
        f"windows of {first.settings.entrainment.window_words} words. The seed is {options.seed}."
    )
    return write_report(sections, out, title=title, provenance=provenance)


def load_study(
    entries: list[Entry],
    failures: Sequence[tuple[str, str]],
    copies: Sequence[tuple[Path, Path]],
    options: Options,
    out: Path,
) -> Study:
    loaded = [load_session(entry) for entry in entries]
    sessions = [session for session, _ in loaded]
    require_comparable(sessions)
    directions = [direction for _, own in loaded for direction in own]
    return Study(entries, sessions, directions, failures, copies, options, out)


def _section(name: str, study: Study, bars: Bars) -> Section:
    title, method, run = ANALYSES[name]
    method = method.format(**vars(study.options))
    if name in study.options.skip:
        return Section(name, title, method, [], f"It was left out by --skip {name}.")
    if name != "corpus" and not study.directions:
        return Section(name, title, method, [], "No session has an exchange between two people.")
    bar = bars.add_task(title, total=None)
    try:
        findings = run(study, lambda done, total: bars.update(bar, completed=done, total=total))
    except DyadscopeError as reason:
        return Section(name, title, method, [], str(reason))
    finally:
        bars.update(bar, completed=1, total=1)
    return Section(name, title, method, [finding for finding in findings if finding.rows])
