"""Training the voice projection, on made-up cues whose owners are known."""

import numpy as np

from dyadscope.training import voices


def test_sharpening_finds_voices_under_a_loud_nuisance(monkeypatch):
    monkeypatch.setattr(voices, "DIMENSIONS", 4)
    monkeypatch.setattr(voices, "STEPS", 150)
    monkeypatch.setattr(voices, "LEARNING_RATE", 0.02)
    rng = np.random.default_rng(0)
    # It starts from the first four axes, which hold nothing of who speaks.
    rooms = rng.normal(size=(40, 4, 2, 3, 8)) * np.repeat([3, 0.1], 4)
    rooms[..., 4:] += rng.normal(size=(40, 4, 1, 1, 4))
    mixture = voices.sharpened(rooms.astype(np.float32), rng)
    assert np.linalg.norm(mixture[4:]) > 10 * np.linalg.norm(mixture[:4])
