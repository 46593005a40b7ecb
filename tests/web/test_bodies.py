import gzip
import random

import pytest

from sitemap_images.records import zstd
from sitemap_images.web.client import decode
from sitemap_images.web.messages import FetchError

each_encoding = pytest.mark.parametrize(("name", "pack"), [("gzip", gzip.compress), ("zstd", zstd.compress)])


@each_encoding
def test_every_member_is_read(name, pack):
    chance = random.Random(3)
    for _ in range(40):
        pieces = [chance.randbytes(chance.choice([0, 9, 32_745, 70_000])) for _ in range(chance.randint(1, 5))]
        padding = chance.choice([b"", b"\n", bytes(9)])
        assert decode(b"".join(map(pack, pieces)) + padding, name, 10**6, whole=True) == b"".join(pieces)


@each_encoding
def test_a_later_member_that_is_cut_short_fails(name, pack):
    with pytest.raises(FetchError, match="cut short"):
        decode(pack(b"<p>head") + pack(b"<p>and the rest")[:-3], name, 1000, whole=True)


@each_encoding
def test_the_limit_holds_across_members(name, pack):
    assert len(decode(pack(bytes(600)) * 1000, name, 1000, whole=True)) == 1001
