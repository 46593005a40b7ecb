"""Has a page read, with the stylesheets that it links to."""

from sitemap_images import records
from sitemap_images.engine.assets import Assets
from sitemap_images.engine.context import Context
from sitemap_images.model.facts import Outline
from sitemap_images.read import directives, extractor
from sitemap_images.read.css import styles
from sitemap_images.read.page import VERSION, Reading
from sitemap_images.web.messages import Response

_MAX_SHEETS_OFFERED = 128
_MAX_BYTES_OFFERED = 512 * 1024  # beyond those of the latest page


class PageReader:
    def __init__(self, context: Context, assets: Assets) -> None:
        self.job, self.site, self.readers, self.assets = context.job, context.site, context.readers, assets
        # The stylesheets of recent pages go along with each page, which mostly saves a second reading.
        self._offered: dict[str, bytes] = {}
        job = self.job
        self._audit, self._template = job.command == "audit", job.render == "auto"
        own_code = extractor.fingerprint(job.extractor) if job.extractor else 0
        selectors = job.click, job.within, job.without
        self._way = repr((VERSION, self.site, self._audit, self._template, job.lists_public_only, own_code, selectors))

    def prepare(self, outline: Outline) -> None:
        """Ask for what `basis` needs now, so that several pages' stylesheets load side by side."""
        self.assets.styles_of(outline)

    async def basis(self, outline: Outline) -> int:
        """A fingerprint of all but its bytes that a page's facts depend on."""
        _, rules = await self.assets.styles_of(outline)
        return records.fingerprint(f"{self._way} {rules}")

    async def read(self, url: str, response: Response) -> tuple[Reading, bytes, Outline]:
        """What the reader was given, the packed facts, and their outline. Raises Unreadable."""
        reading = Reading(
            site=self.site,
            url=url,
            body=response.body,
            content_type=response.header("Content-Type"),
            robots_headers=response.all("X-Robots-Tag"),
            canonical_header=directives.canonical(response.all("Link")),
            refresh_header=response.header("Refresh"),
            sheets=self._offered,
            audit=self._audit,
            template=self._template,
            extractor=self.job.extractor or "",
            click=self.job.click,
            within=self.job.within,
            without=self.job.without,
        )
        outline = records.outline(record := await self.readers.read(reading))
        if not outline.noindex:
            self.assets.fetch_scripts_early(outline)
        used = {url: styles.offered(reading.sheets, url) for url in outline.styled_by}
        reading.sheets, _ = await self.assets.styles_of(outline)
        if used != {url: sheet for url, sheet in reading.sheets.items() if sheet}:
            self._offer(reading.sheets)
            outline = records.outline(record := await self.readers.read(reading))
        return reading, record, outline

    def _offer(self, sheets: dict[str, bytes]) -> None:
        offered = sheets | {styles.any_version(url): sheet for url, sheet in sheets.items() if sheet}
        room = _MAX_BYTES_OFFERED
        for url, sheet in self._offered.items():
            if url not in offered and len(offered) < _MAX_SHEETS_OFFERED and len(sheet) <= room:
                offered[url] = sheet
                room -= len(sheet)
        self._offered = offered
