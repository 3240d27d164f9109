"""A list of students, as a spreadsheet or a learning platform exports it."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from referee.bots.archive import read_archive
from referee.contest.classroom.matching import id_key, plain
from referee.errors import InputError, require_extra, suggest
from referee.text import MIB, decode, printable, read_bytes, shortened

Rows = list[tuple[int, list[str]]]  # each with its line number

MAX_ROWS = 10_000

_MAX_COLUMNS = 200
_MAX_SHEETS = 20
_MAX_FILE_MIB = 16
_MAX_UNPACKED_MIB = 64

MAX_STUDENTS = 2000

# As `plain` spells them. Of each kind, the earlier is preferred.
_HEADINGS = {
    "name": "fullname studentname name student displayname participant vollstandigername "
    "nomcomplet nombrecompleto lastfirst sortablename nom nombre naam",
    "first": "firstname givenname givennames first forename vorname prenom voornaam",
    "last": "lastname surname familyname last nachname nomdefamille apellidos apellido achternaam",
    "email": "email emailaddress mail studentemail emailadresse adressedecourriel courriel "
    "adresseemail correo correoelectronico direcciondecorreo",
    "id": "studentid studentnumber studentno sid idnumber sisuserid matrikelnummer matriculation "
    "matriculationnumber numerodidentification numerodeid id userid canvasuserid canvasid "
    "orgdefinedid identifier sisloginid loginid login username netid",
    # Not Moodle's "Groups", which are usually tutorial groups.
    "team": "team teamname group groupname gruppe groupe equipe equipo grupo",
    "role": "role",
}
_STAFF = {"teacher", "instructor", "ta", "reader", "designer", "observer", "noneditingteacher"}
_NOT_STUDENTS = {"pointspossible", "studenttest", "teststudent", "total", "totals", "sum", "count"}
_NOTHING = {"", "-", "–", "—", "n/a", "#n/a", "none", "null", "no group", "no groups", "no team"}
_HEADER_WITHIN = 30  # rows
_MAX_CELL_LENGTH = 100


class Listed(NamedTuple):
    line: int
    name: str
    ids: tuple[str, ...]
    email: str | None
    team: str | None


class RosterFile(NamedTuple):
    students: list[Listed]
    has_teams: bool  # whether it says who is in one


def read_roster(path: Path, team_column: str | None, note: Callable[[str], None]) -> RosterFile:
    """`team_column` overrides the usual headings, and if it is empty nobody is in a team."""
    header, *rows = _table(path)
    columns = _columns(header[1])
    if team_column is not None:
        columns["team"] = [i for i, cell in enumerate(header[1]) if cell and _is(cell, team_column)]
        if team_column and not columns["team"]:
            hint = suggest(team_column, filter(None, header[1]))
            raise InputError(f"{path}, line {header[0]}: no column is {team_column!r}. {hint}")
    for kind, found in columns.items():
        same = [i for i in found if _is(header[1][i], header[1][found[0]])]
        if kind != "id" and len(same) > 1:
            raise InputError(
                f"{path}, line {header[0]}: two columns are {header[1][same[0]]!r}. Remove one."
            )
    if columns["team"]:
        note(f"Students with the same {header[1][columns['team'][0]]!r} share one bot.")
    students = _without_repeats(path, list(_students(path, header[1], rows, columns, note)))
    if not 0 < len(students) <= MAX_STUDENTS:
        raise InputError(
            f"{path}: it lists {len(students):,} students below its header in line {header[0]}. "
            f"A roster has 1 to {MAX_STUDENTS:,}."
        )
    return RosterFile(students, bool(columns["team"]) or team_column == "")


def _is(heading: str, wanted: str) -> bool:
    return plain(heading) == plain(wanted)


def _columns(header: list[str]) -> dict[str, list[int]]:
    """Those of each kind, the preferred first."""
    spelled = [plain(re.sub(r"\(.*?\)", "", cell[:_MAX_CELL_LENGTH])) for cell in header]
    return {
        kind: [
            i for heading in headings.split() for i, cell in enumerate(spelled) if cell == heading
        ]
        for kind, headings in _HEADINGS.items()
    }


def _table(path: Path) -> Rows:
    """From the header on: the row with the most headings that we know, in any reading."""
    best, most = [], 0
    for rows in readings(path):
        for start, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
            columns = _columns(cells)
            known = sum(map(len, columns.values()))
            if known > most and known > len(columns["team"]) + len(columns["role"]):
                best, most = rows[start:], known
    if not best:
        raise InputError(
            f"{path}: no header was found. Start the table with a row that names its columns, such "
            "as: name,id,email,team"
        )
    return best


def _students(
    path: Path,
    header: list[str],
    rows: Rows,
    columns: dict[str, list[int]],
    note: Callable[[str], None],
) -> Iterator[Listed]:
    listed = [(cells, _student(line, cells, columns)) for line, cells in rows if cells != header]
    identified = sum(bool(one.ids or one.email) for _, one in listed)
    for cells, one in listed:
        place, filled = f"{path}, line {one.line}", [cell for cell in cells if cell]
        role = "".join(plain(cell) for i, cell in enumerate(cells) if i in columns["role"])
        # A footer or a subheading has one cell, where students have more.
        is_alone = len(filled) == 1 and 2 * identified > len(listed)
        is_remark = is_alone and re.search(r"[:#]|\d\s|\s\d", filled[0])
        if not one.name or plain(one.name) in _NOT_STUDENTS or is_remark or role in _STAFF:
            note(f"{place}: passing over {one.name or filled[0]!r:.60}, which is not a student.")
        elif any(cells[len(header) :]):
            raise InputError(
                f"{place}: it has more cells than the header. Put quotes around a name that has a "
                "comma in it."
            )
        else:
            _check(place, one)
            yield one


def _student(line: int, cells: list[str], columns: dict[str, list[int]]) -> Listed:
    def values(kind: str) -> list[str]:
        found = (cells[i][: 5 * _MAX_CELL_LENGTH] for i in columns[kind] if i < len(cells))
        return [unicodedata.normalize("NFC", c) for c in found if c.casefold() not in _NOTHING]

    full, first, last, email, team = (
        next(iter(values(kind)), "") for kind in ("name", "first", "last", "email", "team")
    )
    # Beside "Vorname" or "Apellidos", a column called "Name" or "Nombre" is the other half.
    if first and full and not last and plain(first) not in plain(full):
        full = f"{first} {full}"
    elif last and full and not first and plain(last) not in plain(full):
        full = f"{full} {last}"
    ids = tuple(dict.fromkeys(re.sub(r"^'|(?<=\d)\.0$", "", one) for one in values("id")))
    name = full or f"{first} {last}".strip() or email or "".join(ids[:1])
    return Listed(line, name, ids, email or None, team or None)


def _check(place: str, student: Listed) -> None:
    for text in filter(None, (student.name, student.email, student.team, *student.ids)):
        if len(text) > _MAX_CELL_LENGTH or printable(text) != text:
            raise InputError(
                f"{place}: {text!r:.60} is over {_MAX_CELL_LENGTH} characters long, or has a "
                "control character. Look for an unclosed quote."
            )
    if student.email and "@" not in student.email:
        raise InputError(
            f"{place}: {student.email!r} is not an e-mail address. Check that the row's cells are "
            "under the right headings."
        )
    for one in student.ids:
        if re.fullmatch(r"\d[.,]\d+E\+\d+", one, re.IGNORECASE):
            raise InputError(
                f"{place}: a spreadsheet has rounded the id {one}. Export the list again, and "
                "import it without opening it."
            )


def _without_repeats(path: Path, students: list[Listed]) -> list[Listed]:
    """A platform lists a student once for each section."""
    seen: dict[tuple[str, str], Listed] = {}
    kept = []
    for one in students:
        keys = [("id", id_key(main)) for main in one.ids[:1]]
        keys += [("e-mail address", one.email.casefold())] if one.email else []
        for key in keys or [("name", plain(one.name))]:
            first = seen.setdefault(key, one)
            if first is not one and (not keys or first[1:] != one[1:]):
                fix = "Correct or remove one" if keys else "Add a column of ids or e-mail addresses"
                raise InputError(
                    f"{path}, lines {first.line} and {one.line}: both have the {key[0]} "
                    f"{key[1] if keys else one.name!r}. {fix}."
                )
        if first is one:
            kept.append(one)
    return kept


def readings(path: Path) -> Iterator[Rows]:
    """Each sheet of a workbook, or a text file split at each separator that it may have."""
    data = read_bytes(path, _MAX_FILE_MIB)
    if data.startswith(b"PK\x03\x04"):
        yield from _sheets(path)
        return
    if "\0" in decode(data):
        raise InputError(f"{path}: not a CSV or xlsx file. Save it as one of those.")
    text = decode(data, path)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            yield _tidy(path, ((reader.line_num, row) for row in reader))
        except csv.Error:
            raise InputError(
                f"{path}, line {reader.line_num}: a cell is too long. Look for an unclosed quote."
            ) from None


def _sheets(path: Path) -> list[Rows]:
    require_extra("class", "openpyxl", f"{path}: reading an xlsx file", "Or save the file as CSV.")
    import openpyxl

    with read_archive(path) as members:
        if sum(member.size for member in members) > _MAX_UNPACKED_MIB * MIB:
            raise InputError(f"{path}: it unpacks to over {_MAX_UNPACKED_MIB} MiB. Save it as CSV.")
    sheets = []
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for sheet in book.worksheets[:_MAX_SHEETS]:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # exporters often state them wrongly
                    rows = sheet.iter_rows(max_col=_MAX_COLUMNS, values_only=True)
                    sheets.append(_tidy(path, enumerate(islice(rows, 5 * MAX_ROWS), 1)))
        except (zipfile.BadZipFile, LookupError, ValueError, TypeError, SyntaxError, OSError) as e:
            raise InputError(
                f"{path}: not an xlsx file, or a damaged one ({shortened(str(e))}). Save it as CSV."
            ) from None
    return sheets


def _tidy(path: Path, rows: Iterable[tuple[int, Iterable[object]]]) -> Rows:
    """Without rows that are empty or only a rule."""
    kept: Rows = []
    for line, row in rows:
        cells = [_text(cell) for cell in islice(row, _MAX_COLUMNS)]
        if any(map(str.isalnum, "".join(cells))):
            kept.append((line, cells))
        if len(kept) > MAX_ROWS:
            raise InputError(f"{path}: it has more than the limit of {MAX_ROWS:,} rows.")
    return kept


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    text = "" if cell is None else " ".join(str(cell).replace("\ufeff", "").split())
    # Exporters write ="007" to keep the zeros.
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text
