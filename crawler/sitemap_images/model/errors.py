"""Why a job ends without its result."""

from sitemap_images.model.summary import Summary


class Failed(Exception):
    """A job could not be done. The message names the cause and the next step."""

    summary: Summary | None = None  # what was found all the same


class Stopped(Failed):
    """A job was ended from outside, and resumes when it is run again."""


class UsageError(Failed):
    """A job was asked for in a way that cannot work."""


class Pending(Exception):
    """A choice waits for an answer from the site."""


class Doubted(Failed):
    """The site seems to be out of order. If it stays so, it is believed in the end."""


class Unsettled(Failed):
    """The site works, but has changed so much that it has to show that again."""
