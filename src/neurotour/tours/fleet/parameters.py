"""The tuning of the fleet solver.

Where no other origin is given, a value was chosen by racing on the instances that docs/fleets.md names as
tuned on. Costs and temperatures are in typical legs of the first plan. Work is counted in arcs looked at, so
that it does not depend on the clock, and a move takes about 200.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class MoveParameters:
    """Ruin and recreate. The first five are those of Christiaens and Vanden Berghe, with our own values."""

    removed: float = 7.0  # stops in a move, on average. Larger moves reach farther and succeed less often
    string: float = 10.0  # the most stops taken from one route
    split: float = 0.5  # the share of strings that have a gap
    keep: float = 30.0  # stops in such a gap, on average. A long gap frees both ends of a route
    blink: float = 0.01  # the chance to overlook a better place
    removed_with_windows: float = 11.0  # there, more must leave before a stop fits in elsewhere
    revisit: float = 0.5  # the share of moves that may take several strings from a route, over the routes
    new_route: float = 0.04  # the share of moves that give their first stop an unused vehicle
    whole_route: float = 0.005  # the share that empty a route, where vehicles differ or stops are optional
    generous: float = 0.3  # the share that overpay for optional stops, which may be worth it only together


@dataclass(frozen=True)
class PartParameters:
    """How a plan is cut into parts. Small ones stay in a core's cache, and large ones allow more trades."""

    routes: int = 40  # in a part, as far as the next two allow
    least_stops: int = 160
    most_stops: int = 340
    least_stops_for_thread: int = 100  # a part may be this small if a thread would otherwise be idle
    least_routes: int = 3
    neighbours: int = 64  # of a stop, among which a move finds its strings
    neighbours_when_huge: int = 24
    waiting_weight: float = 0.2  # how much farther a neighbour is for each unit of time that it is early
    lateness_weight: float = 1.0
    huge: int = 20_000  # stops, from which the search for neighbours takes a noticeable share of a run
    spare_vehicles: int = 3  # of each type, beyond those for unserved stops
    free_stops: int = 160  # of routes too long for a part, which otherwise stay in stretches
    by_direction: float = 0.3  # the share of rounds that cut by direction from the depot, not by position
    most_for_matrix: int = 400  # points. Up to here a matrix is built sooner than the tour solver's graph


@dataclass(frozen=True)
class ScheduleParameters:
    """The effort, and the one slow cooling of the whole plan."""

    work: float = 1.8e8  # without a time limit, for 100 stops
    growth_below: float = 1.2  # the exponent with which that work follows the number of stops
    growth_above: float = 0.28
    work_rate: float = 2.2e8  # roughly what a thread does in a second. It only plans for a time limit
    # The first temperature is `hot` times the square root of the stops on a route, since long routes need
    # more heat to change their shapes. With less than `work_for_hot` a stop, it is lower by the square root.
    hot: float = 0.3
    longest_for_heat: int = 30
    work_for_hot: float = 6e5
    cold: float = 0.03
    warm_start: float = 0.4  # of the first temperature, so that a given plan is not simply forgotten
    rounds: int = 120  # at least, each with its own temperature and cut
    least_task_work: float = 2.5e5  # with less, cutting the plan takes as long as the task
    least_priced_task_work: float = 5e4  # where faults have prices, which need many rounds to adapt
    task_work_a_stop: float = 3500.0  # at least, so that building a part stays a small share of its task
    most_task_work: float = 4e6  # a task cannot be interrupted


@dataclass(frozen=True)
class ReheatParameters:
    """Short coolings of small parts, kept if they gain. They mend what a slower cooling would freeze in."""

    cooling_share: float = 0.3  # of the effort goes to the one slow cooling, as far as the next two allow
    least_cooling: float = 1.2e5  # work for each stop, times the stops on a route
    most_cooling: float = 1e6
    stops: tuple[float, float] = (60, 140)  # in a part, drawn from this range each round
    routes: tuple[float, float] = (5, 10)  # the same, if that gives more stops
    heat: tuple[float, float] = (0.5, 1.0)  # of the first temperature
    cold: float = 0.05
    work_a_stop: float = 2e5
    steps: int = 16  # of temperature, between which a task may be stopped


@dataclass(frozen=True)
class PenaltyParameters:
    """The prices of overloads, lateness and forbidden arcs, which follow how often each occurs."""

    load: float = 10.0  # at first, for the load of a typical stop
    time: float = 5.0  # for the time of a typical leg
    faulty_share: float = 0.3  # of the moves that the weights aim at. With more, few states are valid
    faulty_share_in_repair: float = 0.7  # where one valid state is enough
    gain: float = 0.4  # a weight's logarithm changes by this times the miss, each round
    repair_share: float = 0.5  # of the time limit
    repair_effort: float = 2.0  # without one, times the usual work


@dataclass(frozen=True)
class BalanceParameters:
    """For the shortest longest route. Routes pay extra beyond a goal, which lies just below the longest."""

    first_margin: float = 0.2  # of the longest route, between the goal and it
    last_margin: float = 0.005
    first_pressure: float = 4.0  # what one more unit of time costs on the longest route, beyond the unit
    last_pressure: float = 40.0
    heat: float = 6.0  # that raises the stakes, and so the temperature


@dataclass(frozen=True)
class FleetParameters:
    moves: MoveParameters = MoveParameters()
    parts: PartParameters = PartParameters()
    schedule: ScheduleParameters = ScheduleParameters()
    reheats: ReheatParameters = ReheatParameters()
    penalties: PenaltyParameters = PenaltyParameters()
    balance: BalanceParameters = BalanceParameters()
    most_exact_stops: int = 9  # a million routes for each type of vehicle
    most_exact_types: int = 20
    long_route: int = 100  # stops, from which the tour solver orders a route better than insertions do
    most_for_full_search: int = 20_000  # stops on long routes. Beyond this they get Lin-Kernighan alone
    long_route_share: float = 0.15  # of the time limit
