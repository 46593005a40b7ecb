"""With credentials for the public site, a members' area must stay out of the sitemap."""

from sitemap_images.engine.answers import has_password_field
from sitemap_images.model.facts import Facts
from sitemap_images.model.outline import Outline
from sitemap_images.pictures import fold


def public_part(member: Facts, member_html: bytes, public: Facts, public_html: bytes) -> Facts | None:
    """The links that a member sees, with only the pictures that everyone does. None for a login wall."""
    for_members = fold.keys(member.pictures)
    hides_some = not for_members <= fold.keys(public.pictures)
    if public.refresh or (hides_some and has_password_field(public_html) and not has_password_field(member_html)):
        return None
    public.pictures = [each for each in public.pictures if not for_members.isdisjoint(fold.keys([each]))]
    return with_links(public, member)


def with_links(facts: Facts, other: Outline) -> Facts:
    facts.links = list(dict.fromkeys(facts.links + other.links))
    return facts
