import pytest

from sitemap_images.web.robots import GOOGLEBOT, GOOGLEBOT_IMAGE, MAX_BYTES, US, Robots


@pytest.mark.parametrize(
    ("text", "agent", "allowed"),
    [
        pytest.param("User-agent: sitemap\nDisallow: /", US, True, id="no-prefix-match"),
        pytest.param("User-agent: Googlebot/1.2\nDisallow: /", GOOGLEBOT, False, id="version"),
        pytest.param("User-agent: googlebot\nDisallow: /", GOOGLEBOT_IMAGE, False, id="falls-back"),
        pytest.param("User-agent: googlebot-image\nDisallow: /", GOOGLEBOT, True, id="not-forward"),
        pytest.param("User-agent: *\nDisallow: /\nUser-agent: sitemap-images\nDisallow:", US, True, id="own-group"),
        pytest.param("User-agent: *\nAllow: /x\n\nUser-agent: *\nDisallow: /a", US, False, id="groups-merge"),
        pytest.param("\ufeffUSER-AGENT : *\r\n\r\ndisallow:/a # b\r", US, False, id="as-people-save-it"),
        pytest.param("User-agent: *\n" + "#" * MAX_BYTES + "\nDisallow: /", US, True, id="first-500-KiB"),
    ],
)
def test_groups(text, agent, allowed):
    assert Robots(text.encode()).allows("https://shop.test/a", agent) is allowed


def test_crawl_delay_is_our_groups():
    assert Robots(b"User-agent: a\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 0.5\nDisallow: /x").delay == 0.5
    assert Robots(b"User-agent: *\nDisallow: /x\nUser-agent: a\nCrawl-delay: 9").delay == 0
