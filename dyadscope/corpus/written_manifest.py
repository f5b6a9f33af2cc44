"""The manifest that a corpus run leaves: its entries, with their sessions and speakers."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from dyadscope.manifest import Entry, Person
from processors.store.folders import as_unicode
from processors.store.writers import Table


def manifest_table(entries: Sequence[Entry], folder: Path) -> Table:
    """`read_manifest` gives the same entries back from this table, saved in `folder`."""
    rows = [_cells(entry, folder) for entry in entries]
    used = [column for row in rows for column, cell in row.items() if cell is not None]
    columns = dict.fromkeys(["path", "folder", *used], "")
    return Table(columns, [tuple(row.get(column) for column in columns) for row in rows])


def _cells(entry: Entry, folder: Path) -> dict[str, Any]:
    assert entry.folder
    cells = _flat(entry)
    del cells["people"]
    cells["folder"] = Path(os.path.relpath(entry.folder, folder)).as_posix()  # `out` may be moved
    cells["exclude"] = "; ".join(f"{start:f}-{end:f}" for start, end in entry.exclude) or None
    for number, person in enumerate(entry.people, 1):
        cells |= {f"person{number}_{name}": cell for name, cell in _flat(person).items()}
    return cells


def _flat(record: Entry | Person) -> dict[str, Any]:
    cells = asdict(record)
    own = cells.pop("scores") | cells.pop("groups")
    paths = {name: as_unicode(c.absolute()) for name, c in cells.items() if isinstance(c, Path)}
    return cells | paths | own
