"""python tests/benchmark/wordpress_reports.py FOLDER

Edits a post, blocks a folder and deletes a post between two runs on a real WordPress, and checks that --dry-run,
changes, explain and status each tell exactly that. FOLDER/site is a WordPress of its own for this purpose, served on
loopback, with some posts that have pictures. `php` must be on PATH. The site is put back afterwards.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(sys.argv[1], "site").resolve()
BLOCKED, NEW = "/wp-content/uploads/scans/", "/wp-content/uploads/heron.jpg"


def php(code):
    start = f"require '{ROOT}/wp-load.php'; wp_set_current_user(1); kses_remove_filters();"
    return json.loads(subprocess.run(["php", "-r", start + code], capture_output=True, check=True).stdout or "null")


def set_content(post, html):
    content = json.dumps(html).encode().hex()
    php(f"wp_update_post(wp_slash(['ID' => {post['id']}, 'post_content' => json_decode(hex2bin('{content}'))]));")


def check(what, found, expected):
    print("ok  " if found == expected else "FAIL", what)
    if found != expected:
        print(f"     found    {found}\n     expected {expected}")
    return found == expected


def main(state, home, edited, blocked, deleted):
    def ask(command, target=home, *options):
        line = [sys.executable, "-m", "sitemap_images", command, target, "--out", ROOT, "--state", state, *options]
        return json.loads(subprocess.run([*line, "--json"], capture_output=True).stdout)

    def crawl(*options):
        return ask("crawl", home, "--image-host", "127.0.0.1", *options)

    def told(changes):
        lists = ("pages_added", "pages_removed", "pictures_added", "pictures_removed")
        return {name: {each["url"]: each["reason"] for each in changes[name]} for name in lists}

    scan, robots = f"{home}{BLOCKED}scan.jpg", f"Sitemap: {home}/sitemap-images.xml\n"
    set_content(blocked, f'{blocked["content"]}<img src="{scan}">')
    (ROOT / "robots.txt").write_text(robots)
    first = crawl()
    own = [url for each in ask("explain", deleted["url"])["pictures"] for url in each["listed"]]
    assert own

    set_content(edited, f'{edited["content"]}<img src="{home}{NEW}">')
    (ROOT / "robots.txt").write_text(f"User-agent: *\nDisallow: {BLOCKED}\n{robots}")
    php(f"wp_trash_post({deleted['id']});")
    expected = {
        "pages_added": {},
        "pages_removed": {deleted["url"]: "gone"},
        "pictures_added": {home + NEW: None},
        "pictures_removed": {scan: "googlebot"} | dict.fromkeys(own, "gone"),
    }
    before = (ROOT / "sitemap-images.xml").read_bytes()
    results = [check("--dry-run", told(crawl("--dry-run")["changes"]), expected)]
    results.append(check("--dry-run publishes nothing", (ROOT / "sitemap-images.xml").read_bytes() == before, True))
    crawl()
    results.append(check("changes", told(ask("changes")), expected))
    uses = [(each["page"], each["reason"]) for each in ask("explain", home + NEW)["uses"]]
    results.append(check("explain the new picture", uses, [(edited["url"], None)]))
    results.append(check("explain the blocked picture", ask("explain", scan)["reason"], "googlebot"))
    results.append(check("explain the deleted post", ask("explain", deleted["url"])["reason"], "gone"))
    status = ask("status")
    found = status["exit_code"], status["jobs"][0]["pages"], status["jobs"][0]["pictures"]
    results.append(check("status", found, (0, first["pages"] - 1, first["pictures"] - len(own))))
    return all(results)


if __name__ == "__main__":
    describe = "fn($p) => ['id' => $p->ID, 'url' => get_permalink($p), 'content' => $p->post_content]"
    home, posts = php(f"echo json_encode([home_url(), array_map({describe}, get_posts(['numberposts' => 3]))]);")
    picture = next((ROOT / "wp-content" / "uploads").rglob("*.jpg"))
    (ROOT / BLOCKED[1:]).mkdir()
    for copy in (f"{BLOCKED}scan.jpg", NEW):
        shutil.copy(max(picture.parent.glob("*.jpg"), key=lambda each: each.stat().st_size), ROOT / copy[1:])
    try:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(not main(Path(folder, "state.db"), home, *posts))
    finally:
        php(f"wp_untrash_post({posts[2]['id']}); wp_publish_post({posts[2]['id']});")
        for post in posts[:2]:
            set_content(post, post["content"])
        shutil.rmtree(ROOT / BLOCKED[1:])
        for name in (NEW[1:], "robots.txt", "sitemap-images.xml"):
            (ROOT / name).unlink(missing_ok=True)
