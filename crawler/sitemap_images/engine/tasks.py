"""Work that is done several at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import lru_cache
from typing import TypeVar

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

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from errors.exceptions[0].__cause__


def shared(work: Callable[[T], Awaitable[V]], most: int) -> Callable[[T], Awaitable[V]]:
    """All who ask for the same key wait for the same task. The `most` recent results are kept."""
    return lru_cache(maxsize=most)(lambda key: asyncio.ensure_future(work(key)))
