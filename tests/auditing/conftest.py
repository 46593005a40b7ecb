import csv
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from auditing.samples import picture
from sitemap_images.crawling.runner import run
from sitemap_images.options.job import Job


@dataclass
class Audited:
    out: Path
    origin: str

    def __post_init__(self):
        self.data = json.loads((self.out / "audit.json").read_bytes())
        self.findings = {(each["kind"], self.path(each["url"])): each for each in self.data["findings"]}
        self.images = {self.path(each["url"]): each for each in self.data["images"]}

        self.check_totals()

    def check_totals(self):
        """Whatever the site, every total adds up, and the files agree with each other."""
        data, pages, uses = self.data, self.rows("pages.csv"), self.rows("uses.csv")
        findings, images = data["findings"], data["images"]
        assert data["pages"] == len(pages) == len({row["page"] for row in pages})
        assert data["image_count"] == len(images) == len(self.images) == len(self.rows("images.csv"))
        for name in ("coverage", "sources", "licences"):
            assert sum(data[name].values()) == len(images)
        assert sum(data["severities"].values()) == len(findings) == len(self.rows("findings.csv"))
        assert sum(sum(task["kinds"].values()) for task in data["tasks"]) == len(findings)
        assert Counter(row["image"] for row in uses) == {each["url"]: each["page_count"] for each in images}
        assert Counter(row["page"] for row in uses) == +Counter({row["page"]: int(row["images"]) for row in pages})
        known = {row["page"] for row in pages}
        on_pages = sum(int(row[name]) for row in pages for name in ("errors", "warnings", "notices"))
        assert on_pages == sum(page in known for each in findings for page in each["pages"])
        assert (data["savings"] or {"total": 0})["total"] == sum(each["saving"] for each in images)
        assert (data["savings"] or {"total": 0})["total"] == sum(task["saving"] for task in data["tasks"])

    def changes(self):
        """The new findings and the fixed ones."""
        new = {name for name, each in self.findings.items() if each["new"]}
        fixed = {(each["kind"], self.path(each["url"])) for each in self.data["fixed_findings"]}
        assert (len(new), len(fixed)) == (self.data["new"], self.data["fixed"])
        return new, fixed

    def path(self, url):
        return url.removeprefix(self.origin)

    @property
    def found(self):
        """{(kind, path)}, but for the sitemap and the previews that most test sites do without."""
        return {
            each for each in self.findings if each[0] not in ("no-sitemap", "preview-missing", "preview-not-enabled")
        }

    def pages(self, kind, path):
        return sorted(map(self.path, self.findings[kind, path]["pages"]))

    def rows(self, name):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def audit(site, out, tmp_path):
    """Audit `site`. Calls in one test share their state and output folder."""

    def perform(address=None, **options):
        run(
            Job.of(
                "audit",
                str(address or site.url()),
                {"out": out, "state": tmp_path / "state.db", "workers": 0} | options,
            )
        )
        return Audited(out, options.get("public_url", site.origin))

    return perform


@pytest.fixture
def serve(site):
    """Put an image on `site`, and give its path."""

    def put(path, body=None, **answer):
        site.page(path.partition("?")[0], body or picture(), **answer)
        return path

    return put
