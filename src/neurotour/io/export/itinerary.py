"""What the writers and the pictures show of each stop: its place, and the user's own row."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from neurotour.core.types import Floats
from neurotour.io.source import source_of
from neurotour.io.tables.cells import text_of
from neurotour.io.tables.table import ColumnTable, Table
from neurotour.problems.metrics import METRICS
from neurotour.problems.source import Source
from neurotour.problems.tsp import TSP


def lonlat(problem: TSP) -> Floats | None:
    """The longitude and latitude of each point or end, if the stops are on Earth."""
    if not problem.on_sphere:
        known = source_of(problem).lonlat
        return known if known is None or problem.paths is None else problem.segments  # loops move their ends
    given = problem.points if problem.segments is None else problem.segments
    return METRICS[problem.metric].degrees(given)[..., ::-1]  # type: ignore[arg-type]


def places(problem: TSP) -> Floats | None:
    """The x and y of each point or end, if there are any."""
    options = (lonlat(problem), problem.points, problem.segments, problem.display)
    return next((given for given in options if given is not None), None)


def axes(problem: TSP) -> list[str]:
    """Names for the columns of `places`."""
    if (given := places(problem)) is None:
        return []
    names = ["x", "y", "z"][: given.shape[-1]] if lonlat(problem) is None else ["lon", "lat"]
    return names if given.ndim == 2 else [name + end for end in "12" for name in names]


def as_text(cell: Any) -> str:
    """A cell for a file without types. Lists and objects become JSON."""
    if cell is None or isinstance(cell, float):
        return text_of(cell)
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, (dict, list)) else str(cell)


def with_rows(problem: TSP, with_places: bool) -> Source:
    """The source, with rows and a header made up if it has none, and coordinates added if it lacks them."""
    source, added, given = source_of(problem), axes(problem), places(problem)
    values = np.empty((problem.n, 0)) if given is None else given.reshape(problem.n, -1)
    table: Any = source.table
    if table is None:
        names = np.array(problem.labels(range(problem.n)), object)
        table = ColumnTable.of(["name", *added], [names, *values.T])
        return replace(source, table=table, name=0, placed={axis: at for at, axis in enumerate(added, 1)})
    if table.width and not table.header:
        known = dict(
            zip(source.placed.values(), added if len(source.placed) > 1 else source.placed, strict=False)
        )
        known |= {} if source.name is None else {source.name: "name"}
        table = replace(table, header=[known.get(at, f"column_{at + 1}") for at in range(table.width)])
    if added and with_places and not source.placed:
        # The geometry is what was routed, so it gets the plain names. A property called lat becomes lat_2.
        header = distinct([*added, *table.header])[len(added) :] + added
        rows = [row + place for row, place in zip(table.rows(range(problem.n)), values.tolist(), strict=True)]
        table = Table(rows, range(problem.n), header, len(header))
    return replace(source, table=table)


def distinct(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        unique = name
        while unique.casefold() in taken:
            repeats[name] += 1
            unique = f"{name}_{repeats[name] + 1}"
        taken[unique.casefold()] = unique
    return list(taken.values())
