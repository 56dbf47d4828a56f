"""Compiles networks. A first `compare` or `reproduce` runs this in a companion process.

The caller meanwhile compiles the tour search, which it needs first, to refine or to judge their tours.
"""

import contextlib
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from neurotour.core.errors import NoTourError
from neurotour.core.jit import compilation
from neurotour.core.types import Floats
from neurotour.networks.base import NETWORKS
from neurotour.tours.pipeline import solve

_POINTS = np.random.default_rng(0).random((20, 2))


def compiling_ahead(parts: Iterable[str], threads: int) -> contextlib.AbstractContextManager[None]:
    """For a block that will need these `PARTS`, in this order. Other names are passed over.

    Leave out the part that the block needs first, or both processes would compile every kernel in step.
    """
    known = [name for name in dict.fromkeys(parts) if name in PARTS]
    return compilation.with_companion(__name__, threads, *known) if known else contextlib.nullcontext()


def _tour(method: Any, cities: int = len(_POINTS)) -> None:
    with contextlib.suppress(NoTourError):
        solve(_POINTS[:cities], method, refine=False, threads=1)


def _published_neurons() -> None:
    from neurotour.networks.hopfield.network import Hopfield

    for neuron in ("sigmoid", "threshold"):
        _tour(Hopfield(neuron=neuron, runs=1), 5)


def _single_flips() -> None:
    from neurotour.networks.boltzmann.network import Boltzmann

    for mode in ("sequential", "synchronous"):
        for ramp in (False, True):
            _tour(Boltzmann(flips="single", mode=mode, ramp=ramp, runs=1), 5)


def fit_cell_structures(points: Floats = _POINTS) -> None:
    from neurotour.networks.maps.cells import Cells, CellStructure
    from neurotour.networks.maps.supervised import SupervisedCells, Supervision

    random, classes = np.random.default_rng(0), np.arange(len(points)) % 2
    SupervisedCells(Supervision(units=5), points, random, 2).fit(points, classes)
    Cells(CellStructure(units=5), points, random).learn(points)


PARTS: dict[str, Callable[[], None]] = {
    **{name: partial(_tour, name) for name in NETWORKS},
    "published neurons": _published_neurons,
    "single flips": _single_flips,
    "cell structures": fit_cell_structures,
}

if __name__ == "__main__":
    from neurotour.tours.search.ahead import compile_crossover

    compile_crossover()  # in place of the tour search's own companion
    for part in sys.argv[1:]:
        PARTS[part]()
