"""Takes a run's pages, and puts its files in place if they pass the guards."""

import heapq
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote

from sitemap_images import urls
from sitemap_images.model.errors import Failed, Unsettled
from sitemap_images.model.limits import RULES
from sitemap_images.model.pages import Entry
from sitemap_images.model.reasons import Reason
from sitemap_images.model.summary import MAX_EXAMPLES, Summary
from sitemap_images.options.job import Job
from sitemap_images.publish import guards, history, ownership
from sitemap_images.publish.deliver import deliver
from sitemap_images.publish.folder import Counts, Folder, digest, measure, writing
from sitemap_images.publish.guards import Failures, Night
from sitemap_images.site import Site
from sitemap_images.store import changes, entries, outputs
from sitemap_images.store.history import Difference, History
from sitemap_images.store.outputs import DRAFT, Publish
from sitemap_images.store.spool import Spool
from sitemap_images.store.state import State


class Writer(Protocol):
    def base_url(self) -> str:
        """Where the folder is served."""

    def write(self, listed: Spool, folder: Path) -> tuple[list[str], Counts]:
        """The names of the files written, the root last, and what they hold."""

    def export(self, path: Path, pages: Iterable[Entry]) -> None:
        """Write all pages, listed or not, for --export."""

    async def verify(self) -> None:
        """Called once the files are in place. Raises Failed to have them taken out again."""


class _Plan(NamedTuple):
    """What publishing would do to the folder."""

    staged: dict[str, str | None]  # the digest of each new file, the root last
    changed: list[str]
    ours: list[str]  # a file that someone else made stays theirs, even if it has the bytes that we would write
    stale: list[str]


class Publisher:
    """`add` each page, then `publish`. Making one raises Failed if no crawl could be published."""

    def __init__(self, job: Job, state: State, site: Site, folder: Folder, summary: Summary) -> None:
        self.job, self.site, self.folder, self.summary = job, site, folder, summary
        self.state, self.db = state, state.db
        self.address = site.published(site.root)
        self.output = outputs.find(self.db, job.out, job.output_name)
        self.last = history.last_published(self.db, self.output)
        if self.last and self.last.publish and not job.force:
            guards.check_host(site.root, self.last.publish.root)
        outputs.clear_history(self.db, DRAFT)
        if job.command == "crawl":
            with writing(job.out):
                ownership.of_crawl(job, self.output, self.address, is_forced=job.force)
        self.history = History(state, history.choose(state, job, site, self.last), site)
        self._listed, self._unlisted = Spool(self.db, "listed"), Spool(self.db, "unlisted")

    @property
    def has_a_new_limit(self) -> bool:
        """Whether --max-pages is lower than at the last publish into this folder."""
        return not self.output.publish or self.job.max_pages < self.output.publish.max_pages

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

    async def publish(
        self, writer: Writer, failures: Failures, in_robots: Sequence[str], *, believes_all: bool
    ) -> None:
        """Write, check, move into place and deliver, or raise Failed. `in_robots` are robots.txt's sitemaps."""
        job, summary = self.job, self.summary
        with writing(job.out):
            names, counts = writer.write(self._listed, self.folder.staging)
            root = names[-1] if names else job.name
            night = self._night(self._compare(), root, counts)
            self.output.is_trial = self._is_narrower_job(root)
            if job.dry_run:
                self._export(writer)
            try:
                if not believes_all:
                    guards.check_failures(failures)
                guards.check_not_empty(summary)
                plan = self._plan(names)
                if not believes_all and not self.output.is_trial:
                    self._check(night)
            except Failed:
                self._end_unpublished()
                raise
            url = writer.base_url() + quote(root)
            summary.robots_line = f"Sitemap: {url}"
            summary.in_robots = any(self._names(each, url) for each in in_robots)
            if job.dry_run:
                self._end_unpublished()
                return
            self._export(writer)
            await self._replace_files(plan, writer.verify)
        self._tell(night, counts)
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

    def _night(self, difference: Difference, root: str, counts: Counts) -> Night:
        """With no history, as when an enrich has lost its state, the files that are there tell what would go."""
        job = self.job
        night = Night(
            pages=self.summary.pages,
            pages_added=difference.pages_added,
            pages_lost=difference.pages_lost,
            pictures=difference.pictures,
            pictures_added=difference.pictures_added,
            pictures_lost=difference.pictures_lost,
            misjudged=difference.misjudged,
            lists_all_pages=job.all_pages,
        )
        if self.history.baseline.output or not (before := measure(job.out, root)) or job.command == "crawl":
            return night
        lost = Counter({Reason.REMOVED: max(0, before.pictures - counts.pictures)})
        return replace(night, pictures=counts.pictures, pictures_added=0, pictures_lost=lost)

    def _check(self, night: Night) -> None:
        output, began = self.output, self.state.began
        earlier, output.unsettled = [each for each in output.unsettled if each <= began], []
        guards.check_outage(night)
        if not (upheaval := guards.upheaval(night)):
            return
        output.unsettled = [*earlier[:1], *earlier[1:][-guards.RUNS_TO_SETTLE :], began]
        rule = f"{guards.RUNS_TO_SETTLE} runs over {guards.HOURS_TO_SETTLE} hours"
        if not guards.is_settled(output.unsettled):
            raise Unsettled(
                f"{upheaval} --dry-run shows what would go.\n"
                f"If the site shows this on {rule}, it is published; --force does that now."
            )
        self.summary.alert(f"Published, as the site has shown this on {rule}: {upheaval}")

    def _tell(self, night: Night, counts: Counts) -> None:
        told = [] if self.output.is_trial else guards.losses(night)
        if self.output.publish and self.output.publish.rules != RULES:
            told += guards.loss_by_upgrade(counts.images, self.output.publish.images)
        for each in told:
            self.summary.alert(f"{each} `sitemap-images changes ADDRESS --since 7d` names them.")

    def _export(self, writer: Writer) -> None:
        if self.job.export:
            pages = heapq.merge(self._listed.by_url(), self._unlisted.by_url(), key=attrgetter("url"))
            writer.export(self.job.export, pages)

    def _plan(self, names: list[str]) -> _Plan:
        """Raises Failed if a file that is not this job's would be replaced."""
        job, written = self.job, self.output.written
        if job.command == "crawl":
            owned = ownership.of_crawl(job, self.output, self.address, is_forced=job.force)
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
        )

    def _is_narrower_job(self, root: str) -> bool:
        """Whether this is a first publish into another folder, with other options or a limit, as in a trial."""
        if self.output.publish or (self.job.out / root).exists() or not (last := self.last and self.last.publish):
            return False
        return self.job.choices != last.options or Reason.LIMIT in self.summary.pages_left_out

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
        self.state.commit()
        outputs.archive(self.db, output, self.state.began)  # in the transaction below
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
            max_pages=job.max_pages,
            is_first=not self.history.baseline.output,
        )
        output.publishes += 1
        output.unsettled = []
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
        return bool(named and urls.is_same_url(self.site.published(named), url))
