"""A corpus described by a spreadsheet, one row per recording."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeVar

import msgspec

from dyadscope.annotations.table import Row, read_table
from dyadscope.manifest_labels import INTERCHANGEABLE, tidy
from streamer.errors import DyadscopeError

T = TypeVar("T")

ALIASES = {
    "path": ("recording", "file", "filename", "file_name", "file_path", "audio", "audio_file"),
    "dyad": ("dyad_id", "couple", "couple_id"),
    "session": ("session_number", "session_no"),
    "site": ("site_id",),
    "start": ("start_time", "start_s", "start_seconds"),
    "end": ("end_time", "end_s", "end_seconds"),
    "exclude": ("excluded",),
    "folder": ("session_folder",),
}
ROW_COLUMNS = (*ALIASES, "therapist", "turns", "words", "transcript")
PERSON_COLUMN = re.compile(r"(.+?)_(id|voice|role|sex|gender|clip|speaks_at|channel|path|speaker)")
PROFESSIONAL = re.compile(r"therapist|counsell?or|clinician|doctor|interviewer", re.IGNORECASE)
PERSON_PREFIX = re.compile(
    rf"{INTERCHANGEABLE.pattern}|{PROFESSIONAL.pattern}|client|patient|husband|wife|parent|"
    r"mother|father|child|interviewee|participant"
)
"""Any person column makes a person of these. `study_id` and `native_speaker` make none."""
SURE_FIELDS = ("role", "clip", "speaks_at")
"""These make a person of any prefix."""
WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")
TABLES = "tables"
"""The folder of a corpus's tables, and so a name that no session may take."""
WRITTEN = Path(TABLES, "manifest.csv")


class Person(msgspec.Struct, frozen=True, kw_only=True):
    """One of the people in a recording, and any evidence of which voice is theirs."""

    role: str
    id: str | None = None
    sex: str | None = None
    clip: Path | None = None
    """A recording of this person alone."""
    speaks_at: float | None = None
    """A time in the recording, in seconds, at which this person is speaking."""
    channel: int | None = None
    """Counted from 1."""
    path: Path | None = None
    """This person's own track, where each has a file."""
    speaker: str | None = None
    """What the annotation files, or the analysed session, call this person."""
    scores: dict[str, float] = {}
    groups: dict[str, str] = {}


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    """One recording. Times are in seconds; an empty cell is None, or absent from its dict."""

    path: Path
    people: tuple[Person, ...] = ()
    dyad: str | None = None
    therapist: str | None = None
    session: int | None = None
    site: str | None = None
    start: float | None = None
    end: float | None = None
    exclude: tuple[tuple[float, float], ...] = ()
    turns: Path | None = None
    words: Path | None = None
    transcript: Path | None = None
    folder: Path | None = None
    """The session already made from this recording, in a manifest that `analyze` wrote."""
    scores: dict[str, float] = {}
    """The other columns that hold numbers."""
    groups: dict[str, str] = {}
    """The other columns."""

    def is_therapist(self, person: Person) -> bool:
        named = person.id is not None and person.id == self.therapist
        return named or PROFESSIONAL.fullmatch(person.role) is not None


def read_manifest(path: Path) -> list[Entry]:
    """The rows of a manifest, or of the one that `analyze` left in the folder `path`.

    Their paths are resolved against the manifest's folder.
    """
    path = path.expanduser().absolute()
    if path.is_dir():
        path /= WRITTEN
    if path.suffix.lower() in WORKBOOKS:
        raise DyadscopeError(f"{path} is a workbook. Save its sheet as CSV, and name that file.")
    rows = read_table(
        path,
        aliases=ALIASES,
        is_header=lambda columns: any(c == "path" or c.endswith("_path") for c in columns),
        expected="a `path` column that names each recording",
    )
    if not rows:
        raise DyadscopeError(f"{path} lists no recordings.")
    prefixes = _people_prefixes(rows[0].cells)
    tidy(rows, prefixes)
    numeric = {column for column in rows[0].cells if _holds_numbers(rows, column)}
    return [_entry(row, prefixes, numeric) for row in rows]


def _people_prefixes(columns: Collection[str]) -> list[str]:
    matches = [match for column in columns if (match := PERSON_COLUMN.fullmatch(column))]
    described = [m[1] for m in matches if m[2] in SURE_FIELDS or PERSON_PREFIX.fullmatch(m[1])]
    rated = [
        prefix
        for prefix in (c.removesuffix("_positive") for c in columns if c.endswith("_positive"))
        if f"{prefix}_negative" in columns and PERSON_PREFIX.fullmatch(prefix)
    ]
    if any(map(INTERCHANGEABLE.fullmatch, described)):
        rated = []  # they are the same people again, under their roles
    prefixes = list(dict.fromkeys(described + rated))
    # Beside two others, a participant is the study's name for one of them, not a third voice.
    others = [prefix for prefix in prefixes if prefix != "participant"]
    return others if len(others) > 1 else prefixes


def _holds_numbers(rows: list[Row], column: str) -> bool:
    """Mostly numbers is enough, so that one mistyped rating is refused, not taken for a group."""
    kinds = [row.is_number(column) for row in rows]
    return not column.endswith("_id") and kinds.count(True) > kinds.count(False)


def _entry(row: Row, prefixes: list[str], numeric: set[str]) -> Entry:
    owners = {
        column: max((p for p in prefixes if column.startswith(f"{p}_")), key=len, default=None)
        for column in row.cells
        if column not in (*ROW_COLUMNS, *prefixes)
    }
    columns = {p: [column for column in owners if owners[column] == p] for p in (*prefixes, None)}
    people = tuple(
        _person(row, prefix, columns[prefix], numeric)
        for prefix in prefixes
        if any(row.text(column) for column in (prefix, *columns[prefix]))
    )
    path = _path(row, "path") or next((person.path for person in people if person.path), None)
    if path is None:
        raise row.error("path", "name the recording, or delete the row")
    start, end = row.seconds("start"), row.seconds("end")
    if end is not None and end <= (start or 0):
        raise row.error("end", "it must come after the start")
    scores, groups = _scores_and_groups(row, columns[None], numeric, prefix="")
    ids = sorted(person.id for person in people if person.id)
    return Entry(
        path=path,
        people=people,
        dyad=row.text("dyad") or ("+".join(ids) if len(ids) == len(people) > 1 else None),
        therapist=row.text("therapist")
        or next((person.id for person in people if person.role.lower() == "therapist"), None),
        session=row.whole_number("session"),
        site=row.text("site"),
        start=start,
        end=end,
        exclude=row.spans("exclude"),
        turns=_path(row, "turns"),
        words=_path(row, "words"),
        transcript=_path(row, "transcript"),
        folder=_path(row, "folder"),
        scores=scores,
        groups=groups,
    )


def _person(row: Row, prefix: str, columns: list[str], numeric: set[str]) -> Person:
    def first(read: Callable[[str], T | None], *fields: str) -> T | None:
        values = (read(f"{prefix}_{field}") for field in fields)
        return next((value for value in values if value is not None), None)

    others = [column for column in columns if not _is_field(column, prefix)]
    scores, groups = _scores_and_groups(row, others, numeric, prefix=f"{prefix}_")
    return Person(
        role=first(row.text, "role") or prefix,
        id=first(row.text, "id", "voice") or row.text(prefix),
        sex=first(row.text, "sex", "gender"),
        clip=_path(row, f"{prefix}_clip"),
        speaks_at=first(row.seconds, "speaks_at"),
        channel=first(row.whole_number, "channel"),
        path=_path(row, f"{prefix}_path"),
        speaker=first(row.text, "speaker"),
        scores=scores,
        groups=groups,
    )


def _is_field(column: str, prefix: str) -> bool:
    match = PERSON_COLUMN.fullmatch(column)
    return match is not None and match[1] == prefix


def _scores_and_groups(
    row: Row, columns: list[str], numeric: set[str], *, prefix: str
) -> tuple[dict[str, float], dict[str, str]]:
    scores, groups = {}, {}
    for column in columns:
        if column in numeric:
            if (number := row.number(column)) is not None:
                scores[column.removeprefix(prefix)] = number
        elif text := row.text(column):
            groups[column.removeprefix(prefix)] = text
    return scores, groups


def _path(row: Row, column: str) -> Path | None:
    text = row.text(column)
    if text is None:
        return None
    path = Path(text.replace("\\", "/"))  # a manifest made on Windows works elsewhere
    return row.path.parent / (path.expanduser() if text.startswith("~/") else path)
