"""Which controls only reveal, and which pages seem to hide pictures behind one."""

import pytest

from sitemap_images.read.document import Document
from sitemap_images.read.html.controls import Control, Kind, hides_pictures, kind_of

LOAD_MORE = """Load more|LOAD MORE…|+ Show 24 more|View more products|More photos|Older posts|See all (120)|More
Mehr laden|Weitere Artikel anzeigen|Mehr anzeigen|Voir plus|Afficher plus de résultats|Charger la suite|Cargar más
Ver más productos|Carregar mais|Carica altri|Mostra di più|Meer laden|Toon meer|Pokaż więcej|Načíst další|Visa fler
Load next 20|Vis mere|Näytä lisää|Daha fazla göster|Muat lebih banyak|Xem thêm|Показать ещё|Загрузить еще 12
Показати більше|加载更多|もっと見る|さらに表示|더 보기|عرض المزيد|טען עוד|और देखें|โหลดเพิ่มเติม"""
LEFT_ALONE = """Add one more to cart|Buy more|Order more photos|Delete all|Remove all items|Get more credits|Learn more
Read more|Mehr erfahren|En savoir plus|Load more comments|Show more filters|Show less|Accept all|Download all photos
Subscribe to see more|Sign in to view more|Alle in den Warenkorb|Tout supprimer|Añadir más productos|Next|Continue
Добавить ещё товар|加入购物车查看更多|Send|Like"""


@pytest.mark.parametrize("text", LOAD_MORE.replace("\n", "|").split("|"))
def test_load_more_in_many_words(text):
    assert kind_of(Control(text=text)) is kind_of(Control(title=text)) is Kind.MORE


@pytest.mark.parametrize("text", LEFT_ALONE.replace("\n", "|").split("|"))
def test_other_words_are_left_alone(text):
    assert kind_of(Control(text=text)) is None


@pytest.mark.parametrize(
    ("control", "kind"),
    [
        pytest.param(Control(text="Gehiago", marks="js-loadMore"), Kind.MORE, id="by-class"),
        pytest.param(Control(text="Delete", marks="load-more"), None, id="words-overrule-a-class"),
        pytest.param(Control(text="Show more", marks="add-to-cart"), None, id="a-class-overrules-words"),
        pytest.param(Control(text="More", in_menu=True), None, id="menu"),
        pytest.param(Control(text="Back", marks="role=tab"), Kind.TAB, id="tab"),
        pytest.param(Control(text="Reviews", marks="nav-link data-bs-toggle=tab"), Kind.TAB, id="bootstrap-tab"),
        pytest.param(Control(text="Buy now", marks="role=tab"), None, id="tab-that-acts"),
        pytest.param(Control(text="Text", marks="tab-pane"), None, id="panel"),
        pytest.param(Control(text=">", title="Next slide"), Kind.NEXT, id="next-slide"),
        pytest.param(Control(marks="swiper-button-next"), Kind.NEXT, id="swiper"),
        pytest.param(Control(text="›", around="product-gallery"), Kind.NEXT, id="arrow"),
        pytest.param(Control(text="Weiter", around="pagination", in_menu=True), Kind.NEXT, id="pager"),
        pytest.param(Control(title="See next items"), Kind.NEXT, id="next-items"),
        pytest.param(Control(title="Previous slide", around="carousel"), None, id="previous"),
        pytest.param(Control(text="Next", around="checkout-steps", by_picture=True), None, id="wizard"),
        pytest.param(Control(title="Go to slide 3", around="splide"), Kind.TAB, id="dot"),
        pytest.param(Control(text="Book cover", marks="role=tab"), Kind.TAB, id="tab-with-a-verb"),
        pytest.param(Control(text="Next", by_picture=True), Kind.NEXT, id="next-to-a-picture"),
        pytest.param(Control(text="3", around="pagination"), Kind.TAB, id="sheet"),
        pytest.param(Control(row="dots", around="carousel"), Kind.TAB, id="row-of-dots"),
        pytest.param(Control(marks="thumb", around="gallery"), Kind.TAB, id="thumbnail"),
        pytest.param(Control(marks="thumbs-up", around="review"), None, id="thumbs-up"),
        pytest.param(Control(text="View gallery"), Kind.TAB, id="album"),
        pytest.param(Control(text="Rooms", folded=True), Kind.FOLD, id="accordion"),
        pytest.param(Control(text="Agree", selector=0), Kind.NAMED, id="named"),
    ],
)
def test_kinds(control, kind):
    assert kind_of(control) is kind


@pytest.mark.parametrize(
    ("html", "hides"),
    [
        pytest.param("<button><b>Load</b> more</button>", True, id="button"),
        pytest.param("<a href=#>Voir plus</a>", True, id="link-to-nowhere"),
        pytest.param("<div class=load-more>Gehiago</div><script src=a.js></script>", True, id="marked"),
        pytest.param("<span onclick=go()>Show more</span>", True, id="handler"),
        pytest.param("<form><button type=button>Load more</button></form>", True, id="plain-button-in-a-form"),
        pytest.param("<form><button>Load more</button></form>", False, id="submit"),
        pytest.param("<a class=load-more href=/page/2>Load more</a>", False, id="link"),
        pytest.param("<button>Load more</button><a rel=next href=/2>2</a>", False, id="also-paginated"),
        pytest.param("<nav><button>Show more</button></nav>", False, id="menu"),
        pytest.param("<div onclick=go()>A Free Product - All</div>", False, id="a-name"),
        pytest.param("<button data-filter=*>All projects</button>", False, id="a-filter"),
        pytest.param("<ul class=filters><li><a href=#>Show all</a></li></ul>", False, id="a-row-of-filters"),
        pytest.param("<button aria-expanded=false>Show more</button>", False, id="folded-text"),
        pytest.param(5 * "<div>" + "<button>Load more</button>", False, id="far-from-pictures"),
    ],
)
def test_pages_that_hide_pictures(html, hides):
    assert hides_pictures(Document(f"<main><img src=a.jpg>{html}</main>")) is hides


def test_a_page_with_what_click_names_hides_pictures():
    document = Document("<i class=swatch></i>")
    assert hides_pictures(document, ("#agree", ".swatch"))
    assert not hides_pictures(document, ("#agree", "i:user-valid"))
