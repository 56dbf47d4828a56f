"""Each feature as users call it, on generated input: tiny, usual, and ten times usual. It needs Linux.

Usage: python benchmarks/interfaces.py [routes] [files] [models] [adapters] [commands] [WORD OF A TITLE]...
Run `neurotour warmup --all` first.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import interface_inputs as given
from common import timed

import neurotour as nt

FLEET = {"capacity": 60, "speed": 30, "hours": "7:00-19:00"}
Work = Callable[[], Any]
Prepare = Callable[[int], Work]  # makes the input of a size, which is not timed
Feature = tuple[str, int, int, Prepare]  # a title, the tiny size and the usual one


def fleet(n: int) -> nt.VRP:
    return nt.read_fleet(given.sheet(n), **FLEET)


def plan(n: int) -> nt.PlanResult:
    return nt.solve(fleet(n), time_limit=0)


def saved_plan(n: int) -> str:
    nt.write(plan(n), "plan.csv")
    return "plan.csv"


def call(function: Callable[..., Any], make: Callable[[int], Any], *more: Any, **options: Any) -> Prepare:
    return lambda n: partial(function, make(n), *more, **options)


def command(line: str, make: Callable[[int], str]) -> Prepare:
    """A whole process, with the file that `make` writes in place of {}."""

    def run(file: str) -> None:
        program, *words = line.format(file).split()
        subprocess.run([Path(sys.executable).with_name(program), *words], check=True, capture_output=True)

    return call(run, make)


def posed(kind: Callable[..., Any], make: Callable[[int], Any], solver: Any, **options: Any) -> Prepare:
    """Posing a problem of this kind from the arguments that `make` gives, and solving it."""
    return call(lambda arguments: solver(kind(*arguments), **options), make)


def joining(make: Callable[[int], str]) -> Prepare:
    return lambda n: partial(nt.read, given.sheet(n), matrix=make(n))


def fitting(name: str) -> Prepare:
    def prepare(n: int) -> Work:
        from neurotour import sklearn

        rows, classes = given.rows(n)
        return lambda: getattr(sklearn, name)(random_state=0).fit(rows, classes).predict(rows)

    return prepare


def streaming(n: int) -> Work:
    from neurotour.sklearn import GrowingNeuralGas

    rows, gas = given.rows(n)[0], GrowingNeuralGas(random_state=0)
    return lambda: [gas.partial_fit(batch) for batch in rows.reshape(-1, 10, 50)][-1].predict(rows)


def sampling(method: str, make: Callable[[int], Any], **options: Any) -> Prepare:
    def prepare(n: int) -> Work:
        from neurotour.dimod import BoltzmannSampler

        return partial(getattr(BoltzmannSampler(), method), make(n), seed=0, **options)

    return prepare


def routes() -> Iterator[Feature]:
    yield "a fleet with windows, stops", 8, 150, call(nt.solve, fleet)
    yield "`solve_by`, stops", 12, 300, call(nt.solve_by, lambda n: nt.read(given.sheet(n)), "Round")
    yield "`exact=True`, stops", 20, 40, call(nt.solve, given.points, exact=True)
    yield "`from_paths`, paths", 5, 400, posed(nt.TSP.from_paths, lambda n: [given.paths(n)], nt.solve)
    yield "`from_graph` with 60 stops, nodes", 64, 10_000, posed(nt.TSP.from_graph, given.streets, nt.solve)
    cosine = posed(nt.TSP.from_points, lambda n: [given.rows(n)[0], "cosine"], nt.solve)
    yield "the cosine metric, rows of 50", 8, 300, cosine


def files() -> Iterator[Feature]:
    yield "`read_fleet` from csv, stops", 8, 10_000, call(nt.read_fleet, given.sheet, **FLEET)
    for kind, usual in [("xlsx", 3000), ("ods", 300), ("kml", 10_000), ("gpkg", 10_000)]:
        make = partial(given.sheet if kind in ("xlsx", "ods") else given.layer, suffix=f".{kind}")
        yield f"`read` from {kind}, stops", 8, usual, call(nt.read, make)
    yield "`read` with a csv matrix, stops", 8, 200, joining(given.matrix)
    yield "`read` with a saved reply, stops", 8, 200, joining(given.reply)
    for kind in ("csv", "xlsx", "geojson", "gpx"):
        yield f"`write` a plan as {kind}, stops", 8, 10_000, call(nt.write, plan, f"out.{kind}")
    for kind in ("html", "png"):
        yield f"`save_plot` of a plan as {kind}, stops", 8, 10_000, call(nt.save_plot, plan, f"out.{kind}")
    yield "`read_plan` from csv, stops", 8, 10_000, lambda n: partial(nt.read_plan, saved_plan(n), fleet(n))
    for kind in ("lp", "mps"):
        make = partial(given.program, kind=kind)
        yield f"`read_model` from {kind}, variables", 12, 20_000, call(nt.read_model, make)


def models() -> Iterator[Feature]:
    cover = partial(posed, nt.Model, given.cover)
    yield "a set cover, variables", 12, 2000, cover(nt.anneal)
    yield "a set cover with `keep=20`, variables", 12, 2000, cover(nt.anneal, keep=20)
    yield "a set cover by `hopfield`, variables", 12, 2000, cover(nt.anneal, method="hopfield")
    yield "`animate` a set cover, variables", 12, 200, cover(nt.animate, path="out.gif")
    yield "`QuadraticAssignment`, places", 5, 25, posed(nt.QuadraticAssignment, given.flows, nt.anneal)
    for kind in (nt.Clique, nt.BalancedPartition):
        yield f"`{kind.__name__}`, nodes", 10, 2000, posed(kind, lambda n: [given.edges(n)], nt.anneal)


def adapters() -> Iterator[Feature]:
    yield "`sample_cqm`, variables", 12, 2000, sampling("sample_cqm", given.cqm)
    yield "`sample` a flattened CQM, variables", 12, 200, sampling("sample", given.flattened, num_reads=10)
    for name in ("GrowingNeuralGas", "GrowingGrid", "GrowingCellStructure", "GrowingCellClassifier"):
        yield f"`{name}`, rows of 50", 50, 10_000, fitting(name)
    yield "`partial_fit` ten at a time, rows of 50", 50, 2000, streaming


def commands() -> Iterator[Feature]:
    sheet, program = given.sheet, partial(given.program, kind="lp")
    flags = " ".join(f"--{key} {value}" for key, value in FLEET.items())
    yield "`solve` a tour, stops", 8, 1000, command("neurotour solve {}", sheet)
    planning = command(f"neurotour solve {{}} {flags} -o out.xlsx --plot out.html", sheet)
    yield "`solve` a fleet to xlsx and html, stops", 8, 150, planning
    yield "`check` a plan, stops", 8, 10_000, command(f"neurotour check stops.csv {{}} {flags}", saved_plan)
    yield (
        "`anneal` an lp file to csv, variables",
        12,
        2000,
        command("neurotour anneal {} -o out.csv", program),
    )
    for kind, line, make in [("fleets of 20 stops", flags, sheet), ("models of 20 variables", "", program)]:
        yield (
            f"`batch`, {kind}",
            2,
            10,
            command(f"neurotour batch {{}} {line}", partial(given.folder, make, 20)),
        )
    plotting = command("vpype read {} neurotour write out.svg", given.drawing)
    yield "`vpype read neurotour write`, paths", 5, 1000, plotting


def measure(feature: Feature, is_command: bool) -> None:
    """Print one row, after a run that loads the code. Its memory includes the making of the input."""
    title, tiny, usual, prepare = feature
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare(tiny)()
        seconds = [f"{timed(prepare(size))[0]:.3f}" for size in (tiny, usual, 10 * usual)]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN if is_command else resource.RUSAGE_SELF).ru_maxrss
    print(f"| {title} | {tiny} | {usual:,} | {' | '.join(seconds)} | {peak / 1024:.0f} |", flush=True)


if __name__ == "__main__":
    for part in (routes, files, models, adapters, commands):
        for row in part():
            if any(word == part.__name__ or word in row[0] for word in sys.argv[1:] or [""]):
                process = multiprocessing.get_context("fork").Process(
                    target=measure, args=(row, part is commands)
                )
                process.start()  # of its own, so that it has its own peak of memory
                process.join()
