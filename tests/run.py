"""python3 tests/run.py [PYTEST ARGUMENTS]: installs what the tests need into .venv, and runs every check."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = ROOT / ".venv" / "bin"
PLAYWRIGHTS_CHROMIUM = (
    "from playwright.sync_api import sync_playwright\nwith sync_playwright() as p: print(p.chromium.executable_path)"
)


def run(*line):
    print("+", *line, flush=True)
    if code := subprocess.call(line, cwd=ROOT):
        sys.exit(code)


def install_chromium():
    """The system's package where we may install one, else Playwright's own build."""
    if os.geteuid() == 0 and shutil.which("apt-get"):
        subprocess.call(["apt-get", "update", "-qq"])
        subprocess.call(["apt-get", "install", "-y", "-qq", "chromium"])
    if not shutil.which("chromium"):
        run("playwright", "install", "chromium")
        path = subprocess.check_output(["python", "-c", PLAYWRIGHTS_CHROMIUM], text=True).strip()
        (BIN / "chromium").write_text(f'#!/bin/sh\nexec "{path}" "$@"\n')
        (BIN / "chromium").chmod(0o755)


def main():
    if not (BIN / "pip").exists():
        venv.create(BIN.parent, with_pip=True)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # many tests start the command
    run("pip", "install", "--quiet", "--editable", ".[test]")
    if not shutil.which("chromium"):
        install_chromium()
    run("ruff", "check")
    run("ruff", "format", "--check", "--quiet")
    run("mypy")
    run("lint-imports")
    processes = str((os.cpu_count() or 1) + 1)  # the tests spend much of their time waiting
    run("pytest", "--quiet", "--numprocesses", processes, *sys.argv[1:])


if __name__ == "__main__":
    main()
