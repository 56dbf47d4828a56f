"""The tuning of the tour solver. Values that kernels are compiled with stand beside those kernels.

Where no other origin is given, a value was chosen by racing on the instances that docs/race.md names as
tuned on. Work is counted in exchanges tried, so that it does not depend on the clock.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class CandidateParameters:
    """Which edges a move may add. More of them miss fewer good tours, and make each move slower."""

    nearest: int = 4  # of a point. The nearest in each direction add most of the rest
    each_way: int = 2  # the nearest in each quadrant or octant, which link clusters
    wide_nearest: int = 12  # where directions say less: in a matrix, and among a few segments
    few_segments: int = 150  # up to here the wider search costs no noticeable time
    hub_listings: int = 48  # a stop that more others list among their nearest is a hub: 4 × wide_nearest
    kept: int = 16  # the most that a node keeps, of those that it lists and those that list it
    # For a matrix without geometry. Penalties rank edges so well that few candidates are needed.
    ascent_steps: int = 200  # more give better penalties, and delay the search
    nodes_an_ascent_step: int = 4  # a small problem gets fewer, since its search is over so soon
    ascent_rates: tuple[float, float] = (0.5, 0.005)  # the first and the last, as in `BoundParameters`
    kept_when_penalised: int = 6  # besides the terminals
    kept_when_huge: int = 10  # each takes 16 bytes a node, which counts where there is no crossover


@dataclass(frozen=True)
class LocalSearchParameters:
    """Lin-Kernighan descents and the kicks between them."""

    descent_links: int = 50  # the most 3-opt steps in one move. Longer chains seldom close with a gain
    kick_links: int = 40  # the same while repairing a kick
    breadth: int = 4  # the first exchanges that a step follows up. More find little, in much more time
    kick_cuts: int = 14  # edges that a kick replaces. The four of a double bridge are mostly just undone
    kick_cuts_when_one_way: int = 5  # moves reverse nothing there, and repair less
    kick_cuts_without_geometry: int = 4  # all new edges are dear there
    best_first_links: float = 6.0  # × √nodes, the chains that a search without geometry goes on from
    window: int = 5000  # nodes. Narrow windows make moves cheap, and wide ones let far parts trade places
    wide_window_factor: int = 8  # every other round of kicks has windows this much wider
    fewest_for_windows: int = 600  # nodes. Below this a second thread gains less than the cut costs
    large_windows: int = 4  # a tour of this many windows is large: it descends in them, and cools in haste
    long_edge_rank: int = 5  # an edge dearer than this candidate gets a move across the windows
    round_work: int = 200_000  # of kicks, between new cuts into windows
    least_round_work: int = 50  # a node, so that copying the tour stays a small part of a round
    lone_kick_work: int = 800  # a node, where there is neither crossover nor a time limit


@dataclass(frozen=True)
class EvolutionParameters:
    """Populations under edge assembly crossover. Sizes are odd, so that each recruits an even number."""

    most_nodes: int = 200_000  # above this, kicks gain more in the time that a population takes
    first_size: int = 7  # small, so that good tours come early
    first_size_when_large: int = 9
    growth: float = 1.7  # from one population to the next
    growth_when_large: float = 2.5
    # Without a time limit: (nodes up to, size at which populations stop growing). This sets the default
    # effort, at under a second for 3,000 stops.
    last_sizes: tuple[tuple[int, int], ...] = (
        (40, 11),
        (130, 21),
        (150, 25),
        (500, 39),
        (19_999, 65),
        (40_000, 39),
    )
    last_size_beyond: int = 23
    settled_after: int = 5  # or they stop once this many have ended at the same cost, as on a regular grid
    momentary_stops: int = 150  # up to here a run is too short for early answers to matter
    one_way_factor: int = 3  # on the size for so few. Moves reverse nothing there, so small populations err
    most_members: int = 1024
    most_member_nodes: int = 1 << 24  # members × nodes. Each takes 32 bytes, so this is 512 MB
    fewest_for_pairs: int = 500  # nodes. From here on the best tour is crossed with each recruit at once
    fewest_for_threads: int = 170  # nodes. A shorter descent takes less time than handing it over
    # The range, from member to member, of the noise on the costs that its greedy start sees. More noise
    # gives more variety and takes more repair, so a large tour's first population gets less.
    noise: tuple[float, float] = (0.3, 4.0)
    light_noise: tuple[float, float] = (0.1, 1.5)
    first_kick_work: int = 10  # a node, before the first population
    later_kick_work: int = 10  # a node and member, after each population
    recruiting_share: float = 0.4  # of the time left, so that the population still has time to cool
    cooling_share: float = 0.65  # of the time left. The rest is for settling
    patience: float = 3.0  # a population of P cools for patience · √P generations
    entropy_weight: float = 0.12  # when cooling begins. More keeps members apart for longer
    haste: float = 4.0  # a large tour's entropy weight is smaller by this factor
    # Ages are in units of the cooling time.
    handover_age: float = 0.4  # the next population starts from the members as they are now, still varied
    elite_age: float = 0.85  # the best tour joins. Any sooner, and it would crowd out the rest
    last_age: float = 1.5


@dataclass(frozen=True)
class PlanParameters:
    """Which stages run."""

    most_exact_stops: int = 15  # dynamic programming doubles in time with each stop, and is as quick here
    most_exact_segments: int = 12  # each has two directions
    # Greedy tours of many clustered points have long edges that refinement is slow to repair, and a ring
    # has none. docs/race.md compares the two starts.
    fewest_for_ring: int = 5000
    clustered_share: float = 0.21  # of a greedy tour's length, in the longest hundredth of its edges
    fewest_for_two_way: int = 151  # stops. Fewer are solved as soon without it
    two_way_size: int = 16  # the last population of that search, which only supplies a start
    # One population now and then misses the optimum of 100 even points, and often that of a one-way matrix.
    # A population of 63 misses far less often than three of 21, so they grow once searches disagree.
    most_for_restarts: int = 150  # stops. Up to here they mostly take a few hundredths of a second
    quorum: float = 2.5  # first populations. More is surer, and slows every batch of small problems
    quorum_when_awkward: float = 4.5
    quorum_when_one_way: float = 3.0  # of their larger populations
    dissent_weight: float = 2.0  # votes that it takes to make up for one against
    most_restart_size: int = 255
    most_votes: int = 900  # members in all, which bounds the time at about a second
    uneven_legs: float = 10.0  # points are awkward if a leg is this many times the median one
    # During a proof, the search has a turn after this many subproblems, and again each time that there are
    # four times as many, with a population twice the size. So it takes an ever smaller share of the time.
    subproblems_before_search: int = 8
    size_between_proofs: int = 31
    detour_factor: float = 2.0  # costs lack geometry if skipping a stop mostly costs this many times more
    # Branching on subtours. More shortest paths find shorter tours, ever more seldom.
    paths_a_stop: int = 5
    most_path_stops: int = 5_000_000  # paths × stops, which bounds the time at about half a second
    most_branches: int = 32  # of one subtour. Among so many arcs, some are nearly free to forbid
    most_covers: int = 100  # rounds of integer programming, in search of a valid tour
    cover_nodes: int = 2000  # rounds × nodes that go on once there is one, as small graphs' rounds are cheap
    most_cover_arcs: int = 100_000  # with more allowed arcs than this, only the candidates take part


@dataclass(frozen=True)
class BoundParameters:
    """The ascent of the Held-Karp bound. More steps give a closer bound, and a proof looks at every pair."""

    first_rate: float = 0.5  # of a cluster's step size
    last_rate: float = 0.001
    steps: int = 1200
    proofs: int = 10  # each also adds the edges that the sparse graph lacked
    large_nodes: int = 5000  # above this, the proofs take most of the time
    steps_when_large: int = 500
    proofs_when_large: int = 4


@dataclass(frozen=True)
class CutParameters:
    """The search for cuts. More of it gives a proof fewer subproblems, each of which takes longer."""

    most_subtours: int = 250  # in one round. More save rounds, and make the linear program slower
    most_cuts: int = 50  # the same, for new domino-parity cuts and again for those from the pool
    enough_cuts: int = 20  # a round that has this many subtours and old cuts seeks no new ones
    least_violation: float = 0.01  # a cut that is broken by less hardly moves the bound
    pool: int = 3000  # cuts that are kept. Each round checks them all
    pool_labels: int = 1 << 24  # cuts × nodes. Each takes 8 bytes, so this is 128 MB
    most_nodes: int = 3000  # of a shrunk graph, for Gaussian elimination, whose time is cubic
    sets_a_node: int = 9  # that are grown for dominoes. More of them find larger teeth
    set_levels: tuple[float, ...] = (2.001, 2.2, 2.4, 2.7, 3.001)  # of weight across them, taken in turn
    most_slack: float = 0.8  # of a domino. At 1 it could be in no broken cut
    trials: int = 4  # eliminations, each with the parts in another order
    noise: float = 0.2  # the most that is added to a part's weight for that
    bulk_weight: float = 0.002  # puts small dominoes first among those of like slack, for sparser rows


@dataclass(frozen=True)
class BranchParameters:
    """The linear program of a proof, and when and how to branch."""

    first_edges: int = 3  # of each node. More save rounds of pricing, and make each iteration slower
    entering: int = 2  # the same, for the edges that a round adds
    dear: float = 0.5  # an edge leaves the program if its reduced cost is this many mean legs
    patience: int = 3  # rounds for which a cut may be idle before it goes back to the pool
    # Cutting ends once so many rounds together have closed less than this share of the gap. The root gets
    # more, since its cuts serve every subproblem.
    root_rounds: int = 4
    root_gain: float = 0.05
    rounds: int = 2
    gain: float = 0.2
    widest_gap: float = 0.02  # of the tour's cost. A wider one is the tour's fault, and no reason to branch
    # Strong branching tries so many edges and sets, for so many iterations. More make the tree smaller.
    edges: int = 2
    sets: int = 4
    iterations: int = 20


@dataclass(frozen=True)
class TourParameters:
    """All the tuning of `solve`. It is for experiments and tests, and may change with any release."""

    candidates: CandidateParameters = CandidateParameters()
    local_search: LocalSearchParameters = LocalSearchParameters()
    evolution: EvolutionParameters = EvolutionParameters()
    # Tours without geometry differ in a few long cycles, so kicks gain more there than crossover does.
    # Problems of `momentary_stops` keep the usual populations, which vote on the best tour.
    evolution_without_geometry: EvolutionParameters = EvolutionParameters(
        last_sizes=((40_000, 9),), first_kick_work=1000, later_kick_work=200, noise=(0.1, 1.5)
    )
    plan: PlanParameters = PlanParameters()
    bound: BoundParameters = BoundParameters()
    cuts: CutParameters = CutParameters()
    branching: BranchParameters = BranchParameters()
