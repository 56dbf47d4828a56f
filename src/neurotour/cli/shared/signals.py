"""What Ctrl-C, SIGTERM and SIGHUP do to a command.

They never raise KeyboardInterrupt, which can land inside an import, the compiler or a writer. While there is
nothing to lose, a signal ends the process on the spot. Once a run has an answer, a signal only asks the run
to stop, and the command saves and prints that answer as usual.
"""

import contextlib
import os
import signal
from types import FrameType
from typing import NoReturn

from neurotour.core.progress import interruption

NO_RESULT = "Interrupted before there was a result."
_NAMES = ["SIGINT", "SIGTERM", "SIGHUP"]  # Windows has no SIGHUP
_ERASE_LINE = "\r\x1b[K"  # where the progress bar or the echo of Ctrl-C stands


class _Handler:
    def __init__(self) -> None:
        self.first: int | None = None  # the first signal that came
        self.patience: int | None = None  # how many signals may be put off, if not all
        self.count = 0

    def __call__(self, number: int, _frame: FrameType | None) -> None:
        self.first = self.first or number
        self.count += 1
        if not interruption.answer_at_stake:
            _say(f"Error: {NO_RESULT}")
            exit_now(exit_code())
        if self.patience is not None and self.count > self.patience:
            _say("Interrupted.")
            exit_now(exit_code())
        if not interruption.requested:
            interruption.requested = True
            _say("Stopping, and keeping what has been found.")


_handler = _Handler()


def install() -> None:
    """Take over the signals, except those that the caller has us ignore, as `nohup` does."""
    for name in _NAMES:
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _handler)


def put_off_at_most(count: int) -> None:
    """From now on, the process ends on the spot once more than this many signals have come in all."""
    _handler.patience = count


def exit_code() -> int:
    """The code of an interrupted command, which by the shell's custom is 128 plus the signal's number."""
    return 128 + (_handler.first or signal.SIGINT)


def exit_now(code: int) -> NoReturn:
    """End the process without waiting for any thread or worker, and leave no scratch file or companion."""
    for process in interruption.companions:
        process.kill()
    for path in list(interruption.scratch_files):
        with contextlib.suppress(OSError):
            os.remove(path)
    os._exit(code)


def _say(message: str) -> None:
    """Unlike `print`, this is safe inside a signal handler. After SIGHUP the terminal may be gone."""
    with contextlib.suppress(OSError):
        os.write(2, f"{_ERASE_LINE if os.isatty(2) else ''}{message}\n".encode())
