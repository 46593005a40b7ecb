"""Chooses on every page of a run, fetching what the chooser still wants to know."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from functools import lru_cache
from itertools import islice

import msgspec

from sitemap_images import records, urls
from sitemap_images.choose.images import Chooser
from sitemap_images.choose.links import Links
from sitemap_images.choose.listing import Listing
from sitemap_images.choose.pages import Duplicates, matches
from sitemap_images.choose.rotation import Memory, Rotation, Swaps
from sitemap_images.choose.views import Views
from sitemap_images.engine.crawl import Crawl
from sitemap_images.engine.scripts import MAX_PICTURES_PER_SCRIPT, ScriptPictures
from sitemap_images.engine.tasks import for_each, together, window
from sitemap_images.model.facts import Facts, Picture, Proof
from sitemap_images.model.limits import RULES
from sitemap_images.model.pages import Decided, Entry, Page
from sitemap_images.model.reasons import Reason
from sitemap_images.pictures import candidates, fold
from sitemap_images.pictures.spellings import Spellings
from sitemap_images.read.js.renditions import Named
from sitemap_images.store.spool import Spool, VerdictCache

# Small at first, so that a name that keeps failing is given up before many pages have tried it.
_FIRST_BATCH, _BATCH = 32, 128
# A batch that asks the site something waits for a round trip, so those grow further while their pictures are few.
_ASKING_BATCH, _FEW_PICTURES = 512, 20_000
_LOOKS_AT_ONCE = 6  # as each holds two whole files

_NOT_YET_READ = Facts()


class SiteChooser:
    def __init__(self, crawl: Crawl, *, merge: bool, hidden_too: bool) -> None:
        """Without `merge`, duplicates stay pages of their own. An audit or an explanation shows `hidden_too`."""
        scope, context = crawl.scope, crawl.context
        self.assets, self.scope, self.start_url, self.hidden_too = crawl.assets, scope, crawl.start_url, hidden_too
        self.state, self.summary, self.robots = context.state, context.summary, context.web.robots
        self.measurer, self._readers = crawl.measurer, context.readers
        spellings, pages = self._learn()
        self.linked = Links(self.state.files(), filter(urls.is_image_file, self.state.with_facts()))
        self.chooser = Chooser(scope.job, scope.site, spellings, pages)
        self.scripts = ScriptPictures(self.chooser)
        self.duplicates = Duplicates(self.state, scope) if merge else None
        self.views = Views(self.state, scope, self.duplicates, self.start_url).left_out if self.duplicates else set()
        self._listed_as = lru_cache(maxsize=16_384)(self._find_listed_as)
        self.rotation = self._rotation(crawl, is_wanted=merge and not hidden_too)
        self._at_once = window(scope.job.concurrency)
        job = scope.job
        self._cache = VerdictCache(self.state.db)
        # These make a page's choice depend on more than the evidence tells.
        self._is_cached = not (hidden_too or job.is_folder or job.own_pictures or self.rotation.slots)
        way = RULES, scope.site, job.choices, job.all_pages, bool(job.export), sorted(spellings.proved), self.linked
        self.chooser.evidence.note(*way)
        if self.duplicates and self.duplicates.faulty_canonical:
            self.summary.warn(
                f"Most pages name {self.duplicates.faulty_canonical} as their canonical. That is a fault of the "
                "site, which hides them from Google; they are listed under their own URLs."
            )

    async def listing(self) -> Listing:
        """The whole site, ready to give its entries."""
        self._readers.shrink()
        listing = Listing(self.scope.job, self.scope.site, Spool(self.state.db, "chosen"), self.summary)
        async for batch in self.batches():
            listing.add(batch)
            self._cache.save(batch)
        listing.settle(self.scripts.unshared())
        self._warn_of_excludes()
        await self.measurer.check_hosts(listing.hosts)
        return listing

    async def batches(self) -> AsyncIterator[list[Decided]]:
        """Every page that the run reached, shallowest first."""
        pages, count = self.state.shallowest_first(self.start_url), _FIRST_BATCH
        while batch := [self._decided(page) for page in islice(pages, count)]:
            has_asked = await self._choose(batch)
            yield batch
            has_room = sum(len(each.facts.pictures) for each in batch) < _FEW_PICTURES
            count = min(_ASKING_BATCH if has_asked and has_room else _BATCH, count * 2)
            await asyncio.sleep(0)
        for origin, rules in sorted(self.robots.rules.items()):
            if rules.error:
                self.summary.warn(f"{origin}/robots.txt could not be had: {rules.error}. Its images stay listed.")

    def _learn(self) -> tuple[Spellings, int]:
        """How the site spells sizes, and the number of its pages."""
        pages = 0

        def proofs() -> Iterator[Proof]:
            nonlocal pages
            for record in self.state.records():
                pages += 1
                yield from records.proofs(record)

        return Spellings(proofs()), pages

    def _rotation(self, crawl: Crawl, *, is_wanted: bool) -> Rotation:
        if not is_wanted:
            return Rotation(Memory(), Swaps(), self.state.began)
        memory = msgspec.convert(self.state.note("rotation", {}), Memory, str_keys=True)
        rotation = Rotation(memory, crawl.visitor.swaps, self.state.began)
        if rotation.slots:
            rotation.gather(self._listable, self._listed_as)
        self.state.set_note("rotation", msgspec.to_builtins(rotation.memory))
        return rotation

    def _listable(self) -> Iterator[tuple[str, list[Picture]]]:
        for page in self.state.shallowest_first(self.start_url):
            if not self.scope.why_not_list(page):
                yield self._listed_as(page.url), records.facts(page.record, links=False).pictures

    def _warn_of_excludes(self) -> None:
        unused = self.chooser.excluding
        for record in self.state.records() if unused else ():
            links = records.outline(record).links
            unused = {each for each in unused if not any(matches((each,), url) for url in links)}
            if not unused:
                break
        for pattern in sorted(each.pattern for each in unused):
            self.summary.warn(f"--exclude {pattern} matches images, but no page. For images, use --exclude-image.")

    def _facts(self, page: Page) -> Facts:
        """With what the whole site adds: the links that are images, and the pictures that it draws at random."""
        if not page.record:
            return Facts()
        facts = records.facts(page.record, links=self.hidden_too or bool(self.linked))
        read = facts.pictures
        if self.linked:
            facts.pictures = self.linked.apply(facts, text_links=not (self.scope.job.within or self.scope.job.without))
        if self.rotation.slots:
            facts.pictures = [
                msgspec.structs.replace(each, reason=Reason.RANDOM)
                if self.rotation.is_drawn(each) and each.may_count
                else each
                for each in facts.pictures
            ]
        if facts.pictures is not read:
            facts.pairs = candidates.propose(facts.pictures)
        if self.scope.job.own_pictures:
            for picture in facts.pictures:
                picture.link = picture.link and self._listed_as(picture.link)
        return facts

    def _find_listed_as(self, url: str) -> str:
        """The page that a link leads to, through redirects and canonicals."""
        if not self.duplicates or not (page := self.duplicates.listable(url)):
            return url
        return self.duplicates.home.get(page, page)

    def _decided(self, page: Page) -> Decided:
        reason = self.scope.why_not_list(page)
        if self.duplicates and page.url in self.duplicates.home:
            reason = Reason.DUPLICATE
        elif page.url in self.views:
            reason = Reason.FILTER
        return Decided(page, reason, _NOT_YET_READ)

    async def _choose(self, batch: list[Decided]) -> bool:
        """Returns whether anything had to be found out."""
        pending, evidence = [], self.chooser.evidence
        for decided in batch:
            decided.entry = self._cached_entry(decided)
            if decided.entry:
                continue
            decided.facts, before = self._facts(decided.page), evidence.changes
            evidence.consulted.clear()
            if decided.reason and not (self.hidden_too and decided.reason.hides):
                continue
            if not self._try(decided, own := await self._pictures(decided)):
                pending.append((decided, own))
            elif evidence.changes == before and self._may_cache(decided):
                decided.topics = sorted(evidence.consulted)
                decided.key = self._key(decided.page, decided.topics)
        has_asked = bool(pending)
        while pending:
            await self._find_out()
            pending = [each for each in pending if not self._try(*each)]
        self.chooser.probes.clear()
        return has_asked

    def _may_cache(self, decided: Decided) -> bool:
        has_duplicates = self.duplicates and decided.page.url in self.duplicates.of
        return self._is_cached and not decided.reason and not has_duplicates

    def _cached_entry(self, decided: Decided) -> Entry | None:
        if self.state.fresh or not self._may_cache(decided) or not (cached := self._cache.get(decided.page.url)):
            return None
        return cached.entry if cached.key == self._key(decided.page, cached.topics) else None

    def _key(self, page: Page, topics: list[str]) -> int:
        """Of all that a page's entry depends on."""
        inputs = f"{self.chooser.evidence.digest(topics)} {page.declared} {page.noindex} {page.noimageindex}"
        return records.fingerprint(inputs.encode() + page.record)

    async def _pictures(self, decided: Decided) -> list[Picture]:
        """With those of its duplicates and its scripts, and the drawn ones that fall to it."""
        own, scripts = self._with_duplicates(decided)
        named = await self._read_scripts(set(scripts))
        for script in scripts if not decided.reason or self.scope.job.command == "explain" else ():
            _join(own, self.scripts.for_page(decided.page.url, script, named.get(script, [])))
        own += self.rotation.take_for(own)
        if len(own) > len(decided.facts.pictures):
            decided.facts.pairs = candidates.propose(own)
        return own

    def _try(self, decided: Decided, own: list[Picture]) -> bool:
        choices = self.chooser.choose(own, decided.facts.pairs, len(decided.facts.pictures))
        if choices and self.rotation.slots:  # where a drawn teaser shows a page's own picture too, that comes earlier
            choices.sort(key=lambda each: each.listed[0].url if each.listed else "")
        decided.choices = choices or []
        return choices is not None

    def _with_duplicates(self, decided: Decided) -> tuple[list[Picture], list[str]]:
        """The pictures and the trusted scripts of a page and its duplicates."""
        own, scripts = list(decided.facts.pictures), self.assets.scripts_of(decided.facts)
        if self.duplicates and decided.page.url in self.duplicates.of:
            known = fold.keys(own)
            for facts in self._facts_of(self.duplicates.of[decided.page.url]):
                _join(own, facts.pictures, known)
                scripts += [url for url in self.assets.scripts_of(facts) if url not in scripts]
        return own, scripts

    def _facts_of(self, addresses: list[str]) -> Iterator[Facts]:
        return (self._facts(page) for url in addresses if (page := self.state.get(url)))

    async def _read_scripts(self, scripts: set[str]) -> dict[str, list[Named]]:
        named = {}

        async def read(url: str) -> None:
            named[url] = await self.assets.script(url)
            if len(named[url]) > MAX_PICTURES_PER_SCRIPT:
                self.summary.warn(f"{url} names over {MAX_PICTURES_PER_SCRIPT:,} pictures; the rest are not tried.")

        if new := sorted(url for url in scripts if not self.scripts.knows(url)):
            await for_each(new, read, self._at_once)
        return named

    async def _find_out(self) -> None:
        chooser = self.chooser

        async def read_robots(origin: str) -> None:
            rules = chooser.robots[origin] = await self.robots.get(origin)
            chooser.evidence.note(origin, rules.body, bool(rules.error))

        async def probe(url: str) -> None:
            chooser.probes[url] = await self.measurer.probe(url)

        async def measure(url: str) -> None:
            chooser.samples.answer(url, await self.measurer.measure(url))

        async def look(files: tuple[str, str]) -> None:
            chooser.patterns.answer(files, await self.measurer.look(files))

        await together(
            for_each(sorted(chooser.wanted_robots), read_robots, self._at_once),
            for_each(sorted(chooser.wanted_probes), probe, self._at_once),
            for_each(sorted(chooser.samples.wanted), measure, self._at_once),
            for_each(sorted(chooser.patterns.wanted), look, min(self._at_once, _LOOKS_AT_ONCE)),
        )
        chooser.wanted_robots.clear()
        chooser.wanted_probes.clear()


def _join(own: list[Picture], others: list[Picture], known: set[str] | None = None) -> None:
    """Add the pictures that are not there yet in any size. `known` are the keys of `own`, kept up to date."""
    if not others:
        return
    known = fold.keys(own) if known is None else known
    for picture in others:
        if known.isdisjoint(keys := fold.keys([picture])):
            own.append(picture)
            known |= keys
