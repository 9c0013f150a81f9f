"""What a search returns."""

from typing import Literal, NamedTuple

from dejatui.index.terms import Match
from dejatui.model import Role, Session
from dejatui.search.matchers import Matcher
from dejatui.text.fold import Span

Tier = Literal["exact", "close", "semantic"]
_MARKS: dict[Tier | None, str] = {"exact": "=", "close": "~", "semantic": "?", None: ""}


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
    cosine: float | None = None
    """Of its passage that is nearest in meaning, where meaning had a part in the ranking."""
    offset: int = 0
    """Where a semantic hit's first snippet starts in its message, which no matcher could find."""

    @property
    def mark(self) -> str:
        return _MARKS[self.tier]

    @property
    def matches_label(self) -> str:
        return f"{self.matches:,}{'+' * self.more_matches}"

    @property
    def reason(self) -> str:
        """Why a hit is not exact, in a few words."""
        parts = [f"{typed} -> {used}" for typed, used in self.variants]
        if self.missing:
            parts.append("without " + ", ".join(self.missing))
        if self.spread:
            parts.append("words in different messages")
        if self.tier == "close" and not parts:
            parts.append("other punctuation or small words")
        if self.cosine is not None:
            parts.append(f"cosine {self.cosine:.2f}")
        return "; ".join(parts)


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
    notice: str = ""
    """Why meaning was not used, although it is on and was asked for."""

    @property
    def total_label(self) -> str:
        return f"{self.total:,}{'' if self.total_exact else '+'}"
