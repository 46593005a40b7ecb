import random
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest

from sitemap_images.dates import timestamp, w3c


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" 2026-01-15\n", "2026-01-15"),
        ("20260115", "2026-01-15"),
        ("2026-01-15+02:00", "2026-01-15"),
        ("2026/01/02", "2026-01-02"),
        ("2026-1-2", "2026-01-02"),
        ("15.01.2026", "2026-01-15"),
        ("01/15/2026", "2026-01-15"),
        ("January 2, 2026", "2026-01-02"),
        ("2026-01-15T10:00Z", "2026-01-15T10:00:00+00:00"),
        ("2026-01-15 10:00:00", "2026-01-15T10:00:00+00:00"),
        ("2026-01-15 10:00:00 UTC", "2026-01-15T10:00:00+00:00"),
        ("2026-01-15 10:00:00 +0100", "2026-01-15T10:00:00+01:00"),
        ("2026-01-15T10:00:00.1234567-0530", "2026-01-15T10:00:00-05:30"),
        ("Thu, 15 Jan 2026 10:00:00 GMT", "2026-01-15T10:00:00+00:00"),
        ("Thursday, 15-Jan-26 10:00:00 GMT", "2026-01-15T10:00:00+00:00"),
        ("Thu Jan 15 10:00:00 2026", "2026-01-15T10:00:00+00:00"),
        ("25 Jun 2010 15:00:00 PST", "2010-06-25T15:00:00-08:00"),
        ("Thu Jan 15 2026 10:00:00 GMT+0200 (Eastern European Time)", "2026-01-15T10:00:00+02:00"),
    ],
)
def test_spellings(text, expected):
    assert w3c(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "yesterday", "9" * 60, "2026-02-30", "2026-13-01", "2026-01-15T25:00:00Z"),
        *("01/02/2026", "15/01/26", "2026", "2026-01", "March 2026", "15 Jan 2026 10:00 IST"),
        *("0000-00-00 00:00:00", "0001-01-01T00:00:00", "1970-01-01T00:00:00Z", "9999-12-31"),
        *("2026-01-15T10:00:00+15:00", "2026-01-15T10:00:00+99:00", "2026-01-15T10:00:00+01:00:30"),
    ],
)
def test_unreadable_ambiguous_or_absurd(text):
    assert (w3c(text), timestamp(text)) == ("", 0)


def test_a_plain_date_is_midnight_utc():
    assert timestamp("2026-01-15") == datetime(2026, 1, 15, tzinfo=UTC).timestamp()


def test_spellings_of_one_moment_agree():
    chance = random.Random(1)
    for _ in range(200):
        zone = timezone(timedelta(minutes=15 * chance.randint(-48, 56)))
        moment = datetime.fromtimestamp(chance.randint(10**8, 4 * 10**9), zone)
        for text in (moment.isoformat(), moment.isoformat(" "), format_datetime(moment)):
            assert (w3c(text), timestamp(text)) == (moment.isoformat(), moment.timestamp())


def test_any_text_gives_a_stable_value_or_none():
    chance = random.Random(2)
    words = ["2026", "01", "15", "99", "-", "/", ":", "T", " ", "Z", "+", "Jan", "PM", ".", "1e9", "h", "٣"]
    for _ in range(3000):
        value = w3c("".join(chance.choices(words, k=chance.randint(1, 10))))
        assert w3c(value) == value
