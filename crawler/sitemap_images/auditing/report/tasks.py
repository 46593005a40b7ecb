"""Findings to tasks: the work that ends them, who can do it, and what is known of their cause."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import commonpath

from sitemap_images import urls
from sitemap_images.auditing.checks.inventory import Inventory
from sitemap_images.auditing.findings import Kind, Severity, worst_first
from sitemap_images.auditing.results import Coverage, Finding, Task, Template

DEVELOPER, EDITOR, SEO = "Developer", "Content editor", "SEO"
# The template is the cause if this share of the elements in one place have the fault, on several pages.
_MOST, _SEVERAL = 0.8, 3
_MAX_TEMPLATES = 5  # that a task names
_ERROR_WEIGHT = 10
_EXAMPLES = 4
# Every picture needs its own words, even where the template has to make room for them.
_WRITTEN = (Kind.ALT_MISSING, Kind.ALT_FILE_NAME)
_OF_THE_SITE = (Kind.NO_SITEMAP, Kind.SITEMAP_WITHOUT_IMAGES)
_Work = tuple[Task, list[Finding]]


@dataclass(frozen=True, eq=False)
class Remedy:
    title: str
    why: str
    who: str
    kinds: tuple[Kind, ...]


REMEDIES = (
    Remedy(
        "Repair the broken pictures",
        "Visitors get a gap or an error where a picture should be, and Google has nothing to show.",
        EDITOR,
        (Kind.BROKEN, Kind.DAMAGED, Kind.TOO_LARGE),
    ),
    Remedy(
        "Repair the links to larger versions",
        "Visitors who click these pictures get an error page.",
        EDITOR,
        (Kind.BROKEN_FULL_SIZE,),
    ),
    Remedy(
        "Let Google see the blocked pictures",
        "The site tells Google to keep away from these pictures, so they never appear in a search.",
        DEVELOPER,
        (Kind.ROBOTS_TXT, Kind.X_ROBOTS_TAG),
    ),
    Remedy(
        "Save pictures in a format that Google reads",
        "Google skips these files, and many browsers cannot show them.",
        EDITOR,
        (Kind.UNSUPPORTED_FORMAT,),
    ),
    Remedy(
        "Give pictures addresses that last",
        "These addresses stop working after a while, and the pictures then drop out of Google.",
        DEVELOPER,
        (Kind.EXPIRING_URL,),
    ),
    Remedy(
        "Decide on the pictures of hidden pages",
        "They are only on pages that are closed to Google, so no search finds them. That may be intended.",
        SEO,
        (Kind.PAGE_NOINDEX, Kind.PAGE_NOIMAGEINDEX, Kind.PAGE_BLOCKED),
    ),
    Remedy(
        "Update outdated picture addresses",
        "Each visit takes a detour to reach these pictures, or fetches them without encryption.",
        DEVELOPER,
        (Kind.REDIRECTED, Kind.INSECURE),
    ),
    Remedy(
        "Register the picture server with Google",
        "The pictures come from another address than the site. Google needs proof that it is yours.",
        SEO,
        (Kind.OTHER_HOST,),
    ),
    Remedy(
        "Let the audit see the remaining pictures",
        "The server turned the audit away, so nothing is known about them.",
        DEVELOPER,
        (Kind.UNCHECKED,),
    ),
    Remedy(
        "Put pictures where Google looks for them",
        "Visitors see them, but Google passes over backgrounds and may miss what is added to a page later.",
        DEVELOPER,
        (Kind.CSS_ONLY, Kind.SCRIPT_ONLY, Kind.NO_SRC, Kind.LATE),
    ),
    Remedy(
        "Give Google an up-to-date list of the pictures",
        "With such a list, Google finds new pictures sooner, and those that it would otherwise miss.",
        SEO,
        (Kind.NOT_IN_SITEMAP, Kind.STALE_IN_SITEMAP, Kind.NO_SITEMAP, Kind.SITEMAP_WITHOUT_IMAGES),
    ),
    Remedy(
        "Keep one copy of each picture",
        "Copies compete with each other in search, and visitors download the same picture twice.",
        EDITOR,
        (Kind.DUPLICATE_FILE, Kind.NEAR_DUPLICATE),
    ),
    Remedy(
        "Allow large pictures in search results",
        "These pages tell Google to show a small picture beside them, or none, which draws fewer clicks.",
        DEVELOPER,
        (Kind.PREVIEW_RESTRICTED,),
    ),
    Remedy(
        "Give products, recipes and articles a good picture",
        "Without one they look plain in search results, or are left out of those that show pictures.",
        EDITOR,
        (Kind.ENTITY_NO_IMAGE, Kind.PRODUCT_IMAGE_SMALL),
    ),
    Remedy(
        "Choose the picture that stands for each page",
        "It appears in search results and wherever the page is shared. A large one of the subject does best.",
        EDITOR,
        (Kind.PREVIEW_LOGO, Kind.PREVIEW_SMALL, Kind.PREVIEW_MISSING),
    ),
    Remedy(
        "Describe the pictures in words",
        "Google and blind visitors rely on a short description to know what a picture shows.",
        EDITOR,
        (Kind.ALT_MISSING, Kind.ALT_FILE_NAME),
    ),
    Remedy(
        "Make the pictures lighter",
        "They are much bigger than they need to be, so pages load slowly, above all on phones.",
        EDITOR,
        (Kind.HEAVY, Kind.OVERSIZED),
    ),
    Remedy(
        "Load the main picture first",
        "The largest picture at the top of the page is told to wait, so the page seems slow to visitors and to Google.",
        DEVELOPER,
        (Kind.LAZY_HERO,),
    ),
    Remedy(
        "Remove locations from photos",
        "Anyone can read from these files where the photo was taken.",
        EDITOR,
        (Kind.GPS,),
    ),
    Remedy(
        "Stop pages from jumping as they load",
        "No room is kept for these pictures, so the text can move under the reader when they arrive.",
        DEVELOPER,
        (Kind.NO_DIMENSIONS,),
    ),
    Remedy(
        "Give the files fitting names",
        "Google reads a file's name as a hint of what it holds.",
        EDITOR,
        (Kind.CAMERA_NAME, Kind.WRONG_EXTENSION),
    ),
    Remedy(
        "Complete the licence details",
        "With them, Google marks a picture as licensable and links to where it can be had.",
        EDITOR,
        (Kind.LICENCE_CONFLICT, Kind.LICENCE_INCOMPLETE),
    ),
    Remedy(
        "Repair the links that lead nowhere",
        "Visitors and Google end up on an error page.",
        EDITOR,
        (Kind.BROKEN_LINK,),
    ),
    Remedy(
        "Let each page name its true address",
        "These pages send Google to another address, so it may drop them with their pictures.",
        DEVELOPER,
        (Kind.CANONICAL_SITE_WIDE, Kind.CANONICAL),
    ),
    Remedy(
        "Spare Google the detours",
        "Time that Google spends on forwarded links and endless lists is not spent on real pages.",
        DEVELOPER,
        (Kind.REDIRECT_CHAIN, Kind.TRAP),
    ),
)


class Planner:
    def __init__(self, inventory: Inventory) -> None:
        self.found, self.images, self.pages = inventory.found, inventory.images, inventory.pages
        self.root = urls.path_and_query(inventory.published(inventory.checks.site.root))

    def plan(self) -> list[Task]:
        """Most rewarding first. Each finding gets the number of its one task."""
        work = [each for remedy in REMEDIES for each in self._work(remedy)]
        work.sort(key=lambda each: _reward(each[0]), reverse=True)
        for number, (_, findings) in enumerate(work, 1):
            for finding in findings:
                finding.task = number
        return [task for task, _ in work]

    def _work(self, remedy: Remedy) -> Iterator[_Work]:
        """One task, or two where the template's part is a developer's work and the rest is not."""
        by_place: dict[str, list[Finding]] = {place: [] for place in self._faulty_places(remedy)}
        rest: list[Finding] = []
        for kind in remedy.kinds:
            places = self.found.places[kind]
            for url, finding in self.found.by_kind[kind].items():
                by_place.get(places.get(url, ""), rest).append(finding)
        templates, repeated = [], []
        for place, findings in by_place.items():
            if (pages := len(_pages(findings))) >= _SEVERAL:
                templates.append(Template(place, len(_images(findings)), pages))
                repeated += findings
            else:
                rest += findings
        if len(repeated) < (1 - _MOST) * len(rest):
            repeated, rest = [], rest + repeated
        elif repeated and remedy.who == DEVELOPER:
            repeated, rest = repeated + rest, []
        if repeated:
            task = self._of_templates(remedy, repeated, templates)
            task.title += ", through the template" if rest else ""
            yield task, repeated
        if rest:
            yield self._of_the_rest(remedy, rest, is_second=bool(repeated)), rest

    def _faulty_places(self, remedy: Remedy) -> list[str]:
        """Where nearly every element has one of the remedy's faults, the commonest first."""
        faulty = Counter[str]()
        for (kind, place), number in self.found.faulty_at.items():
            if kind in remedy.kinds:
                faulty[place] += number
        return [place for place, number in faulty.most_common() if number >= _MOST * self.found.elements_at[place]]

    def _of_templates(self, remedy: Remedy, findings: list[Finding], templates: list[Template]) -> Task:
        task = self._task(remedy, findings)
        task.templates = templates[:_MAX_TEMPLATES]
        parts = "One part of the page template is" if len(templates) == 1 else "The page templates are"
        is_all = sum(template.images for template in templates) >= task.images
        task.cause = f"{parts} the {'cause' if is_all else 'main cause'}."
        task.who = DEVELOPER
        if task.images > _SEVERAL and not task.kinds.keys().isdisjoint(_WRITTEN):
            task.who += f", then {remedy.who.lower()}"
        return task

    def _of_the_rest(self, remedy: Remedy, findings: list[Finding], *, is_second: bool) -> Task:
        task = self._task(remedy, findings)
        if is_second:
            task.title += ", one by one"
            task.cause = "The template does not cause these."
        elif task.images <= _SEVERAL <= task.pages and task.pages * 2 > len(self.pages):
            task.cause, task.who = "Most pages have this, so it comes from the page template.", DEVELOPER
        elif task.severity is Severity.ERROR and task.images >= _SEVERAL:
            folder = commonpath({urls.path_and_query(urls.folder(finding.url)) for finding in findings})
            task.cause = f"All of them are in {folder}/" if len(folder) > len(self.root) else ""
        if not task.kinds.keys().isdisjoint(_OF_THE_SITE):
            task.images = sum(image.coverage is not Coverage.BLOCKED for image in self.images.values())
            task.pages = sum(page.indexable and page.images > 0 for page in self.pages)
        return task

    def _task(self, remedy: Remedy, findings: list[Finding]) -> Task:
        kinds, images = Counter([finding.kind for finding in findings]), _images(findings)
        return Task(
            title=remedy.title,
            severity=worst_first(kinds)[0].severity,
            why=remedy.why,
            who=remedy.who,
            cause="",
            templates=[],
            kinds={kind: kinds[kind] for kind in worst_first(kinds)},
            images=len(images),
            pages=len(_pages(findings)) or len(findings),  # dead pages that only a sitemap links to
            saving=sum(self.images[url].saving for url in images) if Kind.HEAVY in remedy.kinds else 0,
            examples=images[:_EXAMPLES],
        )


def _reward(task: Task) -> tuple[bool, int]:
    weight = _ERROR_WEIGHT if task.severity is Severity.ERROR else 1
    return task.severity is not Severity.NOTICE, weight * (task.images + task.pages)


def _images(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys([finding.image for finding in findings if finding.image]))


def _pages(findings: list[Finding]) -> set[str]:
    return {page for finding in findings for page in finding.pages}
