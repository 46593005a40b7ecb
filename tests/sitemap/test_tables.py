"""A table of pages reads as the list of its URLs."""

import pytest

from sitemap_images.sitemap.unpack import BadSitemap, as_list

A, B = "https://example.com/a", "https://example.com/w_9,h_6/b"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(f"{A}\n{B}\n", id="list"),
        pytest.param(f"# Spring, summer\n{A}\n\n {B} ", id="comment"),
        pytest.param(f'URL\n{A}\n"{B}"', id="one-column"),
        pytest.param(f'URL,Last crawled\n{A},2026-04-07\n"{B}",2026-04-08\n', id="search-console"),
        pytest.param(f'"Internal - HTML"\r\n"Address","Code"\r\n"{A}","200"\r\n"{B}","200"\r\n', id="title-row"),
        pytest.param(f'Address,Canonical,Title\n{A},{A}/,"Two\nlines"\n"{B}",,', id="named-column"),
        pytest.param(f"Titel;Adresse;Klicks\r\nTag 1;{A};1,5\r\n;;\r\nTag 2;{B};2\r\n", id="german-excel"),
        pytest.param(f"Seite;Klicks, gesamt\n{A};1,5\n{B};2,5", id="commas-in-cells"),
        pytest.param(f"{A}\t1\n{B}\t2", id="tabs-without-heading"),
        pytest.param(f'"{A}","1"\n"{B}","2"', id="quotes-without-heading"),
        pytest.param(f"1;{A}\n2;{B}", id="second-column-without-heading"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_column_of_urls(text, encoding):
    assert as_list(text.encode(encoding)).decode().split() == [A, B]


def test_other_columns_may_be_in_any_code_page():
    assert as_list(f"Titel;Seite\nGrüße;{A}".encode("cp1252")) == A.encode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Old,New\n{A},{A}/", "Several columns hold URLs: Old, New"),
        (f"{A},2026-04-07\n{A}/,2026-04-08", "Every line holds a “,”"),
        ("Page,Clicks\n/a,1", "full URLs"),
        ("PK\3\4", "Save its table of pages as CSV"),
    ],
)
def test_what_is_ambiguous_is_named(text, cause):
    with pytest.raises(BadSitemap, match=cause):
        as_list(text.encode())
