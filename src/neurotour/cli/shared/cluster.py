"""Where commands run their solver: here, on a Dask cluster, or on processes of this machine."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from neurotour.cli.shared.console import FAILED, announce_compiling, fail
from neurotour.core.errors import InputError
from neurotour.core.progress import interruption

_PATIENCE = 10  # seconds to wait for a scheduler, and again for its first worker, which may be starting


def run_solver(
    solver: Callable[..., Any], problem: Any, runs: int | None, scheduler: str | None, **options: Any
) -> Any:
    """The result of one run under a progress bar, or of several if --runs or --scheduler asks for them."""
    announce_compiling()
    if runs is None and scheduler is None:
        result = solver(problem, progress=True, **options)
    else:
        from neurotour.batch.across import solve_across

        with connected(scheduler) as client:
            result = solve_across(problem, client, runs=runs, progress=True, **options)
    interruption.answer_at_stake = True
    return result


@contextlib.contextmanager
def connected(scheduler: str | None) -> Iterator[Any]:
    """A Dask client, or None for this machine's threads."""
    if scheduler is None:
        yield None
        return
    try:
        from concurrent.futures import CancelledError

        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install neurotour with its dask extra.") from None
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}. Check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise InputError(
                f"The scheduler has no workers. Start one with: dask worker {scheduler}"
            ) from None
        try:
            yield client
        except (KilledWorker, CancelledError) as error:
            _lost(error)


@contextlib.contextmanager
def processes(count: int, announce: bool = True) -> Iterator[Any]:
    """A pool whose workers are deaf to Ctrl-C and end with this process, however it ends.

    With `announce`, one of them tells the user if it has to compile.
    """
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    # This process does not wait for its workers. Python's helper then removes their locks, and may do so
    # without its usual warning.
    os.environ["PYTHONWARNINGS"] = ",".join([*sys.warnoptions, "ignore:resource_tracker"])
    interruption.answer_at_stake = True  # a worker that lost its parent while starting would complain
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(count, context, _become_worker, (context.Semaphore(int(announce)),))
    try:
        with _ctrl_c_blocked():
            for _ in range(count):
                pool.submit(int)  # each task starts one worker
        yield pool
    except BrokenExecutor as error:
        _lost(error)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """A process started in here inherits the block, so Ctrl-C cannot land among its imports."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _become_worker(first: Any) -> None:
    from multiprocessing import parent_process

    def follow_parent() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
    if first.acquire(block=False):
        announce_compiling()


def _lost(error: BaseException) -> NoReturn:
    fail(f"The workers were lost, perhaps for lack of memory. {error}", FAILED)
