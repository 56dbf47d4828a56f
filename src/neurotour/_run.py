"""The one run loop: time limit, target, threads, callback and Ctrl-C, for every solver.

Compiled code cannot be interrupted, so a stage is a generator that does a short slice of work (aim for
under 10 ms), yields a `Step`, and leaves every decision about stopping to `Run.drive`.
"""

import contextlib
import functools
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Real
from typing import Any, NamedTuple, Self, TypeVar

from neurotour.core.bar import Bar
from neurotour.core.errors import InputError
from neurotour.core.jit import compilation
from neurotour.core.parameters import whole_number, within
from neurotour.core.progress import Progress, StopReason, interruption

Item = TypeVar("Item")
Value = TypeVar("Value")
Callback = Callable[[Progress], bool | None]

# Relative slack for the rounding of a long sum. A bound is a sum of sums, so it gets more.
_TARGET_TOLERANCE = 1e-12
_BOUND_TOLERANCE = 1e-11


class Step(NamedTuple):
    """A stage's report after one slice.

    `best()` returns the best valid answer so far, or None. It may be called after the generator was
    dropped at any later point, so it must never see half-written state. `value` is that answer's exact
    value in the problem's own terms, or None if not known cheaply.
    """

    fraction: float
    value: float | None
    best: Callable[[], Any]
    snapshot: Callable[[], Any] | None = None


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Run:
    """The options and the clock of one call. Use it as a context manager, which owns the threads.

    A network's `steps` is given the run. It takes its randomness from `seed`, spreads work over the threads
    with `map` or `imap`, and fits a schedule into the time limit with `pace`.
    """

    def __init__(
        self,
        *,
        time_limit: float | None = None,
        target: float | None = None,
        seed: int = 0,
        threads: int | None = None,
        callback: Callback | None = None,
        progress: bool = False,
        maximize: bool = False,
    ) -> None:
        self._began = time.perf_counter()
        self._compiled_before = compilation.seconds()
        if time_limit is not None and not within(time_limit, 0):
            raise InputError(f"time_limit must be a number of seconds, 0 or more, not {time_limit!r}.")
        if target is not None and not (isinstance(target, Real) and math.isfinite(target)):
            raise InputError(f"target must be a finite number, not {target!r}.")
        if callback is not None and not callable(callback):
            raise InputError(f"callback must be a function of one argument, not {callback!r}.")
        if not isinstance(progress, int):
            raise InputError(f"progress must be True or False, not {progress!r}.")
        self.time_limit = time_limit
        self._deadline = math.inf if time_limit is None else time_limit
        self.target = target
        self.lower_bound: float | None = None  # a value that meets it is proven optimal
        self.watched = callback is not None
        self.seed = whole_number("seed", seed)
        self.threads = available_threads() if threads is None else whole_number("threads", threads, 1)
        self._stop_reason: StopReason | None = None
        self._bar = Bar(progress)
        self._callback = callback
        self._sign = -1.0 if maximize else 1.0
        self._pool: ThreadPoolExecutor | None = None
        self._helpers: ThreadPoolExecutor | None = None  # one fewer, for tasks that the caller shares in

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.clear()
        self._join()

    @property
    def stop_reason(self) -> StopReason | None:
        """Why the run has stopped, or None while it goes on. Only `drive`, `stop` and `resume` change it."""
        if self._stop_reason is None and interruption.requested:
            return "interrupted"
        return self._stop_reason

    def elapsed(self) -> float:
        """Seconds since the call began, compilation aside."""
        return time.perf_counter() - self._began - (compilation.seconds() - self._compiled_before)

    def remaining(self) -> float:
        """Seconds until the time limit, or until the end of the current `time_share`."""
        return math.inf if self.time_limit is None else self._deadline - self.elapsed()

    def pace(self, share: float) -> Callable[[], float]:
        """A clock for a schedule that must end within this share of the time left.

        It reads 0 now and 1 once that time is used up, and always 0 without a time limit. A schedule
        cools to the larger of this and the share of its own work that is done.
        """
        if self.time_limit is None:
            return lambda: 0.0
        began, allowed = self.elapsed(), share * self.remaining()
        return lambda: (self.elapsed() - began) / allowed if allowed > 0 else 1.0

    def stopping(self) -> bool:
        """Whether a task on the pool should give up, between two of its own slices."""
        return self.stop_reason is not None or self.remaining() <= 0

    @contextlib.contextmanager
    def time_share(self, share: float) -> Iterator[None]:
        """For a stage that gets only a share of the time left. The run goes on if that share runs out."""
        now, limit = self.elapsed(), self.time_limit
        if limit is not None:
            self._deadline = now + share * (limit - now)
        try:
            yield
        finally:
            self._deadline = math.inf if limit is None else limit
        if self.stop_reason == "time_limit" and self.remaining() > 0:
            self.resume()

    def stop(self, reason: StopReason) -> None:
        """End the run for a reason that a stage has found out itself, such as a proof of optimality."""
        self._stop_reason = reason

    def resume(self) -> None:
        """Go on after a stop, once the tasks of the stopped stage have given up."""
        if self.stop_reason:
            self._join()
            self._stop_reason = None

    def meets_target(self, value: float | None) -> bool:
        if value is None or self.target is None:
            return False
        return self._sign * (value - self.target) <= _TARGET_TOLERANCE * abs(self.target)

    def is_optimal(self, value: float | None) -> bool:
        if value is None or self.lower_bound is None:
            return False
        return value - self.lower_bound <= _BOUND_TOLERANCE * abs(self.lower_bound)

    def submit(self, function: Callable[..., Value], *arguments: Any) -> Future[Value]:
        self._pool = self._pool or ThreadPoolExecutor(self.threads, thread_name_prefix="neurotour")
        return self._pool.submit(function, *arguments)

    def imap(
        self, function: Callable[[Item], Value], items: Iterable[Item], light: bool = False
    ) -> Iterator[Value]:
        """`function` of each item, in order, each as soon as it is ready: on threads, unless `light`."""
        tasks = list(items)
        if light or self.threads == 1 or len(tasks) < 2:
            return map(function, tasks)
        return map(outcome_of, [self.submit(function, task) for task in tasks])

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        return list(self.imap(function, items))

    def share(
        self, function: Callable[[Item], Value], items: Iterable[Item], light: bool = False
    ) -> Iterator[Value]:
        """Like `imap`, but the caller takes on tasks rather than wait for them, which suits short ones.

        The other threads start at once, so the caller may do other work before it asks for the results.
        """
        tasks = [functools.partial(function, item) for item in items]
        if light or self.threads == 1:
            return (task() for task in tasks)
        self._helpers = self._helpers or ThreadPoolExecutor(self.threads - 1, thread_name_prefix="neurotour")
        return _helping(tasks, [self._helpers.submit(task) for task in tasks])

    def drive(self, stage: str, steps: Iterable[Step]) -> Step | None:
        """Run one stage until it ends or `stop_reason` is set, and return its last step."""
        last = None
        try:
            for last in steps:
                if last.value is not None or last.snapshot is not None:
                    interruption.answer_at_stake = True
                self._stop_reason = self.stop_reason or self._reason_to_stop(stage, last)
                if self.stop_reason:
                    break
        except (KeyboardInterrupt, SystemError) as error:
            if not is_interrupt(error):
                raise
            self._stop_reason = "interrupted"
            self._join()
        return last

    def _reason_to_stop(self, stage: str, step: Step) -> StopReason | None:
        if self._callback or self._bar.visible:
            seconds = self.elapsed()
            fraction = seconds / self.time_limit if self.time_limit else step.fraction
            progress = Progress(stage, seconds, min(fraction, 1.0), step.value, step.best, step.snapshot)
            self._bar.report(progress)
            if self._callback and self._callback(progress):
                return "callback"
        if self.is_optimal(step.value):
            return "optimal"
        if self.meets_target(step.value):
            return "target"
        return "time_limit" if self.remaining() <= 0 else None

    def _join(self) -> None:
        for pool in filter(None, [self._pool, self._helpers]):
            self._stop_reason = self.stop_reason or "finished"
            pool.shutdown(cancel_futures=True)
        self._pool = self._helpers = None


def _helping(tasks: Sequence[Callable[[], Value]], futures: list[Future[Value]]) -> Iterator[Value]:
    """Each task's result, in order. While the next one is not ready, run a task that no thread has begun."""
    own: dict[int, Value] = {}
    taken = (index for index, future in enumerate(futures) if future.cancel())
    for index, future in enumerate(futures):
        while index not in own and (future.cancelled() or not future.done()):
            if (other := next(taken, None)) is None:
                break
            own[other] = tasks[other]()
        yield own.pop(index) if index in own else outcome_of(future)


def outcome_of(future: Future[Value]) -> Value:
    """Wait in short spells. One long wait is deaf to Ctrl-C on Windows, and wherever Polars is imported."""
    while not future.done():
        with contextlib.suppress(TimeoutError):
            future.exception(0.05)
    return future.result()


def is_interrupt(error: BaseException | None) -> bool:
    """Whether this is Ctrl-C. One that lands while a kernel returns comes wrapped in a SystemError."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)
