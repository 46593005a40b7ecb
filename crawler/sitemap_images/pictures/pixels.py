"""Whether two files show one picture. Pure functions, so that workers can run them."""

import io
import warnings

from msgspec import Struct
from PIL import Image, ImageChops, ImageFilter, ImageOps, ImageStat

from sitemap_images.model.facts import Look

MAX_PIXELS = 50_000_000  # of a file as it is decoded
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")
_MINIATURE = 16  # pixels a side
_DETAIL = 1_024  # pixels on the long side, at most
_SAME_SHAPE = 1.02


class _Test(Struct, frozen=True):
    """The most that two pixels may differ, of 255."""

    colour: int  # in the miniatures: a shirt in red is not the shirt in orange
    detail: int  # another digit on a label shows here, once it is ten pixels high in the smaller file


_SAME_SIZE = _Test(colour=12, detail=24)  # only compression differs
_RESIZED = _Test(colour=24, detail=40)
_COPIED = _Test(colour=40, detail=64)  # also cropped off centre by a little, or sharpened


class Miniature(Struct, frozen=True, array_like=True):
    """Enough to tell which of many files may show one picture."""

    shape: float
    colours: bytes


def miniature(image: Image.Image) -> Miniature:
    return Miniature(image.width / image.height, _squeezed(_on_white(image)).tobytes())


def are_alike(one: Miniature, other: Miniature) -> bool:
    """Blind to small things, such as a word. Only `compare` sees those."""
    images = [Image.frombytes("RGB", (_MINIATURE, _MINIATURE), each.colours) for each in (one, other)]
    return _have_one_shape(one.shape, other.shape) and _have_the_same_colours(_SAME_SIZE, *images)


def compare(one: bytes, other: bytes) -> Look | None:
    """None if either cannot be decoded, as with SVG."""
    try:
        (first, first_size), (second, second_size) = _decoded(one), _decoded(other)
    except Exception:  # each decoder fails in its own way
        return None
    is_crop = not _have_one_shape(first.width / first.height, second.width / second.height)
    cuts = [_centres(first, second, shape) for shape in ([first.size, second.size] if is_crop else [first.size])]
    strict, loose = (_SAME_SIZE, _SAME_SIZE) if first_size == second_size else (_RESIZED, _COPIED)
    is_same = one == other or any(_pass(strict, *pair) for pair in cuts)
    is_similar = is_same or any(_pass(loose, *pair) for pair in cuts)
    return Look(is_same=is_same, is_similar=is_similar, sizes=(first_size, second_size))


def _pass(test: _Test, one: Image.Image, other: Image.Image) -> bool:
    return _have_the_same_colours(test, _squeezed(one), _squeezed(other)) and _detail(one, other) < test.detail


def _decoded(body: bytes) -> tuple[Image.Image, tuple[int, int]]:
    """Upright and no larger than is needed, with its full size."""
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(body), formats=_FORMATS) as image:
        size = image.size
        image.draft("RGB", (_DETAIL, _DETAIL))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        upright = _on_white(ImageOps.exif_transpose(image))
    upright.thumbnail((2 * _DETAIL, 2 * _DETAIL))
    return upright, size


def _on_white(image: Image.Image) -> Image.Image:
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def _have_one_shape(one: float, other: float) -> bool:
    return max(one, other) <= min(one, other) * _SAME_SHAPE


def _centres(one: Image.Image, other: Image.Image, shape: tuple[int, int]) -> list[Image.Image]:
    """The largest centre of each in that shape, at the size of the smaller."""
    width, height = shape
    scale = min(_DETAIL / max(shape), *(min(each.width / width, each.height / height) for each in (one, other)))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return [ImageOps.fit(each, size, Image.Resampling.BILINEAR) for each in (one, other)]


def _squeezed(image: Image.Image) -> Image.Image:
    return image.resize((_MINIATURE, _MINIATURE), Image.Resampling.BILINEAR)


def _have_the_same_colours(test: _Test, one: Image.Image, other: Image.Image) -> bool:
    """Two nearly blank files are alike only if they differ by less than there is to see in them."""
    contrast = max(high - low for low, high in ImageStat.Stat(one).extrema)
    return _worst(ImageChops.difference(one, other)) <= min(test.colour, contrast)


def _detail(one: Image.Image, other: Image.Image) -> int:
    """How far a pixel of either lies outside the range of the other's pixels around it, so that a shift is none."""
    greys = [each.convert("L").filter(ImageFilter.GaussianBlur(0.6)) for each in (one, other)]
    worst = 0
    for own, around in (greys, greys[::-1]):
        brighter = ImageChops.subtract(own, around.filter(ImageFilter.MaxFilter(3)))
        darker = ImageChops.subtract(around.filter(ImageFilter.MinFilter(3)), own)
        worst = max(worst, _worst(brighter), _worst(darker))
    return worst


def _worst(difference: Image.Image) -> int:
    return max(high for _, high in ImageStat.Stat(difference).extrema)
