"""How far copies of one recording in other formats agree on turns and measures.

Run `python -m benchmarks.formats RECORDING [--out DIR]`. With `--out`, the copies and their
sessions are kept, and a second run only compares them.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pandas as pd
import soxr
import typer

import dyadscope
from dyadscope.annotations.read import read_turns
from processors.catalogue import MEASURES
from streamer.event import SAMPLE_RATE, Array
from streamer.sources.file import read_clip

SPEAKERS = ("A", "B")
EDGES_WITHIN = 0.25
"""Seconds. Two turns match if they have one speaker and both their edges lie this close."""
RUNNING = ["synchrony", "convergence"]
"""These are one correlation over all exchanges so far, so only their scores are compared."""


class Format(NamedTuple):
    codec: str
    rate: int
    gains: tuple[float, ...] = (1,)
    """One for each channel."""


ORIGINAL = Format("pcm_s16le", SAMPLE_RATE)
FORMATS = {
    "8k.wav": Format("pcm_s16le", 8000),
    "8k-ulaw.wav": Format("pcm_mulaw", 8000),
    "44k-24bit.wav": Format("pcm_s24le", 44_100),
    "96k-float.wav": Format("pcm_f32le", 96_000),
    "lossless.flac": Format("flac", 48_000),
    "identical-channels.wav": Format("pcm_s16le", 16_000, (1, 1)),
    "dead-channel.wav": Format("pcm_s16le", 16_000, (0, 1)),
    "inverted-channel.wav": Format("pcm_s16le", 16_000, (1, -1)),
    "mp3.mp3": Format("libmp3lame", 44_100),
    "aac.m4a": Format("aac", 44_100),
    "opus.ogg": Format("libopus", 48_000),
    "opus.webm": Format("libopus", 48_000),
    "aac.mp4": Format("aac", 48_000, (1, 1)),
    "aac.mov": Format("aac", 48_000, (1, 1)),
}


def write_copy(path: Path, samples: Array, form: Format) -> Path:
    channels = np.outer(form.gains, soxr.resample(samples, SAMPLE_RATE, form.rate))
    layout = "mono" if len(channels) == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(channels.astype(np.float32), format="fltp", layout=layout)
    frame.sample_rate, frame.pts = form.rate, 0
    with av.open(str(path), "w") as file:
        stream = file.add_stream(
            form.codec, rate=form.rate, layout=layout, bit_rate=64_000 * len(channels)
        )
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def matched_turns(original: dyadscope.Session, copy: dyadscope.Session) -> pd.DataFrame:
    pairs = original.turns.merge(copy.turns, on="speaker")
    apart = np.maximum((pairs.start_x - pairs.start_y).abs(), (pairs.end_x - pairs.end_y).abs())
    return pairs[apart <= EDGES_WITHIN]


def on_turns(original: dyadscope.Session, copy: dyadscope.Session) -> dict[str, float]:
    pairs = matched_turns(original, copy)
    frames = round(100 * original.summary["seconds"])
    first, second = (_speakers_by_frame(session, frames) for session in (original, copy))
    return {
        "same speaker": np.mean((first & second)[first * second > 0] > 0),
        "turns matched": 2 * len(pairs) / (len(original.turns) + len(copy.turns)),
        "pitch, semitones": (12 * np.log2(pairs.pitch_hz_x / pairs.pitch_hz_y)).abs().median(),
    }


def on_measures(original: dyadscope.Session, copy: dyadscope.Session) -> dict[str, float]:
    """In each family, the lowest correlation of any measure over the matched turns."""
    pairs = matched_turns(original, copy)
    first, second = (
        _by_turn(session).reindex(turns).reset_index(drop=True)
        for session, turns in ((original, pairs.turn_x), (copy, pairs.turn_y))
    )
    varying = first.loc[:, first.std() > 0]
    lowest = varying.corrwith(second, drop=True).groupby(_family).min()
    return lowest.drop(RUNNING).add_suffix(", r").to_dict()


def on_scores(original: dyadscope.Session, copy: dyadscope.Session) -> dict[str, float]:
    """How far the session's scores move, in half-widths of the original's 95% interval."""
    first, second = _scores(original), _scores(copy)
    moves = ((first["mean"] - second["mean"]).abs() / ((first.high - first.low) / 2)).dropna()
    return {"scores": len(moves), "in interval": (moves <= 1).sum(), "median move": moves.median()}


def _family(name: str) -> str:
    if name not in MEASURES:
        return "affect"
    return "unweighted" if name.endswith("unweighted") else MEASURES[name].family


def _speakers_by_frame(session: dyadscope.Session, frames: int) -> Array:
    """Every 10 ms, a bit for each of those who speak."""
    speaking = np.zeros(frames, int)
    for start, end, speaker, _ in read_turns(session.folder / "turns.rttm"):
        speaking[round(100 * start) : round(100 * end)] |= 1 << SPEAKERS.index(speaker)
    return speaking


def _by_turn(session: dyadscope.Session) -> pd.DataFrame:
    """Each measure's z or, if it has none, its value; and each class of affect."""
    table = session.measures.pivot(index="turn", columns="measure", values=["z", "value"])
    z = table["z"].dropna(axis=1, how="all")
    values = z.join(table["value"].drop(columns=z.columns))
    return values.join(session.affect.drop(columns=["time", "speaker"]).set_index("turn"))


def _scores(session: dyadscope.Session) -> pd.DataFrame:
    """Each direction's mean z or, for a measure that has none, its mean value."""
    rows = {
        (direction["speaker"], measure): estimate
        for direction in session.summary["directions"]
        for measure, score in direction["measures"].items()
        if (estimate := score["z"] or score["value"])
    }
    return pd.DataFrame.from_dict(rows, orient="index").astype(float)


def analysed_copies(
    samples: Array, folder: Path, config: Path | None = None
) -> Iterator[tuple[str, dyadscope.Session]]:
    """The original, then each of `FORMATS`."""
    for name, form in ({"original.wav": ORIGINAL} | FORMATS).items():
        if not (path := folder / name).exists():
            write_copy(path, samples, form)
        yield name, dyadscope.analyze(path, config=config, speakers=SPEAKERS, out=folder)


def cut_short(path: Path, original: dyadscope.Session) -> str:
    data, half = path.read_bytes(), path.with_stem(f"half-{path.stem}")
    half.write_bytes(data[: len(data) // 2])
    session = dyadscope.analyze(half, speakers=SPEAKERS, out=path.parent)
    seconds, said = session.summary["seconds"], session.summary["quality"]["damage"]
    held = (original.turns.end <= seconds).sum()
    found = len(matched_turns(original, session))
    return f"Half of {path.name}: {seconds:.0f} s, with {found} of their {held} turns. {said}"


def main(recording: Path, out: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = out or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        (_, original), *copies = analysed_copies(read_clip(recording), folder)
        rows = {
            name: on_turns(original, copy) | on_measures(original, copy) | on_scores(original, copy)
            for name, copy in copies
        }
        print(f"{original.summary['seconds']:.0f} s and {len(original.turns)} turns")
        print(pd.DataFrame(rows).T.round(3).to_string())
        for name in ("44k-24bit.wav", "mp3.mp3"):
            print(cut_short(folder / name, original))


if __name__ == "__main__":
    typer.run(main)
