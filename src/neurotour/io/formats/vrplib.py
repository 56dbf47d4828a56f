"""Fleets' problems in VRPLIB's and Solomon's formats, with the rounding that their published results use."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from neurotour.core.errors import InputError
from neurotour.io.formats import tsplib
from neurotour.io.options import ReadOptions
from neurotour.io.text import Content, listed, numbers_in
from neurotour.problems import checks
from neurotour.problems.metrics import METRICS
from neurotour.problems.source import Source
from neurotour.problems.tsp import TSP
from neurotour.problems.vehicles import Vehicle

OPTIONS = ("encoding",)
_VRPLIB = re.compile(
    r"^[ \t]*(?:TYPE[ \t]*:[ \t]*\w*VRP|CAPACITY[ \t]*:|(?:DEMAND|TIME_WINDOW|DEPOT)_SECTION)", re.M
)
_SOLOMON = re.compile(r"^\s*VEHICLE\s+NUMBER\s+CAPACITY\s.*?^\s*CUST\sNO\..*?$", re.M | re.S)
_FOR_NODES = {"demand": "demand", "time_window": "windows", "service_time": "service", "prize": "value"}
_FOR_PLACES = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
_FOR_VEHICLES = ("capacity", "vehicles_depot", "vehicles_max_duration")
_KNOWN = {
    *_FOR_NODES,
    *_FOR_VEHICLES,
    "vehicles",
    "depot",
    "distance",
    "name",
    "comment",
    "type",
    "dimension",
}
_KNOWN |= {"edge_weight_type", "edge_weight_format", "node_coord_type", "display_data_type", "best_known"}


def recognises(content: Content) -> bool:
    head = content.head
    return bool((_VRPLIB.search(head) and tsplib.recognises(content)) or _SOLOMON.search(head[:2000]))


def parse(content: Content, options: ReadOptions) -> TSP:
    """The stops, whose source holds all else that a `VRP` needs."""
    if heading := _SOLOMON.search(content.text[:2000]):
        stops, given = _solomon(content.text, heading.end())
    else:
        stops, given = _vrplib(content.text)
    if unknown := [key.upper() for key in given if key not in _KNOWN]:
        raise InputError(f"neurotour cannot plan with {listed(unknown)}. Remove that to solve the rest.")
    if options.metric is None and stops.metric == "EUC_2D" and "time_window" in given:
        stops = _cut_to_tenths(stops)
    depots = checks.indices(np.ravel(given.get("depot", [0])), stops.n, "DEPOT_SECTION, counted from 0,")
    fleet = {keyword: given[key] for key, keyword in _FOR_NODES.items() if key in given}
    fleet |= _vehicles(given, stops, depots.tolist() or [0]) | {"objective": "distance"}
    closed = not str(given.get("type", "")).upper().startswith("OVRP")
    start = int(depots[0]) if len(depots) else 0
    return replace(
        stops,
        closed=closed,
        start=start,
        title=str(given.get("name", "")) or None,
        source=Source(fleet=fleet),
    )


def _parsed(parser: Any, text: str) -> dict[str, Any]:
    try:
        with warnings.catch_warnings(action="error"):
            return parser(text, compute_edge_weights=False)
    except (RuntimeError, ValueError, IndexError, TypeError, OverflowError, Warning) as error:
        raise InputError(f"The file cannot be read: {' '.join(str(error).split())[:200]}") from None


def _solomon(text: str, table_start: int) -> tuple[TSP, dict[str, Any]]:
    from vrplib.parse import parse_solomon

    values = numbers_in(text[table_start:], 1 + text.count("\n", 0, table_start))
    if len(values) % 7 or not (np.abs(values) < 1e15).all() or (values % 1).any():  # vrplib would read -1
        raise InputError("Each customer needs seven whole numbers. For others, use VRPLIB or a table.")
    given = _parsed(parse_solomon, text)
    return TSP.from_points(given.pop("node_coord"), "EUC_2D", values[::7].astype(int).tolist()), given


def _vrplib(text: str) -> tuple[TSP, dict[str, Any]]:
    """The places are read as in TSPLIB, in all its layouts. vrplib takes the other rows in their order."""
    from vrplib.parse import parse_vrplib

    entries = tsplib.Entries(text)
    ids, stops = tsplib.places_in(entries)
    sections = {
        key: entry for key, entry in entries.items() if key.endswith("_SECTION") and key not in _FOR_PLACES
    }
    for key, (rows, line) in sections.items():
        if key.removesuffix("_SECTION").lower() in _FOR_NODES:
            values = numbers_in(rows, line)
            if (
                not len(values)
                or len(values) % stops.n
                or not np.array_equal(values[:: len(values) // stops.n], ids)
            ):
                raise InputError(f"Line {line}: {key} needs a row for each of the {stops.n} nodes, in order.")
    lines = [
        f"{key}: {entry.text}"
        for key, entry in entries.items()
        if not key.endswith("_SECTION") and key not in ("NAME", "COMMENT")
    ]
    given = _parsed(
        parse_vrplib, "\n".join([*lines, *(f"{key}\n{entry.text}" for key, entry in sections.items())])
    )
    if uneven := [key.upper() for key, rows in given.items() if isinstance(rows, list)]:
        raise InputError(f"The rows of {uneven[0]}_SECTION differ in length. Correct them.")
    if "depot" in given:
        given["depot"] = given["depot"] + 1 - ids[0]  # vrplib takes the nodes to count from 1
    return stops, given | {"name": entries["NAME"].text if "NAME" in entries else ""}


def _cut_to_tenths(stops: TSP) -> TSP:
    """With time windows, results are published for arcs that are cut off after one decimal."""
    if stops.n > checks.MAX_MATRIX:
        raise InputError(
            f'Arcs are cut to one decimal for up to {checks.MAX_MATRIX:,} stops. Say `metric="euclidean"`.'
        )
    matrix, points = np.empty((stops.n, stops.n)), stops.coordinates
    for row, point in zip(matrix, points, strict=True):
        row[:] = np.floor(10 * METRICS["euclidean"].between(point, points)) / 10
    return replace(
        stops, metric="EUC_2D, cut to one decimal", points=None, matrix=matrix, display=stops.points
    )


def _vehicles(given: dict[str, Any], stops: TSP, depots: list[int]) -> dict[str, Any]:
    """DISTANCE limits a route's length with its service times, which is its shift where time is distance."""
    count, shift = given.get("vehicles"), given.get("vehicles_max_duration", given.get("distance"))
    if "distance" in given and "time_window" in given:
        raise InputError("neurotour cannot plan with DISTANCE beside time windows. Remove one.")
    if not any(isinstance(given.get(key), np.ndarray) for key in _FOR_VEHICLES):
        if len(depots) > 1:
            raise InputError(
                "There are several depots. Say where each vehicle starts in a VEHICLES_DEPOT_SECTION."
            )
        return {"vehicles": count, "capacity": given.get("capacity"), "max_shift": shift or None}
    each: list[Any] = [given.get("capacity"), given.get("vehicles_depot", depots[0] + 1), shift]
    count = max(len(values) for values in each if np.ndim(values))
    if any(np.ndim(values) and len(values) != given.get("vehicles", count) for values in each):
        raise InputError("Each section about vehicles needs a row for every one of them.")
    rows = zip(
        *(np.asarray(values).tolist() if np.ndim(values) else [values] * count for values in each),
        strict=True,
    )
    return {"vehicles": [Vehicle(capacity, str(depot), max_shift=most) for capacity, depot, most in rows]}
