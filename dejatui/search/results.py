"""What a search returns."""

from typing import Literal, NamedTuple

from dejatui.index.terms import Match
from dejatui.model import Role, Session
from dejatui.search.matchers import Matcher
from dejatui.text.fold import Span

Tier = Literal["exact", "close"]
_MARKS: dict[Tier | None, str] = {"exact": "=", "close": "~", None: ""}


class Snippet(NamedTuple):
    role: Role
    text: str
    """One line, with an ellipsis where it was cut."""
    message: int
    """The message's position in its session."""
    highlights: list[Span]


class Hit(NamedTuple):
    session: Session
    tier: Tier | None
    """None in a list of recent sessions, where nothing was searched for."""
    score: float = 0.0
    matches: int = 0
    """How many of its messages match."""
    snippets: tuple[Snippet, ...] = ()
    """The best passage first."""
    variants: tuple[tuple[str, str], ...] = ()
    """Pairs of a typed word and the form that stood in for it."""
    missing: tuple[str, ...] = ()
    """Typed words that the session does not hold."""
    spread: bool = False
    """Its words were found in different messages."""
    more_matches: bool = False
    """Counting stopped at `matches`."""
    matcher: Matcher = Matcher()
    """Gives the highlights for any text of the session."""
    match: Match | None = None
    """What found it, for `matching_messages`."""

    @property
    def mark(self) -> str:
        return _MARKS[self.tier]

    @property
    def matches_label(self) -> str:
        return f"{self.matches:,}{'+' * self.more_matches}"

    @property
    def reason(self) -> str:
        """Why a close hit is not exact, in a few words."""
        parts = [f"{typed} -> {used}" for typed, used in self.variants]
        if self.missing:
            parts.append("without " + ", ".join(self.missing))
        if self.spread:
            parts.append("words in different messages")
        return "; ".join(parts) or ("other punctuation or small words" if self.tier == "close" else "")


class Page(NamedTuple):
    hits: list[Hit]
    total: int
    """Candidate sessions. A lower bound unless `total_exact`."""
    total_exact: bool
    more: bool
    """Whether a later page may hold more hits."""
    junk: int = 0
    """Junk sessions left out of a list of recent ones."""
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as why nothing was found."""

    @property
    def total_label(self) -> str:
        return f"{self.total:,}{'' if self.total_exact else '+'}"
