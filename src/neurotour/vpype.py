"""The vpype plug-in: `vpype read in.svg neurotour write out.svg`.

vpype loads every plug-in on each start, so the solver is imported only when the command runs.
"""

from dataclasses import replace

import click
import numpy as np
import vpype
import vpype_cli


@click.command()
@click.option("-k", "--keep-seams", is_flag=True, help="Start each closed path where it starts now.")
@click.option(
    "-m",
    "--metric",
    type=click.Choice(["euclidean", "chebyshev", "manhattan"]),
    default="euclidean",
    help="Use chebyshev if both axes move at once, each at its own top speed.",
)
@click.option("-t", "--time-limit", type=vpype_cli.FloatType(), help="Seconds to spend on each layer.")
@click.option(
    "-s", "--seed", type=vpype_cli.IntegerType(), default=0, help="Another seed gives another order."
)
@vpype_cli.layer_processor
def neurotour(
    lines: vpype.LineCollection, keep_seams: bool, metric: str, time_limit: float | None, seed: int
) -> vpype.LineCollection:
    """Order each layer's paths for the least pen-up travel.

    Open paths may be turned round, and closed ones may start at any of their vertices. The ink is unchanged.
    """
    if len(lines) < 2:
        return lines
    from neurotour.core.errors import InputError
    from neurotour.problems.tsp import TSP
    from neurotour.tours.drawings import order_drawing

    try:
        problem = TSP.from_paths(lines, metric).as_path()
        if keep_seams and problem.paths:
            problem = replace(problem, paths=replace(problem.paths, is_loop=np.zeros(problem.n, bool)))
        result = order_drawing(problem, time_limit=time_limit, seed=seed, progress=True)
    except InputError as error:
        raise click.ClickException(f"neurotour: {error}") from None
    if result.stop_reason == "interrupted":  # or the pipeline would go on to write a half-sorted drawing
        raise KeyboardInterrupt
    return lines.clone([np.ascontiguousarray(path).view(complex) for path in result.polylines or []])


neurotour.help_group = "Plugins"  # type: ignore[attr-defined]
