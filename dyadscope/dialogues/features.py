"""Dialogues with known answers, built straight as words and features: no audio, so very fast."""

import numpy as np

from dyadscope.dialogues.coupling import Scenario, plant, turn_order, turn_seconds
from processors.events import TurnWords, Word
from processors.words import FEATURES
from streamer.event import Array, to_samples
from streamer.events import Turn

WORDS_PER_SECOND = 2.7
GAP = to_samples(0.5)
FACTORS = 8
"""How many hidden causes make a voice's features correlate."""
STYLES = 6
STYLE_SWING = 0.5
"""A turn one standard deviation off its habit spreads e^0.5 times as far along that style."""
UNVOICED, SHAPELESS = 0.03, 0.12
"""The shares of words with no pitch, and with too little for a cubic."""

_CUES = [FEATURES.index(name) for name in ("pitch_mean", "intensity_mean", "syllable_rate")]
_SKEWED = [column for column, name in enumerate(FEATURES) if name.endswith("variance")]
_PITCH = slice(FEATURES.index("intensity_slope"))
_SHAPE = slice(FEATURES.index("pitch_mean"))
_USUAL_CUES = np.array([7.3, 62.0, 5.0])
_CUE_SPREADS = np.array([0.15, 3.0, 0.8])


def build_words(
    seed: int,
    *,
    scenario: Scenario = "uncoupled",
    strength: float = 0.0,
    persistence: float = 0.0,
    exchanges: int = 150,
) -> list[TurnWords]:
    """A first turn and `exchanges` replies, coupled as `coupling.plant` describes.

    What is planted moves two things. Each turn's mean pitch, loudness and pace is what the classic
    measures see. How far its words spread along a few directions, its styles, changes the
    covariance, which is what the PCA measures see. As in real speech, features are correlated,
    skewed and sometimes missing, and short turns stray further than long ones.
    """
    rng = np.random.default_rng(seed)
    speakers = turn_order(exchanges + 1, rng, voices=3 if scenario == "third" else 2)
    offsets = plant(
        speakers,
        rng,
        scenario=scenario,
        strength=strength,
        persistence=persistence,
        cues=len(_CUES) + STYLES,
    )
    counts = np.ceil(WORDS_PER_SECOND * turn_seconds(len(speakers), rng)).astype(int)
    turn_of = np.repeat(np.arange(len(speakers)), counts)
    speaker_of = np.array(speakers)[turn_of]

    features = _voices(speaker_of, rng)
    styles = np.linalg.qr(rng.standard_normal((len(FEATURES), STYLES))).Q
    stretch = np.expm1(STYLE_SWING * offsets[turn_of, len(_CUES) :])
    features += (features @ styles * stretch) @ styles.T
    features[:, _SKEWED] = np.exp(0.5 * features[:, _SKEWED])
    features[:, _SHAPE] = np.sinh(features[:, _SHAPE])

    firsts = counts.cumsum() - counts
    turn_means = np.add.reduceat(features[:, _CUES], firsts) / counts[:, None]
    planted = offsets[:, : len(_CUES)] * np.sqrt(0.3 + 0.7 / counts[:, None])
    habits = 2 * rng.standard_normal((max(speakers) + 1, len(_CUES)))
    cues = features[:, _CUES] + (planted - turn_means)[turn_of] + habits[speaker_of]
    features[:, _CUES] = _USUAL_CUES + _CUE_SPREADS * cues

    rows = features.astype(object)
    luck = rng.random(len(rows))
    rows[luck < SHAPELESS, _SHAPE] = None
    rows[luck < UNVOICED, _PITCH] = None
    return _as_events(speakers, np.split(rows, firsts[1:]))


def _voices(speaker_of: Array, rng: np.random.Generator) -> Array:
    """Words of unit variance. The speakers share some structure, as people's voices do."""
    shape = FACTORS, len(FEATURES)
    falling = 1 / np.sqrt(1 + np.arange(FACTORS))[:, None]
    common = rng.standard_normal(shape)
    loadings = falling * (0.7 * common + 0.4 * rng.standard_normal((speaker_of.max() + 1, *shape)))
    causes = rng.standard_normal((len(speaker_of), 1, FACTORS))
    words = (causes @ loadings[speaker_of])[:, 0]
    words += rng.standard_normal(words.shape)
    return words / np.sqrt(1 + np.square(loadings).sum(axis=1))[speaker_of]


def _as_events(speakers: list[int], turns: list[Array]) -> list[TurnWords]:
    length, start, events = to_samples(1 / WORDS_PER_SECOND), 0, []
    for number, (speaker, rows) in enumerate(zip(speakers, turns, strict=True)):
        words = [
            Word(start + place * length, start + (place + 1) * length, row)
            for place, row in enumerate(rows.tolist())
        ]
        end = words[-1].end
        partner = speakers[number - 1] if number else None
        turn = Turn(time=end, id=number, speaker=speaker, start=start, end=end, partner=partner)
        events.append(TurnWords(time=end, turn=turn, words=words))
        start = end + GAP
    return events
