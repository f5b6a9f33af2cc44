"""Tables as CSV and Parquet files."""

import csv
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from processors.store.folders import private_file, writing
from streamer.errors import missing_extra

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Table:
    columns: dict[str, str]
    """The meaning of each column, by name."""
    rows: Iterable[tuple[Any, ...]]
    """None is a missing value. They may be read more than once."""


def write_table(stem: Path, table: Table, *, parquet: bool = False) -> None:
    write_csv(stem.with_suffix(".csv"), table)
    if parquet:
        write_parquet(stem.with_suffix(".parquet"), table)


def remove_table(stem: Path) -> None:
    for path in (stem.with_suffix(".csv"), stem.with_suffix(".parquet")):
        with writing(path):  # Windows refuses while a spreadsheet has it open
            path.unlink(missing_ok=True)


def write_csv(path: Path, table: Table) -> None:
    with private_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(as_text, table.columns))
        writer.writerows(map(as_text, row) for row in table.rows)


def write_parquet(path: Path, table: Table) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError as error:
        raise missing_extra("Parquet", "parquet") from error

    names, rows = list(table.columns), iter(table.rows)
    parts = [pyarrow.table({name: [] for name in names})]
    while batch := list(itertools.islice(rows, BATCH_ROWS)):
        parts.append(pyarrow.table(list(zip(*batch, strict=True)), names=names))
    with private_file(path) as draft:
        whole = pyarrow.concat_tables(parts, promote_options="permissive")
        pyarrow.parquet.write_table(whole, draft)


def as_text(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{cell}" if risky else cell
