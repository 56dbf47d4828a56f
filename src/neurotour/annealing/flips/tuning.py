"""The annealer's tuned numbers, and what each trades off. Work is in estimated seconds on one core."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TemperatureTuning:
    """Shares of what flips lose in a local optimum. `estimate_temperatures` shows how each is used."""

    hot_per_mean: float = 0.36  # hotter wastes sweeps on a random state, and colder starts half frozen
    cold_per_mean: float = 0.1  # colder wastes sweeps on a frozen state, and hotter leaves more to the quench
    cold_per_quartile: float = 0.21  # the same, where many flips are much cheaper than the mean
    tail: float = 0.08  # of the sweeps, which go on below `cold` to settle the cheapest flips
    layered_tail: float = 0.5  # the same, if those have a scale of their own and need a whole anneal
    layered: float = 30  # times below its expected size, for a loss to reveal such a scale
    crowded: float = 0.04  # of the mean: a tenth of the losses this close together differ only by small costs
    walled: float = 0.2  # of the mean: if even the cheapest flip loses this, every flip breaks a constraint
    lopsided: float = 0.15  # of the neurons: this far from half are on only if something forces them
    uneven: float = 0.3  # of the mean: a lower quartile below this points to uneven coefficients
    most_uneven: int = 2000  # neurons: among more, losses lie close together by chance


@dataclass(frozen=True)
class Slope:
    """How far temperatures are graded. More gains on short runs, but leads long ones astray."""

    power: float  # of a neuron's strength, to which its temperature is proportional
    steepness: float  # of the rule, which makes large losses rarer beside small ones
    # The steeper rule takes fewer flips at any temperature, and these factors make up for that.
    hot: float
    cold: float
    floor: float


@dataclass(frozen=True)
class GradeTuning:
    """How a neuron's temperature follows its strength, which is the sum of the sizes of its couplings."""

    fewest: int = 200  # neurons: a smaller model is solved before more tables of thresholds pay
    least_spread: float = 0.1  # of the logarithms of the strengths, below which all count as alike
    furthest: float = 30  # times above or below the median strength: this bounds the number of grades
    step: float = 1.2  # from one grade's temperature to the next: finer grades need more tables
    densest: float = 0.04  # of all pairs: a denser model runs as a chain, whose grades are too coarse
    gentle: Slope = Slope(0.35, 1.25, 1.2, 1.1, 1.2)
    for_cuts: Slope = Slope(0.6, 1.55, 1.35, 1.3, 1.5)  # without biases, and with couplings alike in size
    alike: float = 1.2  # times the smallest coupling, for their mean size


@dataclass(frozen=True)
class AttemptTuning:
    """How one attempt spends its work."""

    always_lanes: int = 128  # neurons: up to here a sweep is too short for a chain to gain
    lanes_per_chain: float = 14  # the most that a sweep of 32 lanes may cost, in sweeps of one chain
    lanes_scale: float = 650  # lanes need (n / this)² sweeps to beat one longer chain
    separable_sweeps: int = 30  # or just this many, if their results can be recombined
    selections: int = 40  # in a run, at most: more would leave the replicas all alike
    sweeps_per_selection: int = 7  # at least: a selection costs about two
    sweeps_per_merge: int = 24  # at least: a recombination costs about eight
    sweeps_to_recombine: int = 200  # from here on, recombining with the best costs little beside the attempt
    share_before_merging: float = 0.8  # of the time left, for cooling replicas that are then recombined
    most_for_tabu: int = 50_000  # neurons, all of which each tabu step looks at
    tabu_warmup: int = 16  # sweeps that take each tabu search to a new, fairly good start
    tabu_steps: int = 30  # per neuron, by which each tabu search is longer than the last
    tenures: tuple[int, ...] = (12, 6, 24, 48)  # in turn: short ones search closely, and long ones escape


@dataclass(frozen=True)
class PopulationTuning:
    """When and how 512 replicas run in the bits of a vector."""

    most_links: float = 1.5  # for each coupling, since heavier couplings and biases take several
    fewest: int = 256  # neurons: a smaller model does as well with 32 replicas
    # A sweep takes about twice as long as with 32 lanes. That pays from so many sweeps, plus (n / scale)².
    fewest_sweeps: int = 500
    scale: float = 170
    short_sweeps: int = 2500  # of a short cooling: fewer miss the bottoms of their valleys
    short_share: float = 0.7  # of the work, at most, for short coolings
    short_hot: float = 0.8  # of the usual hot end, where they begin: a colder start ends in more valleys
    cold: float = 0.8  # of the usual cold end: selection still makes progress below it
    stretches: int = 50  # with a selection between each two: more leave the replicas all alike too soon
    tail: float = 0.015  # of the sweeps again, at the lowest temperature, to shed the last heat


@dataclass(frozen=True)
class MergeTuning:
    """How good states are merged by way of their clusters."""

    parents: int = 4  # of one merge, up to nine: more leave smaller clusters, and so a harder model
    levels: int = 3  # of clusters within clusters, which stand in for a longer anneal
    fewest_clusters: int = 30  # for a further level, since a short anneal solves a smaller model
    sweeps: int = 100  # of the anneal of the clusters
    replicas: int = 8  # of that anneal, the best, whose better parts are taken
    remembered: int = 12  # results of earlier anneals, the best, from which partners are drawn
    # Where replicas do not differ in small parts, only whole anneals are merged, and they must be long ones.
    fewest_sweeps: int = 5000
    sweeps_per_neuron: int = 2
    fewest_passes: int = 6  # fewer gain less by merging than one anneal does by its length
    valleys: int = 8  # replicas of a quick anneal that are each searched further, in every second pass
    scouting: float = 0.25  # of such a pass, for the quick anneal
    reheating: float = (
        0.37  # of the temperatures are skipped for a valley: hotter leaves it, and colder is stuck
    )
    # Otherwise: the share of a generation that has children, and the merges that take 32 states to one.
    # The first that an attempt can afford is used.
    survivors: tuple[tuple[float, int], ...] = ((0.6, 43), (0.3, 12))
    annealing: float = 0.5  # of the work of those merges, for annealing the 32 states


@dataclass(frozen=True)
class BudgetTuning:
    """How much work there is, and how it is divided among attempts."""

    full_size: float = 600  # neurons that get one second, which is the most that size alone earns
    growth: float = 2.8  # the power of n below that: small models are easy, and their users expect no wait
    stiff_factor: float = 16  # more work for a stiff model, at most, since its barriers are higher
    fewest_sweeps: int = 600  # however large the model, since a quicker cooling is little more than a quench
    fewest_parallel_sweeps: int = 200  # the same in the other modes, whose sweeps cost three times as much
    patience: float = 30  # times the default effort, for a target without a time limit
    least_for_target: float = 0.03  # the default effort counts as at least this there
    longest: int = 200  # sweeps per neuron: past that, fresh starts do better than a longer run
    decay: float = 0.35  # the power of the work by which the gap shrinks, on sparse spin glasses
    chain_sweeps_for_four: int = 4000  # more attempts use more cores, but each must be long enough to do well
    lane_sweeps_for_eight: int = 25_000
    early_round: float = 1 / 40  # of a time limit, for a first good answer in case the run is stopped


@dataclass(frozen=True)
class PresolveTuning:
    """When a model is solved outright, or made smaller first."""

    enumerate_always: int = 20  # variables, which take under half a millisecond
    enumerate_given_time: int = 26  # variables, which take a part of any time limit from `time_given` up
    time_given: float = 0.1
    fewest: int = 256  # variables: a smaller model is solved before it is reduced
    densest: int = 16  # couplings per variable: in a denser model the few that could go are not felt
    first_share: float = 0.15  # of the variables that must be removable for a copy of the model to pay
    later_share: float = 0.04  # the same for each further layer


@dataclass(frozen=True)
class Tuning:
    """All of it, as `Schedule.tuning` carries it."""

    temperatures: TemperatureTuning = TemperatureTuning()
    grading: GradeTuning = GradeTuning()
    attempts: AttemptTuning = AttemptTuning()
    populations: PopulationTuning = PopulationTuning()
    merging: MergeTuning = MergeTuning()
    budget: BudgetTuning = BudgetTuning()
    presolve: PresolveTuning = PresolveTuning()
