"""`compare`: every method that fits a problem, over several seeds."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from neurotour._run import Run
from neurotour.core.errors import InputError, UnsupportedError
from neurotour.core.parameters import whole_number
from neurotour.io.export import summary
from neurotour.lab.ahead import compiling_ahead
from neurotour.lab.records import Record, labelled
from neurotour.lab.subjects import as_subject
from neurotour.lab.tables import Table
from neurotour.lab.trials import Reporter, reporter, trial
from neurotour.networks.base import NETWORKS, Method, network_for
from neurotour.problems.tsp import TSP


@dataclass(frozen=True)
class SeededRun:
    """One seed of one method. Raw is the network's own; the refined seconds include the raw ones."""

    seed: int
    raw_length: float | None
    raw_seconds: float | None
    refined_length: float | None
    refined_seconds: float | None

    @property
    def valid(self) -> bool:
        return self.raw_length is not None or self.refined_length is not None


class Comparison(Record):
    """Each method's runs on a tour, and why other methods were left out. It prints as a table."""

    measures: ClassVar = ["raw_length", "raw_seconds", "refined_length", "refined_seconds"]

    @property
    def shortest(self) -> float | None:
        """The length of the shortest tour of any run."""
        lengths = []
        for method in self.runs:
            lengths += self.values(method, "raw_length") + self.values(method, "refined_length")
        return min(lengths, default=None)

    def gap(self, length: float) -> float:
        """Per cent above the shortest tour of any run."""
        shortest = self.shortest
        return 100 * (length - shortest) / abs(shortest) if shortest else 0.0

    def as_dict(self) -> dict[str, Any]:
        """The comparison as plain values for JSON."""
        whole = {"stops": self.problem.n, "metric": self.problem.metric, "shortest": self.shortest}
        return whole | super().as_dict()

    def __str__(self) -> str:
        columns = ["method", "valid", "raw length", "gap", "seconds", "refined length", "gap", "seconds"]
        notes = ["Means over the valid runs. A gap is the share above the shortest tour of any run."]
        notes += [f"Left out: {reason.split('. Use ')[0].rstrip('.')}." for reason in self.skipped.values()]
        table = Table(summary.described(self.problem), columns, [], notes)
        for method in self.runs:
            table.add(
                method, self._valid(method), *self._cells(method, "raw"), *self._cells(method, "refined")
            )
        return str(table)

    def _cells(self, method: str, kind: str) -> list[str]:
        length, seconds = self.mean(method, f"{kind}_length"), self.mean(method, f"{kind}_seconds")
        quality = ["-", "-"] if length is None else [f"{length:.7g}", f"{self.gap(length):.2f}%"]
        return [*quality, "-" if seconds is None else f"{seconds:.3f}"]


def compare(
    problem: Any,
    methods: Method | Sequence[Method] | Mapping[str, Method] | None = None,
    seeds: int = 5,
    classic: bool = False,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Reporter | bool | None = None,
) -> Any:
    """Run each method with the seeds 0 to `seeds` − 1, then refine each tour. Ctrl-C keeps the runs so far.

    Args:
        problem: Anything that `solve` takes, or a `QUBO`, a `Model`, a ready-made problem or a model's file.
        methods: Names or networks, your own included, in a list or in a dict by label. The default is auto
            and every built-in network, or for a model boltzmann and hopfield.
        seeds: How many runs each method gets.
        classic: Also run the published preset of each network that has one.
        time_limit: Seconds for each network's run, and again for each refinement.
        threads: How many each run uses.
        progress: True for a bar, or a function that is given each run's method and the share that is done.
    """
    problem = as_subject(problem)
    seeds = whole_number("seeds", seeds, 1)
    cores = Run(time_limit=time_limit, threads=threads).threads  # this refuses bad options before any work
    kind: type[Record]
    fitting: dict[str, Any]
    once: Any
    if isinstance(problem, TSP):
        chosen = _by_label(methods)
        fitting, skipped = _fitting(problem, _with_presets(chosen) if classic else chosen)
        kind, once = Comparison, _run
        networks = [method.name for method in fitting.values() if not isinstance(method, str)]
        ahead = compiling_ahead(networks[1:], cores)
    else:
        from neurotour.lab.model_comparison import ModelComparison, run_model, settings_for

        fitting, skipped = settings_for(problem, methods, classic), {}
        kind, once, ahead = ModelComparison, run_model, contextlib.nullcontext()
    runs: dict[str, list[Any]] = {}
    try:
        with reporter(progress) as report, ahead:
            for number, (label, method) in enumerate(fitting.items()):
                for seed in range(seeds):
                    report(label, (number + seed / seeds) / len(fitting))
                    run = once(problem, method, seed, time_limit=time_limit, threads=threads)
                    runs.setdefault(label, []).append(run)
    except KeyboardInterrupt:
        if not runs:
            raise
        return kind(problem, runs, skipped, interrupted=True)
    return kind(problem, runs, skipped)


def _by_label(methods: Any) -> dict[str, Method]:
    def resolve(method: Any) -> Any:
        return "auto" if method == "auto" else network_for(method)

    return labelled(methods, ["auto", *NETWORKS], resolve)


def _with_presets(methods: dict[str, Method]) -> dict[str, Method]:
    extended = {}
    for label, method in methods.items():
        extended[label] = method
        if preset := getattr(method, "classic", None):
            extended[f"{label} (classic)"] = preset()
    if len(extended) == len(methods):
        raise InputError("`classic=True` has no effect, since none of these methods has a published preset.")
    return extended


def _fitting(problem: TSP, methods: dict[str, Method]) -> tuple[dict[str, Method], dict[str, str]]:
    """The methods that take this problem, and why the others do not."""
    skipped = {}
    for label, method in methods.items():
        try:
            if not isinstance(method, str):
                method.check(problem)
        except UnsupportedError as error:
            skipped[label] = str(error)
    if len(skipped) == len(methods):
        raise UnsupportedError(" ".join(skipped.values()) or "There is no method to compare.")
    return {label: method for label, method in methods.items() if label not in skipped}, skipped


def _run(problem: TSP, method: Method, seed: int, **options: Any) -> SeededRun:
    if method == "auto":
        whole = trial(problem, method, seed=seed, **options)
        return SeededRun(seed, None, None, whole.length, whole.seconds)
    raw = trial(problem, method, refine=False, seed=seed, **options)
    if raw.tour is None:
        return SeededRun(seed, None, raw.seconds, None, None)
    refined = trial(problem, "auto", initial=raw.tour, seed=seed, **options)
    return SeededRun(seed, raw.length, raw.seconds, refined.length, raw.seconds + refined.seconds)
