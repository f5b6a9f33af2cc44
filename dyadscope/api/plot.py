"""A session's measures as a Matplotlib figure."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib import pyplot
from matplotlib.figure import Figure

from processors.catalogue import MEASURES
from processors.events import OUTDATED
from streamer.errors import DyadscopeError

CHANCE = 1.96
COLOURS = ("#0072b2", "#e69f00", "#cc79a7")
"""Told apart with any common colour blindness."""
STALE = f"{OUTDATED}, and cannot be recomputed without the audio"


def plot_measures(table: pd.DataFrame, names: Sequence[str], *, z: bool) -> Figure:
    known = {*MEASURES, *table.measure}
    if unknown := [name for name in names if name not in known]:
        raise DyadscopeError(f"There is no measure {unknown[0]}. Try {', '.join(sorted(known))}.")
    colours = dict(zip(table.speaker.unique(), COLOURS, strict=False))
    figure, panels = pyplot.subplots(
        len(names), sharex=True, squeeze=False, figsize=(9, 2.6 * len(names)), layout="constrained"
    )
    for name, axes in zip(names, panels[:, 0], strict=True):
        measure, every = MEASURES.get(name), table[table.measure == name]
        rows = every[~every.stale.astype(bool)]
        column = "z" if z and rows.z.notna().any() else "value"
        if column == "z":
            axes.axhspan(-CHANCE, CHANCE, color="0.92", label="chance")
        # A measure of one voice alone also has rows for turns that answer nobody.
        by_partner = len(colours) > 2 and bool(every.partner.notna().all())
        for speaker, label, style, own in _lines(rows, by_partner=by_partner):
            axes.plot(own.time / 60, own[column], style, color=colours[speaker], label=label)
        if note := _note(every, rows):
            axes.text(0.5, 0.04, note, ha="center", transform=axes.transAxes, parse_math=False)
        axes.set_title(measure.label if measure else name, loc="left")
        axes.set_ylabel(
            "z (higher is closer)" if column == "z" else measure.unit if measure else ""
        )
        if not rows.empty:
            for text in axes.legend(loc="upper left", ncols=4, frameon=False).get_texts():
                text.set_parse_math(False)  # a name with dollar signs is still text
    panels[-1, 0].set_xlabel("Minutes")
    return figure


def _lines(rows: pd.DataFrame, *, by_partner: bool) -> Iterator[tuple[str, str, str, pd.DataFrame]]:
    """Each line's speaker, label, style and rows."""
    for speaker, own in rows.groupby("speaker", sort=False):
        if not by_partner:
            yield str(speaker), str(speaker), ".-", own
            continue
        for index, (partner, replies) in enumerate(own.groupby("partner", sort=False)):
            yield str(speaker), f"{speaker} to {partner}", "x--" if index else ".-", replies


def _note(every: pd.DataFrame, current: pd.DataFrame) -> str | None:
    """Why a panel is empty, or lacks values that a correction outdated."""
    if every.empty:
        return "Not measured in this session."
    if stale := len(every) - len(current):
        return f"{stale} of {len(every)} turns are left out: {STALE}."
    if current.value.isna().all() and current.missing.notna().any():
        return f"No values: {current.missing.mode().iloc[0]}."
    return None
