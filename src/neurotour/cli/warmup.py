"""`neurotour warmup`."""

import time
from collections.abc import Callable
from typing import Annotated

from typer import Option

from neurotour.cli.shared import signals
from neurotour.cli.shared.cluster import processes
from neurotour.cli.shared.console import FAILED, fail, note, print_fields

_ALL = "Also the networks, the estimators and the other modes of annealing."


def warmup(every: Annotated[bool, Option("--all", help=_ALL)] = False) -> None:
    """Compile for this machine now, so that later runs start fast."""
    from neurotour._run import available_threads, outcome_of
    from neurotour.cli.shared import samples
    from neurotour.core import cache

    if not cache.is_writable():
        fail(cache.unwritable_notice(), FAILED)
    began = time.perf_counter()
    parts = samples.SOLVERS | samples.NETWORKS if every else samples.SOLVERS
    note("Compiling what the cache lacks, which can take a minute.")
    # Numba compiles on one core in each process.
    with processes(min(len(parts), available_threads()), announce=False) as pool:
        signals.put_off_at_most(0)  # the answers here are not worth keeping
        for name, future in {name: pool.submit(_compiles, part) for name, part in parts.items()}.items():
            note(f"{'Compiled' if outcome_of(future) else 'Already compiled'}: {name}")
    seconds = time.perf_counter() - began
    print_fields({"Ready": f"after {seconds:.1f} s", "Kept in": str(cache.cache_folder())})


def _compiles(part: Callable[[], None]) -> bool:
    """Run a part, and tell whether it had anything to compile."""
    from neurotour.core.jit import compilation

    before = compilation.seconds()
    part()
    return compilation.seconds() > before
