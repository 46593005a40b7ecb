"""Findings to tasks: the work that ends them, who can do it, and what is known of their cause."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from posixpath import basename

from sitemap_images.auditing.checks.inventory import Inventory
from sitemap_images.auditing.collect.pictures import CSS
from sitemap_images.auditing.findings import OF_THE_SITE, WEIGHT, Kind, Severity, worst_first
from sitemap_images.auditing.model import Finding, Task, Template

DEVELOPER, EDITOR, SEO = "Developer", "Content editor", "SEO"
# A place points to the template if this share of its elements have the fault, on several pages.
_MOST, _SEVERAL = 0.8, 3
_MAX_TEMPLATES = 5  # that a task names
_EXAMPLES = 4
# Every picture needs its own words, even where the template has to make room for them.
_WRITTEN = (Kind.ALT_MISSING, Kind.ALT_FILE_NAME, Kind.ALT_POOR)


@dataclass(frozen=True, eq=False)
class Remedy:
    title: str
    why: str
    who: str
    kinds: tuple[Kind, ...]


REMEDIES = (
    Remedy(
        "Repair the broken pictures",
        "Visitors get a gap or an error where a picture or its larger version should be.",
        EDITOR,
        (Kind.BROKEN, Kind.DAMAGED, Kind.TOO_LARGE, Kind.BROKEN_FULL_SIZE),
    ),
    Remedy(
        "Let Google see the blocked pictures",
        "The site tells Google to keep away from these pictures, so they never appear in a search.",
        DEVELOPER,
        (Kind.ROBOTS_TXT, Kind.X_ROBOTS_TAG, Kind.BLOCKED_UNMEASURED),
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
        "Consider verifying the picture server with Google",
        "Google indexes pictures from other hosts without this, but can then tell you when it fails to fetch them.",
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
        "Google relies on the src of an img element. It passes over backgrounds, and may miss what scripts add.",
        DEVELOPER,
        (Kind.CSS_ONLY, Kind.SCRIPT_ONLY, Kind.NO_SRC, Kind.LATE),
    ),
    Remedy(
        "Give Google an up-to-date sitemap",
        "With a list of the live pages and their pictures, Google finds them sooner.",
        SEO,
        (
            Kind.DEAD_IN_SITEMAP,
            Kind.NOT_IN_SITEMAP,
            Kind.STALE_IN_SITEMAP,
            Kind.NO_SITEMAP,
            Kind.SITEMAP_WITHOUT_IMAGES,
        ),
    ),
    Remedy(
        "Keep one copy of each picture",
        "Copies compete with each other in search, and visitors download the same picture twice.",
        EDITOR,
        (Kind.DUPLICATE_FILE, Kind.NEAR_DUPLICATE),
    ),
    Remedy(
        "Allow large pictures in search results",
        "Google shows a large preview, as in Discover, only for pages that allow it.",
        DEVELOPER,
        (Kind.PREVIEW_RESTRICTED, Kind.PREVIEW_NOT_ENABLED),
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
        _WRITTEN,
    ),
    Remedy(
        "Make the pictures lighter",
        "These files are heavy, or far larger than they are shown, which slows pages down, above all on phones.",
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
        "Give the pictures a width and a height",
        "Unless a stylesheet keeps room for them, the page jumps under the reader when they arrive.",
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
        "Restore or redirect the pages that are gone",
        "These addresses on the audited list lead to an error page.",
        SEO,
        (Kind.DEAD_IN_LIST,),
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
        self.open_pages = {url for url, page in self.pages.items() if page.indexable}

    def plan(self) -> list[Task]:
        """One a remedy, by severity, then impressions, then reach. Each finding gets its task's number."""
        work = []
        for remedy in REMEDIES:
            if findings := [finding for kind in remedy.kinds for finding in self.found.of(kind)]:
                work.append((self._task(remedy, findings), findings))
        work.sort(key=lambda each: self._rank(*each))
        for number, (_, findings) in enumerate(work, 1):
            for finding in findings:
                finding.task = number
        return [task for task, _ in work]

    def _rank(self, task: Task, findings: list[Finding]) -> tuple[int, ...]:
        return list(Severity).index(task.severity), -task.impressions, -task.images - len(self._affected(findings))

    def _affected(self, findings: list[Finding]) -> set[str]:
        return self.open_pages if any(each.kind in OF_THE_SITE for each in findings) else self._pages(findings)

    def _task(self, remedy: Remedy, findings: list[Finding]) -> Task:
        kinds, images = Counter([finding.kind for finding in findings]), _images(findings)
        places = self._places(remedy) if remedy.who != SEO else {}
        signs = {
            "in a part of the pages where nearly every picture has this fault": [
                finding for each in places.values() for finding in each
            ]
        }
        if remedy.who == EDITOR:
            signs |= self._signs_of_a_template(findings)
        return Task(
            title=remedy.title,
            severity=worst_first(kinds)[0].severity,
            why=remedy.why,
            who=_who(remedy, findings, signs),
            cause=" ".join(f"{_share(some, findings)} {sign}." for sign, some in signs.items() if some),
            templates=[Template(place, len(_images(some)), len(self._pages(some))) for place, some in places.items()][
                :_MAX_TEMPLATES
            ],
            kinds={kind: kinds[kind] for kind in worst_first(kinds)},
            images=len(images),
            pages=len(self._pages(findings)),
            saving=sum(self.images[url].saving for url in images) if kinds.keys() & WEIGHT else 0,
            examples=images[:_EXAMPLES],
            impressions=sum(self.pages[page].impressions or 0 for page in self._affected(findings)),
        )

    def _places(self, remedy: Remedy) -> dict[str, list[Finding]]:
        """The findings in each named place where nearly every element has one, the commonest place first."""
        faulty, by_place = Counter[str](), defaultdict[str, list[Finding]](list)
        for kind in remedy.kinds:
            faulty.update({place: number for (each, place), number in self.found.faulty_at.items() if each is kind})
            for url, finding in self.found.by_kind[kind].items():
                by_place[self.found.places[kind].get(url, "")].append(finding)
        usual = (place for place, number in faulty.most_common() if number >= _MOST * self.found.elements_at[place])
        return {
            place: by_place[place]
            for place in usual
            if place != "img" and len(self._pages(by_place[place])) >= _SEVERAL
        }

    def _signs_of_a_template(self, findings: list[Finding]) -> dict[str, list[Finding]]:
        """What shows that a finding lies where no editor can mend it, with the findings of which it is true."""
        most_pages = max(_SEVERAL, len(self.open_pages) // 2 + 1)
        broken = [each for each in findings if each.kind is Kind.BROKEN]
        names = Counter(basename(each.url) for each in broken)
        of_pages = [each for each in findings if each.pages == [each.url]]
        widespread = of_pages if len(of_pages) >= most_pages else []
        return {
            "named in CSS": [each for each in findings if each.image and self.images[each.image].source in CSS],
            "on most pages": [each for each in findings if each.page_count >= most_pages],
            "missing under one name in several folders, as happens with a relative path": [
                each for each in broken if names[basename(each.url)] >= _SEVERAL
            ],
            "among so many pages with this fault that a template may cause it": widespread,
        }

    def _pages(self, findings: list[Finding]) -> set[str]:
        return {page for finding in findings for page in finding.pages if page in self.pages}


def _who(remedy: Remedy, findings: list[Finding], signs: dict[str, list[Finding]]) -> str:
    share = len({id(finding) for some in signs.values() for finding in some}) / len(findings)
    if remedy.who != EDITOR or not share:
        return remedy.who
    if share < 1:
        return f"{DEVELOPER} and {EDITOR.lower()}" if share > 0.5 else f"{EDITOR} and {DEVELOPER.lower()}"
    needs_words = remedy.kinds == _WRITTEN and len(findings) > _SEVERAL
    return f"{DEVELOPER}, then {EDITOR.lower()}" if needs_words else DEVELOPER


def _share(some: list[Finding], findings: list[Finding]) -> str:
    """`12 of the 52 are`, counting pictures where findings are about them."""
    part, whole = (len({finding.image or finding.url for finding in each}) for each in (some, findings))
    if part == whole:
        return "It is" if whole == 1 else "All are"
    return f"{part:,} of the {whole:,} {'is' if part == 1 else 'are'}"


def _images(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys([finding.image for finding in findings if finding.image]))
