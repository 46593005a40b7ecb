import pytest

from sitemap_images.rules import actions
from sitemap_images.rules.actions import Act

ACTIONS = """
/?add-to-cart=10  /shop/?orderby=price&add_to_wishlist=3  /cart/?remove_item=ab12  /post?_wpnonce=1a2b3c4d5e
/cart/add?id=1  /cart/add.js  /cart/change?line=1&quantity=0  /cart/clear  /basket/add/12/  /AddToCart.aspx?p=1
/checkout/cart/add/uenc/aHR0/product/7/  /wishlist/index/add/product/7/  /catalog/product_compare/add/product/7/
/index.php?route=checkout/cart/add&product_id=4  /index.php?controller=cart&add=1&id_product=3  /?wc-ajax=add_to_cart
/?action=yith-woocompare-add-product&_wpnonce=12ab  /shop?edd_action=add_to_cart  /basket.php?action=add&item=3
/add2cart/5  /posts/3/delete  /comment/delete/3  /delete.php?id=3  /remove?item=3  /account/delete  /list?delete=4
/photos/12/like  /vote.php?id=3  /unsubscribe  /flag/12?token=Zx81kQp0aLm3Vb7Ty2Rw  /doku.php?id=a&sectok=9f
/logout  /users/sign_out  /my-account/customer-logout/  /wp-login.php?action=logout  /?logout  /Account/LogOff
/wiki/Special:UserLogout  /index.php?title=Special:UserLogout  /logout.html  /docs/logout  /blog/2020/05/9/77/delete
/in-den-warenkorb/5  /warenkorb/hinzuf%C3%BCgen/5  /abmelden  /panier/ajouter/5  /ajouter-au-panier?p=1
/d%C3%A9connexion  /carrito/agregar/5  /anadir-al-carrito/5  /aggiungi-al-carrello/5  /winkelwagen/toevoegen/5
/dodaj-do-koszyka/5  /buy-now/5  /order/5/cancel  /post.php?post=1&action=trash  /shop?wishlist=5  /se-deconnecter
/?action=x&security=1a2b3c4d5e  /basket?add=SKU-12  /checkout/line-item/add  /index.php?cl=basket&fnc=tobasket&aid=3
/delete-photo/12  /photo?action=delete_photo&id=3  /?remove_coupon=x  /?undo_item=ab  /p?_xfToken=12,ab  /shop/?buy=12
/?action=BUY&id=3  /?action=ADD_TO_COMPARE_LIST&id=3  /cart/12/increase  /?wlfmc_add_to_wishlist=3  /addfav.php?id=3
/lagg-i-varukorg/3  /pridat-do-kosiku/3  /products/shirt/delete  /blog/12/delete  /product/remove?id=3  /p?ajaxNonce=1
/products/add-to-cart  /photos/2024/like  /follow/ann?token=Zx81kQp0aLm3Vb7Ty2Rw
"""
PAGES = """
/  /how-to-remove-stains/  /catalog-off-road/  /blog/add-to-cart-button-design/  /how-to-log-out/  /address/12  /cart/
/wishlist  /bags/add-ons/  /compare/12  /tag/remove/  /docs/api/delete/  /reference/remove.html  /wiki/Delete  /add
/2020/05/vote/  /vote/2024/  /search?q=delete  /?s=logout  /films?genre=action  /w?action=history  /delhi/3  /likes/3
/makeup/remover-pads  /removed-scenes  /blogout  /dialog-office  /news/update/3  /change/
/albums/3/follow-me  /buy-now/  /buy/12  /?compare=a-b  /makeup/remover/  /coin?token=0x1234567890abcdef12
/game?token=red  /annonce?id=3  /?annonce=3  /list?follow=  /movie/12  /bag/12  /products/12/  /a/2/all  /del-mar/12
/blog/delete/  /blog/delete/page/2/  /products/add  /product/remove/  /products/clear-bag  /blog/wishlist-update  /add-2
/vote-2024/  /election/2024/vote  /gallery/12?token=Zx81kQp0aLm3Vb7Ty2Rw  /like-a-bag  /?renonce=1  /?s=add-to-cart
"""
# Only a word speaks against these.
WORDS = """
/services/tattoo/remove  /cleaning/trash-bag  /collections/stadium/products/clear-bag  /waste/trash-cart  /logout
/resor/2023/del/2  /hair/remove/2  /unsubscribe
"""
ROUTES = """
/cart/add  /cart/clear  /basket/add/12/  /AddToCart.aspx?p=1  /wishlist/index/add/product/7/  /posts/3/delete
/photos/12/like  /delete.php?id=3  /in-den-warenkorb/5  /ajouter-au-panier?p=1  /unsubscribe/8f3a9c1d7e5b2f40a1
"""


def act(path, has_credentials=False):
    return actions.of("https://delete.test" + path, has_credentials=has_credentials)


@pytest.mark.parametrize("path", ACTIONS.split() + WORDS.split() + ROUTES.split())
def test_with_credentials_a_word_is_enough(path):
    assert act(path, has_credentials=True)


@pytest.mark.parametrize("path", PAGES.split())
def test_pages(path):
    assert not act(path, has_credentials=True)


@pytest.mark.parametrize("path", [*WORDS.split(), "/resor/2023/del-2/", "/blog/2020/05/vote/"])
def test_without_credentials_a_word_is_not(path):
    assert not act(path)


@pytest.mark.parametrize("path", ROUTES.split())
def test_a_route_acts_until_the_owner_says_otherwise(path):
    assert act(path) is Act.BY_WORDS


@pytest.mark.parametrize("path", ["/?add-to-cart=10", "/p?_wpnonce=1a2b3c", "/basket.php?action=add&item=3"])
def test_a_command_or_a_nonce_is_sure(path):
    assert act(path) is Act.SURELY


def test_with_credentials_so_is_a_logout():
    assert act("/logout", has_credentials=True) is Act.SURELY
