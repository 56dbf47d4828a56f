"""Routes as an Excel workbook."""

import datetime
import io
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from neurotour.core.errors import InputError
from neurotour.io.export.itinerary import as_text
from neurotour.io.tables.table import Row
from neurotour.io.tables.times import DAY, MINUTE, Clock
from neurotour.io.text import shown

_MAX_TEXT = 32_767  # Excel's own limit for a cell
_CLOCKS: dict[type, str] = {
    Clock: "hh:mm",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write(file: BinaryIO, sheets: Mapping[str, Iterable[Row]], page_breaks: Sequence[int] = ()) -> None:
    """Sheets that each begin with a header. Text is written as text, never as a formula or a link.

    The first sheet is printed with a new page after each of the rows in `page_breaks`.
    """
    packed = io.BytesIO()
    # Each finished row goes to a scratch file. Held in memory, a cell would take some hundred bytes.
    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True}
        try:
            with xlsxwriter.Workbook(packed, options) as book:
                _add_sheets(book, sheets, page_breaks)
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
    file.write(packed.getbuffer())


def _add_sheets(book: Any, sheets: Mapping[str, Iterable[Row]], page_breaks: Sequence[int]) -> None:
    formats = {kind: book.add_format({"num_format": code}) for kind, code in _CLOCKS.items()}
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        _fill(sheet, rows, formats)
    if page_breaks:
        book.worksheets()[0].set_h_pagebreaks(list(page_breaks))


def _fill(sheet: Any, rows: Iterable[Row], formats: dict[type, Any]) -> None:
    kinds = tuple(formats)
    for line, row in enumerate(rows):
        if not line:
            sheet.set_column(int(row[0] == "order"), len(row) - 1, 18)
        for column, cell in enumerate(row):
            if isinstance(cell, float) or (type(cell) is int and abs(cell) < 1e15):
                sheet.write_number(line, column, cell)
            elif isinstance(cell, bool):
                sheet.write_boolean(line, column, cell)
            elif isinstance(cell, Clock):
                clock = formats[Clock if cell.minutes * MINUTE < DAY else datetime.timedelta]
                sheet.write_number(line, column, cell.minutes * MINUTE / DAY, clock)
            elif isinstance(cell, kinds):
                kind = next(kind for kind in kinds if isinstance(cell, kind))
                sheet.write_datetime(line, column, cell, formats[kind])
            elif text := as_text(cell):
                _write_text(sheet, line, column, text.encode(errors="replace").decode())


def _write_text(sheet: Any, line: int, column: int, text: str) -> None:
    if len(text) > _MAX_TEXT:
        raise InputError(f"{shown(text)} is longer than Excel's {_MAX_TEXT:,} characters. Write .csv.")
    if text.startswith("<r>") and text.endswith("</r>"):  # some XlsxWriter versions take this for markup
        sheet.write_rich_string(line, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(line, column, text)
