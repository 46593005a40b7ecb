"""What is known of a site so far, in one number. While it stays the same, so does the choice on a page."""

from xxhash import xxh3_64_intdigest


class Evidence:
    def __init__(self) -> None:
        self.digest = 0
        self.passing = 0  # how often something was used that may be otherwise on the next night

    def note(self, *fact: object) -> None:
        """The order of the facts does not matter."""
        self.digest += xxh3_64_intdigest(repr(fact).encode())
