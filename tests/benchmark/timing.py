"""Times whole processes side by side, and prints tables."""

import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

MAX_ROUNDS = 3
ENOUGH_SECONDS = 10  # a contender that has run this long in all is not run again


class Timed(NamedTuple):
    seconds: float
    cpu: float  # of all its processes
    megabytes: float  # the peak of the sum over all its processes
    output: str
    errors: str
    found: str = ""


def timed(line, most=None, **options):
    """After `most` seconds, the process is stopped."""
    peak, ended = [0], threading.Event()

    def watch():
        while not ended.wait(0.05 if len(peak) < 20 else 0.25):
            with suppress(psutil.Error):
                peak.append(sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))

    began, cpu = time.perf_counter(), _cpu_of_ended()
    process = psutil.Popen(list(map(str, line)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    threading.Thread(target=watch).start()
    try:
        output, errors = process.communicate(timeout=most)
    except subprocess.TimeoutExpired:
        process.kill()
        output, errors = process.communicate()
    seconds = time.perf_counter() - began
    ended.set()
    if process.returncode and not (most and seconds >= most):
        raise RuntimeError(f"{' '.join(map(str, line))} failed:\n{output[-2_000:]}{errors[-2_000:]}")
    return Timed(seconds, _cpu_of_ended() - cpu, max(peak) / 1e6, output, errors)


def best_of(contenders, score, before):
    """Each contender's best of some rounds, taken in turn. What it found is scored after its first."""
    runs = {name: [] for name in contenders}
    for _ in range(MAX_ROUNDS):
        for name, run in contenders.items():
            if sum(each.seconds for each in runs[name]) < ENOUGH_SECONDS:
                before()
                result = run()
                runs[name].append(result._replace(found=runs[name][0].found if runs[name] else score(result)))
    return {name: min(results) for name, results in runs.items()}


def table(title, header, rows):
    print(f"\n{title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    sys.stdout.flush()


def comparison(title, results):
    first = next(iter(results.values()))
    rows = []
    for name, each in results.items():
        times = f"{each.seconds:.2f} s", f"{each.seconds / first.seconds:.2f}", f"{each.cpu:.2f} s"
        rows.append([name, *times, f"{each.megabytes:.0f} MB", each.found])
    table(title, ["Run", "Time", "Times the first", "CPU", "Memory", "Result"], rows)


def _cpu_of_ended():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
