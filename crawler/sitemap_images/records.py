"""A page's facts as one record: MessagePack, which is compressed once it is stored."""

import sys

from msgspec import Struct, field, msgpack
from xxhash import xxh3_64_intdigest

from sitemap_images.model.facts import Facts, Outline, Proof

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["Stored", "facts", "fingerprint", "outline", "pack", "proofs", "unpack", "zstd"]


class _Proofs(Struct, gc=False):
    proofs: list[Proof] = []


class _Unlinked(Facts, gc=False):
    links: list[str] = field(default_factory=list, name="skipped")


_as_unlinked = msgpack.Decoder(_Unlinked).decode
_as_proofs = msgpack.Decoder(_Proofs).decode
_encode = msgpack.Encoder().encode
_as_facts = msgpack.Decoder(Facts).decode
_as_outline = msgpack.Decoder(Outline).decode


class Stored(bytes):
    """A record from the state, compressed with that state's dictionary if it has one."""

    dictionary: zstd.ZstdDict | None


def unpack(record: bytes) -> bytes:
    return zstd.decompress(record, record.dictionary) if isinstance(record, Stored) else record


def pack(facts: Facts) -> bytes:
    return _encode(facts)


def facts(record: bytes, *, links: bool = True) -> Facts:
    """Without its `links`, which are most of it, it is read in half the time."""
    return (_as_facts if links else _as_unlinked)(unpack(record))


def outline(record: bytes) -> Outline:
    """Cheaper than `facts`, as it skips the pictures."""
    return _as_outline(unpack(record))


def proofs(record: bytes) -> list[Proof]:
    return _as_proofs(unpack(record)).proofs


def fingerprint(content: str | bytes) -> int:
    """The same in every process and run, and small enough for SQLite."""
    return xxh3_64_intdigest(content.encode() if isinstance(content, str) else content) >> 1
