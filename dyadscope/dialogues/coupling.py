"""The plan of a built dialogue: who speaks, for how long, and who follows whom."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from streamer.event import Array

Scenario = Literal["uncoupled", "follows", "halfway", "drift", "third"]
SCENARIOS: tuple[Scenario, ...] = get_args(Scenario)

LEADER, FOLLOWER, THIRD = 0, 1, 2
DRIFT_TURNS = 40
"""How many turns shared drift takes to forget where it was (its time constant)."""

# Every fifth percentile up to the 95th, then the 99th, of 1,229 turns in the training interviews
# of Fareez et al. (2022).
TURN_SECONDS = (
    *(0.2, 0.3, 0.4, 0.9, 1.2, 1.6, 2.0, 2.4, 2.7, 3.3, 3.6),
    *(4.1, 4.6, 5.3, 6.0, 6.9, 8.0, 9.0, 10.8, 14.8, 28.0),
)


def turn_seconds(count: int, rng: np.random.Generator) -> Array:
    """Independent turn lengths, distributed like those of real interviews."""
    return np.interp(rng.random(count), np.linspace(0, 1, len(TURN_SECONDS)), TURN_SECONDS)


def turn_order(
    count: int,
    rng: np.random.Generator,
    *,
    voices: int = 2,
    shares: Sequence[float] | None = None,
) -> list[int]:
    """The speaker of each turn. Voices enter in order, and none speaks twice running.

    Among the others, the floor goes to a voice in proportion to its share.
    """
    odds = (1 - np.eye(voices)) * (1 if shares is None else np.asarray(shares))
    thresholds = odds.cumsum(axis=1) / odds.sum(axis=1, keepdims=True)
    order = list(range(voices))
    for draw in rng.random(max(0, count - voices)):
        order.append(int(thresholds[order[-1]].searchsorted(draw)))
    return order[:count]


def plant(
    speakers: Sequence[int],
    rng: np.random.Generator,
    *,
    scenario: Scenario,
    strength: float,
    persistence: float = 0.0,
    cues: int = 3,
) -> Array:
    """Each turn's departure from its speaker's habit: standard normal, shape (turns, cues).

    `strength` is the correlation between a coupled turn and the one before it. `persistence` is
    that between a voice's own successive turns, before any coupling. Cues are independent.

    - "uncoupled": the voices are independent.
    - "follows": `FOLLOWER` follows whenever it responds to `LEADER`.
    - "halfway": the same, in the second half of the turns only.
    - "drift": all voices ride one slow wander, and nobody follows.
    - "third": the other two follow whenever they respond to `THIRD`, and never each other.
    """
    offsets = rng.standard_normal((len(speakers), cues))
    for speaker in set(speakers):
        own = np.equal(speakers, speaker)
        offsets[own] = _wander(offsets[own], persistence)
    if scenario == "drift":
        wander = _wander(rng.standard_normal(offsets.shape), np.exp(-1 / DRIFT_TURNS))
        return np.sqrt(strength) * wander + np.sqrt(1 - strength) * offsets
    for turn in following_turns(speakers, scenario):
        offsets[turn] = _blend(offsets[turn - 1], offsets[turn], strength)
    return offsets


def following_turns(speakers: Sequence[int], scenario: Scenario) -> list[int]:
    """The turns that follow the one before them."""
    coupled = {
        "follows": {(LEADER, FOLLOWER)},
        "halfway": {(LEADER, FOLLOWER)},
        "third": {(THIRD, LEADER), (THIRD, FOLLOWER)},
    }.get(scenario, set())
    first = max(1, len(speakers) // 2 if scenario == "halfway" else 0)
    return [t for t in range(first, len(speakers)) if (speakers[t - 1], speakers[t]) in coupled]


def _wander(steps: Array, correlation: float) -> Array:
    path = steps.copy()
    for turn in range(1, len(path)):
        path[turn] = _blend(path[turn - 1], path[turn], correlation)
    return path


def _blend(model: Array, own: Array, correlation: float) -> Array:
    return correlation * model + np.sqrt(1 - correlation**2) * own
