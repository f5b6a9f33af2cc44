"""The rows of the results, as Markdown."""

from collections.abc import Iterable
from typing import NamedTuple

HEADER = ("Work", "Input", "dyadscope", "Peer", "Speed-up", "Target", "Met")


class Row(NamedTuple):
    work: str
    input: str
    ours: str
    peer: str
    speed_up: str
    target: str
    met: str


def against_peer(
    work: str,
    given: str,
    ours: str,
    peer: str,
    *,
    ratio: float,
    least: float,
    accurate: bool = True,
) -> Row:
    """`ratio` is the peer's time over ours. No ratio meets the target unless `accurate`."""
    met = _verdict(ratio >= least) if accurate else "no: word error"
    return Row(work, given, ours, peer, f"{ratio:.2f}×", f"≥ {least:g}×", met)


def against_limit(work: str, given: str, value: float, *, most: float, form: str) -> Row:
    """`form` is a format string for both the value and its limit."""
    shown, limit = form.format(value), form.format(most)
    return Row(work, given, shown, "", "", f"≤ {limit}", _verdict(value <= most))


def print_rows(rows: Iterable[Row]) -> None:
    """Each as soon as it is known."""
    for part in ([HEADER, ["---"] * len(HEADER)], rows):
        for row in part:
            print("|", " | ".join(row), "|", flush=True)


def _verdict(met: bool) -> str:
    return "yes" if met else "no"
