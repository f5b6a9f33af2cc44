"""Lahiri's test: whether CED and its baselines tell a real session from a shuffled one."""

import hashlib
from pathlib import Path

import msgspec
import numpy as np

from dyadscope.corpus.inputs import reopen_inputs
from dyadscope.offline import run_stages
from dyadscope.validation.clustered import corrected, tested
from dyadscope.validation.findings import Finding, Plot, Progress, Row, UnsupportedError
from dyadscope.validation.sessions import Session
from dyadscope.validation.statistics import clustered_mean
from processors import ced, encoder
from processors.ced import shuffling
from processors.ced.conversation import Conversation
from processors.ced.model import load_model
from processors.events import TurnFrames
from processors.store.folders import private_file, private_folder
from streamer import hearing
from streamer.errors import DyadscopeError
from streamer.event import Array
from streamer.models import sha256

REPEATS = 30
FEWEST_EXCHANGES = 6

Outcomes = dict[str, dict[str, float]]
"""By measure: the share of repeats that the real session wins, its AUC, and the mean distances."""


def real_against_shuffled(
    sessions: list[Session], *, kept: Path, seed: int, progress: Progress
) -> list[Finding]:
    """Encoding is slow, so each session's outcomes are stored in `kept` and used again."""
    if not sessions[0].settings.ced.enabled:
        raise UnsupportedError("CED was switched off when these sessions were analysed.")
    outcomes, problems = {}, []
    for done, session in enumerate(sessions, 1):
        try:
            outcomes[session] = _kept_outcomes(session, kept, seed)
        except DyadscopeError as error:
            problems.append({"session": session.folder.name, "cause": str(error)})
        progress(done, len(sessions))
    if not outcomes:
        raise UnsupportedError(f"No recording could be used. {problems[0]['cause']}")

    measures = list(next(iter(outcomes.values())))
    rows = corrected([_accuracy(outcomes, measure) for measure in measures])
    differences = corrected([_lead(outcomes, measure) for measure in measures if measure != "ced"])
    each = [
        {"session": session.folder.name, "measure": measure} | figures
        for session, by_measure in outcomes.items()
        for measure, figures in by_measure.items()
    ]
    said = ", ".join(f"{row['measure']} {row['accuracy']:.0%}" for row in rows)
    plot = Plot(
        "Share of repeats in which the real session is closer", "accuracy", "measure", None, 0.5
    )
    return [
        Finding(
            "shuffled", rows, [plot], f"Real is told from shuffled, where chance is 50%: {said}."
        ),
        Finding("shuffled-baselines", differences),
        Finding("shuffled-sessions", each),
        Finding("shuffled-left-out", problems),
    ]


def _accuracy(outcomes: dict[Session, Outcomes], measure: str) -> Row:
    above_chance = _column(outcomes, measure, "accuracy") - 0.5
    row = tested("accuracy", clustered_mean, list(outcomes), above_chance)
    shares = {
        column: float(np.clip(row[column] + 0.5, 0, 1))
        for column in ("accuracy", "low", "high")
        if row[column] is not None
    }
    auc = float(_column(outcomes, measure, "auc").mean())
    return {"measure": measure, "turn_pair_auc": auc} | row | shares


def _lead(outcomes: dict[Session, Outcomes], baseline: str) -> Row:
    lead = _column(outcomes, "ced", "auc") - _column(outcomes, baseline, "auc")
    return {"baseline": baseline} | tested("ced_auc_lead", clustered_mean, list(outcomes), lead)


def _column(outcomes: dict[Session, Outcomes], measure: str, figure: str) -> Array:
    return np.array([by_measure[measure][figure] for by_measure in outcomes.values()])


def _kept_outcomes(session: Session, kept: Path, seed: int) -> Outcomes:
    models = [sha256(path) for path in ced.model_files(session.settings.ced).values()]
    key = msgspec.json.encode([session.id, session.revision, models, seed, REPEATS])
    path = kept / f"{hashlib.sha256(key).hexdigest()[:32]}.json"
    if not path.is_file():
        private_folder(kept)
        outcomes = msgspec.json.encode(_outcomes(session, seed))
        with private_file(path) as draft:
            draft.write_bytes(outcomes)
    return msgspec.json.decode(path.read_bytes(), type=Outcomes)


def _outcomes(session: Session, seed: int) -> Outcomes:
    settings = session.settings
    model = load_model(settings.ced.model)
    inputs = reopen_inputs(session.entry, settings)
    stages = [
        *hearing.stages(settings.hearing, inputs.given.turns),
        *encoder.stages(ced.needs(settings.ced), device=settings.ced.device),
    ]
    frames = (e for e in run_stages(stages, inputs.audio, causal=True) if isinstance(e, TurnFrames))
    talk = Conversation.from_events(frames, encoder=model.card.encoder, layers=model.card.layers)
    if len(talk.exchanges) < FEWEST_EXCHANGES:
        raise DyadscopeError(f"{session.folder.name} has fewer than {FEWEST_EXCHANGES} exchanges.")
    outcomes = {}
    for name, measure in shuffling.with_baselines(model).items():
        found = shuffling.real_against_shuffled(talk, measure, repeats=REPEATS, seed=seed)
        outcomes[name] = found._asdict() | {"shuffled": float(found.shuffled.mean())}
    return outcomes
