"""One URL a picture, or the reason for none."""

import re
from collections import defaultdict
from pathlib import Path

from sitemap_images import urls
from sitemap_images.choose import junk
from sitemap_images.choose.junk import Verdict
from sitemap_images.choose.pages import matches
from sitemap_images.choose.samples import Samples
from sitemap_images.model.errors import Pending
from sitemap_images.model.facts import Choice, Picture, Probe, Sighting
from sitemap_images.model.limits import MAX_URL_LENGTH
from sitemap_images.model.pages import Evidence
from sitemap_images.model.reasons import Cause, Part, Reason, Source
from sitemap_images.options.job import Job
from sitemap_images.pictures import fold
from sitemap_images.pictures.patterns import Match, Patterns
from sitemap_images.pictures.rank import ranked, stated_width
from sitemap_images.pictures.sizes import size
from sitemap_images.pictures.spellings import Spellings
from sitemap_images.site import Site
from sitemap_images.web import folder
from sitemap_images.web.messages import REMOVED, Request
from sitemap_images.web.robots import GOOGLEBOT_IMAGE, Robots

MAX_TRIES = 5  # of one relative name, each against another page, before it is given up
_MAX_REMEMBERED = 100_000
_NO_CONTENT = 204
_RESIZER = re.compile(r"\?|/cdn-cgi/|/_ipx/").search
_PROVED = Match("the site's own srcsets and links spell sizes in this way")


class Chooser:
    """Fetches nothing. What it needs to know goes into `wanted_robots`, `wanted_probes`, `samples` and `patterns`.

    The caller puts the answers into `robots`, `probes`, `samples` and `patterns`, and asks again.
    """

    def __init__(self, job: Job, site: Site, spellings: Spellings, pages: int = 0) -> None:
        self.job, self.site, self.spellings = job, site, spellings
        self.robots: dict[str, Robots] = {}  # by origin
        self.probes: dict[str, Probe] = {}
        self.wanted_robots: set[str] = set()
        self.wanted_probes: set[str] = set()
        self.evidence = Evidence()
        self.samples, self.patterns = Samples(pages, self.evidence), Patterns(self.evidence)
        self.excluding: set[re.Pattern[str]] = set()  # the patterns of --exclude that match an image
        self._is_public = not junk.is_private(urls.host(site.published(site.root)))
        self._is_folder = job.is_folder
        self._objections: dict[str, Reason | None] = {}
        self._tries: dict[str, set[str]] = defaultdict(set)
        self._proven: set[str] = set()

    def choose(self, pictures: list[Picture], pairs: list[tuple[int, int]], own: int) -> list[Choice] | None:
        """None while something is wanted. `pairs` are those proposed; the pictures after the `own` are borrowed."""
        choices = []
        for picture in pictures:
            try:
                choices.append(self._choose(picture))
            except Pending:
                continue
        if len(choices) < len(pictures):
            return None
        for choice in choices[own:]:
            choice.is_borrowed = True
        return choices if self.job.sizes == "all" else self._folded(choices, pairs)

    def gave_up(self, name: str) -> bool:
        """Whether a relative name failed on all its tries."""
        tries = self._tries.get(name, ())
        return len(tries) >= MAX_TRIES and self.wanted_probes.isdisjoint(tries)

    def is_kept(self, url: str) -> bool:
        return bool(self.job.keep) and any(matches(self.job.keep, each) for each in (url, self.site.published(url)))

    def _folded(self, choices: list[Choice], proposed: list[tuple[int, int]]) -> list[Choice] | None:
        def may_fold(one: int, other: int) -> bool:
            pair = choices[one].listed, choices[other].listed
            return all(pair) and not any(self.is_kept(each.url) for listed in pair for each in listed)

        found, is_pending = list(fold.with_one_url(choices)), False
        for larger, smaller in self.spellings.pairs([each.picture for each in choices]):
            try:
                if may_fold(larger, smaller):
                    pair = (larger, smaller) if self._is_there(choices[larger]) else (smaller, larger)
                    found.append((*pair, _PROVED))
            except Pending:
                is_pending = True
        known = {frozenset(each[:2]) for each in found}
        for one, other in proposed:
            try:
                is_open = may_fold(one, other) and frozenset((one, other)) not in known
                if is_open and (match := self.patterns.match(choices[one], choices[other])):
                    is_src = self.job.sizes == "src" and not choices[other].picture.is_shown
                    found.append((one, other, Match(match.evidence) if is_src else match))
            except Pending:
                is_pending = True
        if is_pending:
            return None
        return fold.merged(choices, found) if found else choices

    def _is_there(self, choice: Choice) -> bool:
        """A file that only a script names must answer, before it takes the place of one that the page shows."""
        image = choice.listed[0]
        if choice.picture.is_shown or image.source.part is not Part.SCRIPT or image.guess:
            return True
        probe = self.samples.measurement(image.url, spare=False)
        return bool(probe and not probe.reason)

    def _choose(self, picture: Picture) -> Choice:
        """Raises Pending."""
        verdict = junk.by_markup(picture)
        choice = Choice(picture, [], *verdict) if verdict else self._best(picture)
        if self.job.keep and choice.reason not in (Reason.SELECTOR, Reason.EXCLUDED):
            kept = [each for each in picture.sightings if self.is_kept(each.url) and not self._why_not_at_all(each)]
            if kept:
                listed = {each.url: each for each in [*choice.listed, *kept]}
                return Choice(picture, list(listed.values()), is_kept=True)
        return choice

    def _best(self, picture: Picture) -> Choice:
        listed: dict[str, Sighting] = {}
        verdicts: list[Verdict] = []
        for sighting in self._in_order(picture.sightings):
            if not (verdict := self._why_not(sighting, picture)):
                if self.job.sizes != "all":
                    return Choice(picture, [sighting])
                listed.setdefault(sighting.url, sighting)
            elif sighting.source is Source.ORIGINAL and verdict.reason is not Reason.EXCLUDED:
                continue
            elif (
                not verdicts
                and not listed
                and (verdict.reason is Reason.EXCLUDED or self._is_too_small(verdict, picture))
            ):
                return Choice(picture, [], *verdict)
            else:
                verdicts.append(verdict)
        return Choice(picture, list(listed.values())) if listed else Choice(picture, [], *verdicts[0])

    def _is_too_small(self, verdict: Verdict, picture: Picture) -> bool:
        """If the best size is junk, so are the others; but a link may be to anything."""
        return verdict.reason.cause is Cause.JUNK and picture.sightings[0].source is not Source.LINK

    def _in_order(self, sightings: list[Sighting]) -> list[Sighting]:
        if self.job.sizes == "src":
            return sorted(sightings, key=lambda each: each.source is not Source.SRC)
        if self.job.originals and (original := size(sightings[0].url).original):
            return [Sighting(original, Source.ORIGINAL, guess=original), *sightings]
        return self._by_pixels(sightings) if len(sightings) > 1 and not sightings[0].width else sightings

    def _by_pixels(self, sightings: list[Sighting]) -> list[Sighting]:
        """A link, or a `src` beside a srcset, is only thought to be the largest. Its measured width decides."""
        best = sightings[0]
        is_rival = best.source is Source.SRC and best.hint and sightings[1].width
        if not (is_rival or best.guess) or stated_width(best) or self._objection(best.url):
            return sightings
        probe = self._probe(best) if best.guess else self.samples.measurement(best.url)
        if not probe or not probe.width:
            return sightings
        sightings = ranked(
            sightings, {best.url: probe.width} | {each.url: 0 for each in sightings if _is_unknown(each, best)}
        )
        if sightings[0].url != best.url:
            self.samples.note_fault(best.url)
        return sightings

    def _why_not(self, sighting: Sighting, picture: Picture) -> Verdict | None:
        if reason := self._why_not_at_all(sighting):
            return Verdict(reason, "")
        self.evidence.changes += junk.has_an_expiry(sighting.url)
        if junk.expires(sighting.url):
            return Verdict(Reason.EXPIRES, "")
        if sighting.url in self.probes:
            return junk.by_measure(picture, sighting, self.probes[sighting.url])
        if not junk.is_in_doubt(picture, sighting):
            return None
        probe = self.samples.measurement(sighting.url, has_sign=bool(picture.sign))
        verdict = (probe and _by_answer(sighting, picture, probe)) or junk.by_measure(picture, sighting, probe)
        if verdict:
            self.samples.note_fault(sighting.url)
        return verdict

    def _why_not_at_all(self, sighting: Sighting) -> Reason | None:
        """By a standard, an option or its answer, none of which --keep overrules."""
        url = sighting.url
        if reason := self._objection(url):
            return reason
        is_other_format = junk.names_another_format(url)
        if is_other_format and (sighting.source is Source.LINK or url.partition("?")[0].endswith((".ico", ".cur"))):
            return Reason.FORMAT
        if not (sighting.guess or is_other_format or self.job.check_images):
            return None
        probe = self._probe(sighting)
        if probe.reason is Reason.UNCONFIRMED and not sighting.guess and self.robots[urls.origin(url)].error:
            return None  # another host's trouble drops nothing
        if probe.noindex and self.job.check_images and not self.job.ignore_noindex:
            return Reason.NOINDEX
        return Reason.FORMAT if is_other_format and probe.reason else probe.reason

    def _objection(self, url: str) -> Reason | None:
        if url in self._objections:
            return self._objections[url]
        if not (reason := Reason.TOO_LONG if len(url) > MAX_URL_LENGTH else self._objection_by_place(url)):
            if (robots := self.robots.get(origin := urls.origin(url))) is None:
                self.wanted_robots.add(origin)
                raise Pending
            if not robots.allows(self.site.ruled(url), GOOGLEBOT_IMAGE):
                reason = Reason.GOOGLEBOT
        if len(self._objections) > _MAX_REMEMBERED:
            self._objections.clear()
        self._objections[url] = reason
        return reason

    def _objection_by_place(self, url: str) -> Reason | None:
        """By the job's options, and by where the file is."""
        job, site = self.job, self.site
        if job.exclude_image and self._is_excluded(url):
            return Reason.EXCLUDED
        for pattern in job.exclude:
            if pattern not in self.excluding and matches((pattern,), url):
                self.excluding.add(pattern)
                self.evidence.note("excluding", pattern.pattern)
        if not url.startswith(site.root):
            if not site.admits(url):
                return Reason.OTHER_HOST
            if self._is_public and junk.is_private(urls.host(site.published(url))):
                return Reason.PRIVATE
        return Reason.GONE if self._is_folder and self._is_missing(url) and not self._is_resized(url) else None

    def _is_resized(self, url: str) -> bool:
        """Whether the folder's host makes it on request, of a file that is there."""
        return bool(_RESIZER(url)) and not self._is_missing(size(url).original or url)

    def _is_missing(self, url: str) -> bool:
        if not (own := self.site.page(url)):
            return False
        return folder.respond(Path(self.job.site), self.site.root, Request(own, html_only=True)).is_gone

    def _is_excluded(self, url: str) -> bool:
        """A pattern for an original also keeps out the sizes that are made of it."""
        spellings = {url, self.site.published(url), size(url).original or url}
        return any(matches(self.job.exclude_image, each) for each in spellings)

    def _probe(self, sighting: Sighting) -> Probe:
        url, name = sighting.url, sighting.guess
        self.evidence.changes += 1
        is_relative = bool(name) and not urls.is_whole(name) and name not in self._proven
        if is_relative and url not in (tries := self._tries[name]):
            if len(tries) < MAX_TRIES:
                tries.add(url)
            elif not self.wanted_probes.isdisjoint(tries):
                raise Pending
            else:
                return Probe(Reason.UNCONFIRMED)
        if (probe := self.probes.get(url)) is None:
            self.wanted_probes.add(url)
            raise Pending
        if is_relative and not probe.reason:
            self._proven.add(name)
            del self._tries[name]
        return probe


def _is_unknown(sighting: Sighting, measured: Sighting) -> bool:
    """Whether only words speak of its width, which a measured width outranks."""
    return sighting.url != measured.url and not stated_width(sighting) and sighting.source is not Source.SRC


def _by_answer(sighting: Sighting, picture: Picture, probe: Probe) -> Verdict | None:
    """A file that an element shows is not dropped for a bad answer, unless nothing says that it is a file."""
    if probe.status == _NO_CONTENT:
        return Verdict(Reason.BEACON, "answers with no content")
    if probe.reason is Reason.NOT_IMAGE:
        is_named = sighting.source.part is Part.SCRIPT or sighting.source is Source.STYLESHEET
        is_telling = probe.status < 300 or (probe.status in REMOVED and (is_named or bool(picture.sign)))
        if is_telling and (is_named or not urls.is_image_file(sighting.url)):
            return Verdict(probe.reason, "")
    return Verdict(Reason.FORMAT, "") if probe.reason is Reason.FORMAT else None
