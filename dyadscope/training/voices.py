"""Train the projection that turns the GE2E network's states and a fine spectrum into a voiceprint.

    python -m dyadscope.training.voices ../shared/data

It starts as a linear discriminant. What varies within one person in one room (words, mood, the
length of a piece, a shift in the chair) is played down, and what differs between people there is
kept. Gradient descent then sharpens it on the voices that it confuses.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr
import torch
from scipy.linalg import eigh
from scipy.signal import butter, lfilter, oaconvolve, sosfilt
from torch.nn import functional

from dyadscope.dialogues.pauses import without_long_pauses
from dyadscope.training.affect.channel import speech_span
from streamer.event import SAMPLE_RATE, Array, to_samples
from streamer.ge2e import LAYERS, PROJECTION, UNITS, Cues
from streamer.sources.file import read_clip

FIRST_PROJECTION = Path(__file__).with_name("first_projection.npz")
"""That of versions 0.1.0 and 0.2.0, whose saved voices must be carried over."""
STATES = (LAYERS + 1) * UNITS
DIMENSIONS = 128
CANDIDATE_AXES = 320
SHRINKAGE = 0.4
SPECTRUM_SHRINKAGE = 0.01

STEPS = 1500
ROOMS_IN_A_STEP = 5
LEARNING_RATE = 3e-4
SHARPNESS = 14
MARGIN = 0.2

READERS_ROUNDS = 16
ACTORS_ROUNDS = 24
VOICES_IN_A_ROOM = 8
SEATS = 2
PIECES_IN_A_SEAT = 6
PIECE_SECONDS = (0.3, 0.5, 0.8, 1.2, 1.6, 1.6)
CLIPS_OF_AN_ACTOR = 32


class Room:
    """Random acoustics that several voices share: a dry line, a telephone, or a live room."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._decay = to_samples(rng.uniform(0.2, 0.8)) if rng.random() < 0.6 else 0
        self._echo_decibels = rng.uniform(-6, 8)
        self._snr = rng.uniform(10, 45)
        self._noise_pole = rng.uniform(0, 0.98)
        self._tilt = rng.uniform(-0.4, 0.6)
        band = rng.uniform((100, 3000), (400, 3800))
        line = butter(rng.integers(2, 5), band, "bandpass", fs=SAMPLE_RATE, output="sos")
        self._line = line if rng.random() < 0.2 else None

    def seat(self, samples: Array) -> Array:
        """The voice from a new place in the room."""
        rng = self._rng
        samples = lfilter([1, -rng.normal(self._tilt, 0.08)], [1], samples)
        if self._decay:
            response = rng.standard_normal(self._decay) * np.geomspace(1, 1e-3, self._decay)
            echo = self._echo_decibels + rng.normal(0, 1.5)
            response *= 10 ** (echo / 20) / np.linalg.norm(response)
            response[0] = 1
            samples = oaconvolve(samples, response)[: len(samples)]
        noise = lfilter([1], [1, -self._noise_pole], rng.standard_normal(len(samples)))
        noise *= samples.std() / noise.std() * 10 ** (-rng.normal(self._snr, 3) / 20)
        heard = (samples + noise).astype(np.float32)
        if self._line is not None:
            heard = soxr.resample(soxr.resample(heard, SAMPLE_RATE, 8000), 8000, SAMPLE_RATE)
            heard = sosfilt(self._line, heard).astype(np.float32)
        return heard


def readers(data: Path) -> list[Array]:
    """LibriSpeech readers, but for those from whom the benchmarks build dialogues."""
    return [
        without_long_pauses(read_clip(path))
        for path in sorted((data / "voices" / "many").glob("*.opus"))
        if not (data / "voices" / "long" / path.name.split("-")[0]).is_dir()
    ]


def actors(data: Path, rng: np.random.Generator) -> list[Array]:
    """CREMA-D actors, each in a mixture of emotions."""
    clips = defaultdict(list)
    with (data / "affect" / "index.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["clip"].startswith("cremad/"):
                clips[row["speaker"]].append(data / "affect" / row["clip"])
    voices = []
    for paths in clips.values():
        read = [read_clip(paths[n]) for n in rng.permutation(len(paths))[:CLIPS_OF_AN_ACTOR]]
        voices.append(np.concatenate([clip[speech_span(clip)] / clip.std() for clip in read]))
    return voices


def rooms_of_cues(voices: list[Array], rounds: int, rng: np.random.Generator) -> Iterator[Array]:
    """For each room, its voices' cues: shape (voices, seats, pieces, cues)."""
    cues = Cues()
    for _ in range(rounds):
        order = rng.permutation(len(voices))[len(voices) % VOICES_IN_A_ROOM :]
        for group in order.reshape(-1, VOICES_IN_A_ROOM):
            room = Room(rng)
            heard = [cues(piece) for n in group for piece in _pieces(voices[n], room, rng)]
            yield np.reshape(heard, (len(group), SEATS, PIECES_IN_A_SEAT, -1))


def _pieces(voice: Array, room: Room, rng: np.random.Generator) -> Iterator[Array]:
    # Played faster or slower, a voice is as good as a new one.
    voice = soxr.resample(voice, SAMPLE_RATE * rng.uniform(0.9, 1.1), SAMPLE_RATE)
    for part in np.array_split(voice, SEATS):
        heard = room.seat(part)
        for seconds in rng.choice(PIECE_SECONDS, PIECES_IN_A_SEAT):
            start = rng.integers(max(1, len(heard) - to_samples(seconds)))
            yield heard[start : start + to_samples(seconds)]


def discriminant(rooms: Array) -> Array:
    """The axes along which a room's voices differ most against their spread."""
    means = rooms.mean(axis=(2, 3), keepdims=True)
    within, between = (
        np.cov(offsets.reshape(-1, rooms.shape[-1]).T)
        for offsets in (rooms - means, means - means.mean(axis=1, keepdims=True))
    )
    *layers, spectrum = np.split(within.diagonal(), range(UNITS, STATES + 1, UNITS))
    shrunk = [np.full(UNITS, SHRINKAGE * layer.mean()) for layer in layers]
    shrunk.append(np.full(len(spectrum), SPECTRUM_SHRINKAGE * spectrum.mean()))
    _, axes = eigh(between, within + np.diag(np.concatenate(shrunk)))
    return axes[:, ::-1][:, :CANDIDATE_AXES].astype(np.float32)


def sharpened(rooms: Array, rng: np.random.Generator) -> Array:
    """A mixture of the axes under which each piece is nearest to its own voice in the other seat.

    The discriminant gains most by parting voices that were never in doubt. This parts the rest.
    """
    mixture = torch.eye(rooms.shape[-1], DIMENSIONS, requires_grad=True)
    optimiser = torch.optim.Adam([mixture], LEARNING_RATE)
    for _ in range(STEPS):
        voices = np.concatenate(rooms[rng.choice(len(rooms), ROOMS_IN_A_STEP, replace=False)])
        prints = functional.normalize(torch.from_numpy(voices) @ mixture, dim=-1)
        elsewhere = functional.normalize(prints.mean(dim=2), dim=-1).flip(1)
        likeness = torch.einsum("vspd,wsd->spvw", prints, elsewhere)
        scores = SHARPNESS * (likeness - MARGIN * torch.eye(len(voices)))
        optimiser.zero_grad()
        (-scores.log_softmax(dim=-1).diagonal(dim1=2, dim2=3).mean()).backward()
        optimiser.step()
    return mixture.detach().numpy()


def projection(rooms: Array, rng: np.random.Generator) -> dict[str, Array]:
    """The mean and the axes, and the best linear map from the first edition's voiceprints."""
    mean, axes = rooms.mean(axis=(0, 1, 2, 3), dtype=float).astype(np.float32), discriminant(rooms)
    axes = axes @ sharpened((rooms - mean) @ axes, rng)
    with np.load(FIRST_PROJECTION) as first:
        before = _voiceprints((rooms[..., :STATES] - first["mean"]) @ first["axes"])
    from_first, *_ = np.linalg.lstsq(before, _voiceprints((rooms - mean) @ axes))
    return {"mean": mean, "axes": axes.astype("f2"), "from_first": from_first.astype("f2")}


def _voiceprints(pieces: Array) -> Array:
    """One for each voice in each room, as enrolment makes them."""
    sums = (pieces / np.linalg.norm(pieces, axis=-1, keepdims=True)).sum(axis=(2, 3))
    return np.concatenate(sums / np.linalg.norm(sums, axis=-1, keepdims=True))


def main(data: Path) -> None:
    rng = np.random.default_rng(0)
    rooms = [
        *rooms_of_cues(readers(data), READERS_ROUNDS, rng),
        *rooms_of_cues(actors(data, rng), ACTORS_ROUNDS, rng),
    ]
    np.savez(PROJECTION, allow_pickle=False, **projection(np.array(rooms), rng))
    print(f"Saved: {PROJECTION}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
