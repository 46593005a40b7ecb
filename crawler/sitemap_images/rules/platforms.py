"""How sizes are spelled: in words, and by each platform."""

from typing import NamedTuple

from sitemap_images import urls

PLAIN = 1_500  # the size that has no name, beside sizes that have
FULL = 10_000

_WORDS = {
    40: "tiny micro lqip low lowres lo icon",
    100: "thumb thumbs thumbnail thumbnails tn mini preview xs xsmall",
    200: "small sm mobile phone square",
    500: "medium med md mid tablet normal regular standard",
    1_600: "large lrg lg big desktop wide thickbox",
    2_000: "xl xxl xlarge huge high retina",
    2_560: "scaled rotated",  # WordPress's largest
    FULL: "full fullsize fullxfull zoom zoomed orig original originals hires hi highres master super max raw",
}
WIDTHS = {word: width for width, words in _WORDS.items() for word in words.split()}


class SizeRule(NamedTuple):
    """`pattern` matches the part of a URL that says the size, or captures as `source` the URL that it wraps.

    Where the match holds more than the size, it captures that as `size`.
    """

    platform: str
    signs: str  # every URL of the platform holds one of these words, which are quicker to look for than a pattern
    pattern: str
    keep: str | int = ""  # replaces the match: a text, or the number of a group
    derivable: bool = True  # what remains is the original's URL
    within: str = ""  # a pattern that the URL must hold too
    widths: dict[str, int] = {}  # of the sizes that the platform names


FORMAT = rf"\.(?i:{urls.IMAGE_EXTENSIONS}|heic|heif|tiff?)"
_EXTENSION = r"(?=(?:\.\w{3,4}){1,2}(?:\?|$))"
_SHOPIFY = {"pico": 16, "icon": 32, "thumb": 50, "small": 100, "compact": 160, "medium": 240, "large": 480}
_SHOPIFY |= {"grande": 600, "original": 1024, "master": 5760}
_PIWIGO = {"sq": 120, "th": 144, "2s": 240, "xs": 432, "sm": 576, "me": 792, "la": 1008, "xl": 1224, "xx": 1656}
_DRUPAL = {"thumbnail": 100, "medium": 220, "large": 480, "wide": 1090}
_PRESTASHOP = {"small": 98, "cart": 125, "home": 250, "medium": 452, "large": 800, "thickbox": 1100}
_PIXELS = r"(?:\d{3,5}x\d{1,5}|\d\d?x\d{3,5})"  # with smaller numbers, it may be a 4x4, a shed or a poster
_CLOUDINARY_STEP = r"(?>(?!pg_|l_|so_)(?:[a-z]|ar|bo|co|dpr|fl)_[^/,]++,?)++/"
_GOOGLE_SIZE = r"(?:s\d{1,5}|w\d{1,5}(?:-h\d{1,5})?|h\d{1,5})(?>-[a-z]\w{0,24})*+"

RULES = (
    SizeRule("Next.js, Vercel, Netlify", "/_next/image /_vercel/image /.netlify/images",
         r"/images?/?\?(?:[^&]*+&)*?url=(?P<source>[^&]+)"),
    SizeRule("Astro", "/_image", r"/_image/?\?(?:[^&]*+&)*?href=(?P<source>[^&]+)"),
    SizeRule("Nuxt, Cloudflare", "/_ipx/ /cdn-cgi/image/", r"/(?:_ipx|cdn-cgi/image)/[^/]+/(?P<source>.+)"),
    SizeRule("Jetpack", ".wp.com/", r"//i\d\.wp\.com/(?P<host>)(?P<source>[^?]+)"),
    SizeRule("A resizer with its source in the path", "/http",
         r"(?<!/)/(?:[^/?]*+/)*?(?P<source>https?(?::/|%3A%2F).+)"),
    SizeRule("A resizer with its source in the query", "?url=http", rf"/[^?]*+\?url=(?P<source>http[^&]+{FORMAT})$"),
    SizeRule("Storyblok", "/m/", rf"({FORMAT})/m/\d+x\d+(?:/.*)?$", 1),
    SizeRule("Thumbor", "=/ /filters: /unsafe/ /fit-in/",
         r"/(?:(?:[\w-]{27}=|unsafe)/)?(?>(?:trim|fit-in|smart|top|middle|center|-?\d*+x-?\d*+(?::\d++x\d++)?"
         r"|filters:[^/]++)/)++/?(?P<host>)(?P<source>[\w-]++(?>\.[\w-]++)++/.+)"),
    SizeRule("Thumbor", "=/ /filters: /unsafe/ /fit-in/",
         r"/(?:(?:[\w-]{27}=|unsafe)/)?(?>(?:trim|fit-in|smart|-?\d*+x-?\d*+(?::\d++x\d++)?|filters:[^/]++)/)++",
         "/", derivable=False),
    SizeRule("WordPress", "/wp-content/ /20", rf"(?:-{_PIXELS}(?:@\dx)?|-scaled|-rotated){_EXTENSION}",
         within=r"/wp-content/|/20\d\d/\d\d/[^/]+$"),
    SizeRule("Shopify", "/s/files/ /cdn/shop/",
         rf"_(?:\d{{1,5}}x\d{{0,5}}|x\d{{1,5}}|{'|'.join(_SHOPIFY)})(?:_crop_[a-z]+)?(?:@\dx)?"
         rf"(?:\.progressive)?{_EXTENSION}", widths=_SHOPIFY),
    SizeRule("Wix", "/v1/f /v1/crop/", r"(/media/[^/]+)/v1/(?:fill|fit|crop)/.*", 1),
    SizeRule("Gatsby", "/static/", r"(/static/[0-9a-f]{32})/[0-9a-f]{5}/.*", 1, derivable=False),
    SizeRule("Drupal", "/styles/",
         r"/styles/(?P<size>[^/]+)/(?:public|private|s3)(/[^?]+?\.\w{3,4})(?:\.webp|\.avif)?(?:\?.*)?$", 2,
         widths=_DRUPAL),
    SizeRule("Magento", "/catalog/product/cache/",
         r"/cache/(?:\d+/\w+/(?:\d*x\d*/)?)?[0-9a-f]{32}(?=/)"),
    SizeRule("Webflow", "-p-", rf"-p-(?:500|800|1080|1600|2000|2600|3200){_EXTENSION}"),
    SizeRule("Cloudinary", "/s--", rf"(/image/\w+/)s--[\w-]+--/(?:{_CLOUDINARY_STEP})*", 1,
             derivable=False),
    SizeRule("Cloudinary", "/image/", rf"(/image/(?:upload|private|authenticated)/)(?:{_CLOUDINARY_STEP})+", 1),
    SizeRule("Cloudflare Images", "/imagedelivery", r"(imagedelivery(?:\.net)?/[^/]+/[^/]+)/.+", 1,
             derivable=False),
    SizeRule("MediaWiki", "/thumb/", r"/thumb(/\w/\w\w/[^/]+)/(?P<size>\d+px-)[^/]+$", 1),
    SizeRule("Ghost", "/images/size/", r"/size/w\d+(?:h\d+)?(?:/format/\w+)?(?=/)"),
    SizeRule("Hugo", "_hu", rf"_hu(?:[0-9a-f]{{32}}_\d+_(?P<size>\w+)|_?[0-9a-f]{{14,20}}){_EXTENSION}"),
    SizeRule("Blogger", "/img/a/ /img/b/ blogspot. googleusercontent. /AAAA",
         rf"/{_GOOGLE_SIZE}(?=/[^/]*$)|={_GOOGLE_SIZE}$", derivable=False),
    SizeRule("Medium", "/max/ /fit/ /resize:",
         r"(?:/v2)?(?:/freeze)?/(?:max/\d+|fit/[ct]/\d+/\d+|resize:[\w:]+)(?:/format:\w+)?(?=/[^/]+$)",
         within=r"/\d(?:\*|%2A)[^/]+$"),
    SizeRule("PrestaShop", "_default", r"(/\d+)-(?P<size>[a-z_]+?_default(?:2x)?)/[^/]+$", 1, derivable=False,
         widths=_PRESTASHOP),
    SizeRule("OpenCart", "/image/cache/", rf"/cache(/.+)(?P<size>-\d+x\d+)\w?{_EXTENSION}", 1),
    SizeRule("BigCommerce", "/stencil/", r"/stencil/(?:\d+x\d+|\d+w|original)/", "/stencil/", derivable=False),
    SizeRule("Wagtail", ".width- .height- .fill- .max- .min- .original.",
         rf"(?:\.[0-9a-f]{{8}})?\.(?:(?:width|height|fill|max|min)-\d[\w.-]*?|original){FORMAT}$", derivable=False),
    SizeRule("Flickr", "flickr", rf"(/\d+_[0-9a-f]{{10}})_[a-z]{_EXTENSION}", 1, derivable=False),
    SizeRule("Imgur", "imgur.", rf"(imgur\.[^/]+/\w{{7}})[sbtmlh]{_EXTENSION}", 1),
    SizeRule("Shopware", "/thumbnail/", rf"_\d+x\d+{_EXTENSION}", within=r"/thumbnail(?:/\w\w){3}/",
         derivable=False),
    SizeRule("Etsy", "/il_", r"/il_(?P<size>\d+x[\dN]+|fullxfull)\.", "/", derivable=False),
    SizeRule("ImageKit", "/tr:", r"/tr:[^/]+(?=/)"),
    SizeRule("imgproxy", "/plain/", r"/[\w-]+/(?:\w+:[^/]*/)+plain/", "/", derivable=False),
    SizeRule("IIIF", "/full/", r"/full/(?:!?\d*,\d*|max|full)/0/default\.\w+$", derivable=False),
    SizeRule("Odoo", "/web/image/", r"/image_(?:128|256|512|1024|1920)(?:/.*|\?.*)?$", derivable=False),
    SizeRule("TYPO3", "/_processed_/", rf"(/csm_[^/]+)_[0-9a-f]{{10}}{FORMAT}$", 1, derivable=False),
    SizeRule("Piwigo", "/_data/i/ /i.php?/",
         rf"/(?:_data/i|i\.php\?)(/.+)-(?P<size>{'|'.join(_PIWIGO)}|cu_\w+)(?=\.\w{{3,4}}$)", 1, widths=_PIWIGO),
    SizeRule("Scene7", "/is/image/", r"\?(?!.*(?:src|layer|text)=).+"),
    SizeRule("Commands before the extension", "._", rf"\._{{1,2}}[A-Z]{{2}}[\w,.%+-]*?{_EXTENSION}"),
)  # fmt: skip

# What differs between the URLs of one picture, sized or not.
INCIDENTAL = (
    (r"(\.(?:jpe?g|png|gif))\.(?:webp|avif|jpg)(?=\?|$)", r"\1"),
    (r"(/[0-9a-f]{24}_[^/]+)\.\w{3,4}$", r"\1"),  # Webflow
    (r"(/image/(?:upload|private|authenticated)/)(?:v\d+/)?([^?]+?)(?:\.\w{3,4})?$", r"\1\2"),
    (r"(/static/[0-9a-f]{32})/[^/]+$", r"\1"),  # Gatsby
    (r"/static/version\d+/", "/static/"),  # Magento
    (r"/thumbnail(?=(?:/\w\w){3}/)", "/media"),  # Shopware
)
