"""Work that is done several at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")
V = TypeVar("V")


def window(concurrency: int) -> int:
    """How many URLs are under way at once: enough that fetching goes on while others are read."""
    return max(8, 3 * concurrency)


async def for_each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """The first error ends all the work, and is raised as itself."""
    remaining = iter(items)

    async def worker() -> None:
        for item in remaining:
            await work(item)

    await together(*(worker() for _ in range(at_once)))


async def together(*jobs: Coroutine[Any, Any, None]) -> None:
    """The first error ends them all, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(job)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def shared(work: Callable[[T], Awaitable[V]], most: int) -> Callable[[T], Awaitable[V]]:
    """All who ask for the same key wait for the same task. The `most` recent results are kept."""
    return lru_cache(maxsize=most)(lambda key: asyncio.ensure_future(work(key)))


class Early:
    """Work that is begun before its result is needed, so that its round trip passes beside others."""

    def __init__(self) -> None:
        self._tasks: dict[object, asyncio.Task[Any]] = {}

    def begin(self, key: object, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        if key not in self._tasks:
            self._tasks[key] = task = asyncio.create_task(work())
            task.add_done_callback(lambda done: done.cancelled() or done.exception())  # for whoever takes it

    async def take(self, key: object, work: Callable[[], Coroutine[Any, Any, V]]) -> V:
        """The result of the work that was begun under a key, else of this work."""
        begun = self._tasks.pop(key, None)
        result: V = await (begun or work())
        return result

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
