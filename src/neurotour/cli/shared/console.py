"""What every command shows on the terminal: results and errors."""

import functools
import json
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TextIO

from typer import Exit

from neurotour.cli.shared import signals
from neurotour.core.errors import NeurotourError, with_flags
from neurotour.core.progress import interruption
from neurotour.io.export.escape import printable

FAILED, BAD_INPUT, UNSERVED = 1, 2, 3  # exit codes


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """End each expected failure with one message and its exit code, in place of a traceback."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: note(f"Warning: {with_flags(str(message))}")
                command(**options)
        except NeurotourError as error:
            fail(with_flags(str(error)), BAD_INPUT)
        except MemoryError:
            fail("There is not enough memory for this problem.", FAILED)
        except KeyboardInterrupt:
            fail(signals.NO_RESULT, signals.exit_code())
        except OSError as error:
            if error.filename is None:
                _discard(sys.stdout)
            fail(f"Could not write {error.filename or 'the output'}: {error.strerror or error}.", FAILED)
        if interruption.requested:
            raise Exit(signals.exit_code())

    return run


def fail(message: str, code: int) -> NoReturn:
    note(f"Error: {message}")
    raise Exit(code)


def note(message: str) -> None:
    """A message on standard error. If nobody is there to read it, the work goes on."""
    try:
        print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Give up on a broken stream, which Python would otherwise try to flush again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_fields(fields: Mapping[str, str | list[str] | None]) -> None:
    """A summary with a line for each field that has a value, or one for each text in its list."""
    width = max(map(len, fields))
    for key, value in fields.items():
        for at, line in enumerate(value if isinstance(value, list) else filter(None, [value])):
            print(f"{'' if at else key:<{width}}  {printable(line)}", flush=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)


@functools.cache
def announce_compiling() -> None:
    """Explain the wait, should this process have to compile: once, however many steps ask for it."""
    from neurotour.core.cache import compiling_notice
    from neurotour.core.jit import compilation

    compilation.announce = lambda: note(compiling_notice())
