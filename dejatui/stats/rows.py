"""A line of any table of figures, and the tables that share out sessions, messages and tokens."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

from dejatui.model import Session, Tokens
from dejatui.stats.ledger import Ledger, Work, summed


class Row(NamedTuple):
    name: str
    members: list[Session]
    """The sessions behind it."""
    amount: int
    """Messages. For a file, its edits, and for an error, the times that it was seen."""
    tokens: Tokens = Tokens()
    path: str = ""
    """Of a project or a file."""
    sought: str = ""
    """The query that asks for it, where search has the words."""

    @property
    def sessions(self) -> int:
        """A subagent whose parent is not stored adds its work, but is no session in any list."""
        return [one.subagent for one in self.members].count(False)


def distinct(sessions: Iterable[Session]) -> list[Session]:
    return list({one.number: one for one in sessions}.values())


def filter_text(name: str, value: str) -> str:
    return f"{name}:{value}" if value.split() == [value] else f'{name}:"{value}"'


def total_of(name: str, work: list[Work]) -> Row:
    tokens = summed(spent for one in work for spent in one.tokens.values())
    return Row(name, distinct(one.owner for one in work), sum(one.messages for one in work), tokens)


class Shares:
    """The ledger by agent, project and machine. A session has one of each, so one pass serves all three."""

    def __init__(self, ledger: Ledger) -> None:
        groups: dict[tuple[str, str, str | None], list[Work]] = defaultdict(list)
        for one in ledger.work:
            owner = one.owner
            groups[owner.harness, owner.project_path, owner.machine].append(one)
        self._ledger, self._parts = ledger, [total_of("", work) for work in groups.values()]

    @property
    def total(self) -> Row:
        return _joined("", self._parts)

    @property
    def agents(self) -> list[Row]:
        rows = self._shared_out(lambda one: one.harness, lambda one: one.harness)
        return [row._replace(sought=filter_text("agent", row.name)) for row in rows]

    @property
    def projects(self) -> list[Row]:
        return [
            row._replace(path=self._ledger.mask(path), sought=filter_text("project", row.name))
            if (path := row.members[0].project_path)
            else row
            for row in self._shared_out(lambda one: one.project_path, self._ledger.project_of)
        ]

    @property
    def machines(self) -> list[Row]:
        rows = self._shared_out(lambda one: one.machine, self._ledger.machine_of)
        return [row._replace(sought=filter_text("from", row.name)) for row in rows]

    def _shared_out(self, key: Callable[[Session], object], name: Callable[[Session], str]) -> list[Row]:
        shares: dict[object, list[Row]] = defaultdict(list)
        for part in self._parts:
            shares[key(part.members[0])].append(part)
        return _ranked(_joined(name(parts[0].members[0]), parts) for parts in shares.values())


def by_model(ledger: Ledger) -> list[Row]:
    """A session counts under each model that it used. Messages go to their transcript's last one."""
    shares: dict[str, list[Work]] = defaultdict(list)
    for one in ledger.work:
        if len(one.tokens) == (one.model in one.tokens):
            shares[one.model].append(one)
            continue
        for model in {one.model, *one.tokens}:
            tokens = {model: one.tokens[model]} if model in one.tokens else {}
            shares[model].append(one._replace(messages=one.messages * (model == one.model), tokens=tokens))
    rows = _ranked(total_of(model, work) for model, work in shares.items())
    return [row._replace(sought=filter_text("model", row.name)) if row.name else row for row in rows]


def by_day(ledger: Ledger) -> list[Row]:
    """The latest first, each named by its ISO date."""
    shares: dict[object, list[tuple[Session, int]]] = defaultdict(list)
    for one in ledger.work:
        for day, messages in one.days.items():
            shares[day].append((one.owner, messages))
    rows = (
        Row(str(day), distinct(owner for owner, _ in share), sum(messages for _, messages in share))
        for day, share in shares.items()
    )
    return sorted(rows, key=lambda row: row.name, reverse=True)


def _joined(name: str, parts: list[Row]) -> Row:
    """Of rows that share no session."""
    members = list(chain.from_iterable(part.members for part in parts))
    return Row(name, members, sum(part.amount for part in parts), summed(part.tokens for part in parts))


def _ranked(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row.sessions, -row.amount, row.name))
