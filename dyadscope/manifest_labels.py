"""A manifest's ids and groups as people type them, made to agree from row to row."""

import re
from collections import defaultdict
from collections.abc import Sequence

from dyadscope.annotations.table import Row

EMPTY = ("NA", "N/A", "#N/A")
"""What R and spreadsheets write in a cell with no value."""
BLANKS = ("-", ".", "n/a")
"""What people type there."""
NOBODY = ("none", "None", "null", "NULL", "nan", "NaN", "na")
"""These can be groups, but not ids. Nan and Na are names."""
VERBATIM = re.compile(r"path|turns|words|transcript|folder|.+_(clip|path|speaker)")
INTERCHANGEABLE = re.compile(r"[abc]|(speaker|person|partner)_?[abc123]")
"""Roles that one person can take in turn, so that an id means the same under each."""


def tidy(rows: Sequence[Row], prefixes: Sequence[str]) -> None:
    """Clear the cells that mean nothing, and give each label the spelling that it first had."""
    id_columns = {"therapist", *(column for prefix in prefixes for column in _ids(prefix))}
    spellings: dict[tuple[str, str], str] = {}
    for row in rows:
        for column, cell in row.cells.items():
            is_id, folded = column in id_columns, cell.casefold()
            if cell in EMPTY or ((is_id or column == "dyad") and cell in NOBODY):
                row.cells[column] = ""
            elif not VERBATIM.fullmatch(column):
                first = spellings.setdefault(("" if is_id else column, folded), cell)
                row.cells[column] = "" if folded in BLANKS else first
    if _numbered_by_role(rows, prefixes):
        for row in rows:
            for role, column in _identified(row, prefixes):
                row.cells[column] = f"{role} {row.text(column)}"


def _ids(prefix: str) -> tuple[str, ...]:
    return f"{prefix}_id", f"{prefix}_voice", prefix


def _identified(row: Row, prefixes: Sequence[str]) -> list[tuple[str, str]]:
    """The role of each person who has an id, and the column that holds it."""
    columns = {prefix: next(filter(row.text, _ids(prefix)), None) for prefix in prefixes}
    return [(row.text(f"{p}_role") or p, column) for p, column in columns.items() if column]


def _numbered_by_role(rows: Sequence[Row], prefixes: Sequence[str]) -> bool:
    """Whether each role counts from 1, so that therapist 2 and client 2 are two people."""
    roles_of = defaultdict(set)
    for row in rows:
        people = [(role, row.cells[column]) for role, column in _identified(row, prefixes)]
        if len({id for _, id in people}) < len(people):
            return True
        for role, id in people:
            if id.isdigit() and not INTERCHANGEABLE.fullmatch(role):
                roles_of[id].add(role.casefold())
    return any(len(roles) > 1 for roles in roles_of.values())
