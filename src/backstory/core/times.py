"""Times: stored as milliseconds since 1970, shown and typed in the user's zone."""

import re
import time
from datetime import UTC, date, datetime, timedelta

from backstory.core.errors import BackstoryError

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
# Windows cannot convert a time outside these to or from the local zone.
_EARLIEST, _LATEST = datetime(1970, 1, 3), datetime(3000, 1, 1)
_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}


def now() -> int:
    return time.time_ns() // 1_000_000


def local(milliseconds: int) -> datetime:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=milliseconds // 1000)
    return moment.astimezone() if _is_convertible(moment) else moment


def to_milliseconds(moment: datetime) -> int:
    zone = moment.tzinfo or (None if _is_convertible(moment) else UTC)
    return round(moment.replace(tzinfo=zone).timestamp() * 1000)


def _is_convertible(moment: datetime) -> bool:
    return _EARLIEST <= moment.replace(tzinfo=None) < _LATEST


def parse_bound(text: str, *, end: bool = False) -> int:
    """A `--since` value or, with `end`, an `--until` one, where a day or a month includes all of it."""
    word = text.strip().lower()
    try:
        if span := re.fullmatch(r"(\d{1,5}) ?(m|h|d|w)(?:in(?:ute)?|our|ay|eek)?s?(?: ago)?", word):
            return now() - int(span[1]) * _UNITS[span[2]]
        if word == "today":
            word = str(date.today())
        elif word == "yesterday":
            word = str(date.today() - timedelta(days=1))
        if day := re.fullmatch(r"(\d{4})[-/.年](\d\d?)(?:[-/.月](\d\d?)日?|月?)|(\d{4})(\d\d)(\d\d)", word):
            start, after = _day_or_month(*(int(part) for part in day.groups() if part))
            return to_milliseconds(after) - 1 if end else to_milliseconds(start)
        return to_milliseconds(datetime.fromisoformat(word.upper()))
    except (ValueError, OverflowError, OSError):
        raise BackstoryError(
            "bad_time",
            "{text!r} is not a clear date or time.",
            "Write the year first (2027-01-31, 2027-01-31T14:00), or 7d, 12h, today or yesterday.",
            text=text,
        ) from None


def _day_or_month(year: int, month: int, day: int | None = None) -> tuple[datetime, datetime]:
    """The start of a day or a month, and the start of the next."""
    if day is None:
        start = datetime(year, month, 1)
        return start, (start + timedelta(days=31)).replace(day=1)
    start = datetime(year, month, day)
    return start, start + timedelta(days=1)


def ago(moment: datetime | None) -> str:
    """`5m ago`, `3h ago`, `2d ago`; the date after two weeks."""
    if moment is None:
        return "undated"
    age = max(0, now() - to_milliseconds(moment))
    if age >= 14 * DAY:
        return f"{moment:%Y-%m-%d}"
    unit = "d" if age >= DAY else "h" if age >= HOUR else "m"
    return f"{age // _UNITS[unit]}{unit} ago" if age >= MINUTE else "just now"
