"""Training affect models: the shipped kind from acted clips, the paper's from rated sessions."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    seed: int = 0
    seeds: int = 1
    credit: str = ""
    overwrite: bool = False
    encoder: str | None = None
    """None is the default encoder, which CED shares."""
    layers: tuple[int, ...] = (2, 3)
    takes: int = 2
    states: int = 3
    keep_frames: Path | None = None
    sessions: Path | None = None
    jobs: int = 1
