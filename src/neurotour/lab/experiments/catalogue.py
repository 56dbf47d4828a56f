"""`reproduce`, and the experiments that it knows."""

from collections.abc import Sequence

from neurotour._run import Run
from neurotour.core.errors import InputError
from neurotour.lab.experiments.energy import boltzmann, coefficients, gain, neurons
from neurotour.lab.experiments.growing import dimensions, ring, scaling, spirals
from neurotour.lab.tables import Table
from neurotour.lab.trials import Laboratory, Reporter, reporter

EXPERIMENTS = {
    run.__name__: run for run in (neurons, gain, coefficients, boltzmann, ring, scaling, dimensions, spirals)
}
# What the experiments compile after the Hopfield network, in the order of need and as `lab.ahead` names it.
LATER_PARTS = ["single flips", "boltzmann", "flexmap", "gcs", "neural-gas", "cell structures"]


def chosen(names: Sequence[str] | None) -> list[str]:
    names = [names] if isinstance(names, str) else list(names or EXPERIMENTS)
    for name in names:
        if name not in EXPERIMENTS:
            raise InputError(f"There is no experiment {name!r}. Choose from {', '.join(EXPERIMENTS)}.")
    return names


def reproduce(
    experiments: Sequence[str] | None = None,
    quick: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: Reporter | bool | None = None,
) -> list[Table]:
    """Rerun the classic experiments, and return a printable table for each.

    Args:
        experiments: Any of neurons, gain, coefficients, boltzmann, ring, scaling, dimensions and spirals.
            The default is all.
        quick: Make a twentieth of the runs, which leaves most claims open.
        seed: Chooses the cities and the data.
        threads: How many runs are made at once. The default is one for each core.
        progress: True for a bar, or a function that is given a label and the share of its runs that is done.
    """
    with reporter(progress) as report, Run(seed=seed, threads=threads) as run:
        lab = Laboratory(run, quick, report)
        return [EXPERIMENTS[name](lab) for name in chosen(experiments)]
