"""Each kernel of the search against a naive reference."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist
from shapes import make, problems

import neurotour as nt
from neurotour._run import Run
from neurotour.core.jit import kernel
from neurotour.core.random import stream
from neurotour.tours.graph import assignment
from neurotour.tours.graph.candidates import Neighbours, edges_between, sketch
from neurotour.tours.graph.costs import IMPOSSIBLE, tour_cost
from neurotour.tours.graph.encoding import Encoding
from neurotour.tours.graph.matrix_neighbours import cheapest
from neurotour.tours.parameters import TourParameters
from neurotour.tours.proof import onetree
from neurotour.tours.search.crossover import cross
from neurotour.tours.search.cycles import links_of
from neurotour.tours.search.greedy import Greedy
from neurotour.tours.search.joins import empty_workspace
from neurotour.tours.search.moves import Effort
from neurotour.tours.search.pieces import MOST_PIECES, PIECES, piece_holding
from neurotour.tours.search.population import Crossover, Member, TourPopulation
from neurotour.tours.search.search import TourSearch
from neurotour.tours.search.windows import array_tour, search_window, sweep, unsettled
from neurotour.tours.strokes import with_best_directions

seeds = st.integers(0, 2**32)


def finish(generator):
    while True:
        try:
            next(generator)
        except StopIteration as end:
            return end.value


def started(kind, n, seed):
    search = TourSearch(make(kind, n, np.random.default_rng(seed)), Run(threads=1), TourParameters())
    list(search.start())
    return search


def all_costs(graph):
    n = len(graph.nodes)
    return edges_between(graph, *np.indices((n, n)).reshape(2, -1)).costs.reshape(n, n)


def edge_set(order):
    return {frozenset(edge) for edge in zip(order.tolist(), np.roll(order, 1).tolist(), strict=True)}


@given(problems(4, 30), seeds)
def test_costs_measure_a_tour_as_the_problem_does(problem, seed):
    problem = problem.as_tour().with_fixed_edges([])
    tour = np.random.default_rng(seed).permutation(problem.n)
    encoding = Encoding(problem, bool)
    order = encoding.encode(tour)
    legs = problem.legs(tour)
    if np.isfinite(legs).all():
        length = encoding.length_of(tour_cost(encoding.graph, order))
        assert length == pytest.approx(legs.sum(), abs=1e-9 * np.abs(legs).max())
    assert (
        problem.canonical(*encoding.decode(order))[0].tolist()
        == problem.canonical(tour, encoding.decode(order)[1])[0].tolist()
    )


@given(st.sampled_from(["symmetric", "directed"]), seeds)
def test_cheapest_edges_of_a_matrix(kind, seed):
    random = np.random.default_rng(seed)
    encoding = Encoding(make(kind, 30, random).with_fixed_edges([(11, 12)]), bool)
    costs, (a, b) = all_costs(encoding.graph), encoding.fixed.T
    penalties = encoding.graph.nodes["penalty"] = random.integers(
        costs[costs < IMPOSSIBLE].max(), size=len(costs)
    )
    np.fill_diagonal(costs, IMPOSSIBLE)
    costs[a, b] = costs[b, a] = IMPOSSIBLE
    axes, ranked = sketch(encoding), (costs + penalties).argsort(axis=1)
    for node, row in enumerate(cheapest(encoding.graph, IMPOSSIBLE, axes, 10, 26, 5, 2), 10):
        others = ranked[node][costs[node, ranked[node]] < IMPOSSIBLE]
        dx, dy = axes[:, others // encoding.sides] - axes[:, [node // encoding.sides]]
        quadrant = np.where((dx == 0) & (dy == 0), -1, (dx > 0) + 2 * (dy > 0))
        outward = [[*others[quadrant == which], -1, -1][:2] for which in range(4)]
        assert row.tolist() == [*others[:5], *itertools.chain(*outward)]


@pytest.mark.parametrize("lowest", [-50, 0])
def test_a_rows_neighbours_do_not_depend_on_the_row_before(lowest):
    random = np.random.default_rng(0)
    points = random.integers(9, size=(60, 2)) * random.choice([1, 100], (60, 1))  # ties, near and far
    encoding = Encoding(nt.TSP.from_matrix(pdist(points, "cityblock")), bool)
    graph, axes = encoding.graph, sketch(encoding)
    graph.nodes["penalty"] = lowest * int(encoding.resolution)
    alone = [cheapest(graph, IMPOSSIBLE, axes, node, node + 1, 5, 2)[0].tolist() for node in range(60)]
    assert cheapest(graph, IMPOSSIBLE, axes, 0, 60, 5, 2).tolist() == alone


def test_the_sketch_of_a_planes_matrix_is_the_plane():
    points = np.random.default_rng(0).random((30, 2))
    axes = sketch(Encoding(nt.TSP.from_matrix(pdist(points)), bool))
    assert pdist(axes.T) * pdist(points).max() == pytest.approx(pdist(points))


@given(st.integers(1, 7), st.booleans(), seeds)
def test_the_best_directions_of_an_order(n, closed, seed):
    random = np.random.default_rng(seed)
    problem, tour = make("segments", n, random), random.permutation(n)
    problem = problem if closed else problem.as_path()
    best = min(problem.length(tour, ways) for ways in itertools.product([False, True], repeat=n))
    assert problem.length(*with_best_directions(problem, tour)) == pytest.approx(best)


@given(seeds)
def test_greedy_takes_the_cheapest_edges_that_keep_paths(seed):
    encoding = Encoding(make("euclidean", 25, np.random.default_rng(seed)), bool)
    edges = edges_between(encoding.graph, *np.triu_indices(25, 1))
    paths = [[node] for node in range(25)]
    for edge in edges.costs.argsort():
        a, b = edges.tails[edge], edges.heads[edge]
        first, second = (next((p for p in paths if node in (p[0], p[-1])), None) for node in (a, b))
        if first and second and first is not second:
            paths = [path for path in paths if path not in (first, second)]
            paths.append(first[:: 1 if first[-1] == a else -1] + second[:: 1 if second[0] == b else -1])
    assert edge_set(
        Greedy(encoding, Neighbours(encoding.graph, edges, None, None)).order(0.0, stream(0))
    ) == edge_set(np.array(paths[0]))


@given(st.booleans(), seeds)
def test_a_finished_descent_leaves_no_exchange_of_two_or_three_edges(is_best_first, seed):
    n = 12  # so that every edge is a candidate
    search = started("symmetric", n, seed)
    costs, tour = (
        all_costs(search.graph),
        array_tour(np.random.default_rng(seed).permutation(n).astype(np.int32)),
    )
    arguments = (
        Effort(links=1, breadth=2 * n, cuts=0, is_best_first=is_best_first),
        math.inf,
        stream(0),
        Run(),
    )
    while search_window(search.graph, tour, range(n), unsettled(n), np.ones(n, bool), *arguments):
        pass
    order, length = tour.order.tolist(), tour_cost(search.graph, tour.order)
    for i, j, k in itertools.combinations(range(1, n), 3):
        for first, second in itertools.permutations([order[i:j], order[j:k]]):
            for a, b in itertools.product([1, -1], repeat=2):
                other = np.array(order[:i] + first[::a] + second[::b] + order[k:])
                assert costs[other, np.roll(other, 1)].sum() >= length


@given(seeds)
def test_a_descent_of_the_default_breadth_leaves_no_exchange_of_two_edges(seed):
    n = 12  # so that every edge is a candidate
    search = started("symmetric", n, seed)
    costs = all_costs(search.graph)
    tour = array_tour(np.random.default_rng(seed).permutation(n).astype(np.int32))
    arguments = (search.descent_effort, math.inf, stream(0), Run())
    while search_window(search.graph, tour, range(n), unsettled(n), np.ones(n, bool), *arguments):
        pass
    order, length = tour.order.tolist(), tour_cost(search.graph, tour.order)
    for i, j in itertools.combinations(range(1, n), 2):
        other = np.array(order[:i] + order[i:j][::-1] + order[j:])
        assert costs[other, np.roll(other, 1)].sum() >= length


@given(st.integers(1, 80), seeds)
def test_the_piece_that_holds_a_position(count, seed):
    random = np.random.default_rng(seed)
    cuts = np.sort(random.choice(np.arange(5, 195), count + 1, replace=False))
    ends = random.permuted(random.permutation(list(itertools.pairwise(cuts))), axis=1)
    plans = np.zeros(1, PIECES)
    plans["starts"], plans["stops"] = random.integers(200, size=(2, MOST_PIECES + 1))  # stale entries
    plans["count"], (plans["starts"][0, :count], plans["stops"][0, :count]) = count, ends.T
    for place in range(200):
        holders = [piece for piece, pair in enumerate(ends) if min(pair) <= place < max(pair)]
        assert min(count, compiled_piece_holding(plans, place)) == [*holders, count][0]


@kernel
def compiled_piece_holding(plans, place):
    return piece_holding(plans[0], place)


@given(
    st.sampled_from(["euclidean", "segments", "directed"]),
    st.integers(1, 4),
    st.sampled_from([0, 4]),
    st.booleans(),
    seeds,
)
def test_moves_and_kicks_gain_what_they_report(kind, windows, cuts, is_best_first, seed):
    search = started(kind, 150, seed)
    cost, waiting, effort = search.cost, np.full(search.n, not cuts), Effort(20, 5, cuts, is_best_first)
    work = 50 if cuts else math.inf
    for order, gain in sweep(
        search.graph, search.order, windows, waiting, effort, work, seed, Run(threads=1)
    ):
        cost -= gain
        assert gain >= 0 and cost == tour_cost(search.graph, order)
        assert sorted(order) == list(range(search.n))
        assert edge_set(order) >= set(map(frozenset, search.encoding.fixed.tolist()))
    assert cost < search.cost


def population_of(search, size):
    orders = [search.greedy.order(3.0, stream(seed)) for seed in range(size)]
    members = [Member(links_of(order), tour_cost(search.graph, order)) for order in orders]
    return orders, TourPopulation(Crossover(search.graph, IMPOSSIBLE, Run(threads=1)), members, IMPOSSIBLE, 0)


@given(seeds)
def test_cycles_alternate_and_use_each_differing_edge_once(seed):
    search = started("euclidean", 60, seed)
    (first, second), population = population_of(search, 2)
    workspace = empty_workspace(60)
    count = cross(search.graph, population.state, workspace, np.zeros(1), 0, 1)
    nodes, starts = workspace.cycles.nodes, workspace.cycles.starts
    cycles = [nodes[begin:end] for begin, end in itertools.pairwise(starts[: count + 1])]
    for shift, own, other in [(0, first, second), (-1, second, first)]:
        found = [
            frozenset(edge) for cycle in cycles for edge in np.roll(cycle, shift).reshape(-1, 2).tolist()
        ]
        assert len(found) == len(set(found)) and set(found) == edge_set(own) - edge_set(other)


@given(st.sampled_from(["euclidean", "segments", "directed"]), st.sampled_from([0.0, 0.3]), seeds)
def test_crossover_keeps_tours_costs_and_frequencies_true(kind, entropy_weight, seed):
    search = started(kind, 100, seed)
    _, population = population_of(search, 5)
    state, before = population.state, population.state.costs.copy()
    population.uses_threads = seed % 2 == 0
    list(population.advance(np.full(3, entropy_weight)))
    assert tour_cost(search.graph, population.best_order()) == population.record <= state.costs.min()
    assert entropy_weight or ((state.costs <= before).all() and state.costs.sum() < before.sum())
    assert (state.neighbours == np.hstack(state.links)).all()
    for links, cost in population.members():
        order = [0, links[0, 0]]
        while len(order) < search.n:
            order.append(links[order[-1]].sum() - order[-2])
        assert len(set(order)) == search.n and cost == tour_cost(search.graph, np.array(order, np.int32))


@given(st.sampled_from([None, 3]), seeds)
def test_assignment_penalties_are_optimal_dual_values(levels, seed):
    encoding = Encoding(make("directed", 20, np.random.default_rng(seed), levels=levels), bool)
    penalties = finish(assignment.penalised_graph(encoding))[0].nodes["penalty"]
    assert not encoding.graph.nodes["penalty"].any()
    reduced = (all_costs(encoding.graph) + penalties + penalties[:, None])[1::2, ::2] / encoding.resolution
    np.fill_diagonal(reduced, np.inf)
    assert reduced.min() > -1e-9 and reduced[linear_sum_assignment(reduced)].sum() < 1e-9


@given(st.integers(4, 30), seeds)
def test_both_one_trees_are_minimal(n, seed):
    random = np.random.default_rng(seed)
    graph = Encoding(make("euclidean", n, random), bool).graph
    costs = all_costs(graph)
    penalties = graph.nodes["penalty"] = random.integers(costs.max() // 3, size=n)
    weights = np.triu(costs + penalties + penalties[:, None], 1)
    expected = minimum_spanning_tree(weights[1:, 1:]).sum() + np.sort(weights[0, 1:])[:2].sum()
    edges, forest = edges_between(graph, *np.triu_indices(n, 1)), onetree.empty_forest(n, n * n)
    onetree.sparse_one_tree(edges, 0, penalties, forest)
    for tree in [edges.chosen(forest.chosen), finish(onetree.complete_one_tree(graph))]:
        assert tree.penalised(graph).sum() == pytest.approx(expected, rel=1e-9)
