"""How a user has set the redactor up. Comparing these must not cost a command the import of re2."""

from typing import NamedTuple


class Masking(NamedTuple):
    enabled: bool = True
    patterns: tuple[tuple[str, str], ...] = ()
    """The user's own: a kind and a regular expression."""
    allowed: frozenset[str] = frozenset()
