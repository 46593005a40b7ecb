"""Sends pure functions to a Dask cluster that someone else started."""

import asyncio
import logging
import pickle
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from typing import Any, TypeVar

from sitemap_images.model.errors import Failed
from sitemap_images.options.option import install_advice
from sitemap_images.read import extractor
from sitemap_images.read.page import VERSION
from sitemap_images.workers.processes import ProcessWorker
from sitemap_images.workers.readers import Deadly, TooSlow

T = TypeVar("T")

CONNECT_SECONDS = 10
ABANDONED_SECONDS = 60  # without any worker
_CHECK_SECONDS = 5

_local = threading.local()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise Failed(f"--cluster needs Dask. {install_advice('cluster')}") from None
        self.address = address
        self._run, self._extractor = uuid.uuid4().hex, ""
        self._killed = distributed.KilledWorker
        for name in ("distributed", "distributed.client"):  # what goes wrong is reported from here
            logging.getLogger(name).setLevel(logging.CRITICAL)
        connect: Any = distributed.Client
        try:
            with ThreadPoolExecutor(1) as thread:  # this one has an event loop already
                thread.submit(asyncio.run, _greet(address)).result()
            self._client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            cause = str(error) or f"waited {CONNECT_SECONDS} s"
            check = "--cluster and the TLS certificates" if address.startswith("tls:") else "--cluster"
            raise Failed(
                f"No Dask scheduler answers at {address} ({cause}). Check {check}, or start `dask scheduler`."
            ) from None
        try:
            self.threads = self._check_workers()
        except BaseException:
            self.close()
            raise
        self._executor = self._client.get_executor(pure=False)

    async def run(self, seconds: float | None, function: Callable[..., T], *args: Any) -> T:
        """Call a function on a worker, for at most `seconds`. If the worker dies, Dask hands the call to another."""
        # Sealed, so that a worker checks its version before it unpacks our classes, and logs no credentials.
        sealed = pickle.dumps((function, args))
        try:
            result, raised = await self._outcome(self._executor.submit(_perform, release(), self._run, seconds, sealed))
        except self._killed:
            raise Deadly() from None
        except Exception as error:
            raise self._failure(error) from None
        if raised:
            raise raised
        return result  # type: ignore[no-any-return]

    def share(self, spec: str) -> None:
        """Give the workers an extractor that is one file, and check that they have the same as we do."""
        if spec == self._extractor:
            return
        from distributed.diagnostics.plugin import UploadFile

        module, path = spec.partition(":")[0], extractor.source_file(spec)
        if path and path.name == f"{module}.py":
            with suppress(Exception):  # the check below names the cause
                self._client.register_plugin(UploadFile(str(path)), name=f"sitemap-images-{module}")
        ours = extractor.fingerprint(spec)
        for worker, theirs in self._client.run(extractor.fingerprint, spec, on_error="return").items():
            if theirs != ours:
                cause = theirs if isinstance(theirs, Exception) else "its source differs"
                raise Failed(f"The worker {worker} cannot use --extractor {spec}: {cause}. Install it on every worker.")
        self._extractor = spec

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self._client.close(timeout=CONNECT_SECONDS)

    async def _outcome(self, submitted: Future[T]) -> T:
        """Wait for a result. Raises ConnectionError once the cluster has long had no workers."""
        future, alone = asyncio.wrap_future(submitted), 0
        try:
            while alone < ABANDONED_SECONDS and not (await asyncio.wait([future], timeout=_CHECK_SECONDS))[0]:
                alone = 0 if await asyncio.to_thread(self._client.nthreads) else alone + _CHECK_SECONDS
        finally:
            future.cancel()
        if future.cancelled():
            raise ConnectionError
        return future.result()

    def _failure(self, error: Exception) -> Failed:
        if isinstance(error, OSError) or self._client.status != "running":
            return Failed(f"The cluster at {self.address} lost its scheduler or all its workers. Run again to resume.")
        return Failed(
            f"The cluster at {self.address} cannot run sitemap-images ({type(error).__name__}). "
            f"Install version {release()} on its scheduler and on every worker."
        )

    def _check_workers(self) -> int:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise Failed(
                f"The cluster at {self.address} has no workers. Start one: dask worker {self.address}"
            ) from None
        for worker, theirs in self._client.run(release, on_error="return").items():
            if theirs != release():
                raise Failed(_mismatch(worker, theirs if isinstance(theirs, str) else "", release()))
        return int(sum(self._client.nthreads().values()))


async def _greet(address: str) -> None:
    """Dask's client waits for ever on a port where something else listens, such as its dashboard."""
    import distributed

    dask: Any = distributed
    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await dask.comm.connect(address, **dask.Security().get_connection_args("client"))
    await connection.close()


@cache
def release() -> str:
    return f"{version('sitemap-images')} (reader {VERSION})"


def _mismatch(worker: str, theirs: str, ours: str) -> str:
    has = f"sitemap-images {theirs}" if theirs else "no sitemap-images"
    return f"The worker {worker} has {has}, and this is {ours}. Install the same version on every worker."


def _perform(expected: str, run: str, seconds: float | None, sealed: bytes) -> tuple[Any, Exception | None]:
    try:
        if release() != expected:
            raise Failed(_mismatch("that joined the cluster", release(), expected))
        function, args = pickle.loads(sealed)
        return (_within(seconds, run, function, args) if seconds else function(*args)), None
    except Exception as error:
        return None, error


def _within(seconds: float, run: str, function: Callable[..., T], args: tuple[Any, ...]) -> T:
    """Dask cannot stop a thread, so each keeps a process. A new run gets a new one, as its extractor may be new."""
    if getattr(_local, "run", "") != run:
        if hasattr(_local, "worker"):
            _local.worker.kill()
        _local.run, _local.worker = run, ProcessWorker()
    worker: ProcessWorker = _local.worker
    try:
        return worker.submit(function, *args).result(seconds)
    except (TimeoutError, BrokenExecutor) as error:
        worker.kill()
        _local.run = ""
        raise (TooSlow.after(seconds) if isinstance(error, TimeoutError) else Deadly()) from None
