from sitemap_images import records
from sitemap_images.model.facts import Facts
from sitemap_images.store import database
from sitemap_images.store.state import Dictionary


def test_records_shrink_and_open_again_whether_packed_before_or_after_it_was_made(tmp_path):
    menu = [f"https://example.com/{records.fingerprint(str(number))}" for number in range(40)]
    facts = [Facts(links=[*menu, f"https://example.com/{number}"]) for number in range(120)]
    with database.connect(tmp_path / "state.db") as db, db:
        packed = list(map(Dictionary(db).packed, map(records.pack, facts)))
    assert len(packed[-1]) * 4 < len(packed[0])
    with database.connect(tmp_path / "state.db") as db:
        dictionary = Dictionary(db)
        loaded = list(map(dictionary.loaded, packed))
        assert list(map(records.facts, loaded)) == facts
        assert list(map(dictionary.packed, loaded)) == packed
