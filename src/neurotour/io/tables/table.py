"""Rows of cells, whatever file or frame they came from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from neurotour.core.errors import InputError
from neurotour.core.types import Flags, Floats
from neurotour.io.tables import cells
from neurotour.io.tables.cells import Notation, looks_numeric, number_of, text_of
from neurotour.io.text import refuse_rows, shown

# Room for the largest matrix that a problem may have, with columns of labels and notes beside it.
MAX_COLUMNS = 25_000
MAX_CELLS = 450_000_000
MAX_RECORD_CELLS = 45_000_000  # records are held as Python objects all at once, so fewer fit
_BLOCK = 2000  # cells that are split at a time
_BLOCK_ROWS = 500  # 700 new lists wake the garbage collector, which then walks all the file's lines
Row = list[Any]


class Extract(NamedTuple):
    """Some columns as numbers, and one as names."""

    values: Floats  # NaN where a cell is left out or unreadable
    unreadable: Flags
    names: list[str] | None
    decimal: Literal[".", ","]


@dataclass
class Table:
    """Each record is one row, here a list of cells. `lines` numbers them as the user would."""

    records: Any
    lines: Any
    header: list[str] = field(default_factory=list)
    width: int = 0
    noun: str = "Row"  # what a message calls a record
    delimiter: str | None = None
    typed: bool = True

    @classmethod
    def from_dicts(cls, dicts: Sequence[dict[str, Any]], noun: str) -> "Table":
        header = list(dict.fromkeys(chain.from_iterable(dicts)))
        check_size(len(dicts), len(header), MAX_RECORD_CELLS)
        records = [list(map(one.get, header)) for one in dicts]
        return cls(records, range(1, len(dicts) + 1), header, len(header), noun)

    def __len__(self) -> int:
        return len(self.records)

    def part(self, rows: slice) -> Self:
        return replace(self, records=self.records[rows], lines=self.lines[rows])

    def without(self, rows: Sequence[int]) -> Self:
        if not rows:
            return self
        return self.chosen(np.delete(np.arange(len(self)), rows).tolist())

    def chosen(self, rows: list[int]) -> Self:
        return replace(self, records=self.take(rows), lines=np.asarray(self.lines)[rows])

    def take(self, order: Sequence[int]) -> list[Any]:
        if isinstance(order, range):
            return self.records[order.start : order.stop : order.step]
        return list(map(self.records.__getitem__, order))

    def split(self, records: list[Any]) -> list[Row]:
        """The cells of each record, however many there are."""
        return records

    def rows(self, order: Sequence[int]) -> list[Row]:
        """These rows, each with `width` cells."""
        rows = self.split(self.take(order))
        if set(map(len, rows)) <= {self.width}:
            return rows
        if any(map(self._overhang, rows)):
            overhangs = (self._overhang(self.split([record])[0]) for record in self.records)
            bad = [(row, cell) for row, cell in enumerate(overhangs) if cell]
            refuse_rows(
                (
                    f"{self.place(row)}: {shown(cell)} lies past the {self.width} columns."
                    for row, cell in bad
                ),
                len(bad),
                "Give every column a name, and put quotes around any value that holds the separator.",
            )
        return [[*row[: self.width], *[""] * (self.width - len(row))] for row in rows]

    def _overhang(self, row: Row) -> Any:
        return next(filter(text_of, row[self.width :]), None)

    def blocks(self) -> Iterator[tuple[slice, list[Row]]]:
        """All rows, a few at a time, and where in the table those are."""
        step = min(1 + _BLOCK // max(self.width, 1), _BLOCK_ROWS)
        for start in range(0, len(self), step):
            yield slice(start, start + step), self.rows(range(start, min(start + step, len(self))))

    def names(self, column: int) -> list[str]:
        return cells.texts_of([row[column] for _, rows in self.blocks() for row in rows])

    def extract(self, numeric: Sequence[int], name: int | None, notation: Notation | None) -> Extract:
        """Read the table in one pass. Without a `notation`, the numbers must show their decimal mark."""
        check_size(len(self), self.width, MAX_CELLS)
        values = np.empty((len(self), len(numeric)))
        unreadable = np.zeros(values.shape, bool)
        names = []
        for part, rows in self.blocks():
            picked = map(itemgetter(*numeric), rows)
            block = list(chain.from_iterable(picked) if len(numeric) > 1 else picked)
            if notation is None and cells.has_marks(block):
                notation = self._decimal_mark(numeric)
            numbers, bad = cells.numbers_of(block, notation or ".")
            values[part].reshape(-1)[:] = numbers
            if bad:
                unreadable[part].flat[bad] = True
            if name is not None:
                names += cells.texts_of([row[name] for row in rows])
        if notation == "degrees" and self.delimiter:
            first = self.rows(range(min(len(self), 100)))
            notation = "," if any("," in str(row[at]) for row in first for at in numeric) else "."
        return Extract(values, unreadable, None if name is None else names, "," if notation == "," else ".")

    def _decimal_mark(self, numeric: Sequence[int]) -> Notation:
        """The mark of the first number that can be read only one way, such as 2,5 or 1,234.5.

        If all are like 1,234, ask. For 1.234 ask only if whole numbers stand beside it, and in a file parted
        by commas only if it also ends in a zero, which a program that writes 600 for 600.0 would leave off.
        Semicolons go with decimal commas, so between them it is enough that all such numbers end in a zero.
        """
        comma = point = None  # the row and column of a number that either mark reads
        whole, all_round = False, self.delimiter == ";"
        for part, rows in self.blocks():
            for row, held in enumerate(rows, part.start):
                for column in numeric:
                    if not isinstance(cell := held[column], str):
                        continue
                    if "," not in cell and "." not in cell:
                        whole = whole or cell.strip().lstrip("-").isdigit()
                    elif number_of(cell, ",") is None:
                        if number_of(cell, ".") is not None:
                            return "."
                    elif number_of(cell, ".") is None:
                        return ","
                    elif "," in cell:
                        comma = comma or (row, column)
                    elif self.delimiter != "," or cell.rstrip().endswith("0"):
                        point = point or (row, column)
                        all_round = all_round and cell.rstrip().endswith("0")
        if doubt := comma or (point if whole or all_round else None):
            raise InputError(
                f"{self.cell(*doubt)} may have decimals or thousands. "
                'Name the decimal mark with `decimal=","` or `decimal="."`'
            )
        return "."

    def place(self, row: int) -> str:
        return f"{self.noun} {self.lines[row]}"

    def title(self, column: int) -> str:
        """A column, for a message."""
        return shown(self.header[column]) if self.header and self.header[column] else f"column {column + 1}"

    def describe(self, roles: Mapping[str, int]) -> str:
        """The column of each role, for the summary."""
        return ", ".join(f"{role}: {self.title(column)}" for role, column in roles.items())

    def cell(self, row: int, column: int) -> str:
        """A cell, for a message: its line, the row's own name if it has one, its value and its column."""
        found = self.rows([row])[0]
        texts = (text_of(cell) for at, cell in enumerate(found) if at != column and isinstance(cell, str))
        name = next((text for text in texts if text and not looks_numeric(text)), None)
        where = self.place(row) + (f" ({shown(name)})" if name else "")
        value = shown(text) if (text := text_of(found[column])) else "The empty cell"
        return f"{where}: {value} in {self.title(column)}"

    def check(self, columns: Sequence[int], faults: Mapping[str, Flags]) -> None:
        """Refuse all rows with a fault. Each complaint comes with a flag for each cell of `columns`."""

        def first_fault(row: int) -> str:
            complaint, flags = next(item for item in faults.items() if item[1][row].any())
            return f"{self.cell(row, columns[flags[row].argmax()])} {complaint}"

        if any(flags.any() for flags in faults.values()):
            bad = np.flatnonzero(np.any([flags.any(axis=1) for flags in faults.values()], axis=0))
            refuse_rows(map(first_fault, map(int, bad)), len(bad))


def not_numbers(found: Extract) -> dict[str, Flags]:
    """The fault of unreadable cells, for `Table.check`."""
    mark = " with a decimal comma, like the others" if found.decimal == "," else ""
    return {f"is not a number{mark}. Correct it.": found.unreadable}


@dataclass
class ColumnTable(Table):
    """Arrays side by side, as in a data frame. A record is a position in them."""

    columns: list[np.ndarray] = field(default_factory=list)

    @classmethod
    def of(cls, header: list[str], columns: list[np.ndarray]) -> "ColumnTable":
        count = range(len(columns[0]) if columns else 0)
        return cls(count, count, header, len(columns), columns=columns)

    def split(self, records: list[Any]) -> list[Row]:
        at = np.array(records, np.int64)
        return list(map(list, zip(*(column[at].tolist() for column in self.columns), strict=True)))

    def names(self, column: int) -> list[str]:
        return cells.texts_of(self.columns[column][self._at].tolist())

    @property
    def _at(self) -> Any:
        """The records, as an index into the arrays."""
        return (
            slice(self.records.start, self.records.stop) if isinstance(self.records, range) else self.records
        )

    def extract(self, numeric: Sequence[int], name: int | None, notation: Notation | None) -> Extract:
        if any(self.columns[at].dtype.kind not in "fiu" for at in numeric):
            return super().extract(numeric, name, notation)
        values = np.stack([self.columns[at][self._at] for at in numeric], axis=1, dtype=np.float64)
        return Extract(values, np.zeros(values.shape, bool), None if name is None else self.names(name), ".")


def check_size(rows: int, columns: int, most: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > most:
        raise InputError(
            f"The table has {rows:,} rows of {columns:,} columns. "
            f"The limits are {MAX_COLUMNS:,} columns and {most:,} cells."
        )
