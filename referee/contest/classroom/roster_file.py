"""A list of students, as a spreadsheet or a learning platform exports it."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from referee.bots.archive import read_archive
from referee.contest.classroom.matching import id_key, plain, words_of
from referee.errors import InputError, require_extra, suggest
from referee.text import MIB, decode, printable, read_bytes, shortened

Rows = list[tuple[int, list[str]]]  # each with its line number

MAX_ROWS = 10_000

_MAX_COLUMNS = 200
_MAX_SHEETS = 20
_MAX_FILE_MIB = 16
_MAX_UNPACKED_MIB = 64

MAX_STUDENTS = 2000

# The usual ones, as `plain` spells them, the preferred first. For any other there is a flag.
_HEADINGS = {
    "name": "fullname studentname name student displayname participant vollstandigername "
    "nomcomplet nombrecompleto lastfirst sortablename nom nombre naam",
    "first name": "firstname givenname givennames first forename vorname prenom voornaam",
    "last name": "lastname surname familyname last nachname nomdefamille apellidos apellido "
    "achternaam",
    "email": "email emailaddress",
    "id": "studentid studentnumber studentno sid idnumber sisuserid matrikelnummer matriculation "
    "matriculationnumber numerodidentification numerodeid id userid canvasuserid canvasid "
    "orgdefinedid identifier sisloginid loginid login username netid githubusername",
    "team": "team teamname group groupname gruppe groupe equipe equipo grupo",
    "groups": "groups",  # Moodle's, which are often tutorial groups and so are no teams
    "role": "role",
}
_STAFF = {"teacher", "instructor", "ta", "reader", "designer", "observer", "noneditingteacher"}
_NOT_STUDENTS = {"pointspossible", "studenttest", "teststudent", "total", "totals", "sum", "count"}
_BLANK = {"", "-", "–", "—", "n/a", "#n/a"}
_NOTHING = {*_BLANK, "none", "null", "no group", "no groups", "no team"}  # but Null is a name
# For a student with no group, Moodle's worksheet has "Default group" or a sentence that says why.
_NO_TEAM = re.compile(
    r"(?=.*gr[ou])(?=.*(?:default|défaut|defect|standa|padrão|prede[ft])|(?:\S+ ){5}.*\.$)", re.I
)
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_HEADER_WITHIN = 30  # rows
_MAX_CELL_LENGTH = 100

Columns = dict[str, list[int]]  # by kind, the preferred first
Named = Mapping[str, Sequence[str]]  # by kind: the headings that flags give, or "" for none


class Listed(NamedTuple):
    line: int
    name: str
    ids: tuple[str, ...]
    email: str | None
    team: str | None
    groups: tuple[str, ...] | None  # None if the file does not say


class RosterFile(NamedTuple):
    students: list[Listed]
    has_teams: bool  # whether it says who is in one


def read_roster(path: Path, named: Named, note: Callable[[str], None]) -> RosterFile:
    table = _table(path, named)
    (line, header), columns = table[0], _columns(table, named)
    for kind, headings in named.items():
        for heading in set(headings) - {""}:
            if plain(heading) not in map(plain, header):
                hint = suggest(heading, filter(None, header))
                raise InputError(f"{path}, line {line}: --{kind}-column: no {heading!r}. {hint}")
    for kind, found in columns.items():
        if kind != "id" and len({plain(header[i]) for i in found}) < len(found):
            raise InputError(
                f"{path}, line {line}: two columns are {header[found[0]]!r}. Remove one."
            )
    _keep_preferred(table, columns, named)
    used = {kind: ", ".join(repr(header[i]) for i in found) for kind, found in columns.items()}
    note(f"Columns used: {'; '.join(f'{text} as {kind}' for kind, text in used.items() if text)}.")
    if others := [c for i, c in enumerate(header) if c and i not in chain(*columns.values())]:
        flags = "--name-column, --id-column, --email-column, --team-column or --groups-column"
        note(f"Not used: {', '.join(map(repr, others))}. To use one, name it with {flags}.")
    students = _without_repeats(path, list(_students(path, table, columns, note)))
    if not 0 < len(students) <= MAX_STUDENTS:
        raise InputError(
            f"{path}: it lists {len(students):,} students below its header in line {line}. "
            f"A roster has 1 to {MAX_STUDENTS:,}."
        )
    for team, size in Counter(one.team for one in students if one.team).most_common(1):
        note(f"The students of a team share one bot. The largest is {team!r}, with {size}.")
    return RosterFile(students, bool(columns["team"]) or "team" in named)


def _table(path: Path, named: Named) -> Rows:
    """From the header on: the row with the most headings that we know, in any reading."""
    best, most = [], 0
    for rows in readings(path):
        for start in range(min(len(rows), _HEADER_WITHIN)):
            columns = _columns(rows[start:], named)
            known = sum(map(len, columns.values()))
            if known > most and known > len(columns["team"] + columns["groups"] + columns["role"]):
                best, most = rows[start:], known
    if not best:
        raise InputError(
            f"{path}: no header was found. Name its columns, as in --name-column Nome --id-column "
            "Matricola, or start the table with a row such as: name,id,email,team"
        )
    return best


def _columns(table: Rows, named: Named) -> Columns:
    header = [cell[:_MAX_CELL_LENGTH] for cell in table[0][1]]
    # A remark in brackets makes no difference, but a number there makes it Canvas's assignment.
    spelled = [plain(re.sub(r"\(\D*?\)", "", cell)) for cell in header]
    columns = {
        kind: [i for wanted in headings.split() for i, cell in enumerate(spelled) if cell == wanted]
        for kind, headings in _HEADINGS.items()
    }
    for kind, headings in named.items():
        found = [
            i for h in headings for i, cell in enumerate(header) if h and plain(cell) == plain(h)
        ]
        columns = {
            k: [i for i in of if k == "groups" or i not in found] for k, of in columns.items()
        }
        columns |= {kind: found} | ({"first name": [], "last name": []} if kind == "name" else {})
    if not columns["email"] and "email" not in named and not any(map(_ADDRESS.fullmatch, header)):
        # In any language, it is the column in which each has an address of their own.
        for i in sorted(set(range(len(header))).difference(*columns.values())):
            cells = _cells(table[:_HEADER_WITHIN], i)
            if cells and all(map(_ADDRESS.fullmatch, cells)) and 2 * len(set(cells)) > len(cells):
                return columns | {"email": [i] * (i < len(table[1][1]))}
    return columns


def _cells(table: Rows, column: int) -> list[str]:
    return [cells[column] for _, cells in table[1:] if "".join(cells[column : column + 1])]


def _keep_preferred(table: Rows, columns: Columns, named: Named) -> None:
    """Leave one column of each kind but ids. Under "name" go all that make up the name."""
    for kind in columns.keys() - {"id", *named}:
        columns[kind] = sorted(columns[kind], key=lambda i: not _cells(table, i))[:1]
    first, full, last = columns.pop("first name"), columns["name"], columns.pop("last name")
    if full and _cells(table, full[0]) and (first or last):
        # Beside "Prénom" or "Apellidos", a column called "Nom" or "Nombre" is the other half.
        rows = [cells for _, cells in table[1:] if len(cells) > max(first + full + last)]
        half = (first or last)[0]
        is_whole = sum(set(words_of(row[half])) <= set(words_of(row[full[0]])) for row in rows)
        if (first and last) or 2 * is_whole > len(rows):
            return
    columns["name"] = first + full + last


def _students(
    path: Path, table: Rows, columns: Columns, note: Callable[[str], None]
) -> Iterator[Listed]:
    header = table[0][1]
    listed = [(cells, _student(line, cells, columns)) for line, cells in table if cells != header]
    identified = sum(bool(one.ids or one.email) for _, one in listed)
    for team in sorted({one.team for _, one in listed if _NO_TEAM.match(one.team or "")}, key=str):
        note(f"{team!r:.100} is no team: its students work alone.")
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
            one = one._replace(team=None) if _NO_TEAM.match(one.team or "") else one
            _check(place, one)
            yield one


def _student(line: int, cells: list[str], columns: Columns) -> Listed:
    def values(kind: str, empty: Set[str] = _NOTHING) -> list[str]:
        found = (cells[i][: 5 * _MAX_CELL_LENGTH] for i in columns[kind] if i < len(cells))
        return [unicodedata.normalize("NFC", c) for c in found if c.casefold() not in empty]

    email, team, groups = ("".join(values(kind)) for kind in ("email", "team", "groups"))
    ids = tuple(dict.fromkeys(re.sub(r"^'|(?<=\d)\.0$", "", one) for one in values("id")))
    name = " ".join(values("name", _BLANK)) or email or "".join(ids[:1])
    each = tuple(filter(None, groups.split(", "))) if columns["groups"] else None
    return Listed(line, name, ids, email or None, team or None, each)


def _check(place: str, student: Listed) -> None:
    for text in filter(None, (student.name, student.email, student.team, *student.ids)):
        if len(text) > _MAX_CELL_LENGTH or printable(text) != text:
            raise InputError(
                f"{place}: {text!r:.60} is over {_MAX_CELL_LENGTH} characters long, or has a "
                "control character. Look for an unclosed quote."
            )
    # A few such names among Western ones do not give the file's code page away.
    if re.search(r"^[\xa1-\xff ,.'-]{3,}$|[\xa1-\xa9\xb3\xb6\xb9\xbc-\xbf]", student.name):
        raise InputError(f"{place}: {student.name!r} looks garbled. Save the file as UTF-8.")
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
            if first is not one and (not keys or first[1:-1] != one[1:-1]):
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
