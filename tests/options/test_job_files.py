import json

import pytest

from sitemap_images import UsageError
from sitemap_images.options import job_files


@pytest.fixture
def job_file(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "etc" / "jobs.toml").parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def test_one_sites_failure_does_not_stop_the_others(site, cdn, shop, command, job_file, tmp_path):
    shop(2)
    path = job_file(f'[[job]]\nsite = "{cdn.url()}"\n[[job]]\nsite = "{site.url()}"\nout = "maps"')
    done = command("run", path, "--json")
    assert done.returncode == 1
    assert [(job["ok"], job["pages"]) for job in json.loads(done.stdout)["jobs"]] == [(False, 0), (True, 2)]
    assert "HTTP 404" in done.stderr
    assert (tmp_path / "etc/maps/sitemap-images.xml").is_file()


def test_quiet_prints_nothing_on_a_good_night(site, shop, command, job_file):
    shop(300)
    done = command("run", job_file(f'site = "{site.url()}"\nworkers = 1'), "--quiet")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_defaults_and_secrets_in_a_file_as_people_save_it(job_file, monkeypatch, encoding):
    monkeypatch.setenv("LOGIN", "me:pw")
    text = """\nRate = 2\n\n[defaults]\nall-pages = true\n[[job]]\nsite = " Shop.test "\nauth = "${LOGIN}"
    after = "echo ${X}"\n[[job]]\nsite = "blog.test"\ncommand = "audit"\nrate = 5\nexclude = "^/é"\n"""
    shop, blog = job_files.load(job_file(text.replace("\n", "\r\n"), encoding)).jobs
    assert (shop.site, shop.rate, shop.all_pages, shop.auth, shop.after) == (
        "https://shop.test/",
        2,
        True,
        "me:pw",
        "echo ${X}",
    )
    assert (blog.command, blog.rate, blog.exclude[0].pattern) == ("audit", 5, "^/é")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[job]]\nsite = "a.test"\nconcurency = 2', "job 1: Unknown option 'concurency'. Did you mean 'concurrency'"),
        ('site = "a.test"\nmax-pages = "many"', "--max-pages: takes a whole number"),
        ('site = "a.test"\nauth = "${NOT_SET_ANYWHERE}"', "NOT_SET_ANYWHERE is not set"),
        ('[[job]]\nsite = "a.test"\nlive = true', "it belongs to validate"),
        ('out = "x"\n[[job]]\nsite = "a.test"\n[[job]]\nsite = "b.test"', "same out"),
        ("site = a.test", "not valid TOML.*line 1"),
        ("", "Name a site"),
    ],
)
def test_faults(job_file, text, message):
    with pytest.raises(UsageError, match=message):
        job_files.load(job_file(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_a_file_that_is_not_utf_8_is_refused(job_file, encoding):
    with pytest.raises(UsageError, match=r"line . is not UTF-8"):
        job_files.load(job_file('site = "a.test"\nexclude = "^/privé/"', encoding))


JOBS = """out = "www"
[[job]]
name = "Shop"
site = "https://a.test/shop/"
[[job]]
name = "blog.xml"
site = "https://a.test/blog/"
[[job]]
site = "b.test"
command = "audit"
out = "report"
"""


@pytest.mark.parametrize(
    ("only", "picked"),
    [
        (["shop"], ["Shop"]),
        (["blog"], ["blog.xml"]),
        (["a.test"], ["Shop", "blog.xml"]),
        (["https://b.test", "Shop"], ["Shop", "https://b.test/"]),
    ],
)
def test_only(job_file, only, picked):
    jobs = job_files.load(job_file(JOBS)).named
    assert [job.name for _, job in jobs[:2]] == ["sitemap-images.xml", "blog.xml"]
    assert [name for name, _ in job_files.load(job_file(JOBS), only).named] == picked
    with pytest.raises(UsageError, match=r"The jobs are Shop, blog\.xml"):
        job_files.load(job_file(JOBS), ["shpo"])


@pytest.mark.parametrize("other", ['site = "b.test"\nauth = "${UNSET}"', 'site = "${UNSET}"\nout = "${UNSET}"'])
def test_only_needs_no_other_jobs_variables(job_file, other):
    path = job_file(f'[[job]]\nsite = "a.test"\n[[job]]\nname = "b"\n{other}')
    assert [job.site for job in job_files.load(path, ["a.test"]).jobs] == ["https://a.test/"]
    for only in (["b"], []):
        with pytest.raises(UsageError, match="job 2: the environment variable UNSET is not set"):
            job_files.load(path, only)
