"""Which work is counted, and under which session. Every figure starts from here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import cache
from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries import counts
from dejatui.index.queries.counts import Kin
from dejatui.index.queries.runs import EVERYONE
from dejatui.index.scope import LOCAL, Scope
from dejatui.model import Session, Tokens
from dejatui.stats.days import messages_by_day

NO_PROJECT = "(no project)"
UNKNOWN_MODEL = "unknown"

_NO_KIN = Kin(None, None, 0)


class Work(NamedTuple):
    """What one transcript adds."""

    transcript: Session
    owner: Session
    """The session that it counts under: itself, unless it is a subagent whose parent is stored."""
    model: str
    messages: int
    tokens: dict[str, Tokens]
    days: dict[date, int]
    """Its messages, by local day."""


class Ledger(NamedTuple):
    work: list[Work]
    owners: dict[int, Session]
    """By the number of each transcript."""
    with_replays: set[int]
    """The forks whose replay is the one record left of it, and so is counted."""
    projects: dict[str, str]
    """By path, a name that no other project has."""
    mask: Callable[[str], str]
    """What a stored name or path goes through before it is shown."""

    def project_of(self, session: Session) -> str:
        """An imported session goes with this machine's own, if it is of the same project."""
        return self.projects.get(session.project_path, NO_PROJECT)

    def machine_of(self, session: Session) -> str:
        return self.mask(session.machine) if session.machine else LOCAL


class _Family:
    """Every visible transcript, and how they stand to each other."""

    def __init__(self, library: Library) -> None:
        self._catalog = library.catalog
        self.transcripts = self._catalog.stored()
        self.kin = counts.kinship(library)
        self.related = [one for one in self.transcripts if one.number in self.kin]
        self.parents = _parents(self.transcripts, self.related, self.kin)

    def owners(self, scope: Scope) -> dict[int, Session]:
        chosen = set(self._catalog.numbers(scope.narrowed(*EVERYONE.conditions)))
        owners = (
            (one.number, _owner(one, self.parents) if one.subagent else one) for one in self.transcripts
        )
        return {number: owner for number, owner in owners if owner.number in chosen}


def chosen_owners(library: Library, scope: Scope) -> dict[int, Session]:
    """For each transcript of a session in the scope, that session."""
    return _Family(library).owners(scope)


def read_ledger(library: Library, scope: Scope, export_mask: Callable[[str], str] = str) -> Ledger:
    """The scope picks whole sessions, each with its subagents."""
    family, veil = _Family(library), library.veil

    @cache
    def mask(name: str) -> str:
        return export_mask(veil.label(name) if veil else name)

    tokens: dict[int, dict[str, Tokens]] = defaultdict(dict)
    for number, model, spent in counts.token_counts(library):
        own, name = tokens[number], mask(model)
        own[name] = summed([spent, own[name]]) if name in own else spent

    owners, with_replays = family.owners(scope), _sole_replays(family.related, family.kin, family.parents)
    work = []
    for one in family.transcripts:
        if one.messages and (owner := owners.get(one.number)):
            first = (
                0
                if one.number in with_replays
                else min(family.kin.get(one.number, _NO_KIN).replayed, one.messages)
            )
            model, days = mask(one.model or UNKNOWN_MODEL), messages_by_day(library, one, first)
            work.append(Work(one, owner, model, one.messages - first, tokens[one.number], days))
    owners = {one.transcript.number: one.owner for one in work}
    return Ledger(work, owners, with_replays, _project_names(family.transcripts, mask), mask)


def summed(tokens: Iterable[Tokens]) -> Tokens:
    return Tokens(*map(sum, zip(*tokens, strict=True)))


def _parents(
    transcripts: list[Session], related: list[Session], kin: Mapping[int, Kin]
) -> dict[int, Session]:
    """Those that are named by id. `Catalog.parent` would take a query for each transcript."""
    by_id: dict[tuple[str, str | None], list[Session]] = defaultdict(list)
    named = {one.parent_id for one in kin.values()}
    for one in sorted((one for one in transcripts if one.session_id in named), key=lambda one: one.number):
        by_id[one.harness, one.session_id].append(one)
    return {
        one.number: parent
        for one in related
        for parent in reversed(by_id.get((one.harness, kin[one.number].parent_id), ()))
        if parent is not one
    }


def _owner(transcript: Session, parents: Mapping[int, Session]) -> Session:
    owner, seen = transcript, {transcript.number}
    while owner.subagent and (parent := parents.get(owner.number)) and parent.number not in seen:
        owner = parent
        seen.add(parent.number)
    return owner


def _sole_replays(
    transcripts: list[Session], kin: Mapping[int, Kin], parents: Mapping[int, Session]
) -> set[int]:
    """For each original that is not stored, one of its forks."""
    originals = {
        (one.harness, kin[one.number].lineage) for one in transcripts if not kin[one.number].replayed
    }
    forks: dict[tuple[str, str | int], list[Session]] = defaultdict(list)
    for one in transcripts:
        parent_id, lineage, replayed = kin[one.number]
        if replayed and one.number not in parents and not (lineage and (one.harness, lineage) in originals):
            forks[one.harness, lineage or parent_id or one.number].append(one)

    def merit(fork: Session) -> tuple[int, int]:
        # A fork that names no parent may be a fork of another, so a longer replay may hold that one's work.
        parent_id, _, replayed = kin[fork.number]
        return replayed if parent_id else -replayed, -fork.number

    return {max(alike, key=merit).number for alike in forks.values()}


def _project_names(transcripts: list[Session], mask: Callable[[str], str]) -> dict[str, str]:
    """The last folder of each path, with as many in front as it takes to tell it from its namesakes."""
    paths = {path: mask(path).split("/") for path in {one.project_path for one in transcripts} if path}
    names: dict[str, str] = {}
    depth = 0
    while len(names) < len(paths):
        depth += 1
        ends = {path: "/".join(folders[-depth:]) for path, folders in paths.items()}
        uses = Counter(end.lower() for end in ends.values())
        for path, end in ends.items():
            if (end and uses[end.lower()] == 1) or depth >= len(paths[path]):
                names.setdefault(path, end)
    return names
