"""A corpus's tables: all its sessions' rows together, with a dictionary of the columns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dyadscope.corpus import overview
from dyadscope.corpus.methods import methods_paragraph
from dyadscope.corpus.run import Corpus
from dyadscope.corpus.written_manifest import manifest_table
from dyadscope.manifest import TABLES, WRITTEN
from processors.catalogue import MEASURES
from processors.store import tables
from processors.store.database import SessionStore
from processors.store.folders import as_unicode, private_folder, write_text
from processors.store.writers import Table, remove_table, write_csv, write_table

STACKED = ("turns", "minutes", "measures", "affect", "markers")
FAILURES = {"path": "A recording that could not be analysed.", "cause": "Why."}
COPIES = {
    "path": "A recording that was left out, because it repeats another.",
    "same_as": "The recording that counts in its place.",
}
DICTIONARY = dict.fromkeys(("table", "column", "measure", "unit", "meaning"), "")


def write_tables(corpus: Corpus, out: Path, formats: Collection[str] = ()) -> Path:
    """Write the tables to their folder in `out`, and return that folder."""
    folder = out / TABLES
    private_folder(folder)
    sessions = [overview.read_session(entry) for entry in corpus.entries]
    folders = [session.folder for session in sessions]
    built = {
        "sessions": overview.session_table(sessions),
        "speakers": overview.speaker_table(sessions),
        "directions": overview.direction_table(sessions),
        "following": overview.following_table(sessions),
        **{name: _stacked(name, folders) for name in STACKED},
        "doubtful": overview.doubtful_table(sessions),
        "failures": Table(FAILURES, [(as_unicode(p), as_unicode(c)) for p, c in corpus.failures]),
        "copies": Table(COPIES, [tuple(map(as_unicode, pair)) for pair in corpus.copies]),
    }
    for name, table in built.items():
        remove_table(folder / name)  # an earlier run's must not pass for this one's
        if table:
            write_table(folder / name, table, parquet="parquet" in formats)
    write_csv(folder / "dictionary.csv", Table(DICTIONARY, list(_dictionary(built))))
    write_csv(out / WRITTEN, manifest_table(corpus.entries, folder))
    write_text(folder / "methods.md", methods_paragraph(sessions, len(corpus.failures)))
    return folder


@dataclass(frozen=True)
class _StackedRows:
    """Reads one session at a time, so that memory does not grow with the corpus."""

    name: str
    folders: Sequence[Path]

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for folder in self.folders:
            if table := _table_of(folder, self.name):
                yield from ((folder.name, *row) for row in table.rows)


def _stacked(name: str, folders: Sequence[Path]) -> Table | None:
    first = next(filter(None, (_table_of(folder, name) for folder in folders)), None)
    return first and Table(overview.RECORDING | first.columns, _StackedRows(name, folders))


def _table_of(folder: Path, name: str) -> Table | None:
    with SessionStore(folder) as store, store.snapshot():
        return tables.TABLES[name](store)


def _dictionary(built: dict[str, Table | None]) -> Iterator[tuple[str | None, ...]]:
    for name, table in built.items():
        for column, meaning in table.columns.items() if table else ():
            yield name, column, None, None, meaning
    for measure in MEASURES.values():
        direction = f" A {measure.closer} value is closer." if measure.closer else " It has no z."
        yield "measures", "value", measure.name, measure.unit, measure.meaning + direction
