"""The text formats of QUBO files. Each is a header and then entries `i j weight`."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from neurotour.core.errors import InputError
from neurotour.core.types import Floats
from neurotour.io.models.recognition import PROGRAM, VARTYPE
from neurotour.io.text import is_number, numbers_in, shown
from neurotour.problems.models import qubo_terms
from neurotour.problems.models.qubo import QUBO
from neurotour.problems.models.qubo_terms import Labels, Terms

_COMMENT = re.compile(r"[#%cC].*")
# A comment is a setting if it has the form that `write_qubo` gives it, or a value that fits.
_SETTING = re.compile(
    r"""
    .[ \t]*
    (?= \w+=\S+\s*$
      | labels \s*[:=]\s* \[ ["\d\[-] .* \] \s*$ | labels=\[
      | offset \s*[:=]\s* [-+]?[\d.,]+(?:[eE][-+]?\d+)? \s*$
      | variables \s*[:=]\s* \d+ \s*$
      | sense \s*[:=]\s* m(?:in|ax)imize \s*$ )
    (offset|sense|labels|variables|negated|answer)[ \t]*[:=](.*)
    """,
    re.VERBOSE,
)
_BITS_OR_SPINS = 'Give `format="coo"` for bits, or `format="ising"` for spins.'


class NumberText:
    """The numbers in a text, which can say what line each came from, and the settings in its comments."""

    def __init__(self, text: str) -> None:
        self.settings: dict[str, str] = {}
        self.program = None
        if program := ("p" in text or "P" in text) and PROGRAM.search(text):
            self.program = program[1].partition("#")[0].split()
            text = text[: program.start()] + text[program.end() :]
        self.text = _COMMENT.sub(self._note, text)
        self.values = numbers_in(self.text)

    def _note(self, comment: re.Match[str]) -> str:
        """Blank a comment. `#` starts one anywhere, and `%` or the word `c` at the start of a line.

        In a qbsolv file, the letter `c` is enough there.
        """
        text, start = comment.string, comment.start()
        leads = not text[text.rfind("\n", 0, start) + 1 : start].strip()
        is_mark = text[start] == "%" or self.program is not None or not comment[0][1:2].strip()
        if text[start] != "#" and not (leads and is_mark):
            return comment[0]
        if setting := _SETTING.match(comment[0]):
            self.settings[setting[1]] = setting[2].strip()
        elif vartype := VARTYPE.match(comment[0]):
            self.settings["vartype"] = vartype[1].upper()
        return ""

    def error(self, index: int, message: str) -> InputError:
        """An error about the line that holds `values[index]`."""
        for number, line in enumerate(self.text.split("\n"), 1):
            index -= len(line.split())
            if index < 0:
                return InputError(f"Line {number}: {message}")
        return InputError(message)

    def first_line_length(self) -> int:
        first = re.search(r"\S.*", self.text)
        return len(first[0].split()) if first else 0

    def count(self, index: int, what: str) -> int:
        if index >= len(self.values):
            raise InputError(f"The file is cut short: it ends before {what}. Copy it again.")
        if not (self.values[index] >= 0 and self.values[index].is_integer()):
            raise self.error(index, f"{self.values[index]:.12g} stands where {what} should. Check `format=`.")
        return int(self.values[index])

    def entries(self, start: int, count: int, n: int | None, base: int, last: bool = True) -> Terms:
        """`count` entries from `values[start]` on, whose variables are numbered from `base`."""
        present = len(self.values) - start
        if present < 3 * count or (last and present > 3 * count):
            self._check_line_lengths(start)
            if present < 3 * count:
                raise InputError(
                    f"The file is cut short: it declares {count:,} entries but holds {present // 3:,}. "
                    "Copy it again, or correct the header."
                )
            raise self.error(
                start + 3 * count, f"This is past the {count:,} entries that the header declares."
            )
        table = self.values[start : start + 3 * count].reshape(-1, 3)
        ends = table[:, :2] - base
        top = qubo_terms.MAX_VARIABLES if n is None else n
        qubo_terms.check_size(top, count)
        if not (fits := (ends >= 0) & (ends < top) & (ends == np.floor(ends))).all():
            row, column = divmod(int(fits.argmin()), 2)
            raise self.error(
                start + 3 * row + column,
                f"Index {table[row, column]:.12g} is out of range: the variables are numbered {base} to "
                f"{top + base - 1}. Correct it, or name the right `format=`.",
            )
        weights = table[:, 2].copy()
        if (bad := qubo_terms.first_bad(weights)) is not None:
            refusal = qubo_terms.refuse_weight(weights[bad], None, *table[bad, :2].astype(int))
            raise self.error(start + 3 * bad + 2, str(refusal))
        n = int(ends.max(initial=-1)) + 1 if n is None else n
        return Terms(n, ends[:, 0].astype(np.uint32), ends[:, 1].astype(np.uint32), weights)

    def _check_line_lengths(self, start: int) -> None:
        lines = self.text.rstrip().split("\n")
        for number, line in enumerate(lines, 1):
            words = len(line.split())
            if start <= 0 and words not in (0, 3) and (number < len(lines) or words > 3):
                raise InputError(f"Line {number}: {shown(line.strip())} is not two indices and a weight.")
            start -= words

    def weighted(self) -> "NumberText":
        """An edge list with weights of 1 filled in, if no line has any."""
        if not (len(self.values) > 2 and len(self.values) == 2 + 2 * self.values[1]):
            return self
        lines = self.text.split("\n")
        if {len(line.split()) for line in lines} - {0, 2}:
            return self
        header = next(number for number, line in enumerate(lines) if line.strip())
        edges = [f"{line} 1" if line.strip() else line for line in lines[header + 1 :]]
        return NumberText("\n".join([*lines[: header + 1], *edges]))

    def edge_list(self, start: int = 0, last: bool = True) -> Terms:
        """`n m`, and then m entries numbered from 1."""
        if not start and self.first_line_length() > 2:
            raise self.error(0, "The file must begin with two numbers: of variables, and of entries.")
        n = self.count(start, "the number of variables")
        count = self.count(start + 1, "the number of entries")
        return self.entries(start + 2, count, n, 1, last)


def parse(text: str, format: str | None, hint: str | None, problem: int | None) -> QUBO:
    """The model in a text. `hint` is the format that the file's extension suggests."""
    source = NumberText(text)
    if not (len(source.values) or source.program or source.settings):
        raise InputError("The file is empty.")
    if format == "gset" or not (format or hint or source.settings or source.program):
        source = source.weighted()
    if format is None:
        format = _recognise(source, hint)
        if format == "coo" and "vartype" not in source.settings:
            _coo(source)  # any fault in the entries comes first
            raise InputError(
                f"The file does not say whether its variables are bits or spins. {_BITS_OR_SPINS}"
            )
    if source.program is not None and format != "qbsolv":
        raise InputError(f"The line `p qubo` marks a qbsolv file, not {format}. Leave out `format=`.")
    model = _orlib(source, problem) if format == "orlib" else READERS[format](source)
    model.format = format
    _apply_settings(model, source.settings)
    return model


def _recognise(source: NumberText, hint: str | None) -> str:
    if source.program is not None or "vartype" in source.settings:
        return "coo" if source.program is None else "qbsolv"
    if hint in ("biqmac", "coo"):
        return hint
    length = source.first_line_length()
    if length == 1:
        return "orlib"
    if length != 2:
        raise InputError(
            "There is no header that tells the format. A graph to cut begins with its numbers of nodes and "
            f"edges. Is each line `i j weight` of a model? {_BITS_OR_SPINS}"
        )
    ends = source.values[2:][: (len(source.values) - 2) // 3 * 3].reshape(-1, 3)
    if (ends[:, 0] == ends[:, 1]).any():
        source.edge_list()
        raise source.error(
            2 + 3 * int((ends[:, 0] == ends[:, 1]).argmax()),
            "This entry is on the diagonal, so the file can be read in several ways. Give "
            '`format="biqmac"` for a QUBO to minimise, orlib for one to maximise, or gset for a cut.',
        )
    return "gset"


def _doubled(entries: Terms, maximize: bool) -> QUBO:
    """A symmetric matrix of which one triangle is listed. If both are, each pair still counts twice."""
    if (entries.rows < entries.columns).any() and (entries.rows > entries.columns).any():
        entries = qubo_terms.each_once(entries, None)
    entries.weights[entries.rows != entries.columns] *= 2
    return QUBO.of_terms(entries, maximize=maximize)


def _orlib(source: NumberText, problem: int | None = None) -> QUBO:
    bare = source.first_line_length() == 2
    count = 1 if bare else source.count(0, "the number of problems")
    problem = 1 if problem is None else problem
    if problem not in range(1, count + 1):
        raise InputError(f"The file holds {count} problems. Choose one with `problem=`, from 1 to {count}.")
    start, found = 0 if bare else 1, []
    for number in range(1, count + 1):
        found.append(source.edge_list(start, number == count))
        start += 2 + 3 * len(found[-1].weights)
    model = _doubled(found[problem - 1], True)
    model.part = f"problem {problem} of {count}" if count > 1 else None
    return model


def _qbsolv(source: NumberText) -> QUBO:
    sizes = (source.program or [])[1:]
    if len(sizes) != 3 or not all(word.isdecimal() and len(word) < 20 for word in sizes):
        raise InputError("A qbsolv file needs the line `p qubo TOPOLOGY VARIABLES DIAGONALS COUPLERS`.")
    n, diagonals, couplers = map(int, sizes)
    entries, labels = source.entries(0, diagonals + couplers, n, 0), None
    if source.settings.get("variables") == "named":
        entries, labels = _named_only(entries)
    return QUBO.of_terms(entries, labels=labels)


def _coo(source: NumberText, spins: bool = False) -> QUBO:
    size, count = source.settings.get("variables", ""), math.ceil(len(source.values) / 3)
    if size.isdecimal():
        entries, labels = source.entries(0, count, int(size), 0), None
    else:
        entries, labels = _named_only(source.entries(0, count, None, 0))
    vartype = source.settings.get("vartype", "SPIN" if spins else "BINARY")
    if vartype not in ("BINARY", "SPIN"):
        raise InputError(f"The vartype is {shown(vartype)}. It must be BINARY or SPIN.")
    if vartype == "SPIN":
        return spin_model(entries, labels)
    if spins:
        raise InputError("The file says that its variables are BINARY. Leave out `format=`.")
    return QUBO.of_terms(entries, labels=labels)


def spin_model(entries: Terms, labels: Labels = None) -> QUBO:
    """The Ising model with the fields on the diagonal, and the couplings beside it."""
    own = entries.rows == entries.columns
    fields: Floats = np.bincount(entries.rows[own], entries.weights[own], entries.n).astype(np.float64)
    entries.weights[own] = 0.0
    return QUBO.of_spins(fields, entries, 0.0, labels)


def _named_only(entries: Terms) -> tuple[Terms, Labels]:
    """Drop the numbers that no entry names. The others become labels."""
    named = np.zeros(entries.n, bool)
    named[entries.rows] = named[entries.columns] = True
    if named.all():
        return entries, None
    labels, index = tuple(np.flatnonzero(named).tolist()), np.cumsum(named, dtype=np.uint32) - named
    return Terms(len(labels), index[entries.rows], index[entries.columns], entries.weights), labels


READERS: dict[str, Callable[[NumberText], QUBO]] = {
    "gset": lambda source: QUBO.of_cut(source.edge_list()),
    "qbsolv": _qbsolv,
    "biqmac": lambda source: _doubled(source.edge_list(), False),
    "orlib": _orlib,
    "coo": _coo,
    "ising": lambda source: _coo(source, spins=True),
}


def _apply_settings(model: QUBO, settings: dict[str, str]) -> None:
    offset, sense = settings.get("offset", "0"), settings.get("sense", model.sense)
    if not (is_number(offset) and abs(float(offset)) <= qubo_terms.LARGEST):
        raise InputError(f"The offset {shown(offset)} in a comment is not a finite number. Correct it.")
    if sense not in ("minimize", "maximize"):
        raise InputError(f"The sense {shown(sense)} in a comment must be minimize or maximize.")
    model.offset += float(offset)
    model.maximize = sense == "maximize"
    if settings.get("negated") == "true":
        model.linear, model.offset, model.maximize = (
            0.0 - model.linear,
            0.0 - model.offset,
            not model.maximize,
        )
        model.couplings.weights[:] *= -1
    if settings.get("answer") == "spins":
        model.kind = "ising"
    if settings.get("labels", "").startswith("["):
        try:
            model.labels = qubo_terms.checked_labels(_frozen(json.loads(settings["labels"])))
        except (ValueError, RecursionError):
            model.labels = None
        if model.labels is None or len(model.labels) != model.n:
            raise InputError(f"The labels in a comment must be a JSON list of {model.n} different names.")


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
