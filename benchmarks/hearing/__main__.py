from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from benchmarks.hearing import endurance
from benchmarks.hearing.cases import SETS as DIALOGUES
from benchmarks.hearing.cases import Case
from benchmarks.hearing.one_person import SETS as ONE_PERSON
from benchmarks.hearing.scores import diarization_error, first_is_first, word_error
from benchmarks.hearing.senko_peer import Senko
from benchmarks.hearing.systems import Result, Span, ours
from streamer.event import Array, to_seconds
from streamer.settings import DEFAULT_ENCODER, HearingSettings

SETS = {build.__name__.replace("_", "-"): build for build in (*DIALOGUES, *ONE_PERSON)}
ENDURANCE = {"long": endurance.long, "idle": endurance.idle}
PARTS = [*SETS, *ENDURANCE]
USUAL_DELAY = 1.5


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Of: {', '.join(PARTS)}.")] = None,
    data: Path = Path("../shared/data"),
    senko: Annotated[bool, typer.Option(help="Also run Senko, installing it once.")] = False,
    only: Annotated[str | None, typer.Option(help="One of live, analyze and senko.")] = None,
    encoder: str = DEFAULT_ENCODER,
    told: Annotated[bool, typer.Option(help="Say how many speak, as --speakers does.")] = False,
) -> None:
    """Who spoke when: error, delay and cost. Nobody is told the number of speakers, by default."""
    if unknown := set(parts or ()) - set(PARTS):
        raise typer.BadParameter(f"there is no part {unknown.pop()}")
    with ExitStack() as stack, threadpool_limits(1):
        peer = stack.enter_context(closing(Senko())) if senko else None
        for part in parts or PARTS:
            print(part, flush=True)
            settings = HearingSettings(encoder=encoder)
            if part in ENDURANCE:
                for line in ENDURANCE[part](data, settings):
                    print(f"  {line}", flush=True)
                continue
            cases = list(SETS[part](data))
            voices = max(_voices(cases[0].spans), 2) if told else None
            settings = replace(settings, channels=cases[0].samples.ndim > 1, voices=voices)
            systems: dict[str, Callable[[Array], Result] | None] = {
                "live": partial(ours, settings=settings, live=True),
                "analyze": partial(ours, settings=settings, live=False),
                "senko": None if settings.channels else peer,
            }
            for name, system in systems.items():
                if system and only in (None, name):
                    results = [system(case.samples) for case in cases]
                    print(f"  {name:8}{_report(cases, results, data)}", flush=True)


def _report(cases: list[Case], results: list[Result], data: Path) -> str:
    pairs: list = [(c.reference, result.spans) for c, result in zip(cases, results, strict=True)]
    if isinstance(cases[0].reference, Path):
        error = word_error(data.parent / "tools" / "word-error", pairs)
    elif _voices(cases[0].spans) == 1:
        error = f"one speaker in {sum(_voices(r.spans) == 1 for r in results)} of {len(results)}"
        labelled = [sum(b - a for a, b, _ in found) / whole[0][1] for whole, found in pairs]
        error += (
            f"; {np.median(labelled):.0%} of the time is labelled, {min(labelled):.0%} at least"
        )
    else:
        error = diarization_error(pairs)
    found = " ".join(str(_voices(result.spans)) for result in results)
    if cases[0].samples.ndim == 1:
        named = sum(first_is_first(c.spans, r.spans) for c, r in zip(cases, results, strict=True))
        found += f", the first is first in {named}"
    seconds = sum(to_seconds(case.samples.shape[-1]) for case in cases)
    cpu = sum(result.cpu_seconds for result in results) / seconds
    speed = seconds / sum(result.wall_seconds for result in results)
    report = f"{error}\n{'':10}speakers {found}; CPU {1000 * cpu:.1f} ms/s, {speed:.0f}× real time"
    if results[0].delays:
        held = max(_held_back(result.delays) for result in results)
        longest = max(max(result.delays) for result in results)
        report += f"; delay ≤ {USUAL_DELAY} s after second {held:.0f}, ≤ {longest:.1f} s before"
    return report


def _voices(spans: list[Span]) -> int:
    return len({who for *_, who in spans})


def _held_back(delays: list[float]) -> float:
    """When the last block that was later than usual came out."""
    return max((n / 2 + delay for n, delay in enumerate(delays) if delay > USUAL_DELAY), default=0)


typer.run(main)
