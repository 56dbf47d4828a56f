"""Times of day and durations, as people type them and as spreadsheets store them. Values are seconds."""

import datetime
import re
from functools import lru_cache
from typing import Any

from neurotour.io.tables.cells import text_of

MINUTE, HOUR, DAY = 60.0, 3600.0, 86400.0
SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds", "sek", "sekunden"], 1.0),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes", "minuten"], MINUTE),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours", "std", "stunden"], HOUR),
}
_COLONS = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?h)?")
_AMOUNT = rf"(\d{{1,9}}(?:[.,]\d{{1,9}})?) ?({'|'.join(sorted(SECONDS, key=len, reverse=True))})\.? ?"
_AMOUNTS = re.compile(rf"(?:{_AMOUNT}){{1,3}}")
_HOURS_THEN_MINUTES = re.compile(r"(\d{1,4}) ?h ?([0-5]\d)")


def duration_of(cell: Any) -> float | None:
    """A duration that shows its own unit, such as 1:05, 1h05 or 1 hour 5 mins. None for anything else."""
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime.time):
        return cell.hour * HOUR + cell.minute * MINUTE + cell.second + round(cell.microsecond / 1e6, 2)
    if not isinstance(cell, str):
        return None
    text = text_of(cell).lower()
    if match := _COLONS.fullmatch(text) or _HOURS_THEN_MINUTES.fullmatch(text):
        parts = zip(match.groups("0"), (HOUR, MINUTE, 1.0), strict=False)
        return sum(float(part) * size for part, size in parts)
    if _AMOUNTS.fullmatch(text):
        return sum(float(part.replace(",", ".")) * SECONDS[unit] for part, unit in re.findall(_AMOUNT, text))
    return None


class Clock(str):
    """A time to the minute, as text such as 09:30. A workbook stores it as a time."""

    minutes: int

    @staticmethod
    def of(seconds: float) -> "Clock":
        return _clock(int(seconds / MINUTE + 0.5))


@lru_cache(4096)  # a large plan names each minute of its day hundreds of times
def _clock(minutes: int) -> Clock:
    clock = Clock(f"{minutes // 60:02}:{minutes % 60:02}")
    clock.minutes = minutes
    return clock
