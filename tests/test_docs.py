"""The docs' commands are run against the example site, with example.com pointed at loopback."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import options_page
from search_console_mock import SearchConsole
from servers import Answer
from sitemap_images import Reason, Source
from sitemap_images.options import job_files
from sitemap_images.options.job import OPTIONS, flag

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = {
    f"{page.stem}-{number}": (language, code)
    for page in PAGES
    for number, (language, code) in enumerate(re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S))
    if re.search(r"^(\.venv/bin/)?(sitemap-images|scrapy|import sitemap_images)\b", code, re.M)
}


@pytest.fixture
def google(site, tmp_path):
    with SearchConsole(tmp_path) as mock:
        mock.properties[site.url()] = "siteFullUser"
        yield mock


@pytest.fixture
def run(site, google, tmp_path):
    def local(text):
        return re.sub(r"https://(\w+\.)?example\.com", site.origin, text)

    for folder in ("docs/example", "settings"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "scrapy.cfg", tmp_path)
    for file in filter(Path.is_file, list(tmp_path.rglob("*"))):
        file.write_text(local(file.read_text()))
        if file.is_relative_to(example := tmp_path / "docs/example"):
            site.page(f"/{file.relative_to(example)}".removesuffix("index.html"), file.read_text())
    site.routes["/wp-sitemap.xml"] = site.routes["/sitemap.xml"]
    shutil.copy(example / "sitemap.xml", tmp_path)

    def go_live(code):
        """The steps that the guide leaves to its reader."""
        site.routes["/sitemap-images.xml"] = lambda _: Answer(next(tmp_path.rglob("sitemap-images.xml")).read_bytes())
        site.routes["/maps/sitemap.xml"] = lambda _: Answer((tmp_path / "sitemaps/blog/sitemap.xml").read_bytes())
        lines = [f"Sitemap: {site.url(path)}" for path in ("/sitemap-images.xml", "/maps/sitemap.xml")]
        site.page("/robots.txt", "\n".join(lines))
        if code.startswith("sitemap-images status"):
            return f"sitemap-images crawl {site.url()} --out www\n{code}"
        return code

    def run_block(language, code):
        if "sitemap-images status" in code:
            code = go_live(local(code))
        code = code.replace("--search-console ", f"--search-console-url {google.url()} --search-console ")
        code = re.sub(r"(?m)^.*(pip install|playwright install|tests/run\.py).*\n", "", local(code))
        shell = ["bash", "-ec", code.replace(".venv/bin/", "")] if language == "sh" else [sys.executable, "-c", code]
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(shell, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)

    return run_block


@pytest.mark.parametrize(("language", "code"), BLOCKS.values(), ids=BLOCKS)
def test_commands(run, language, code):
    done = run(language, code)
    assert done.returncode in ((0, 3) if "--fail-on" in code else (0,)), done.stdout + done.stderr


@pytest.mark.parametrize("name", ["crontab", "sitemap-images.service", "github-actions.yml"])
def test_schedulers_commands(run, name):
    [line] = re.findall(r"sitemap-images crawl .*", (ROOT / "settings" / name).read_text())
    assert run("sh", line.replace(" /var/", " var/")).returncode == 0


@pytest.mark.parametrize("path", sorted(ROOT.glob("settings/*.toml")), ids=lambda path: path.name)
def test_example_jobs_load(path, monkeypatch):
    monkeypatch.setenv("STAGING_LOGIN", "me:pw")
    monkeypatch.setenv("INDEXNOW_KEY", "0123456789abcdef")
    assert all("example.com" in job.site for job in job_files.load(path).jobs)


def test_the_staging_job_works_on_a_site_that_forbids_everything(run, site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /")
    done = run(
        "sh", "STAGING_LOGIN=me:pw INDEXNOW_KEY=0123456789abcdef sitemap-images run settings/staging.toml --dry-run"
    )
    assert (done.returncode, "Pages added: 2" in done.stdout) == (0, True)


def test_the_readme_shows_what_its_command_prints(run):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    printed = run(*BLOCKS["README-0"]).stdout
    for start in ("Added", "Found in"):
        assert re.search(f"{start}.*", shown)[0] in printed


def test_every_reason_and_source_is_in_the_reference():
    for members, page in ((Reason, "reasons.md"), (Source, "files.md")):
        assert [each for each in members if f"`{each}`" not in (ROOT / "docs" / page).read_text()] == []


def test_the_option_reference_is_current():
    assert options_page.PAGE.read_text() == options_page.text(), "run: python tests/options_page.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
    assert set(re.findall(r"`(--[a-z-]+)", page.read_text())) <= {*map(flag, OPTIONS), "--help"}
