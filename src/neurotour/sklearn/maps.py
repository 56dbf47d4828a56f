"""The unsupervised estimators: the gas, the grid and the cell structure."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from neurotour.core.types import Floats, Int64s
from neurotour.networks.maps import gas, grid, space
from neurotour.networks.maps.cells import Cells, CellStructure
from neurotour.networks.maps.clusters import Reservoir, find_clusters, rested
from neurotour.networks.maps.learner import MOST_UNITS
from neurotour.networks.maps.space import Points
from neurotour.sklearn.base import GrowingEstimator

_READ_OFF = ("units_", "edges_", "simplices_", "unit_labels_", "labels_", "n_clusters_")


class _Map(GrowingEstimator, ABC):
    unit_labels_: Int64s

    def fit(self, X: Any, y: Any = None) -> Self:
        """Grow a new network on the rows of X."""
        points = self._points(X, first=True)
        self._steps_for(points)  # only to check it
        self._learner = self._start(points, len(points))
        return self._learn(points, None)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Go on growing or tuning, for `passes` steps for each row of X."""
        first = not self.__sklearn_is_fitted__()
        points = self._points(X, first)
        steps = self._steps_for(points)
        if first:
            self._learner = self._start(points, MOST_UNITS)
        return self._learn(points, steps)

    def predict(self, X: Any) -> Int64s:
        """Each row's cluster, which is that of its nearest unit."""
        won = self.winners(X)
        return self.unit_labels_[won]

    def fit_predict(self, X: Any, y: Any = None) -> Int64s:
        """Fit, and return `labels_`."""
        return self.fit(X).labels_

    def score(self, X: Any, y: Any = None) -> float:
        """The quantisation error with its sign turned, so that higher is better."""
        return -self.quantization_error(X)

    def _learn(self, points: Points, steps: int | None) -> Self:
        self._learner.learn(points, steps)
        return self._label(points)

    def _label(self, points: Points) -> Self:
        self._read_off()
        self.labels_ = self.unit_labels_[space.winners(self.units_, points)]
        return self

    @abstractmethod
    def _start(self, points: Points, rows: int) -> Any:
        """A new learner, for data of up to so many rows."""

    @abstractmethod
    def _read_off(self) -> None:
        """Set `units_`, `edges_` and `unit_labels_` from the learner."""


class _Clusterer(ClusterMixin, _Map):
    """A map that finds its clusters on a sample of all its rows.

    That takes far longer than learning a small batch, so after one it waits until a result is asked for.
    """

    _sample: Reservoir

    def __sklearn_is_fitted__(self) -> bool:
        return "_unlabelled" in vars(self) or "units_" in vars(self)

    def __getattr__(self, name: str) -> Any:
        if name in _READ_OFF and (points := vars(self).get("_unlabelled")) is not None:
            self._label(points)
            self.__dict__.pop("_unlabelled", None)
        return object.__getattribute__(self, name)

    def _learn(self, points: Points, steps: int | None) -> Self:
        self._learner.learn(points, steps)
        self._sample.add(points, self._learner.random)
        for name in (*_READ_OFF, "_unlabelled"):
            self.__dict__.pop(name, None)
        if steps is None or len(points) > len(self._sample.points):
            return self._label(points)
        self._unlabelled = points.copy()
        return self


class GrowingNeuralGas(_Clusterer):
    """Growing Neural Gas: a graph of units that takes the shape of the data. Its components are clusters.

    Args:
        n_units: How many units are grown. `fit` grows no more than there are rows.
        rate: The share of the way to a row that its nearest unit moves.
        neighbour_rate: The same for that unit's neighbours.
        steps_per_insertion: How many random rows are shown between two insertions.
        max_age: An edge goes once its units have won this often without renewing it.
        passes: How many steps `partial_fit` takes for each row.
        random_state: A seed, or a NumPy generator.

    Attributes:
        units_: The units, one a row.
        edges_: The pairs of units that are joined.
        unit_labels_: Each unit's cluster, numbered from the largest.
        labels_: The cluster of each row of the last call.
        n_clusters_: How many clusters were found.
    """

    def __init__(
        self,
        n_units: int = 100,
        *,
        rate: float = 0.1,
        neighbour_rate: float = 0.003,
        steps_per_insertion: int = 100,
        max_age: int = 50,
        passes: int = 10,
        random_state: Any = None,
    ) -> None:
        self.n_units = n_units
        self.rate = rate
        self.neighbour_rate = neighbour_rate
        self.steps_per_insertion = steps_per_insertion
        self.max_age = max_age
        self.passes = passes
        self.random_state = random_state

    def _start(self, points: Points, rows: int) -> gas.Gas:
        network = gas.NeuralGas(units=self._goal(2, rows), **self._network_parameters())
        self._sample = Reservoir(points.shape[1], self._goal(2, rows))
        return network.learner(points, self._random())

    def _read_off(self) -> None:
        self.units_ = rested(self._learner.units, self._sample.points)
        self.unit_labels_, self.edges_ = find_clusters(self.units_, self._sample.points)
        self.n_clusters_ = int(self.unit_labels_.max()) + 1


class GrowingCellStructure(_Clusterer):
    """Fritzke's growing cell structure: a mesh of simplices, which gains a unit where its error is largest.

    The mesh stays in one piece. Its units are grouped into clusters as those of the gas are.

    Args:
        n_units: How many units are grown. `fit` grows no more than there are rows.
        dimension: That of the simplices, up to 5: 1 for a closed ring, 2 for triangles, 3 for tetrahedra.
        rate: The share of the way to a row that its nearest unit moves.
        neighbour_rate: The same for that unit's neighbours.
        steps_per_insertion: How many random rows are shown between two insertions.
        tuning_steps_per_unit: How many are shown for each unit at the end, while the rates fall.
        passes: How many steps `partial_fit` takes for each row.
        random_state: A seed, or a NumPy generator.

    Attributes:
        units_: The units, one a row.
        edges_: The pairs of units that share a simplex.
        simplices_: The `dimension` + 1 corners of each simplex.
        unit_labels_: Each unit's cluster, numbered from the largest.
        labels_: The cluster of each row of the last call.
        n_clusters_: How many clusters were found.
    """

    def __init__(
        self,
        n_units: int = CellStructure.units,
        *,
        dimension: int = CellStructure.dimension,
        rate: float = CellStructure.rate,
        neighbour_rate: float = CellStructure.neighbour_rate,
        steps_per_insertion: int = CellStructure.steps_per_insertion,
        tuning_steps_per_unit: int = CellStructure.tuning_steps_per_unit,
        passes: int = 10,
        random_state: Any = None,
    ) -> None:
        self.n_units = n_units
        self.dimension = dimension
        self.rate = rate
        self.neighbour_rate = neighbour_rate
        self.steps_per_insertion = steps_per_insertion
        self.tuning_steps_per_unit = tuning_steps_per_unit
        self.passes = passes
        self.random_state = random_state

    def _start(self, points: Points, rows: int) -> Cells:
        cells = CellStructure(units=self._goal(3, rows), **self._network_parameters())
        self._sample = Reservoir(points.shape[1], cells.units)
        return Cells(cells, points, self._random())

    def _read_off(self) -> None:
        self.units_, self.edges_ = self._learner.units.copy(), self._learner.edges()
        self.simplices_ = self._learner.simplices.copy()
        self.unit_labels_ = find_clusters(self.units_, self._sample.points).labels
        self.n_clusters_ = int(self.unit_labels_.max()) + 1


class GrowingGrid(_Map):
    """Growing Grid: a self-organising map that finds its own numbers of rows and columns.

    Each unit is a cluster of its own. Units are numbered row by row.

    Args:
        n_units: Growth ends once there are this many, so the last row may add a few more.
        rate: The share of the way to a row of the data that its nearest unit moves, while the grid grows.
        final_rate: The same at the end of the fine tuning that follows.
        radius: The width of the neighbourhood that follows that unit, in steps along the grid.
        final_radius: The same at the end. A small one fits the data closely, and a large one is smooth.
        steps_per_unit: How many random rows are shown between two insertions, for each unit.
        tuning_steps_per_unit: The same for the whole fine tuning. None takes from 100 to 300, more for
            more rows.
        passes: How many steps `partial_fit` takes for each row.
        random_state: A seed, or a NumPy generator.

    Attributes:
        units_: The units, one a row.
        edges_: The pairs of units that are neighbours in the grid.
        shape_: The grid's numbers of rows and columns.
        u_matrix_: In that shape, each unit's mean distance to its neighbours. Ridges part the clusters.
        labels_: The nearest unit of each row of the last call.
    """

    def __init__(
        self,
        n_units: int = 100,
        *,
        rate: float = 0.3,
        final_rate: float = 0.05,
        radius: float = 0.8,
        final_radius: float = 0.2,
        steps_per_unit: int = 4,
        tuning_steps_per_unit: int | None = None,
        passes: int = 10,
        random_state: Any = None,
    ) -> None:
        self.n_units = n_units
        self.rate = rate
        self.final_rate = final_rate
        self.radius = radius
        self.final_radius = final_radius
        self.steps_per_unit = steps_per_unit
        self.tuning_steps_per_unit = tuning_steps_per_unit
        self.passes = passes
        self.random_state = random_state

    def _start(self, points: Points, rows: int) -> grid.Grid:
        units, given = self._goal(4), self._network_parameters()
        # The network refuses what it would ignore, but a search over parameters must be free to pass it.
        if self.tuning_steps_per_unit is None:  # one pass through the data, within limits
            given["tuning_steps_per_unit"] = min(max(len(points) // units, 100), 300)
        elif not self.tuning_steps_per_unit:
            del given["final_rate"], given["final_radius"]
        if units == 4:
            del given["steps_per_unit"]
        return grid.GrowingGrid(units=units, **given).learner(points, self._random())

    def _read_off(self) -> None:
        order = self._learner.table.ravel()
        self.shape_ = self._learner.table.shape
        self.units_, self.edges_ = self._learner.units[order], np.argsort(order)[self._learner.edges()]
        self.unit_labels_ = np.arange(len(order))
        self.u_matrix_: Floats = space.mean_edge_lengths(self.units_, self.edges_).reshape(self.shape_)
