"""What version 0.1.0 saved, against the numbers that it gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from processors import affect
from processors.affect import AffectSettings
from processors.events import Affect, Reading, Readings, TurnFrames
from processors.store.database import SessionStore
from streamer.events import Turn
from streamer.stage import Chain

MADE = Path(__file__).with_name("made-by-0.1.0")
SESSION = Path(__file__).parents[1] / "store" / "format-1" / "session.db"


def voice_turns(observer):
    for n in range(12):
        waves = np.sin(np.arange(20 * 384).reshape(20, 384) * (n + 1) / 7) * n / 10
        yield TurnFrames(
            time=n,
            turn=Turn(time=n, id=n, speaker=0, start=0, end=32_000),
            encoder=observer.encoder,
            layers={layer: (waves / layer).astype(np.float16) for layer in observer.layers},
            times=np.arange(20),
        )


def measured_turns(observer):
    for n in range(12):
        readings = [
            Reading(measure=name, value=float(1 + np.sin(n * place) / 5))
            for place, name in enumerate(observer.measures)
        ]
        yield Readings(time=n, turn=n, speaker=0, partner=1, readings=readings)


def probabilities(events):
    shown = [event for event in events if isinstance(event, Affect) and event.probabilities]
    return [list(event.probabilities.values()) for event in shown]


@pytest.mark.parametrize(
    ("kind", "folder", "turns"),
    [("clips", affect.SHIPPED, voice_turns), ("ratings", MADE, measured_turns)],
)
def test_a_trained_model_gives_the_same_posteriors(kind, folder, turns):
    settings = AffectSettings(model=str(folder))
    events = Chain(affect.stages(settings)).run(turns(affect.load_model(settings).observer))
    expected = json.loads((MADE / "posteriors.json").read_bytes())[kind]
    np.testing.assert_allclose(probabilities(events), expected, atol=1e-4)


def test_a_stored_sessions_cues_are_read_by_the_model_that_made_them(tmp_path):
    (tmp_path / SESSION.name).write_bytes(SESSION.read_bytes())
    with SessionStore(tmp_path) as store:
        stored = store.events(Affect, revision=0)
    expected = probabilities(stored)
    assert expected
    # No other model can read these cues, so shipping one means keeping this one for old sessions.
    again = affect.retracked(AffectSettings(), stored)
    np.testing.assert_allclose(probabilities(again), expected, atol=1e-9)
