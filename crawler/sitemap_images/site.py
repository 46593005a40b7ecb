"""Which URLs belong to a site, and how they are spelled when crawled and when published."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from sitemap_images import urls


@dataclass(frozen=True)
class Site:
    root: str  # the crawled origin and folder, ending in a slash
    public: str = ""  # the address of that folder once published, if it is another
    image_hosts: tuple[str, ...] = ()
    ignored_params: tuple[str, ...] = ()  # names, with wildcards
    has_public_rules: bool = field(default=False, repr=False)  # its robots.txt is that of the public address
    has_credentials: bool = False

    @cached_property
    def origin(self) -> str:
        return urls.origin(self.root)

    @cached_property
    def _twins(self) -> tuple[str, ...]:
        return tuple(twin + "/" for twin in urls.twins(self.origin))

    @cached_property
    def _mapping(self) -> tuple[str, str]:
        """The crawled and the public prefix that stand for each other."""
        if urls.path_and_query(self.root) == urls.path_and_query(self.public):
            return self.origin + "/", urls.origin(self.public) + "/"
        return self.root, self.public

    @cached_property
    def _public_twins(self) -> tuple[str, ...]:
        if not self.public:
            return ()
        public = self._mapping[1]
        return tuple(twin + urls.path_and_query(public) for twin in urls.twins(urls.origin(public)))

    def crawled(self, url: str) -> str:
        """Where to read a URL that may be written with the public address."""
        if not url.startswith(self._public_twins) or url.startswith(self._mapping[0]):
            return url
        prefix = next(twin for twin in self._public_twins if url.startswith(twin))
        return self._mapping[0] + url[len(prefix) :]

    def published(self, url: str) -> str:
        if not self.public or not url.startswith(self._twins):
            return url
        url = self.origin + urls.path_and_query(url)
        crawled, public = self._mapping
        if url.startswith(crawled):
            return public + url[len(crawled) :]
        return urls.origin(public) + urls.path_and_query(url)

    def ruled(self, url: str) -> str:
        """The URL to match against robots.txt: the public one if the rules are those of the public address."""
        return self.published(url) if self.has_public_rules else url

    def own(self, url: str) -> str | None:
        """A URL on the site's origin or one of its twins, in the crawled spelling."""
        if url.startswith(self.root):
            return url
        url = self.crawled(url)
        return self.origin + urls.path_and_query(url) if url.startswith(self._twins) else None

    def page(self, url: str) -> str | None:
        """The one spelling of a page of the site; None for any other URL."""
        if not (own := self.own(url)):
            return None
        page = urls.page_url(own, self.ignored_params)
        return page if page.startswith(self.root) else None

    def page_named(self, reference: str, base: str = "") -> str | None:
        """`page`, of a URL as a sitemap or a feed writes it."""
        if reference.startswith(self.root) and urls.is_plain_path(reference, len(self.origin)):
            return reference
        url = urls.resolve(base or self.root, reference)
        return url and self.page(url)

    def names(self, url: str) -> bool:
        """Whether a URL is on the site's origin or on an --image-host."""
        if url.startswith(self._twins):
            return True
        return any(fnmatchcase(urls.host(url), pattern) for pattern in self.image_hosts)

    def admits(self, url: str) -> bool:
        """Whether a URL's host may be listed and contacted."""
        return not self.image_hosts or self.names(url)

    def trusts(self, asset: str, image_host: str) -> bool:
        """Whether a script or stylesheet is the site's own, on a page with most images on `image_host`."""
        return self.names(asset) or (not self.image_hosts and urls.host(asset) == image_host)
