import asyncio
import math
import random
import time
from email.utils import formatdate

import pytest

from sitemap_images.web.messages import PermanentError
from sitemap_images.web.pace import MAX_LONG_REFUSALS, Pace


def warmed(most=8):
    pace = Pace(most)
    for _ in range(50):
        pace.learn(200, time.monotonic())
    return pace


def test_starts_low_and_rises_to_the_most():
    assert (Pace(8).limit, warmed().limit) == (2, 8)


def test_refusals_of_one_burst_count_once():
    pace, began = warmed(), time.monotonic()
    for _ in range(8):
        pace.learn(429, began)
    assert (pace.limit, pace.rate) == (4, 40)


def test_the_rate_recovers_quickly_from_refusals_in_the_first_second():
    pace = Pace(8)
    for status in [200] * 11 + [429, 429] + [200] * 70:
        pace.learn(status, time.monotonic())
    assert pace.rate > 40


def test_a_stray_503_lowers_concurrency_and_many_lower_the_rate():
    pace = warmed()
    pace.learn(503, time.monotonic())
    assert (pace.limit, pace.rate) == (4, math.inf)
    for _ in range(8):
        pace.learn(503, time.monotonic())
    assert pace.rate < 50


def settled(monkeypatch, latency):
    """The mean limit, once `latency` has answered for a while. It is given the limit and a chance."""
    pace, chance, now, limits = Pace(8), random.Random(1), [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    for number in range(600):
        seconds = latency(min(int(pace.limit), number + 1), chance.random())
        now[0] += seconds / int(pace.limit)
        pace.learn(200, now[0] - seconds)
        limits.append(pace.limit)
    return sum(limits[200:]) / 400


@pytest.mark.parametrize(
    ("latency", "backs_off"),
    [
        pytest.param(lambda limit, chance: 0.8 if chance < 0.3 else 0.04, False, id="partly-cached"),
        pytest.param(lambda limit, chance: 1.5, False, id="far-away"),
        pytest.param(lambda limit, chance: 0.05 + 2 * chance**4, False, id="all-sorts"),
        pytest.param(lambda limit, chance: 0.3 * limit, True, id="queues-from-the-start"),
        pytest.param(lambda limit, chance: 0.04 if limit < 5 else 1, True, id="has-four-workers"),
        pytest.param(
            lambda limit, chance: 0.04 if chance < 0.5 else 0.5 if limit < 5 else 4, True, id="behind-a-cache"
        ),
    ],
)
def test_it_backs_off_from_a_queue_and_not_from_slow_pages(monkeypatch, latency, backs_off):
    limit = settled(monkeypatch, latency)
    assert limit < 6.5 if backs_off else limit > 7.5


@pytest.mark.parametrize("retry_after", ["3600", formatdate(time.time() + 7200, usegmt=True)], ids=["seconds", "date"])
def test_a_long_retry_after_closes_its_url_and_many_close_the_host(retry_after):
    pace = warmed()
    pace.learn(503, time.monotonic(), retry_after, "/closed")
    with pytest.raises(PermanentError, match="Retry-After"):
        pace.check("/closed")
    pace.check("/open")
    asyncio.run(pace.enter())
    for number in range(MAX_LONG_REFUSALS[503]):
        pace.learn(503, time.monotonic(), retry_after, f"/{number}")
    with pytest.raises(PermanentError, match="Retry-After"):
        asyncio.run(pace.enter())
