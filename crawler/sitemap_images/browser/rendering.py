"""What the engine asks of a browser, which may be on another machine, and how that is done."""

import asyncio
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from msgspec import Struct, field
from msgspec.structs import replace

from sitemap_images import records
from sitemap_images.model.errors import Failed
from sitemap_images.options.option import install_advice
from sitemap_images.read import page
from sitemap_images.read.document import Unreadable, contained
from sitemap_images.read.page import Reading
from sitemap_images.web.client import ClientConfig
from sitemap_images.web.credentials import Credentials
from sitemap_images.web.robots import Robots


class RenderTask(Struct):
    reading: Reading
    config: ClientConfig
    robots: dict[str, Robots]  # by origin
    delay: float  # seconds between the page's requests to the site
    chromium: Path | None
    credentials: Credentials = Credentials()
    measure: bool = False  # load the real images, and note the size at which each is shown
    run: str = field(default_factory=lambda: uuid4().hex)  # the tasks of one run share tabs and a cache


class Rendered(Struct):
    """What came of a task. It is filled in as the page is shown, so that a failure has its counts too."""

    record: bytes = b""  # the packed facts
    error: Unreadable | None = None  # why there are none
    requests: int = 0
    downloaded_bytes: int = 0
    withheld: dict[str, str] = {}  # scripts, stylesheets and data that we may not request, and why
    unanswered: dict[str, str] = {}  # why it may not be whole, by the address of a request that failed, or its own
    clicked: set[str] = set()  # the selectors of --click that matched
    cut_short: bool = False  # a limit was reached while the page had more to show


class NoBrowser(Exception):
    """The message says how to get one."""


class Overloaded(Unreadable):
    """The site refused a request of the page, and the engine's pace should know."""

    status: int
    retry_after: str


if TYPE_CHECKING:
    from sitemap_images.browser.pool import BrowserPool

_running: "tuple[BrowserPool, asyncio.AbstractEventLoop] | None" = None
_starting = threading.Lock()


def render_and_read(task: RenderTask) -> Rendered:
    """Raises NoBrowser. A failure of the page itself is part of the result."""
    folder = task.config.folder
    if folder and not folder.is_dir():
        raise Failed(f"A worker cannot see the folder {folder}. Share it with the workers, or leave out --cluster.")
    pool, loop = _started()
    result = Rendered()
    try:
        snapshot = asyncio.run_coroutine_threadsafe(pool.render(task, result), loop).result()
        with contained():
            facts = page.read(replace(task.reading, rendered=snapshot.html))
            facts.boxes = snapshot.boxes(task.reading)
        facts.unanswered = sorted(result.unanswered)
        result.record = records.pack(facts)
    except Unreadable as error:
        result.error = error
    return result


def finish(run: str) -> None:
    """Drop all that this process holds of a run, and the browser with the last one."""
    if _running:
        pool, loop = _running
        asyncio.run_coroutine_threadsafe(pool.finish(run), loop).result()


def _started() -> "tuple[BrowserPool, asyncio.AbstractEventLoop]":
    """Returns the process's pool and its event loop, which has a thread: Playwright's objects belong to one loop."""
    global _running
    if not find_spec("playwright"):
        raise NoBrowser(f"Playwright is not installed. {install_advice('render')}")
    with _starting:
        if not _running:
            from sitemap_images.browser.pool import BrowserPool

            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="browser", daemon=True).start()
            _running = BrowserPool(), loop
        return _running
