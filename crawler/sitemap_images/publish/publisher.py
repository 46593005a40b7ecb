"""Takes a run's pages, and puts its files in place if they pass the guards."""

import heapq
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.model.limits import RULES
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import MAX_EXAMPLES, Summary
from sitemap_images.options.job import Job
from sitemap_images.publish import baseline, export, guards, ownership
from sitemap_images.publish.deliver import deliver
from sitemap_images.publish.folder import Folder, digest, writing
from sitemap_images.publish.guards import Counts
from sitemap_images.publish.summary import nothing_to_list
from sitemap_images.site import Site
from sitemap_images.store import changes, entries, outputs
from sitemap_images.store.comparison import Difference
from sitemap_images.store.history import History
from sitemap_images.store.outputs import DRAFT, Fall, Publish
from sitemap_images.store.spool import Spool
from sitemap_images.store.state import State


class Writer(Protocol):
    def base_url(self) -> str:
        """Where the folder is served."""

    def write(self, listed: Spool, folder: Path) -> tuple[list[str], Counts]:
        """The names of the files written, the root last, and what they hold."""

    async def verify(self) -> None:
        """Called once the files are in place. Raises Failed to have them taken out again."""


class _Plan(NamedTuple):
    """What publishing would do to the folder."""

    staged: dict[str, str | None]  # the digest of each new file, the root last
    changed: list[str]
    ours: list[str]  # a file that someone else made stays theirs, even if it has the bytes that we would write
    stale: list[str]
    is_untouched: bool  # the files are as the last publish left them


class Publisher:
    """`add` each page, then `publish`. Making one raises Failed if no crawl could be published."""

    def __init__(self, job: Job, state: State, site: Site, folder: Folder, summary: Summary) -> None:
        self.job, self.site, self.folder, self.summary = job, site, folder, summary
        self.state, self.db = state, state.db
        self.address = site.published(site.root)
        self.output = outputs.find(self.db, job.out, job.output_name)
        self.last = baseline.last_published(self.db, self.output)
        if self.last and self.last.publish and not job.force:
            guards.check_host(site.root, self.last.publish.root)
        if job.export:
            export.check(job.export)
        outputs.clear_history(self.db, DRAFT)
        if job.command == "crawl":
            with writing(job.out):
                ownership.of_crawl(job, self.output, self.address)
        self.history = History(state, baseline.choose(state, job, site, self.last), site)
        self._listed, self._unlisted = Spool(self.db, "listed"), Spool(self.db, "unlisted")

    def add(self, entry: Entry) -> bool:
        """Take a page, listed or with its reason, and date it. False if there is one with that URL already."""
        if self._listed.get(entry.url):
            return False
        self.history.compare(entry)
        if entry.reason:
            self._unlisted.extend([entry])
        else:
            self._listed.extend([entry if self.job.export else Entry(entry.url, entry.images, entry.lastmod)])
            self.summary.pages += 1
            self.summary.images += len(entry.images)
        return True

    def unreached(self) -> list[str]:
        """Once all pages are added: those that were listed, and that the run has not come across."""
        return [url for url, was_listed in self._absent.items() if was_listed and url not in self.summary.page_reasons]

    async def publish(self, writer: Writer, first_failure: str, in_robots: Sequence[str]) -> None:
        """Write, check, move into place and deliver, or raise Failed. `in_robots` are robots.txt's sitemaps."""
        job, summary = self.job, self.summary
        with writing(job.out):
            names, counts = writer.write(self._listed, self.folder.staging)
            difference = self._compare()
            try:
                self._check_crawl(first_failure)
                plan = self._plan(names)
                if not job.force and not self._is_narrower_job(names[-1]):
                    self._check_fall(plan, counts, difference)
                    guards.check_replaced(summary.pages, difference)
            except Failed:
                self._end_unpublished()
                raise
            url = writer.base_url() + quote(names[-1])
            summary.robots_line = f"Sitemap: {url}"
            summary.in_robots = any(self._names(each, url) for each in in_robots)
            if job.export:
                pages = heapq.merge(self._listed.by_url(), self._unlisted.by_url(), key=attrgetter("url"))
                export.write(job.export, pages)
            if job.dry_run:
                self._end_unpublished()
                return
            await self._replace_files(plan, writer.verify)
        self._record(names, counts, url)
        await deliver(job, self.state, self.output, summary)

    @cached_property
    def _absent(self) -> dict[str, bool]:
        return self.history.absent([self._listed, self._unlisted])

    def _compare(self) -> Difference:
        summary, history = self.summary, self.history
        for url in self._absent:
            history.remove(url, summary.page_reasons.get(url, Reason.UNLINKED))
        difference = history.settle()
        summary.pages_added, summary.pages_removed = difference.pages_added, difference.pages_removed
        summary.images_added, summary.images_removed = history.images_added, history.images_removed
        summary.pictures_added, summary.pictures_removed = difference.pictures_added, difference.pictures_removed
        summary.pictures, summary.dry_run = difference.pictures, self.job.dry_run
        if self.job.dry_run and not history.baseline.output:
            summary.changes = changes.of_first_publish((each.url, each.images) for each in self._listed.by_url())
        else:
            summary.changes = changes.read(self.db, DRAFT, None if self.job.dry_run else MAX_EXAMPLES)
        return difference

    def _check_crawl(self, first_failure: str) -> None:
        if not self.job.force:
            guards.check_failures(self.summary, first_failure)
        if not self.summary.pages:
            raise Failed(nothing_to_list(self.summary))

    def _plan(self, names: list[str]) -> _Plan:
        """Raises Failed if a file that is not this job's would be replaced."""
        job, written = self.job, self.output.written
        if job.command == "crawl":
            owned = ownership.of_crawl(job, self.output, self.address)
        else:
            owned = ownership.of_enrich(job, self.output, self.folder.staging, names[-1])
        staged = {name: digest(self.folder.staging / name) for name in names}
        present = {name: digest(job.out / name) for name in {*names, *written}}
        changed = [name for name in names if staged[name] != present[name]]
        ownership.check(job, owned, changed)
        # Stale files are deleted unless someone has changed them. With no record, only a crawl's parts are certain.
        deletable = [name for name in owned if name in written and written[name] in ("", present[name])]
        if job.command == "crawl":
            deletable += [name for name in owned if name not in written]
        return _Plan(
            staged=staged,
            changed=changed,
            ours=[name for name in names if name in owned or name in changed],
            stale=[name for name in deletable if name not in names],
            is_untouched=names[-1] in written and all(present[name] == each for name, each in written.items()),
        )

    def _is_narrower_job(self, root: str) -> bool:
        """Whether this is a first publish into another folder, with other options or a limit, as in a trial."""
        if self.output.publish or (self.job.out / root).exists() or not (last := self.last and self.last.publish):
            return False
        return self.job.choices != last.options or Reason.LIMIT in self.summary.pages_left_out

    def _check_fall(self, plan: _Plan, now: Counts, difference: Difference) -> None:
        if self.history.baseline.is_upgrade:
            # Much of what older rules listed was junk, so only what the site itself lost counts.
            now = Counts(self.summary.pages, difference.pictures)
            pages = now.pages - difference.pages_added + difference.pages_lost.total()
            before = Counts(pages, now.images - difference.pictures_added + difference.pictures_lost)
        else:
            before = self._published_counts(plan)
        if not (fall := guards.fall(now, before)):
            return
        self.output.falls = guards.agreeing(self.output.falls, Fall(self.state.began, *now))
        if not guards.is_settled(self.output.falls, before):
            raise Failed(f"{fall}.\n--dry-run shows what would go. If the site really shrank, run again with --force.")

    def _published_counts(self, plan: _Plan) -> Counts:
        """What the published files hold, else what the state remembers. Files as we left them need no parsing."""
        if not plan.is_untouched and (measured := guards.measure(self.job.out, list(plan.staged)[-1])):
            return measured
        last = self.last and self.last.publish
        return Counts(last.pages, last.images) if last else Counts(0, 0)

    def _end_unpublished(self) -> None:
        outputs.clear_history(self.db, DRAFT)
        outputs.save(self.db, self.output)
        self.state.finish(prune=False)

    async def _replace_files(self, plan: _Plan, verify: Callable[[], Awaitable[None]]) -> None:
        output = self.output
        # Noted first, so that a run killed between the moves leaves no part for ever, and no step undone.
        output.written |= dict.fromkeys([*plan.changed, *plan.stale], "")
        output.after_due |= bool(self.job.after and plan.changed)
        outputs.save(self.db, output)
        self.state.commit()
        self.folder.publish(plan.changed)
        self.folder.remove(plan.stale)
        try:
            await verify()
        except Failed:
            self.folder.remove(reversed(plan.ours))
            output.written, output.after_due = {}, False
            self._end_unpublished()
            raise
        output.written = {name: plan.staged[name] or "" for name in plan.ours}
        self.summary.changed = bool(plan.changed)

    def _record(self, names: list[str], counts: Counts, url: str) -> None:
        job, summary, output = self.job, self.summary, self.output
        summary.published, summary.files = True, [str(job.out / name) for name in reversed(names)]
        output.publish = Publish(
            time=self.state.began,
            files=names,
            pages=counts.pages,
            images=counts.images,
            pictures=summary.pictures,
            root=self.site.root,
            public=self.site.public,
            url=url,
            options=job.choices,
            rules=RULES,
            is_first=not self.history.baseline.output,
        )
        output.publishes += 1
        output.falls = []
        self.state.commit()
        with self.db:
            self.history.accept(output.id, announce=bool(job.indexnow_key))
            entries.save_left_out(self.db, output.id, summary.page_reasons)
            outputs.save(self.db, output)
            outputs.clear_history(self.db, DRAFT)
            outputs.drop_trials(self.db, output)
        # A trial may have been cut short, and the facts that it did not reach are the nightly job's too.
        is_trial = output.publishes == 1 and len(outputs.load(self.db)) > 1
        self.state.finish(prune=not is_trial)

    def _names(self, line: str, url: str) -> bool:
        named = urls.resolve(self.address, line)
        return bool(named and guards.is_same_url(self.site.published(named), url))
