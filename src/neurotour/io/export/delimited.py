"""Routes as CSV and TSV. A file with semicolons and decimal commas is answered in kind."""

import contextlib
import csv
import io
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from neurotour.io.export.escape import FORMULA, with_formula_guard
from neurotour.io.export.itinerary import as_text
from neurotour.io.export.listing import Listing


def as_blocks(listing: Listing, suffix: str) -> Iterator[str]:
    """The table in blocks of text."""
    table, decimal = listing.table, listing.source.decimal
    delimiter = "\t" if suffix == ".tsv" else ";" if table.delimiter == ";" else ","

    def formatted(rows: Iterable[Iterable[Any]]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(rows)
        return text.getvalue()

    yield formatted([map(with_formula_guard, listing.header)])
    may_copy = not listing.is_plan and not table.typed and table.delimiter == delimiter != decimal
    for part in listing.blocks():
        order = listing.order[part]
        before, after = (
            [_texts(column[part], decimal) for column in added.values()]
            for added in (listing.before, listing.after)
        )
        if may_copy and _can_be_copied(lines := table.take(order), delimiter, table.width):
            yield "\r\n".join(map(delimiter.join, zip(*before, lines, *after, strict=True))) + "\r\n"
        else:
            columns = map(_guarded, zip(*table.rows(order), strict=True))
            yield formatted(zip(*before, *columns, *after, strict=True))


def _texts(column: list[Any] | np.ndarray, decimal: str) -> Iterable[str]:
    """One of the columns that are added to the user's."""
    if isinstance(column, list):
        texts = {cell: _text(cell, decimal) for cell in set(column)}  # names, times and loads repeat
        return map(texts.__getitem__, column)
    if column.dtype.kind == "i":
        return map(str, column.tolist())
    text = "%.12g " * len(column) % tuple(column.tolist())  # one call is quicker than many
    return text.replace(".", decimal).split()


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return with_formula_guard(cell) if isinstance(cell, str) else as_text(cell).replace(".", decimal)


def _can_be_copied(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the user's lines are whole, and need no quoting or guarding."""
    text = delimiter.join(lines)
    if '"' in text or set(map(str.count, lines, repeat(delimiter))) != {width - 1}:
        return False
    return not any(sign in text for sign in "=@+-") or not FORMULA.search(
        "\n" + text.replace(delimiter, "\n\0\n")
    )


def _guarded(column: tuple[Any, ...]) -> Iterable[str]:
    with contextlib.suppress(TypeError):  # all at once, if they are all text
        if not FORMULA.search("\n" + "\n\0\n".join(column)):
            return column
    return [with_formula_guard(cell) if isinstance(cell, str) else as_text(cell) for cell in column]
