"""Every speed target in one run, as a Markdown table. Run it on a quiet computer."""

import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks.speed.diarization import CORES
from benchmarks.speed.inputs import Input
from benchmarks.speed.table import Row, print_rows
from dyadscope import wiring
from dyadscope.settings import Settings

# A module is imported when its turn comes. With PyTorch in this process too, a session would
# share its pages and seem to take less memory.
MODULES = {
    "live": "diarization",
    "offline": "diarization",
    "analyze": "diarization",
    "replay": "sessions",
    "start-up": "sessions",
    "session": "sessions",
    "pca": "libraries",
    "fhmm": "libraries",
    "cuda": "cuda",
}
"""Each part, and the module of `benchmarks.speed` that has a function of its name."""
Part = StrEnum("Part", list(MODULES))


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="By default, all.")] = None,
    minutes: Annotated[
        list[int], typer.Option(min=1, help="A length of input. May be repeated.")
    ] = [1, 10, 100],  # noqa: B006 (Typer's way to a default list)
    session_minutes: Annotated[
        int, typer.Option(min=1, help="The one length for `session`, which runs in real time.")
    ] = 5,
    data: Path = Path("../shared/data"),
) -> None:
    """Time dyadscope beside its peers, which are installed in the user's cache on first use."""
    if not (data / "interviews").is_dir():
        raise typer.BadParameter(f"{data} holds no interviews", param_hint="--data")
    if hasattr(os, "sched_setaffinity"):  # only Linux has it; child processes inherit it
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    wiring.model_files(Settings())  # so that no download is timed
    print(hardware(), end="\n\n")
    lengths = {"start-up": [1], "session": [session_minutes]}
    chosen = {part: lengths.get(part, minutes) for part in MODULES if not parts or part in parts}
    with tempfile.TemporaryDirectory() as folder:
        print_rows(rows(chosen, data, Path(folder)))


def rows(chosen: dict[str, list[int]], data: Path, folder: Path) -> Iterator[Row]:
    input_of = cache(partial(Input, data, folder=folder))
    for part, lengths in chosen.items():
        for length in lengths:
            yield from function_of(part)(input_of(length))


def function_of(part: str) -> Callable[[Input], Iterator[Row]]:
    return getattr(import_module(f"benchmarks.speed.{MODULES[part]}"), part.replace("-", "_"))


def hardware() -> str:
    processor, cores = platform.processor(), os.cpu_count()
    if platform.system() == "Linux":
        lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
        names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
        processor, cores = next(names, platform.machine()), len(os.sched_getaffinity(0))
    return (
        f"{cores} cores of {processor}, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}. "
        f"Load average at the start: {psutil.getloadavg()[0]:.1f}."
    )


if __name__ == "__main__":
    typer.run(main)
