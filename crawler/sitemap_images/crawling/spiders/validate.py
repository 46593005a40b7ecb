"""`validate`, where it needs the network: for a sitemap's URL, and for --live."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, json
from msgspec.structs import astuple

from sitemap_images import records, urls
from sitemap_images.auditing.collect.downloads import AS_A_BROWSER, follow_as_google
from sitemap_images.crawling.spider import SiteSpider
from sitemap_images.engine.sitemaps import fetch_sitemap
from sitemap_images.engine.tasks import for_each, window
from sitemap_images.engine.visit import page_request
from sitemap_images.model.errors import Failed, UsageError
from sitemap_images.read.assets import FIRST_BYTES, probe
from sitemap_images.read.directives import canonical
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading
from sitemap_images.reports import export
from sitemap_images.reports.export import write_csv
from sitemap_images.rules import actions
from sitemap_images.site import Site
from sitemap_images.sitemap.parse import BadSitemap, entries
from sitemap_images.sitemap.rules import Rule
from sitemap_images.sitemap.validate import Validator, describe, is_a_table
from sitemap_images.sitemap.walk import SitemapFile, walk
from sitemap_images.web.messages import Blocked, FetchError, Refused, Request, Response
from sitemap_images.web.robots import GOOGLEBOT, GOOGLEBOT_IMAGE

_PAGE, _IMAGE, _HREFLANG = "page", "image", "hreflang"
_BROKEN = {_PAGE: Rule.PAGE_BROKEN, _IMAGE: Rule.IMAGE_BROKEN, _HREFLANG: Rule.HREFLANG_BROKEN}
_BLOCKED = {_PAGE: Rule.PAGE_BLOCKED, _IMAGE: Rule.IMAGE_BLOCKED, _HREFLANG: Rule.HREFLANG_BROKEN}

Fault = tuple[Rule | None, str]  # without a rule, the text says why the URL was not checked
_SOUND: Fault = None, ""


class Row(Struct, gc=False):
    """What became of one listed URL: a row of --export."""

    type: str
    url: str
    page: str  # the first that lists it
    status: int | None = None
    final_url: str = ""
    final_status: int | None = None
    rule: str = ""
    detail: str = ""


class ValidateSpider(SiteSpider):
    name = command = "validate"

    async def start(self) -> AsyncIterator[Any]:
        async with self.running():
            self.run, self.doing = self.open(), "Checking"
            self.validator = Validator(live=self.job.live)
            self._checked: set[int] = set()
            self._rows: list[Row] = []
            self._check_export()
            root = self.job.site
            async for file in walk([root], lambda url: fetch_sitemap(self.web, url), tables=is_a_table(root)):
                if file.error and not file.parent:
                    raise Failed(f"{file.location} was not checked. {file.error} Check its address.")
                self.validator.check(file)
                if self.job.live and not file.error:
                    await self._check_live(file)
            if self.job.export:
                _write(self.job.export, self._rows)
            self.result = self.validator.result()
            self.told = describe(self.result)
        return
        yield  # its requests are awaited, as none leads to another

    def _check_export(self) -> None:
        if self.job.export and not self.job.live:
            raise UsageError("--export writes what each URL answers. Add --live.")
        if self.job.export == Path(self.job.site):
            raise UsageError("--export names the file to check. Give it another.")
        if self.job.export and self.job.export.suffix.lower() == ".html":
            raise UsageError("validate writes its --export as .csv or .jsonl.")
        if self.job.export:
            export.check(self.job.export)

    async def _check_live(self, file: SitemapFile) -> None:
        listed = list(self._unchecked(file))
        faults: dict[int, Fault] = {}

        async def check(number: int) -> None:
            faults[number] = await self._fault(listed[number][1])
            self.summary.crawled += 1

        await for_each(range(len(listed)), check, window(self.job.concurrency))
        for number, (line, row) in enumerate(listed):
            rule, detail = faults[number]
            if rule:
                row.rule, row.detail = rule.id, detail
                self.validator.add(rule, file.location, line, f"{row.url} ({detail})" if detail else row.url)
            elif detail:
                row.detail = f"Not checked: {detail}"
                self.validator.not_checked[f"URLs {detail}"] += 1
            if self.job.export:
                self._rows.append(row)

    def _unchecked(self, file: SitemapFile) -> Iterator[tuple[int, Row]]:
        """Each URL once, with its line. An hreflang link needs no request if the file lists its page too."""
        listed = []
        with suppress(BadSitemap):  # the validator has reported it
            for each in entries(file.data):
                if not each.is_sitemap and (page := urls.absolute(each.loc)):
                    listed.append((page, each))
        self._checked.update(hash((_HREFLANG, page)) for page, _ in listed)
        for page, each in listed:
            for kind, written in ((_PAGE, [page]), (_IMAGE, each.images), (_HREFLANG, each.alternates)):
                for url in filter(None, map(urls.absolute, written)):
                    if hash((kind, url)) not in self._checked:
                        self._checked.add(hash((kind, url)))
                        yield each.line, Row(kind, url, page)

    async def _fault(self, row: Row) -> Fault:
        site = self.job.site_at(urls.origin(row.page) + "/")
        if not site.admits(row.url):
            return None, "outside --image-host"
        if row.type != _IMAGE and actions.of(row.url, has_credentials=site.has_credentials) is actions.Act.SURELY:
            return Rule.PAGE_ACTS, ""
        rules = await self.web.robots.get(urls.origin(row.url))
        if not rules.allows(row.url, GOOGLEBOT_IMAGE if row.type == _IMAGE else GOOGLEBOT):
            return _BLOCKED[row.type], "blocked by robots.txt"
        try:
            response = await self._ask(site, row)
            if response.refuses_us:
                raise Refused(response.problem)
            if response.location:
                return None, "that redirect outside --image-host"
            return await self._answer_fault(site, row, response)
        except (Blocked, Refused) as error:
            return (_BROKEN[row.type], str(error)) if rules.error else (None, "that turn this program away")
        except (FetchError, Unreadable) as error:
            return _BROKEN[row.type], str(error)

    async def _ask(self, site: Site, row: Row) -> Response:
        """The answer at the end of any redirects. The row gets the first status and the last."""
        is_image = row.type == _IMAGE
        request = Request(row.url, AS_A_BROWSER, limit=FIRST_BYTES, partial=True) if is_image else page_request(row.url)
        first = await self.web.fetch(request)
        row.status, row.final_url = first.status, first.location or row.url
        last = await follow_as_google(self.web.fetch, request, lambda url: url if site.admits(url) else None, first)
        row.final_url, row.final_status = (last.location, None) if last.location else (last.url, last.status)
        return last

    async def _answer_fault(self, site: Site, row: Row, response: Response) -> Fault:
        moved = f"redirects to {row.final_url}" if row.status != row.final_status else ""
        if response.status != 200:
            return _BROKEN[row.type], f"{moved}: {response.problem}".removeprefix(": ")
        if row.type == _IMAGE and (reason := probe(response.body).reason):
            return Rule.IMAGE_BROKEN, f"{moved}: {reason.text}".removeprefix(": ")
        if row.type != _PAGE:
            return _SOUND
        return (Rule.PAGE_REDIRECTS, moved) if moved else await self._page_fault(site, row, response)

    async def _page_fault(self, site: Site, row: Row, response: Response) -> Fault:
        content_type = response.header("Content-Type")
        if content_type.lower().startswith("image/"):
            return Rule.PAGE_IS_IMAGE, ""
        reading = Reading(
            site,
            row.url,
            response.body,
            content_type,
            response.all("X-Robots-Tag"),
            canonical_header=canonical(response.all("Link")),
        )
        outline = records.outline(await self.run.readers.read(reading))
        if outline.is_noindex:
            return Rule.PAGE_NOINDEX, ""
        if outline.refresh not in ("", row.url):
            row.final_url, row.final_status = outline.refresh, None
            return Rule.PAGE_REDIRECTS, f"redirects to {outline.refresh}"
        if outline.canonical not in ("", row.url, site.page(row.url)):
            return Rule.PAGE_NOT_CANONICAL, f"names {outline.canonical}"
        return _SOUND


def _write(path: Path, rows: list[Row]) -> None:
    try:
        if path.suffix.lower() == ".csv":
            write_csv(path, Row.__struct_fields__, map(astuple, rows))
        else:
            path.write_bytes(json.Encoder().encode_lines(rows))
    except OSError as error:
        raise Failed(f"Cannot write the export {path}: {error.strerror}.") from None
