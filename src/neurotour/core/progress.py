"""What a run reports while it goes, and why it ends."""

from collections.abc import Callable
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Literal

StopReason = Literal["finished", "optimal", "target", "time_limit", "callback", "interrupted"]


@dataclass(frozen=True)
class Progress:
    """What a callback is given after each slice of work. Its functions hold only during the callback.

    `value` is the best length or objective so far, where the stage knows it. `fraction` is the share of
    the stage, or of the time limit, that is done. `best()` gives the best tour or state so far, if there
    is one, and `snapshot()` a network's neurons, for pictures.
    """

    stage: str
    seconds: float
    fraction: float
    value: float | None
    best: Callable[[], Any]
    snapshot: Callable[[], Any] | None = None


@dataclass
class Interruption:
    """A request to end every run of this process, as a signal handler makes it.

    Ctrl-C in a library call raises KeyboardInterrupt wherever the program happens to be. The command line
    sets `requested` instead, so that each run ends between two slices and no answer is lost on its way out.
    """

    requested: bool = False
    answer_at_stake: bool = False  # whether some run has got far enough to have something to keep
    scratch_files: set[PathLike[str]] = field(default_factory=set)  # to remove before a sudden exit
    companions: list[Any] = field(default_factory=list)  # processes to end before it


interruption = Interruption()
