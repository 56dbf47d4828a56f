"""The decorators that compile kernels. They alone choose Numba's options."""

import contextlib
import gc
import time
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from neurotour.core import companion
from neurotour.core.cache import KernelStore
from neurotour.core.numba_internals import LEAN_OPTIONS, cache_in

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile an entry point that Python calls: on first use, cached on disk, and free of the GIL."""
    dispatcher = numba.njit(**_options_for(function, nogil=True))(function)
    if not numba.config.DISABLE_JIT:
        cache_in(KernelStore(cast(FunctionType, function)), dispatcher)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Let kernels call this function. Called from Python it stays plain Python."""
    return cast(Function, register_jitable(**_options_for(function))(function))


def inline(function: Function) -> Function:
    """A `helper` for hot loops, which LLVM copies into each caller."""
    return cast(Function, register_jitable(**_options_for(function, forceinline=True))(function))


def _options_for(function: Callable[..., Any], **own: bool) -> dict[str, Any]:
    """Numba's options, which are also noted on the function for its fingerprint."""
    options = {"error_model": "numpy", **LEAN_OPTIONS, **own}
    vars(function)["jit_options"] = options
    return options


class _Compilation(event.Listener):
    """This process's compiling: the time it took, which time limits leave out, and who to tell of it."""

    def __init__(self) -> None:
        self.announce: Callable[[], None] | None = None  # called once, before the first compilation
        self._companion: tuple[str, ...] | None = None
        self._finished = 0.0
        self._since = 0.0
        self._depth = 0
        self._was_collecting = False

    def seconds(self) -> float:
        return self._finished + (time.perf_counter() - self._since if self._depth else 0.0)

    @contextlib.contextmanager
    def with_companion(self, module: str, threads: int, *arguments: str) -> Iterator[None]:
        """Should this block have to compile, run the module on another core, if the caller may use one.

        Of nested blocks only the outermost has a companion, since a second would slow the first down.
        """
        if threads == 1 or self._companion:
            yield
            return
        self._companion = (module, *arguments)
        try:
            yield
        finally:
            self._companion = None

    def on_start(self, _: event.Event) -> None:
        if not self._depth:
            self._since = time.perf_counter()
            # The compiler makes millions of lasting objects, which the collector would walk over and over.
            self._was_collecting = gc.isenabled()
            gc.disable()
        self._depth += 1
        announce, self.announce = self.announce, None
        if announce:
            announce()
        if self._companion:
            companion.start(*self._companion)

    def on_end(self, _: event.Event) -> None:
        if self._depth == 1 and self._was_collecting:
            _resume_collecting()
        self._finished, self._since = self.seconds(), time.perf_counter()
        self._depth -= 1


def _resume_collecting() -> None:
    """Without a walk over all that the compiler has made, which would come out of a run's time limit."""
    if not gc.get_freeze_count():  # what the program has frozen must stay so
        gc.freeze()
        gc.unfreeze()  # this makes every object an old one
    gc.enable()


compilation = _Compilation()
event.register("numba:compile", compilation)
