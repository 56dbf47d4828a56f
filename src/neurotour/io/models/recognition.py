"""Telling model files apart from each other, and from files of stops, by their names and first lines."""

import contextlib
import os
import re
import zlib
from itertools import islice
from pathlib import Path

from neurotour.io.atomic import FilePath
from neurotour.io.text import Content, is_number, naming, read_bytes

MATRICES = ("csv", "mtx", "npy", "npz")
OTHERS = ("lp", "mps", "qaplib", "dimacs")  # what is no QUBO
# The lines by which a qbsolv file and a COO file declare themselves.
PROGRAM = re.compile(r"^[ \t]*p[ \t]+qubo\b(.*)", re.MULTILINE | re.IGNORECASE)
VARTYPE = re.compile(r"#.*?vartype[ \t]*[:=][ \t]*(\S+)")

_BY_EXTENSION = {
    **{".qubo": "qbsolv", ".sparse": "biqmac", ".coo": "coo", ".mtx": "mtx", ".npy": "npy", ".npz": "npz"},
    **{".lp": "lp", ".mps": "mps", ".qps": "mps", ".qap": "qaplib"},
    **{".col": "dimacs", ".clq": "dimacs", ".mis": "dimacs"},
}
_MAGIC = {b"\x93NUMPY": "npy", b"PK\x03\x04": "npz", b"%%MatrixMarket": "mtx"}
_HEAD = 1 << 16  # bytes
# How a file begins, after its comments. In a table of stops, a first column may be called NAME or Max.
_OPENINGS = {
    "lp": re.compile(r"(?:\s|\\.*)*+m(?:in|ax)(?:imi[sz]e|imum)?\b(?=\s*$|\s*\w*\s*:|\s*\\)", re.I | re.M),
    "mps": re.compile(r"(?:\s|\*.*)*+(?:NAME\b.*\n(?:.*\n){0,20}?)?ROWS\s*\n\s*[NLGE]\s"),
    "dimacs": re.compile(r"(?:\s|[c#%].*)*+p[ \t]+(?:edges?|col|clq)[ \t]+\d", re.I),
}
_EDGE_LIST = re.compile(r"\s*(\d+)[ \t]+(\d+)[ \t]*\n\s*\d+[ \t]+\d+[ \t]+\S+[ \t]*$", re.MULTILINE)
_SEVERAL = re.compile(r"\s*\d+[ \t]*\n")
_DATA_LINE = re.compile(r"^(?![ \t]*(?:[#%]|c\s|$)).+", re.MULTILINE)


def _suffix_of(path: FilePath) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def hint_of(path: FilePath) -> str | None:
    """The format that the extension stands for."""
    return _BY_EXTENSION.get(_suffix_of(path))


def layout_of(content: Content, path: FilePath) -> str | None:
    """One of `MATRICES` or `OTHERS` for a file that holds a model, or None for entries `i j weight`."""
    for magic, name in _MAGIC.items():
        if content.data.startswith(magic):
            return name
    hint = hint_of(path)
    if hint in ("npy", "npz"):
        return hint
    head = content.head
    if head.startswith("%%MatrixMarket"):
        return "mtx"
    if _declares_qubo(head):
        return None
    if opening := _opening_of(head):
        return opening
    if hint:
        return hint if hint in (*MATRICES, *OTHERS) else None
    lines = [line[0].partition("#")[0] for line in islice(_DATA_LINE.finditer(head), 2)]
    first, second = [*(line.split() for line in lines), [], []][:2]
    if _begins_like_qaplib(first, second, content):
        return "qaplib"
    is_wide = len(first) > 3 and all(map(is_number, first))
    if is_wide or re.search("[,;].*[,;]|^[^ \t]*[,;]", lines[-1] if lines else ""):
        return "csv"
    is_edge_list = len(first) <= 2 and all(map(str.isdecimal, first))
    return "csv" if _suffix_of(path) in (".csv", ".tsv") and not is_edge_list else None


def _declares_qubo(head: str) -> bool:
    return bool(PROGRAM.search(head) or VARTYPE.search(head))


def _opening_of(head: str) -> str | None:
    return next((name for name, opening in _OPENINGS.items() if opening.match(head)), None)


def _begins_like_qaplib(first: list[str], second: list[str], content: Content) -> bool:
    """Its size, perhaps with the best known cost, and then a row too long for an entry or a header."""
    if not (1 <= len(first) <= 2 and first[0].isdecimal()):
        return False
    if first == ["2"] and len(second) == 2:
        return len(content.head.split()) == 9  # which no OR-Library file of two problems has
    return len(second) > len(first) + 1


def looks_like_model(path: FilePath) -> bool:
    """Whether a file is a model and not a list of stops, by its extension or its first lines.

    NumPy and CSV files could be either, and count as stops.
    """
    if hint_of(path) not in (None, "npy"):
        return True
    with naming(path):
        with open(path, "rb") as file:
            start = file.read(_HEAD)
        if start.startswith(b"\x1f\x8b"):
            with contextlib.suppress(zlib.error):  # reading it as stops will say what is wrong
                start = zlib.decompressobj(wbits=31).decompress(start, _HEAD)
        head = start.decode("utf-8-sig", "replace").replace("\r", "")
        several = _SEVERAL.match(head)
        if several and _holds_two_matrices(path, head):
            return True
    if [len(line.split()) for line in head.split("\n", 4)[:4]] == [1, 2, 3, 4]:  # a triangle of distances
        return False
    edges = _EDGE_LIST.match(head, several.end() if several else 0)
    return bool(edges or head.startswith("%%MatrixMarket") or _declares_qubo(head) or _opening_of(head))


def _holds_two_matrices(path: FilePath, head: str) -> bool:
    """A QAPLIB file begins as one matrix of distances does, so only its length tells."""
    words = head.split()
    n = int(words[0][:9])
    if _suffix_of(path) != ".dat":
        return n > 3 and len(words) == 1 + 2 * n * n
    return n > 1 and len(Content(read_bytes(path)).data.split()) == 1 + 2 * n * n
