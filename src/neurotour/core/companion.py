"""A second process that compiles a kernel which this one will soon need, and leaves it in the cache.

Numba compiles on one core at a time. Nothing waits for the companion: if it is late or fails, this process
compiles the kernel itself.
"""

import atexit
import functools
import subprocess
import sys
from pathlib import Path

from neurotour.core.cache import is_writable
from neurotour.core.progress import interruption


@functools.cache
def start(module: str, *arguments: str) -> None:
    """Run this module beside the current process, once. It ends with this one at the latest."""
    if not is_writable():
        return  # its work could not reach this process
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return  # a program that embeds Python would start a copy of itself
    silent = subprocess.DEVNULL
    try:  # -P keeps files in the current folder from standing in for our modules
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments], stdin=silent, stdout=silent, stderr=silent
        )
    except OSError:
        return
    interruption.companions.append(process)
    atexit.register(process.wait)
    atexit.register(process.kill)
