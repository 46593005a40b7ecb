"""A real Dask cluster on loopback, started as its users would."""

import json
import os
import subprocess
import sys
import time

import distributed

_QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, *options, security=None):
        """The `options` go to the scheduler and to each worker."""
        self.folder, self.options = folder, options
        self.workers = []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert self.scheduler.poll() is None, (folder / "log").read_text()
            time.sleep(0.02)
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, security=security, set_as_default=False)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()
        for process in (*self.workers, self.scheduler):
            process.kill()
            process.wait()

    def add_workers(self, count, threads=2, **environment):
        """With no nanny, a worker is one process, and stays dead when it is killed."""
        before = set(self.client.nthreads())
        options = ["--no-nanny", "--nthreads", str(threads), "--local-directory", self.folder]
        started = [self._start("worker", self.address, *options, **environment) for _ in range(count)]
        self.workers += started
        while len(set(self.client.nthreads()) - before) < count:
            assert all(process.poll() is None for process in started), (self.folder / "log").read_text()
            time.sleep(0.02)
        return started

    def kill(self, worker):
        """Returns when the scheduler has noticed."""
        count = len(self.client.nthreads())
        worker.kill()
        while len(self.client.nthreads()) >= count:
            time.sleep(0.02)

    def tasks_done(self):
        """By each worker."""
        return self.client.run(lambda dask_worker: dask_worker.state.executed_count)

    def _start(self, *arguments, **environment):
        with (self.folder / "log").open("a") as log:
            line = [sys.executable, "-m", "dask", *arguments, *_QUIET, *self.options]
            return subprocess.Popen(line, stdout=log, stderr=log, cwd=self.folder, env=os.environ | environment)
