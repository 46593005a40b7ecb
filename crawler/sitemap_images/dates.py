"""Dates as sites spell them, as sitemaps do, and as we tell them."""

import re
from datetime import UTC, date, datetime, timedelta

from sitemap_images.text import count

# Outside these lie the stand-ins for "no date": 0001, 1900, 1970, 9999.
YEARS = range(1971, 3000)
_LONGEST = 80
# https://www.w3.org/TR/xmlschema-2/#dateTime-timezones
_WIDEST_ZONE = timedelta(hours=14)
_MINUTE = timedelta(minutes=1)
# RFC 822's names, and others that mean one thing.
_ZONES = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}

_ISO = re.compile(r"(\d{4}-\d\d-\d\d|\d{8})(?:([T ]\d\d.*)|Z|[+-]\d\d:\d\d)?", re.A).fullmatch
_YEAR_FIRST = re.compile(r"\d{4}\D").match
_YEAR_IS_PLAIN = re.compile(r"\d{4}|\d[- ][A-Za-z]{3,}[- ]\d\d ").search
# dateutil would read GMT+2 as POSIX does, two hours west.
_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)$")


def w3c(text: str) -> str:
    """`2026-01-15` or `2026-01-15T10:00:00+00:00`; empty if unreadable, ambiguous or absurd."""
    moment = _read(text)
    if isinstance(moment, datetime):
        return moment.isoformat(timespec="seconds")
    return moment.isoformat() if moment else ""


def timestamp(text: str) -> float:
    """Seconds since the epoch, in UTC unless a zone is given; 0 where `w3c` gives nothing."""
    moment = _read(text)
    if isinstance(moment, datetime):
        return moment.timestamp()
    return datetime(moment.year, moment.month, moment.day, tzinfo=UTC).timestamp() if moment else 0


def _read(text: str) -> date | None:
    text = text.strip()
    if not 0 < len(text) <= _LONGEST:
        return None
    try:
        moment = _iso(text) or _spelled(text)
        if moment is None or moment.year not in YEARS:
            return None
        if not isinstance(moment, datetime):
            return moment
        zone = moment.utcoffset()
    except (ValueError, ArithmeticError):
        return None
    if zone is None:
        return moment.replace(tzinfo=UTC)
    return None if zone and (abs(zone) > _WIDEST_ZONE or zone % _MINUTE) else moment


def _iso(text: str) -> date | None:
    if not (found := _ISO(text)):
        return None
    try:
        return datetime.fromisoformat(text) if found[2] else date.fromisoformat(found[1])
    except ValueError:
        return None


def _spelled(text: str) -> date | None:
    """Read twice, with opposite guesses: what the readings agree on is in the text."""
    if not _YEAR_IS_PLAIN(text):
        return None
    from dateutil.parser import parse

    text = _NOISE.sub("", text)
    first = parse(text, default=datetime(2000, 1, 1, 0), tzinfos=_zone)
    second = parse(text, default=datetime(2004, 3, 8, 1), tzinfos=_zone, dayfirst=not _YEAR_FIRST(text))
    if first.date() != second.date():
        return None
    return first if first.hour == second.hour else first.date()


def _zone(name: str | None, offset: int | None) -> int:
    if offset is not None or name is None:
        return offset or 0
    if name not in _ZONES:
        raise ValueError(name)
    return _ZONES[name] * 3600


_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60))


def moment(timestamp: float) -> str:
    """`2026-01-15T03:00:00Z`."""
    return datetime.fromtimestamp(timestamp, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def age(seconds: int) -> str:
    """`26 hours`, or `3 days`: in the largest unit that it holds twice."""
    unit, length = next((each for each in _UNITS if seconds >= 2 * each[1]), ("second", 1))
    return count(seconds // length, unit)
