"""Measure `solve` beyond the race: python benchmarks/tours.py PART [PART ...]. With none, list the parts."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path
from statistics import geometric_mean, mean, median

import instances
import numpy as np
import peers
import race
from common import DATA, best_known, median_time

import neurotour as nt
from neurotour.tours.parameters import PlanParameters, TourParameters

# Seconds for Concorde's whole process, with one seed on one Zen 5 core. It cannot be installed from PyPI.
CONCORDE = {
    **{"eil51": 0.02, "pr76": 0.16, "kroA100": 0.06, "ch150": 0.34, "d198": 1.3, "kroA200": 0.36},
    **{"gr229": 3.1, "a280": 0.53, "lin318": 0.63, "rd400": 7.7, "pcb442": 3.2, "att532": 8.7},
    **{"rat575": 26, "d657": 15, "rat783": 2.7, "pr1002": 2.2},
}


def public(folder: str, most: float = np.inf) -> Iterator[tuple[str, nt.TSP, float]]:
    """Each instance's name, problem and optimum."""
    for file, value in best_known().items():
        if file.startswith(folder) and (problem := nt.read(DATA / file)).n <= most:
            yield Path(file).name.split(".")[0], problem, value


def gap(length: float, optimum: float) -> float:
    return 100 * (length / optimum - 1)


def square(n: int) -> tuple[nt.TSP, float]:
    """Uniform points in the unit square, and the expected optimum."""
    return nt.TSP.from_points(np.random.default_rng(n).random((n, 2))), 0.7124 * n**0.5 + 0.55


def defaults() -> None:
    """Gap and time with no options, on all of TSPLIB."""
    for folder, sizes in [("tsplib", [0, 200, 1000, 20_000, 100_000]), ("atsp", [0, 500])]:
        results = [(nt.solve(problem), optimum) for _, problem, optimum in public(folder)]
        for low, high in pairwise(sizes):
            chosen = [(result, optimum) for result, optimum in results if low < result.problem.n <= high]
            gaps = [gap(result.length, optimum) for result, optimum in chosen]
            pace = 3000 * mean(result.seconds / result.problem.n for result, _ in chosen)
            print(
                f"{folder} to {high}: {gaps.count(0)} of {len(gaps)} optimal, mean {mean(gaps):.3f}%,",
                end=" ",
            )
            print(f"worst {max(gaps):.3f}%, {pace:.2f} s per 3,000 cities")


def bounds() -> None:
    """How far the lower bound lies below the optimum."""
    for folder in ["tsplib", "atsp"]:
        rows = []
        for name, problem, optimum in public(folder, 20_000):
            result = nt.solve(problem, bound=True, target=2 * optimum)
            rows.append((-gap(result.lower_bound, optimum), name, result.seconds))
        below = [row[0] for row in rows]
        above = sum(value < 0 for value in below)
        print(f"{folder}: {above} above the optimum, mean {mean(below):.2f}%, most {max(rows)[:2]},", end=" ")
        print(f"slowest {max(row[:0:-1] for row in rows)}")


def optima() -> None:
    """How many instances of up to 1,000 cities are solved to the optimum within 2 s."""
    results = {
        name: nt.solve(problem, target=best, time_limit=2) for name, problem, best in public("tsplib", 1000)
    }
    missed = [name for name, result in results.items() if result.stop_reason == "time_limit"]
    print(f"{len(results) - len(missed)} of {len(results)}; missed: {missed}")


def small_optima() -> None:
    """How often defaults are optimal on 300 generated problems of 16 to 150 stops, by the exact solver."""
    rows = []
    for kind, problem in map(instances.small, range(2000, 2300)):
        result = nt.solve(problem)
        proof = nt.solve(problem, exact=True, initial=result, time_limit=2)
        rows.append((kind, gap(result.length, proof.length), proof.stop_reason == "optimal", result.seconds))
    for kind in [*instances.COSTS, "all"]:
        _, gaps, proven, seconds = zip(*(row for row in rows if kind in (row[0], "all")), strict=True)
        missed = sum(value > 1e-6 for value in gaps)
        print(
            f"| {kind} | {len(gaps)} | {sum(proven)} | {missed} | {max(gaps):.2f}% | {median(seconds):.3f} |"
        )


def proofs() -> None:
    """The time to a proof, with three seeds up to 318 cities, beside Concorde's stated time."""
    nt.solve(instances.uniform(200), exact=True)
    leads = {}
    for name, stated in CONCORDE.items():
        problem, optimum = race.load(name)
        results = [nt.solve(problem, exact=True, seed=seed) for seed in range(3 if problem.n <= 318 else 1)]
        optimum += name == "d657"  # its published optimum holds for distances in single precision
        assert all(result.length == result.lower_bound == optimum for result in results)
        seconds = median(result.seconds for result in results)
        leads[problem.n] = stated / seconds
        print(f"| {name} | {seconds:.2g} | {stated:g} | {stated / seconds:.1f}× |", flush=True)
    print(f"to 318 cities: {geometric_mean(lead for n, lead in leads.items() if n <= 318):.1f}×")
    print(f"all: {geometric_mean(leads.values()):.1f}×")


def directed_proofs() -> None:
    """The time to a proof of each asymmetric instance."""
    nt.solve(instances.uniform(200), exact=True)
    times = {}
    for name, problem, optimum in public("atsp"):
        result = nt.solve(problem, exact=True)
        assert result.length == result.lower_bound == optimum
        times[name] = result.seconds
    print(
        f"{len(times)} in {sum(times.values()):.1f} s; slowest {max((t, name) for name, t in times.items())}"
    )


def small() -> None:
    """The time to the optimum against both peers, on every fourth instance of 100 to 1,000 cities."""
    leads = []
    for name, problem, optimum in [row for row in public("tsplib", 1000) if row[1].n >= 100][::4]:
        if not len(problem.fixed_edges):
            times = race.medians(race.race(problem, [optimum], 5, 1.0), optimum)
            leads.append(race.lead(times, 1.0))
            print(name, {solver: round(value, 4) for solver, value in times.items()}, flush=True)
    print(f"lead: geometric mean {geometric_mean(leads):.2f}, least {min(leads):.2f}, most {max(leads):.2f}")


def directed() -> None:
    """The time to the optimum of each asymmetric instance, against LKH."""
    rows = [race.medians(race.race(problem, [best], 3, 2.0), best) for _, problem, best in public("atsp")]
    for solver in ["neurotour", "LKH"]:
        times = [row[solver] for row in rows]
        total = sum(min(value, 2.0) for value in times)
        print(f"{solver}: {times.count(np.inf)} not within 2 s, {total:.2f} s, most {max(times):.2f} s")


def random_matrices() -> None:
    """Costs with no geometry behind them: the time to the length of LKH's first tour, and of its last."""
    nt.solve(nt.TSP.from_matrix(np.random.default_rng(0).random((60, 60))))  # to compile
    for seed, kind in product([10, 11, 12], ["symmetric", "one-way"]):
        costs = np.random.default_rng(seed).integers(0, 10**6, (1000, 1000))
        problem = nt.TSP.from_matrix(costs if kind == "one-way" else np.triu(costs) + np.triu(costs).T)
        result, bound = nt.solve(problem), nt.solve(problem, bound=True).lower_bound
        theirs = peers.lkh(problem, 0, 0, 3.0, peers.LKH_MATRIX_SETTINGS["short ascent"])
        ours = [peers.neurotour(problem, run, theirs[-1][1], 3.0) for run in range(3)]
        print(f"{kind}: defaults {gap(result.length, bound):.3f}% in {result.seconds:.2f} s", end="")
        for seconds, length in (theirs[0], theirs[-1]):
            own = median(race.time_to(trace, length) for trace in ours)
            print(f"; {gap(length, bound):.3f}%: LKH {seconds:.2f} s, neurotour {own:.2f} s", end="")
        print(flush=True)


def large() -> None:
    """The time to 0.5%, over five seeds."""
    for name in ["usa13509", "pla85900"]:
        problem, optimum = race.load(name)
        times = [
            nt.solve(problem, target=1.005 * optimum, time_limit=30, seed=seed).seconds for seed in range(5)
        ]
        print(f"{name}: median {median(times):.2f} s")


def patient() -> None:
    """What a minute buys."""
    for name in ["pcb3038", "usa13509"]:
        problem, optimum = race.load(name)
        result = nt.solve(problem, target=optimum, time_limit=60)
        print(f"{name}: {gap(result.length, optimum):.4f}% after {result.seconds:.1f} s")


def million() -> None:
    """A million uniform cities with no options. Run it alone, for the sake of the memory figure."""
    problem, expected = square(1_000_000)
    for stage in nt.solve(problem).stages:
        print(f"{stage.name}: {gap(stage.length, expected):.2f}% after {stage.seconds:.1f} s")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def starts() -> None:
    """The gap after equal times from a greedy tour and from a ring."""
    names = ["pr1002", "rl1304", "u1817", "uniform2000", "clustered3000", "pcb3038", "fl3795", "fnl4461"]
    cases = {name: race.load(name) for name in [*names, "usa13509", "pla33810"]}
    cases["uniform 50000"] = square(50_000)
    clusters = instances.clustered(50_000, seed=1)
    cases["clustered 50000"] = clusters, nt.solve(clusters, time_limit=10).length
    one_start = TourParameters(plan=PlanParameters(fewest_for_ring=sys.maxsize))
    for name, (problem, optimum) in cases.items():
        cells = []
        for limit in [15e-6 * problem.n, 50e-6 * problem.n]:
            lengths = [
                [
                    nt.solve(problem, way, time_limit=limit, seed=seed, parameters=one_start).length
                    for way in ("auto", nt.Flexmap.quick())
                ]
                for seed in range(max(2, 40_000 // problem.n))
            ]
            cells += [f"{gap(length, optimum):.2f}%" for length in np.mean(lengths, axis=0)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def shapes() -> None:
    """The time of each shape with no options, beside a plain tour of its size."""
    random = np.random.default_rng(0)
    for n in [1000, 25_000]:
        xy = random.random((n, 2))
        problems = {
            "open": nt.TSP.from_points(xy).as_path(),
            "fixed ends": nt.TSP.from_points(xy).as_path(0, 1),
            "latitude and longitude": nt.TSP.from_latlon(40 + 10 * xy),
            "whole globe": nt.TSP.from_latlon((xy - 0.5) * [160, 360]),
            "manhattan": nt.TSP.from_points(xy, "manhattan"),
            "short segments": nt.TSP.from_segments(xy[:, None] + random.normal(0, n**-0.5, (n, 2, 2))),
            "long segments": nt.TSP.from_segments(random.random((n, 2, 2))),
        }
        plain, ratios = [nt.solve(xy).seconds], []
        for name, problem in problems.items():  # each between two plain runs, against drift
            spent = nt.solve(problem).seconds
            plain.append(nt.solve(xy).seconds)
            ratios.append(f"{name} {spent / mean(plain[-2:]):.2f}×")
        print(f"{n} stops: plain {median(plain):.2f} s, {', '.join(ratios)}", flush=True)


def limits() -> None:
    """How far a time limit is overshot."""
    cases = [(square(n)[0], limit) for n, limit in [(100, 0.1), (3000, 0.1), (30_000, 1), (500_000, 1)]]
    for problem, limit in [*cases, (instances.roads(1000, one_way=0.2), 0.1)]:
        spent = median_time(lambda: nt.solve(problem, time_limit=limit), 3)  # noqa: B023
        print(f"{problem}: {spent:.3f} s for a limit of {limit} s")


def latency() -> None:
    """A call on ten cities, and the whole command on berlin52 with and without compiled kernels."""
    ten = square(10)[0].points
    print(f"ten cities: {1000 * median_time(lambda: nt.solve(ten), 500):.3f} ms")
    command = ["-m", "neurotour", "solve", str(DATA / "tsplib/berlin52.tsp")]
    with tempfile.TemporaryDirectory() as cache:

        def python(*arguments: str) -> None:
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)

        print(f"first run: {median_time(lambda: python(*command)):.1f} s")
        print(f"later runs: {median_time(lambda: python(*command), 5):.2f} s")
        print(f"imports alone: {median_time(lambda: python('-c', 'import numba, scipy.spatial'), 5):.2f} s")


PARTS = [
    defaults,
    bounds,
    optima,
    small_optima,
    proofs,
    directed_proofs,
    small,
    directed,
    random_matrices,
    large,
    patient,
    million,
    starts,
    shapes,
    limits,
    latency,
]

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    if not sys.argv[1:]:
        sys.exit("\n".join(f"{name}: {part.__doc__}" for name, part in parts.items()))
    instances.warm_up()
    for name in sys.argv[1:]:
        parts[name]()
