import asyncio
import socket
import threading
from contextlib import closing

import dask
import distributed
import psutil
import pytest
import trustme

from clusters import Cluster
from servers import Answer
from sitemap_images import Failed
from sitemap_images.read.document import Unreadable
from sitemap_images.read.page import Reading
from sitemap_images.site import Site
from sitemap_images.workers.readers import Readers

PAGES = 8
SHELL = """<body><script>fetch("/data" + location.pathname).then(got => got.text())
.then(html => document.body.innerHTML = html)</script>"""


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    """With two workers."""
    shared.add_workers(2 - len(shared.client.nthreads()))
    return shared


def albums(site, *, rendered):
    for number in range(PAGES):
        html = f'<img src="/{number}.jpg">' + "".join(f'<a href="/{each}">go</a>' for each in range(PAGES))
        site.page(f"/{number}", SHELL if rendered else html)
        site.page(f"/data/{number}", html)


@pytest.fixture
def sitemap(crawl, tmp_path_factory):
    """The bytes that a first crawl writes."""

    def sitemap(**options):
        folder = tmp_path_factory.mktemp("run")
        crawled = crawl("/0", out=folder / "out", state=folder / "state.db", concurrency=4, **options)
        assert crawled.listed == {f"/{number}": [f"/{number}.jpg"] for number in range(PAGES)}
        return (folder / "out" / "sitemap-images.xml").read_bytes()

    return sitemap


@pytest.mark.parametrize("rendered", [False, True], ids=["plain", "rendered"])
def test_the_bytes_are_those_of_a_local_run_even_if_a_worker_is_killed(site, cluster, sitemap, rendered):
    albums(site, rendered=rendered)
    local, before = sitemap(), cluster.tasks_done()
    assert sitemap(cluster=cluster.address) == local
    assert [done > before[worker] for worker, done in cluster.tasks_done().items()] == [True, True]

    path = "/data/4" if rendered else "/4"
    answer, first, killed = site.routes[path], threading.Lock(), []

    def kill_a_worker(asked):
        """If it is a worker that asks, that one: it is in the middle of a page."""
        if first.acquire(blocking=False):
            living = [worker for worker in cluster.workers if worker.poll() is None]
            killed.append(max(living, key=lambda worker: asked.client_address in addresses(worker)))
            cluster.kill(killed[0])
        return answer

    site.routes[path] = kill_a_worker
    assert sitemap(cluster=cluster.address) == local
    assert killed[0].wait() != 0


def addresses(process):
    return [tuple(connection.laddr) for connection in psutil.Process(process.pid).net_connections()]


def test_a_worker_of_another_version_is_refused(site, shared, crawl, tmp_path):
    (metadata := tmp_path / "sitemap_images-0.0.1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: sitemap-images\nVersion: 0.0.1\n")
    [worker] = shared.add_workers(1, PYTHONPATH=str(tmp_path))
    try:
        with pytest.raises(Failed, match=r"worker tcp://\S+ has sitemap-images 0\.0\.1 .* Install the same version"):
            crawl(cluster=shared.address)
    finally:
        shared.kill(worker)
    assert site.paths == []


@pytest.mark.parametrize("listening", [False, True], ids=["closed", "silent"])
def test_an_unreachable_cluster_is_named(crawl, monkeypatch, listening):
    monkeypatch.setattr("sitemap_images.workers.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        with pytest.raises(Failed, match=f"No Dask scheduler answers at {address}"):
            crawl(cluster=address)


def test_tls_and_the_loss_of_the_scheduler(site, sitemap, tmp_path, monkeypatch):
    authority, ca, pem = trustme.CA(), str(tmp_path / "ca.pem"), str(tmp_path / "node.pem")
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    options = ["--protocol", "tls", "--tls-ca-file", ca, "--tls-cert", pem]
    albums(site, rendered=False)
    with (
        dask.config.set({"distributed.comm.tls.ca-file": ca, "distributed.comm.tls.client.cert": pem}),
        Cluster(tmp_path, *options, security=distributed.Security()) as cluster,
    ):
        cluster.add_workers(1)
        assert cluster.address.startswith("tls://")
        assert sitemap(cluster=cluster.address) == sitemap()
        with dask.config.set({"distributed.comm.tls.client.cert": None}), monkeypatch.context() as patch:
            patch.setattr("sitemap_images.workers.cluster.CONNECT_SECONDS", 0.3)
            with pytest.raises(Failed, match="TLS"):
                sitemap(cluster=cluster.address)

        cluster.client.close()
        site.routes["/4"] = lambda asked: cluster.scheduler.kill() or Answer("<p>")
        with pytest.raises(Failed, match="lost its scheduler"):
            sitemap(cluster=cluster.address)


def test_an_extractor_travels_to_the_workers_and_is_stopped_there(site, cluster, crawl, extractor, monkeypatch):
    site.page("/a", "<p>a")
    for image in ("a.jpg", "a-new.jpg"):
        assert crawl("/a", cluster=cluster.address, extractor="my_photos:find").listed == {"/a": [f"/{image}"]}
        extractor.write_text(extractor.read_text().replace("{name}.jpg", "{name}-new.jpg"))

    async def read_for_ever():
        with closing(Readers(None, cluster.address, 1)) as readers:
            await readers.read(Reading(Site(site.url()), site.url("/xpath"), b"<p>", extractor="my_photos:find"))

    monkeypatch.setattr("sitemap_images.workers.readers.SECONDS", 2)
    with pytest.raises(Unreadable, match="takes over 2 s"):
        asyncio.run(read_for_ever())
    for worker in cluster.workers:
        if worker.poll() is None:
            assert all(each.cpu_percent(0.1) < 5 for each in psutil.Process(worker.pid).children())
