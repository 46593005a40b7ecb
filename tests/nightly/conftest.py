import time

import pytest

from servers import Answer


@pytest.fixture
def clock(monkeypatch):
    """Moves the calendar on by some days."""
    real, ahead = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])
    return lambda days: ahead.__setitem__(0, ahead[0] + days * 86_400)


@pytest.fixture
def shop(site):
    """Makes a home page that links to some pages, each with its own picture."""

    def make(pages):
        site.page("/", "".join(f'<a href="/p{n}">x</a>' for n in range(pages)))
        site.fallback = lambda request: Answer(f'<img src="{request.path}.jpg">')

    return make
