"""Everything that `stats` and its screen show, and the columns that both show it in."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.scope import Scope
from dejatui.stats import rows
from dejatui.stats.calendar import Calendar
from dejatui.stats.files import most_edited
from dejatui.stats.ledger import Ledger, read_ledger
from dejatui.stats.recurring import ErrorReader, Errors
from dejatui.stats.rows import Row
from dejatui.stats.wording import compact
from dejatui.text.labels import counted

Figure = tuple[str, Callable[[Row], str]]
"""A column's title, and its cell for a row."""

_SESSIONS: Figure = ("sessions", lambda row: f"{row.sessions:,}")
_TOKENS: tuple[Figure, ...] = (
    ("tokens in", lambda row: compact(row.tokens.input) if any(row.tokens) else "-"),
    ("out", lambda row: compact(row.tokens.output) if any(row.tokens) else "-"),
    (
        "cached",
        lambda row: compact(row.tokens.cache_read + row.tokens.cache_write) if any(row.tokens) else "-",
    ),
)


class Section(NamedTuple):
    subject: str
    """What a row is: a day, an agent, a project, a model, a machine, a file or an error."""
    rows: list[Row]
    figures: tuple[Figure, ...]


class Summary(NamedTuple):
    ledger: Ledger
    total: Row
    days: list[Row]
    agents: list[Row]
    projects: list[Row]
    models: list[Row]
    machines: list[Row]
    files: list[Row]
    edits: int
    errors: Errors
    calendar: Calendar

    @property
    def sections(self) -> list[Section]:
        messages, edits, times = ((title, _count) for title in ("messages", "edits", "times"))
        shares = {"agent": self.agents, "project": self.projects, "model": self.models}
        tokens = _TOKENS * any(self.total.tokens)
        if len(self.machines) > 1:
            shares["machine"] = self.machines
        return [
            Section("day", self.days, (_SESSIONS, messages)),
            *(Section(subject, own, (_SESSIONS, messages, *tokens)) for subject, own in shares.items()),
            Section("file", self.files, (_SESSIONS, edits)),
            Section("error", self.errors.rows, (_SESSIONS, times)),
        ]

    @property
    def headline(self) -> str:
        total = self.total
        tokens = [f"{compact(sum(total.tokens))} tokens"] * any(total.tokens)
        sessions, messages = counted(total.sessions, "session"), counted(total.amount, "message")
        return " · ".join([sessions, messages, *tokens, counted(self.edits, "edit")])

    @property
    def reckoning(self) -> str:
        """Why the totals may differ from a list of sessions."""
        subagents, _ = self.subagents
        within = [counted(self.junk, "junk session")] * bool(self.junk)
        within += [f"the work of {counted(subagents, 'subagent')}"] * bool(subagents)
        sentences = [f"Includes {' and '.join(within)}."] * bool(within)
        sentences += [f"Leaves out {counted(self.replayed, 'replayed message')}."] * bool(self.replayed)
        return " ".join(sentences)

    @property
    def junk(self) -> int:
        return sum(bool(one.junk) for one in self.total.members)

    @property
    def subagents(self) -> tuple[int, int]:
        """Their transcripts, and the messages in those."""
        messages = [one.messages for one in self.ledger.work if one.transcript.subagent]
        return len(messages), sum(messages)

    @property
    def replayed(self) -> int:
        """The messages left out as copies."""
        return sum(one.transcript.messages - one.messages for one in self.ledger.work)


def summarise(
    library: Library,
    scope: Scope,
    *,
    most_files: int | None,
    every_failure: bool,
    errors: ErrorReader | None = None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Summary:
    """Raises `Cancelled`."""
    ledger = read_ledger(library, scope)
    days, shares = rows.by_day(ledger), rows.Shares(ledger)
    return Summary(
        ledger,
        shares.total,
        days,
        shares.agents,
        shares.projects,
        rows.by_model(ledger),
        shares.machines,
        *most_edited(library, ledger, most_files),
        (errors or ErrorReader()).recurring(
            library, ledger, quick=not every_failure, is_cancelled=is_cancelled
        ),
        calendar_of(days),
    )


def calendar_of(days: list[Row]) -> Calendar:
    return Calendar({date.fromisoformat(row.name): row.amount for row in days})


def _count(row: Row) -> str:
    return f"{row.amount:,}"
