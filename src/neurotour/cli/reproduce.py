"""`neurotour reproduce`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from neurotour.cli.shared import signals
from neurotour.cli.shared.console import announce_compiling, print_json
from neurotour.cli.shared.options import Json, Threads
from neurotour.core.bar import Bar

_EXPERIMENTS = "Any of neurons, gain, coefficients, boltzmann, ring, scaling, dimensions and spirals."


def reproduce(
    experiments: Annotated[list[str] | None, Argument(help=_EXPERIMENTS, metavar="[EXPERIMENT]...")] = None,
    quick: Annotated[bool, Option("--quick", help="Make a twentieth of the runs.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Chooses the cities and data.")] = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Rerun the classic experiments, by default all: published, classic preset and default side by side."""
    from neurotour._run import Run
    from neurotour.lab.ahead import compiling_ahead
    from neurotour.lab.experiments import catalogue as lab

    tables = []
    signals.put_off_at_most(0)  # half an experiment is worth nothing
    announce_compiling()
    names = lab.chosen(experiments)
    with (
        Bar() as bar,
        compiling_ahead(lab.LATER_PARTS if len(names) > 1 else [], Run(threads=threads).threads),
    ):
        for name in names:
            (table,) = lab.reproduce([name], quick, seed, threads, bar.show)
            tables.append({"experiment": name} | asdict(table))
            if not json:
                bar.clear()
                print(table, end="\n\n\n", flush=True)
    if json:
        print_json({"experiments": tables})
