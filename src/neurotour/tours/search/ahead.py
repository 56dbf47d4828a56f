"""Compiles the crossover. A first solve runs this in a companion process while it compiles the rest."""

import numpy as np

from neurotour._run import Run
from neurotour.tours.graph.costs import CANDIDATE, EUCLIDEAN, NODE, CostModel, TourGraph
from neurotour.tours.search.population import Crossover, Member, TourPopulation


def compile_crossover() -> None:
    """Cross two equal triangles, which gives the kernels their types and nothing to do."""
    matrix = np.empty((0, 0))
    model = CostModel(
        EUCLIDEAN, scale=1.0, offset=0.0, quantum=1, lowest=0.0, cap=0.0, forbidden=1, matrix=matrix
    )
    graph = TourGraph(np.zeros(3, NODE), model, np.zeros((3, 1), CANDIDATE))
    triangle = Member(np.array([[1, 2], [2, 0], [0, 1]], np.int32), cost=0)
    crossover = Crossover(graph, no_road=1, run=Run(threads=1))
    TourPopulation(crossover, [triangle, triangle], record=0, seed=0).improve_first()


if __name__ == "__main__":
    compile_crossover()
