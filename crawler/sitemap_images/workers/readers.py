"""Runs the reader where it pays: in a thread for a small site, in worker processes, or on a cluster."""

import asyncio
import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from sitemap_images.read.document import Crash, Unreadable
from sitemap_images.read.page import Reading, read_packed
from sitemap_images.workers.processes import ProcessWorker, Worker

T = TypeVar("T")

# Some thousand times what a usual page takes.
SECONDS, SECONDS_A_MEGABYTE = 30.0, 2.0
_ATTEMPTS = 3  # as a process may be killed through no fault of its call


class TooSlow(Unreadable):
    @classmethod
    def after(cls, seconds: float) -> "TooSlow":
        return cls(f"reading it takes over {seconds:.0f} s")


class Deadly(Unreadable):
    def __str__(self) -> str:
        return "reading it kills the worker process"


def seconds_for(size: int) -> float:
    """The time allowed for reading so many bytes."""
    return SECONDS + SECONDS_A_MEGABYTE * size / 1e6


class Lane:
    def __init__(self, start: Callable[[], Worker]) -> None:
        self.start, self.worker = start, start()
        self.load = 0  # calls under way
        self._turn = asyncio.Lock()  # held for the call that the worker is on

    async def call(self, seconds: float, function: Callable[..., T], *args: Any) -> T:
        """Raises Unreadable if it takes too long, or keeps killing the worker."""
        self.load += 1
        try:
            for _ in range(_ATTEMPTS):
                with suppress(BrokenExecutor):
                    return await self._attempt(seconds, function, args)
            raise Deadly()
        finally:
            self.load -= 1

    async def _attempt(self, seconds: float, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        while True:
            worker = self.worker
            future = worker.submit(function, *args)  # at once, so that the worker never waits for us
            async with self._turn:
                if worker is not self.worker:  # an earlier call ended it
                    continue
                try:
                    async with asyncio.timeout(seconds):
                        return await asyncio.wrap_future(future)
                except TimeoutError:
                    if future.done() and not future.cancelled():  # it was this process that stood still
                        return future.result()
                    self._replace()
                    raise TooSlow.after(seconds) from None
                except BrokenExecutor:
                    self._replace()
                    raise

    def _replace(self) -> None:
        self.worker.kill()
        self.worker = self.start()


logger = logging.getLogger(__name__)

_Waiting = tuple[Reading, asyncio.Future[bytes]]

MAX_WORKERS = 16
_FIRST_WORKERS = 2  # the others start while these fall behind, as each takes some 60 MB
_SECONDS_TO_START = 1
MAX_BYTES_READ = 16 * 1024 * 1024  # at a time, on this machine: a tree is up to twenty times the size of its page
_BATCH_PAGES, _BATCH_BYTES = 24, 2 * 1024 * 1024
_BATCHES_A_WORKER = 2  # one to read, and one to start on at once
_BACKLOG = 200  # pages waiting, for which processes are started at once
_THREAD_SECONDS = 0.5  # else they start when reading has cost this, and a fifth of the time
_THREAD_BYTES = 1024 * 1024  # or for a page larger than this


class Readers:
    def __init__(self, workers: int | None, cluster: str | None, tabs: int) -> None:
        self.workers = _default_workers() if workers is None else workers
        self._first = min(self.workers, _FIRST_WORKERS) if workers is None else workers
        self._behind_since = math.inf
        self.on_close: list[Callable[[], None]] = []
        self._browsers: Executor = ThreadPoolExecutor(tabs, "render")
        self._thread = Lane(Worker)
        self._processes: list[Lane] = []
        self._lanes = [self._thread]  # those in use
        self._cluster = None
        self._queue: deque[_Waiting] = deque()
        self._batches: dict[asyncio.Task[None], int] = {}  # with their bytes
        self._began, self._thread_seconds = time.monotonic(), 0.0
        if cluster:
            from sitemap_images.workers.cluster import Cluster

            self._cluster = Cluster(cluster)
            self.workers = self._cluster.threads
        elif workers:
            self._use_processes()

    def expect(self, pages: int) -> None:
        """Start processes, if that many pages are worth it. The thread reads on until one is up."""
        if pages >= _BACKLOG and self.workers and not self._processes and not self._cluster:
            self._start_processes()
            self._processes[0].worker.submit(_read_all, []).add_done_callback(self._on_start)

    async def read(self, reading: Reading) -> bytes:
        """The packed facts. Raises Unreadable."""
        if reading.extractor and self._cluster:
            self._cluster.share(reading.extractor)
        elif not self._cluster and (reading.extractor or (self.workers and len(reading.body) > _THREAD_BYTES)):
            self._use_processes()  # as a thread cannot be stopped
        loop = asyncio.get_running_loop()
        if not self._queue:
            loop.call_soon(self._dispatch)
        future: asyncio.Future[bytes] = loop.create_future()
        self._queue.append((reading, future))
        with _logging_crashes(reading.url):
            return await future

    async def run(self, function: Callable[..., T], *args: Any) -> T:
        """Call any pure function, for no longer than its bytes warrant. Raises Unreadable."""
        size = sum(len(each) for each in args if isinstance(each, bytes))
        with _logging_crashes(function.__name__):
            return await self._call(seconds_for(size), function, *args)

    async def render(self, function: Callable[..., T], *args: Any) -> T:
        """Call a function that drives a browser. That is a process of its own already, so a thread is enough."""
        with _logging_crashes(function.__name__):
            if self._cluster:
                return await self._cluster.run(None, function, *args)
            return await asyncio.wrap_future(self._browsers.submit(function, *args))

    def shrink(self) -> None:
        """Once the pages are read, one process is enough, and what follows needs the memory."""
        for lane in [each for each in self._processes[1:] if not each.load]:
            lane.worker.kill()
            self._processes.remove(lane)

    def close(self) -> None:
        self._queue.clear()
        for batch in self._batches:
            batch.cancel()
        for lane in (self._thread, *self._processes):
            lane.worker.kill()
        self._browsers.shutdown(wait=False, cancel_futures=True)
        for clear_up in self.on_close:
            clear_up()
        if self._cluster:
            self._cluster.close()

    def _start_processes(self) -> None:
        if not self._processes:
            self._processes = [Lane(ProcessWorker) for _ in range(max(1, self._first))]

    def _on_start(self, first_call: Future[Any]) -> None:
        if not first_call.exception():
            self._use_processes()

    def _use_processes(self) -> None:
        self._start_processes()
        self._lanes = self._processes

    async def _call(self, seconds: float, function: Callable[..., T], *args: Any) -> T:
        if self._cluster:
            return await self._cluster.run(seconds, function, *args)
        # A process keeps the memory that a large page took, so one of them reads all those.
        is_large = seconds > seconds_for(MAX_BYTES_READ // 2)
        lane = self._lanes[0] if is_large else min(self._lanes, key=lambda lane: lane.load)
        if lane is not self._thread or lane.load:
            return await lane.call(seconds, function, *args)
        began = time.monotonic()
        result = await lane.call(seconds, function, *args)
        self._thread_seconds += time.monotonic() - began
        if self._thread_seconds > max(_THREAD_SECONDS, (began - self._began) / 5):
            self.expect(_BACKLOG)
        return result

    def _dispatch(self, done: asyncio.Task[None] | None = None) -> None:
        if done:
            del self._batches[done]
        workers = self.workers if self._cluster else len(self._lanes)
        while self._queue and len(self._batches) < workers * _BATCHES_A_WORKER and self._fits(self._queue[0][0]):
            batch = [self._queue.popleft()]
            size = len(batch[0][0].body)
            while self._queue and len(batch) < _BATCH_PAGES and size + len(self._queue[0][0].body) < _BATCH_BYTES:
                batch.append(self._queue.popleft())
                size += len(batch[-1][0].body)
            task = asyncio.create_task(self._read_batch(batch))
            self._batches[task] = size
            task.add_done_callback(self._dispatch)
        self._keep_up()

    def _keep_up(self) -> None:
        """Add a process for each second in which pages wait for a reader."""
        now = time.monotonic()
        if not self._queue or self._lanes is not self._processes or not self._fits(self._queue[0][0]):
            self._behind_since = math.inf
        elif now - self._behind_since > _SECONDS_TO_START and len(self._processes) < self.workers:
            self._processes.append(Lane(ProcessWorker))
            self._behind_since = now
        else:
            self._behind_since = min(self._behind_since, now)

    def _fits(self, reading: Reading) -> bool:
        if self._cluster or not self._batches:
            return True
        return sum(self._batches.values()) + len(reading.body) <= MAX_BYTES_READ

    async def _read_batch(self, batch: list[_Waiting]) -> None:
        readings = [reading for reading, _ in batch]
        results: list[bytes | Unreadable] | list[Exception]
        try:
            results = await self._call(seconds_for(sum(len(each.body) for each in readings)), _read_all, readings)
        except Exception as error:
            if isinstance(error, Unreadable) and len(batch) > 1:  # one of them is at fault
                for each in batch:
                    await self._read_batch([each])
                return
            results = [error] * len(batch)
        for (_, future), result in zip(batch, results, strict=True):
            if future.done():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)


def _default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_WORKERS) if cores > 1 else 0


def _read_all(readings: list[Reading]) -> list[bytes | Unreadable]:
    """The record of each page, or its error: one bad page costs no other."""
    results: list[bytes | Unreadable] = []
    for reading in readings:
        try:
            results.append(read_packed(reading))
        except Unreadable as error:
            results.append(error)
    return results


@contextmanager
def _logging_crashes(subject: str) -> Iterator[None]:
    try:
        yield
    except Crash as crash:
        logger.debug("%s: %s\n%s", subject, crash, crash.trace.rstrip())
        raise
