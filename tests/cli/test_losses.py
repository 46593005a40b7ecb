"""What cron, `changes` and `status` say when something was lost, or nothing ran."""

import pytest

from servers import Answer

NOINDEX = '<meta name="robots" content="noindex">'


@pytest.fixture
def night(site, ask, out, clock):
    def run(*options, days=1):
        clock(days)
        return ask("crawl", site.url(), "--out", out, "--quiet", *options)

    return run


def test_a_loss_is_told_under_quiet_and_is_found_days_later(site, shop, night, ask):
    shop(72)
    night()
    for number in range(12):
        site.page(f"/p{number}", f'{NOINDEX}<img src="/p{number}.jpg">')
    tuesday = night()
    assert (tuesday.exit_code, "12 of 72 pictures left the sitemap: 12 noindex" in tuesday.stderr) == (0, True)
    assert night().output == night().output == ""
    assert "--since 7d` names them" in tuesday.stderr
    last = ask("changes", site.url()).stdout
    assert ("No page and no picture" in last, "add --since 7d" in last) == (True, True)
    told = ask("changes", site.url(), "--since", "7d").stdout
    assert ("its page: noindex" in told, told.count("none added or removed")) == (True, 1)
    assert "the whole page is left out" in ask("explain", site.url("/p0.jpg")).stdout
    week = ask("changes", site.url(), "--since", "7d", "--json").data["publishes"]
    assert [len(each["pictures_removed"]) for each in week] == [0, 0, 12, 0]
    assert len(ask("changes", site.url(), "--since", "36h", "--json").data["publishes"]) == 2
    night(days=91)
    assert len(ask("changes", site.url(), "--since", "2001-02-03", "--json").data["publishes"]) == 1


def test_a_few_pictures_go_in_silence_but_not_one_that_we_judged(site, shop, night, ask):
    shop(30)
    site.page("/p1", '<img src="/p1.jpg"><img src="/other.jpg">')
    night()
    site.page("/p0", status=404)
    assert night().output == ""
    site.page("/p1", '<img src="/p1.jpg" width="30" height="30"><img src="/other.jpg">')
    assert "now left out by our judgement: 1 picture (1 icon or pixel)" in night().stderr
    assert "the image: icon or pixel" in ask("changes", site.url()).stdout
    assert "--keep overrules" in ask("explain", site.url("/p1.jpg")).stdout


def test_a_wrong_since_is_named(site, ask):
    assert "such as 7d" in ask("changes", site.url(), "--since", "3/4/2026").stderr


@pytest.mark.parametrize(
    ("gap", "silence", "code"), [(1, 2.9, 0), (1, 3.1, 3), (0.1, 1.9, 0), (0.1, 2.1, 3), (7, 20, 0)]
)
def test_status_knows_a_job_that_is_overdue(site, shop, live, night, ask, clock, gap, silence, code):
    shop(2)
    for days in (0, 0, gap, gap):
        night(days=days)
    clock(silence)
    assert ask("status", site.url()).exit_code == code


def test_status_says_that_the_site_is_down(site, shop, live, night, ask):
    shop(2)
    night()
    site.routes = dict.fromkeys(site.routes, Answer(status=503))
    assert ask("status", site.url(), "--json").data["jobs"][0]["problems"] == [
        f"The site is down: {site.url()} answers HTTP 503."
    ]


def test_a_trial_leaves_no_job_failing_but_a_changed_job_does(site, shop, live, night, ask, tmp_path):
    shop(40)
    night()
    assert ask("crawl", site.url(), "--out", tmp_path / "trial", "--max-pages", 3).exit_code == 0
    assert night("--max-pages", 3, days=0).exit_code == 1
    assert ask("status", site.url()).exit_code == 0
    night("--max-pages", 3)
    assert ask("status", site.url()).exit_code == 3


def test_a_job_file_takes_force_and_shows_its_changes(site, shop, command, tmp_path):
    (path := tmp_path / "jobs.toml").write_text(
        f'[[job]]\nname = "shop"\nsite = "{site.url()}"\n[[job]]\nsite = "other.test"\nauth = "${{UNSET}}"'
    )
    shop(40)
    command("run", path, "--only", "shop")
    shop(5)
    assert [command("run", path, "--only", "shop", *more).returncode for more in ([], ["--force"])] == [1, 0]
    assert "Pictures removed: 35" in command("changes", path, "--only", "shop", "--since", "1d").stdout
    assert "Not published yet" in command("changes", path).stdout
