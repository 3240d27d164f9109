"""The cells of a CSV or xlsx file, however it was saved."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from referee.bots.archive import read_archive
from referee.errors import InputError
from referee.extras import require_extra
from referee.text import MIB, read_text, shortened

Rows = list[tuple[int, list[str]]]  # each with its line number

MAX_ROWS = 10_000

_MAX_COLUMNS = 200
_MAX_SHEETS = 20
_MAX_FILE_MIB = 16
_MAX_UNPACKED_MIB = 64


def readings(path: Path) -> Iterator[Rows]:
    """Each sheet of a workbook, or a text file split at each separator that it may have."""
    text = read_text(path, _MAX_FILE_MIB)
    if text.startswith("PK\x03\x04"):
        yield from _sheets(path)
        return
    if "\0" in text:
        raise InputError(f"{path}: not a CSV or xlsx file. Save it as one of those.")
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
