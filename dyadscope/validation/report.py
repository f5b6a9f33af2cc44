"""The validation report: one page that needs no other file, and its tables as CSV."""

import base64
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from dyadscope.validation.findings import Finding, Section
from dyadscope.validation.plots import dot_plot
from dyadscope.validation.sessions import ENTRAINMENT
from processors.catalogue import MEASURES
from processors.store.folders import private_file
from processors.store.writers import Table, write_csv

FILENAME = "validation.html"
FURTHER_TABLES = (
    *("corpus-left-out", "recognition-mcnemar", "recognition-predictions"),
    *("shuffled-baselines", "shuffled-left-out", "shuffled-sessions"),
)
"""Beside the one that is named after each section."""
MOST_ROWS_SHOWN = 400
MOST_POINTS = 8


def write_report(sections: list[Section], out: Path, *, title: str, provenance: str) -> Path:
    # A table from an earlier run must not pass for one of this run's. Other files are the user's.
    tables = {*(section.name for section in sections), *FURTHER_TABLES}
    for name in tables:
        (out / f"{name}.csv").unlink(missing_ok=True)
    for section in sections:
        for finding in section.findings:
            assert finding.name in tables
            columns = dict.fromkeys(finding.rows[0], "")
            rows = [tuple(row[column] for column in columns) for row in finding.rows]
            write_csv(out / f"{finding.name}.csv", Table(columns, rows))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(cell=_cell, images=_images, filled_columns=_filled_columns)
    page = templates.get_template("report.html").render(
        title=title,
        provenance=provenance,
        sections=sections,
        version=version("dyadscope"),
        measures=[measure for measure in MEASURES.values() if measure.name in ENTRAINMENT],
        most_points=MOST_POINTS,
        most_rows=MOST_ROWS_SHOWN,
    )
    with private_file(out / FILENAME) as draft:
        draft.write_text(page, encoding="utf-8")
    return out / FILENAME


def _cell(value: Any, column: str) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "<0.001" if column.startswith("p_") and value < 0.001 else f"{value:z.3f}"
    return str(value)


def _filled_columns(finding: Finding) -> dict[str, bool]:
    """The columns that hold anything, and whether that is text."""
    return {
        column: any(isinstance(value, str) for value in values)
        for column in finding.rows[0]
        if (values := [row[column] for row in finding.rows if row[column] is not None])
    }


def _images(finding: Finding) -> list[tuple[str, str]]:
    """The title and address of each plot that has something to draw."""
    return [
        (plot.title, f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}")
        for plot in finding.plots
        if (svg := dot_plot(finding.rows, plot))
    ]
