"""Google's token endpoint and Search Console on loopback. Paths, scopes and fields are held to the discovery document.

with SearchConsole(tmp_path) as google:
    google.properties[site.url()] = "siteFullUser"
    google.traffic[site.url("/owls")] = 120, 7
    sitemap_images.audit(site.url(), **google.options)
"""

import json
import re
from functools import cache
from importlib import resources
from urllib.parse import parse_qs, unquote

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt

from servers import Answer, Handler, Site

ACCOUNT = "sitemaps@owls.iam.gserviceaccount.com"
TOKEN = "token-of-the-mock"
DISCOVERY = json.loads(
    resources.files("googleapiclient").joinpath("discovery_cache/documents/searchconsole.v1.json").read_bytes()
)
METHODS = {
    "properties": DISCOVERY["resources"]["sites"]["methods"]["list"],
    "submit": DISCOVERY["resources"]["sitemaps"]["methods"]["submit"],
    "sitemap": DISCOVERY["resources"]["sitemaps"]["methods"]["get"],
    "query": DISCOVERY["resources"]["searchanalytics"]["methods"]["query"],
}
_TYPES = {"string": str, "boolean": bool, "integer": int, "number": (int, float), "array": list, "object": dict}


@cache
def key_pair():
    """The private and the public key, as PEM."""
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private.decode(), key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)


def refusal(status, reason=""):
    error = {"code": status, "message": "Refused.", "errors": [{"domain": "global", "reason": reason}]}
    return Answer(json.dumps({"error": error}), status)


def _plain(name):
    return name.replace("_", "").lower()


def check(value, schema):
    schema = DISCOVERY["schemas"][schema["$ref"]] if "$ref" in schema else schema
    assert isinstance(value, _TYPES[schema["type"]]), f"{value!r} is no {schema['type']}"
    if "enum" in schema:
        assert _plain(value) in map(_plain, schema["enum"]), f"{value!r} is not in {schema['enum']}"
    elif isinstance(value, list):
        for each in value:
            check(each, schema["items"])
    elif isinstance(value, dict):
        for name, each in value.items():
            assert name in schema["properties"], f"{schema['id']} has no {name}"
            check(each, schema["properties"][name])


class _Handler(Handler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.routes[self.path] = self.server.answer
        super().do_GET()

    do_POST = do_PUT = do_GET


class SearchConsole(Site):
    """A request or an answer that breaks the discovery document fails the test at the end of the `with` block."""

    def __init__(self, folder, tls=None):
        super().__init__(tls=tls)
        self.RequestHandlerClass = _Handler
        self.properties = {}  # {name: permission level}
        self.sitemaps = {}  # {URL: its record}
        self.traffic = {}  # {page: (impressions, clicks)}
        self.faults = {name: [] for name in ("token", *METHODS)}  # the Answers to give first
        self.calls, self.submitted, self.queries = [], [], []
        self._breaches, self._scope = [], None
        self.key = {
            "type": "service_account",
            "client_email": ACCOUNT,
            "private_key_id": "1",
            "private_key": key_pair()[0],
            "token_uri": self.url("/token"),
        }
        self.key_file = folder / "key.json"
        self.key_file.write_text(json.dumps(self.key))
        self.options = {"search_console": self.key_file, "search_console_url": self.url()}
        self.flags = ["--search-console", self.key_file, "--search-console-url", self.url()]

    def __exit__(self, *error):
        super().__exit__(*error)
        if self._breaches:
            raise self._breaches[0]

    def answer(self, request):
        try:
            name, arguments = self._method_of(request)
            self.calls.append(name)
            if self.faults[name]:
                return self.faults[name].pop(0)
            return self._token(request) if name == "token" else self._call(name, arguments, request)
        except (AssertionError, KeyError, ValueError) as error:
            self._breaches.append(error)
            return refusal(400, "badRequest")

    def _method_of(self, request):
        if (request.command, request.path) == ("POST", "/token"):
            return "token", []
        for name, method in METHODS.items():
            found = re.fullmatch("/" + re.sub(r"\{\w+\}", "([^/:?]+)", method["path"]), request.path)
            if found and request.command == method["httpMethod"]:
                return name, list(map(unquote, found.groups()))
        raise AssertionError(f"There is no method {request.command} {request.path}")

    def _token(self, request):
        form = parse_qs(request.body.decode())
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        assert form["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
        claims = jwt.decode(form["assertion"][0], key_pair()[1], audience="https://oauth2.googleapis.com/token")
        assert claims["iss"] == ACCOUNT
        self._scope = claims["scope"]
        return Answer(json.dumps({"access_token": TOKEN, "expires_in": 3599, "token_type": "Bearer"}))

    def _call(self, name, arguments, request):
        method = METHODS[name]
        assert request.headers["Authorization"] == f"Bearer {TOKEN}"
        assert self._scope in method["scopes"]
        assert name in ("properties", "submit") or self._scope.endswith(".readonly"), (
            "asks for more rights than it needs"
        )
        if arguments and _plain(self.properties.get(arguments[0], "siteUnverifiedUser")) == "siteunverifieduser":
            return refusal(403, "forbidden")
        if "request" in method:
            assert request.headers["Content-Type"] == "application/json"
            check(body := json.loads(request.body), method["request"])
            arguments.append(body)
        else:
            assert not request.body
        if isinstance(result := getattr(self, f"_{name}")(*arguments), Answer):
            return result
        check(result, method["response"])
        return Answer(json.dumps(result), headers={"Content-Type": "application/json"})

    def _properties(self):
        entries = [{"siteUrl": name, "permissionLevel": level} for name, level in self.properties.items()]
        return {"siteEntry": entries} if entries else {}

    def _submit(self, name, url):
        if _plain(self.properties[name]) == "siterestricteduser":
            return refusal(403, "forbidden")
        self.submitted.append((name, url))
        self.sitemaps[url] = self.sitemaps.get(url, {}) | {"path": url, "isPending": True}
        return Answer(status=204)

    def _sitemap(self, name, url):
        return self.sitemaps.get(url, refusal(404, "notFound"))

    def _query(self, name, query):
        self.queries.append(query)
        start, limit = query.get("startRow", 0), query.get("rowLimit", 1_000)
        assert 1 <= limit <= 25_000
        assert (_plain(query["type"]), [*map(_plain, query["dimensions"])]) == ("image", ["page"])
        rows = [
            {"keys": [page], "impressions": float(impressions), "clicks": float(clicks), "position": 1.5}
            for page, (impressions, clicks) in list(self.traffic.items())[start : start + limit]
        ]
        return {"rows": rows} if rows else {}
