"""Where vehicles start and end."""

from dataclasses import replace
from typing import Any

import numpy as np

from neurotour.core.errors import InputError
from neurotour.core.types import Flags
from neurotour.io.source import source_of
from neurotour.io.tables import columns
from neurotour.problems import checks
from neurotour.problems.tsp import TSP

_NAMES = {"depot", "warehouse", "lager"}
_KINDS = {"type", "kind", "role", "category", "typ"}


def named_depot(stops: TSP) -> int | None:
    """The first stop whose name, or whose cell in a column such as Type, says that it is the depot."""
    table: Any = source_of(stops).table
    kinds = [at for at, name in enumerate(table.header if table else ()) if _KINDS & {*columns.words(name)}]
    labels = [stops.names or (), *(table.names(at) for at in kinds)]
    return next((at for texts in labels for at, text in enumerate(texts) if text.casefold() in _NAMES), None)


def unnamed_depot(stops: TSP, is_loaded: Flags) -> int:
    """The first stop, unless it has a load, which would then never be delivered."""
    if not is_loaded[0]:
        return 0
    names = enumerate(stops.names or ())
    likely = [at for at, name in names if not is_loaded[at] and _NAMES & {*columns.words(name)}]
    if not likely:
        raise InputError(
            f"No stop is called Depot, and the first, {checks.label(stops.names, 0)}, has a load like a "
            "customer. Add a row for the depot, or name it with `start=`."
        )
    return likely[0]  # such as Main Depot, but not a customer called Office Depot


def key_of(stops: TSP, stop: int | None) -> int | str | None:
    """What `TSP.index` takes for this stop: its name, if its index is the name of another."""
    if stop is None:
        return None
    return stops.names[stop] if stops.names is not None and stops.named(str(stop)) else int(stop)


def twins_of(stops: TSP, stop: int | None) -> list[int]:
    """The stops with this one's name and place, itself included: a depot may be listed again and again."""
    if stop is None or stops.names is None:
        return [] if stop is None else [stop]
    named = [other for other, name in enumerate(stops.names) if name == stops.names[stop]]
    return [other for other in named if other == stop or not stops.distance([stop], [other]).any()]


def without_return(stops: TSP, depot: int) -> TSP:
    """The stops without a last row that only spells out the way home. The others keep their indices."""
    last = stops.n - 1
    if last in (depot, stops.end) or last not in twins_of(stops, depot):
        return stops
    table: Any = source_of(stops).table
    kept = stops.subset(np.arange(last))
    source = replace(source_of(kept), table=table and table.part(slice(last)))
    return replace(kept, closed=stops.closed, start=stops.start, end=stops.end, source=source)
