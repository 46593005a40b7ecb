"""Google Search Console: submits a sitemap, and asks what became of it and of the site's pictures.

https://developers.google.com/webmaster-tools/v1/api_reference_index
"""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

import msgspec
from msgspec import Meta, Struct

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.options.job import Job
from sitemap_images.options.option import install_advice
from sitemap_images.options.values import file_text
from sitemap_images.web.client import Client, ClientConfig
from sitemap_images.web.messages import FetchError, PermanentError, Request, Response

DAYS = 28
PAUSES = (0, 1, 4, 15)  # before each attempt
ROWS_PER_ANSWER = 25_000

_MAX_ROWS = 50_000 * DAYS  # Google keeps 50,000 a day
_UNFINISHED_DAYS = 3
_WRITE = "https://www.googleapis.com/auth/webmasters"
_READ = f"{_WRITE}.readonly"
_TOKEN_URL = "https://oauth2.googleapis.com/token"
_OLD_TOKEN_URL = "https://accounts.google.com/o/oauth2/token"
_QUOTA = {"rateLimitExceeded", "userRateLimitExceeded", "quotaExceeded", "RESOURCE_EXHAUSTED"}
_DISABLED = {"accessNotConfigured", "SERVICE_DISABLED"}
_NEW_KEY = "In the Google Cloud console, add a JSON key to the service account, and give that file to --search-console."

_T = TypeVar("_T")


class SearchConsoleError(Failed):
    """The message says what to do, and holds neither the key nor its token."""


class Traffic(NamedTuple):
    impressions: int = 0
    clicks: int = 0


class SitemapRecord(Struct):
    """What Google knows of a sitemap."""

    last_read: str | None = None
    pending: bool = False
    images: int | None = None
    errors: int = 0
    warnings: int = 0


async def submit(job: Job, url: str) -> None:
    """Submit the sitemap that is served at `url`. Raises SearchConsoleError."""
    async with _property_of(job, url, _WRITE) as api:
        api.check(await api.call("PUT", f"/sitemaps/{_segment(url)}"))


async def sitemap_record(job: Job, url: str) -> SitemapRecord | None:
    """None if Google has no record of the sitemap at `url`. Raises SearchConsoleError."""
    async with _property_of(job, url, _READ) as api:
        response = await api.call("GET", f"/sitemaps/{_segment(url)}")
        if response.status == 404:
            return None
        found = api.read(response, _Sitemap)
    return SitemapRecord(
        last_read=found.last_downloaded,
        pending=found.is_pending,
        images=next((each.submitted for each in found.contents if _enum(each.type) == "image"), None),
        errors=found.errors,
        warnings=found.warnings,
    )


async def image_traffic(job: Job, address: str) -> dict[str, Traffic]:
    """Each page's figures in image search over the last finished DAYS. Raises SearchConsoleError.

    `address` is the site's public one. The keys are public URLs, as `urls.page_url` spells them, of the whole property.
    Google may leave a page out, so a missing one has no figures rather than no impressions.
    """
    end = datetime.now(UTC).date() - timedelta(_UNFINISHED_DAYS)
    query = {"startDate": end - timedelta(DAYS - 1), "endDate": end, "type": "image", "dimensions": ["page"]}
    pages: dict[str, Traffic] = {}
    async with _property_of(job, address, _READ) as api:
        for start in range(0, _MAX_ROWS, ROWS_PER_ANSWER):
            body = msgspec.json.encode(query | {"rowLimit": ROWS_PER_ANSWER, "startRow": start})
            if not (rows := api.read(await api.call("POST", "/searchAnalytics/query", body), _Rows).rows):
                break
            for row in rows:
                page = urls.page_url(urls.absolute(row.keys[0]) or row.keys[0])
                impressions, clicks = pages.get(page, Traffic())
                pages[page] = Traffic(impressions + round(row.impressions), clicks + round(row.clicks))
    return pages


def choose_property(names: list[str], url: str) -> str | None:
    """The longest URL prefix that covers `url`, else the nearest domain."""
    prefixes = [name for name in names if (prefix := urls.absolute(name)) and url.startswith(prefix)]
    labels = urls.host(url).split(".")
    domains = {f"sc-domain:{'.'.join(labels[start:])}" for start in range(len(labels))}
    return max(prefixes or domains.intersection(names), key=len, default=None)


class _Key(Struct):
    type: Literal["service_account"]
    client_email: str
    private_key: str
    token_uri: str
    private_key_id: str | None = None


class _Token(Struct):
    access_token: str


class _Site(Struct, rename="camel"):
    site_url: str = ""
    permission_level: str = ""


class _Sites(Struct, rename="camel"):
    site_entry: list[_Site] = []


class _Content(Struct):
    type: str = ""
    submitted: int = 0


class _Sitemap(Struct, rename="camel"):
    last_downloaded: str | None = None
    is_pending: bool = False
    errors: int = 0
    warnings: int = 0
    contents: list[_Content] = []


class _Row(Struct):
    keys: Annotated[list[str], Meta(min_length=1)]
    impressions: float = 0
    clicks: float = 0


class _Rows(Struct):
    rows: list[_Row] = []


class _Api:
    """`sign_in`, then `enter` a property, then `call`."""

    def __init__(self, client: Client, endpoint: str) -> None:
        self._client, self._endpoint = client, endpoint
        self._base = f"{endpoint}webmasters/v3/sites"
        self._account = self._token = self._property = ""

    async def sign_in(self, key_file: Path, scope: str) -> None:
        key, assertion = _signed(key_file, scope)
        if not key.token_uri.startswith((_TOKEN_URL, _OLD_TOKEN_URL, urls.origin(self._endpoint) + "/")):
            raise SearchConsoleError(f"The token_uri in {key_file} is not Google's. {_NEW_KEY}")
        form = urlencode({"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion})
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        response = await self._send(Request(key.token_uri, headers, method="POST", body=form.encode()))
        if response.status in (400, 401, 403):
            raise SearchConsoleError(
                f"Google did not accept the key of {key.client_email}. Check this machine's clock; "
                f"if that is right, the key or its account was deleted or disabled. {_NEW_KEY}"
            )
        self._account, self._token = key.client_email, self.read(response, _Token).access_token

    async def enter(self, url: str) -> None:
        sites = self.read(await self.call("GET", ""), _Sites).site_entry
        names = [each.site_url for each in sites if _enum(each.permission_level) != "siteunverifieduser"]
        if not (name := choose_property(names, url)):
            raise SearchConsoleError(f"No property in Search Console that covers {url} is open to the key. {self._add}")
        self._property = name
        self._base += f"/{_segment(name)}"

    async def call(self, method: str, path: str, body: bytes | None = None) -> Response:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        return await self._send(Request(self._base + path, headers, method=method, body=body))

    def read(self, response: Response, kind: type[_T]) -> _T:
        self.check(response)
        try:
            return msgspec.json.decode(response.body, type=kind, strict=False)  # counts come as strings
        except ValueError:
            raise SearchConsoleError("Search Console's answer is not understood. Check --search-console-url.") from None

    def check(self, response: Response) -> None:
        if response.ok:
            return
        if _is_over_quota(response):
            advice = "Its quota is used up for now. Wait 15 minutes."
        elif response.failing:
            advice = "The fault is Google's. Try again later."
        elif _reasons(response) & _DISABLED:
            advice = f"Enable the Google Search Console API in the Google Cloud project of {self._account}."
        elif response.status == 403:
            advice = f"The key may not do this to {self._property or 'any property'}. {self._add}"
        elif response.status == 401:
            advice = f"It did not accept the key's token. {_NEW_KEY}"
        else:
            advice = "Check --search-console-url, and the sitemap's address (--sitemap-url)."
        raise SearchConsoleError(f"Search Console answered {response.problem}. {advice}")

    @property
    def _add(self) -> str:
        return f"Under the property's Settings > Users and permissions, add {self._account} with Full permission."

    async def _send(self, request: Request) -> Response:
        for attempt, pause in enumerate(PAUSES, 1):
            await asyncio.sleep(pause)
            try:
                response = await self._client.fetch(msgspec.structs.replace(request, error_body=True))
            except FetchError as error:
                if isinstance(error, PermanentError) or attempt == len(PAUSES):
                    host = urls.host(request.url)
                    raise SearchConsoleError(f"Search Console could not be asked at {host}: {error}.") from None
            else:
                if not response.failing and not _is_over_quota(response):
                    break
        return response


@asynccontextmanager
async def _property_of(job: Job, url: str, scope: str) -> AsyncIterator[_Api]:
    assert job.search_console
    # --insecure is meant for a staging site. Here it would hand the token to whoever is on the way.
    config = replace(ClientConfig.of(job, guarded=False), folder=None, insecure=False)
    async with aclosing(Client(config)) as client:
        api = _Api(client, job.search_console_url)
        await api.sign_in(job.search_console, scope)
        await api.enter(url)
        yield api


def _signed(key_file: Path, scope: str) -> tuple[_Key, bytes]:
    """google-auth only signs, so it makes no request of its own. https://www.rfc-editor.org/rfc/rfc7523"""
    try:
        from google.auth import crypt, jwt
    except ImportError:
        raise SearchConsoleError(f"--search-console needs google-auth. {install_advice('search-console')}") from None
    try:
        key = msgspec.json.decode(file_text(key_file), type=_Key)
        now = int(time.time())
        claims = {"iss": key.client_email, "scope": scope, "aud": _TOKEN_URL, "iat": now, "exp": now + 3600}
        return key, jwt.encode(crypt.RSASigner.from_string(key.private_key, key.private_key_id), claims)
    except OSError as error:
        raise SearchConsoleError(f"Cannot read {key_file}: {error.strerror}.") from None
    except (ValueError, TypeError):  # whose text may quote the key
        raise SearchConsoleError(f"{key_file} is not a service account's key, or is damaged. {_NEW_KEY}") from None


def _reasons(response: Response) -> set[str]:
    """A refusal names them under `errors`, `details` or `status`, as the part of Google that refuses prefers."""
    return set(re.findall(r'"(?:reason|status)"\s*:\s*"(\w+)"', response.body.decode(errors="replace")))


def _is_over_quota(response: Response) -> bool:
    return response.status == 429 or (response.status == 403 and bool(_reasons(response) & _QUOTA))


def _segment(url: str) -> str:
    return quote(url, safe="")


def _enum(value: str) -> str:
    """Google's reference writes `siteOwner`, and its discovery document `SITE_OWNER`."""
    return value.replace("_", "").lower()
