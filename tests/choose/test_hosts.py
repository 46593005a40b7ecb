from sitemap_images.choose.samples import Hosts


def test_a_hosts_sample_is_spread_over_its_distinct_images():
    hosts = Hosts()
    for page in range(50):
        hosts.add(["https://a.test/logo.png", f"https://b.test/{page}a.jpg", f"https://b.test/{page}b.jpg"])
    assert hosts.counts == {"https://a.test": 1, "https://b.test": 100}
    assert hosts.sample("https://b.test")[:3] == [f"https://b.test/{page}b.jpg" for page in (31, 15, 7)]
