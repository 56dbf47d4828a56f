"""The cache of compiled kernels.

Numba's own cache watches just the file that defines a kernel, so it goes stale when a helper in another
file changes. It also raises where no folder is writable, and runs whatever it finds. This one names each
entry by the kernel's fingerprint, checks it before use, and does without the disk if it must.
"""

import contextlib
import hashlib
import sys
import tempfile
import time
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs

from neurotour.core import numba_internals
from neurotour.core.fingerprint import fingerprint, source_digest

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_DAY = 24 * 3600
_UNUSED_DAYS = 60  # longer than the pause of a monthly job, which should not have to compile again
_VERSIONS_KEPT = 4  # of each kernel, so that a few installations can share the folder


def cache_folder() -> Path:
    """Where compiled kernels are kept: under NUMBA_CACHE_DIR if that is set, else the user's cache."""
    chosen = numba.config.CACHE_DIR
    return Path(chosen) / "neurotour" if chosen else platformdirs.user_cache_path("neurotour")


def is_writable() -> bool:
    """Whether what is compiled now will be there for later runs."""
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_folder(), buffering=0) as probe:
            probe.write(b"0")  # which fails on a full disk
    except OSError:
        return False
    return True


def compiling_notice() -> str:
    """What to tell a user who has to wait for the compiler."""
    if not is_writable():
        return f"Compiling, as every run must. {unwritable_notice()}"
    return (
        "Compiling the code that this problem needs. It is kept for later runs, but other kinds and sizes of "
        "problem may need more. `neurotour warmup` compiles ahead of time."
    )


def unwritable_notice() -> str:
    return f"The cache in {cache_folder()} cannot be written. Set NUMBA_CACHE_DIR to a folder that can."


class KernelStore:
    """One kernel's entries. Each is a file with a checksum and then the code.

    The checksum makes locks and temporary files needless: an entry that is damaged, or that another process
    is still writing, counts as missing and is compiled again.
    """

    def __init__(self, function: FunctionType) -> None:
        self._function = function

    def load(self, signature: Any, processor: Any) -> bytes | None:
        file = self._file(signature, processor)
        try:
            entry = file.read_bytes()
        except OSError:
            return None
        checksum, code = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
        if checksum != _checksum(file, code):
            return None
        with contextlib.suppress(OSError):
            file.touch()  # which tells eviction that it is in use
        return code

    def save(self, signature: Any, processor: Any, code: bytes) -> None:
        file = self._file(signature, processor)
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_checksum(file, code) + code)
            _evict_beside(file)

    def _file(self, signature: Any, processor: Any) -> Path:
        """The stem says which kernel this is and where it runs, and the suffix which version of it."""
        platform = (signature, processor, sys.version_info[:2], numba.config.BOUNDSCHECK)
        tools = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
        version = (fingerprint(self._function, signature), source_digest(numba_internals.__file__), tools)
        name = f"{self._function.__module__}.{self._function.__name__}"
        return cache_folder() / f"{name}-{_short_digest(platform)}.{_short_digest(version)}"


def _short_digest(facts: Any) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _checksum(file: Path, code: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + code).digest()


def _evict_beside(newest: Path) -> None:
    """Delete the entries that nothing has used for long, and all but the latest versions of this one."""
    last_used = {file: file.stat().st_mtime for file in newest.parent.glob("neurotour.*-*") if file != newest}
    unused = [file for file, when in last_used.items() if when < time.time() - _UNUSED_DAYS * _DAY]
    versions = [file for file in last_used if file.stem == newest.stem]
    versions.sort(key=last_used.__getitem__, reverse=True)
    for file in unused + versions[_VERSIONS_KEPT - 1 :]:
        file.unlink(missing_ok=True)
