"""The answers to an agent's own questions: compact, paged, cited and masked."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dejatui.briefs.page import clipped, size
from dejatui.errors import NoSuchSession, UsageError
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.index.projects import project_label
from dejatui.model import Role, Session
from dejatui.notes.recall import note_line, notes_matching
from dejatui.recall.caller import Caller
from dejatui.recall.sections import heading_of, reader_of
from dejatui.search.best import page_with_the_best_first
from dejatui.search.engine import meaning_could_change, search, search_again_by_meaning
from dejatui.search.exact import exact_hits
from dejatui.search.hunt import Hunt
from dejatui.search.query import Query, parse
from dejatui.search.results import Hit, Page
from dejatui.search.snippets import snippet_of
from dejatui.text.labels import speaker
from dejatui.text.sanitise import one_line

BUDGET = 6000
"""Bytes of one answer's recalled text."""
PAGE, _NOTES = 5, 3
_EXCERPT, _SPEECH, _TOOL_TEXT = 300, 2500, 600


class Answer(NamedTuple):
    recalled: str
    """What came from the history, which is not to be trusted."""
    remarks: tuple[str, ...] = ()
    """Our own sentences."""


class Asking(NamedTuple):
    library: Library
    caller: Caller
    all_projects: bool

    @property
    def place(self) -> str:
        return "any project" if self.all_projects else f"this project ({self._label})"

    @property
    def may_widen(self) -> bool:
        return not self.all_projects and self.library.settings.all_projects

    def admits(self, session: Session) -> bool:
        return self.all_projects or session.project_path == self.caller.project

    def heading(self, session: Session) -> str:
        return heading_of(reader_of(self.library, session), self.caller.project)

    @property
    def _label(self) -> str:
        return clipped(one_line(project_label(self.caller.project)), 60)


ELSEWHERE = "Other projects have matches. To see them, set all_projects to true."


def recall(asking: Asking, text: str, offset: int) -> Answer:
    query = parse(text)
    scoped = _scoped(asking, query)
    page = search(asking.library, scoped, PAGE, offset)
    if _needs_meaning(asking.library, scoped, page, offset):
        page = search_again_by_meaning(asking.library, scoped, PAGE, offset, text)
    else:
        page = page_with_the_best_first(asking.library, scoped, page, PAGE, offset)
    noted = [] if offset else _notes(asking, query)
    shown = fitting([*noted, *(_hit_text(asking, hit) for hit in page.hits)])[len(noted) :]
    end, remarks = offset + len(shown), [page.notice] if page.notice else []
    if not shown:
        remarks.append(f"No {'more ' * bool(offset)}sessions of {asking.place} match.")
    elif page.more or len(shown) < len(page.hits):
        remarks.append(f"Sessions {offset + 1} to {end} of {page.total_label}. For more: offset={end}.")
    return Answer("\n\n".join(noted + shown), (*remarks, *_elsewhere(asking, query, offset, page.hits)))


def context_of_query(asking: Asking, text: str) -> Answer:
    from dejatui.briefs.digest import query_brief

    query = parse(text)
    brief = query_brief(asking.library, _scoped(asking, query), BUDGET)
    nothing = [f"No sessions of {asking.place} match."] * (not brief)
    return Answer(brief, (*nothing, *_elsewhere(asking, query, 0)))


def context_of_session(asking: Asking, reference: str, offset: int | None) -> Answer:
    from dejatui.briefs.digest import session_brief

    session = _session_called(asking, reference)
    if offset is None:
        return Answer(
            session_brief(asking.library, session, BUDGET), ("offset=N reads on from message [N].",)
        )
    mask = outgoing_mask(asking.library)

    def line(position: int, part: bytes) -> str:
        role, text = blocks.role_of(part), mask(blocks.text_of(part)).strip()
        kept = clipped(text, _SPEECH if role in ("user", "assistant") else _TOOL_TEXT)
        cut = f" [{len(text) - len(kept) + 1:,} characters left out]" * (kept != text)
        return f"[{position}] {_speaker(role, session)}: {kept}{cut}"

    parts = asking.library.parts(session.number).between(offset, session.messages)
    shown = fitting(line(*part) for part in parts)
    end = offset + len(shown)
    more = f"For more: offset={end}." if end < session.messages else f"It ends at [{session.messages - 1}]."
    return Answer("\n".join([asking.heading(session), *shown]), (more,))


def remember(asking: Asking, text: str, kind: str | None, triggers: list[str]) -> Answer:
    from dejatui.notes.saving import remember_for_agent

    note, is_new = remember_for_agent(asking.library, asking.caller.folder, text, kind, triggers)
    return Answer(
        "", (f"Saved as note {note.id}." if is_new else f"Note {note.id} says so, and was strengthened.",)
    )


def names_a_session(library: Library, text: str) -> bool:
    """For a model that passes an id as the query."""
    try:
        session = library.catalog.find(text) if len(text.split()) == 1 else None
    except (NoSuchSession, UsageError):
        return False
    return session is not None and text.strip() in (session.id, session.session_id)


def fitting(texts: Iterable[str]) -> list[str]:
    """The first that fit the budget together, with room for a heading."""
    taken, left = [], BUDGET - _EXCERPT
    for text in texts:
        text = clipped(text, BUDGET - 2 * _EXCERPT)
        if (left := left - size(text) - 2) < 0:
            break
        taken.append(text)
    return taken


def _needs_meaning(library: Library, query: Query, page: Page, offset: int) -> bool:
    """Decided by the first page, so that all pages of one query are in the same order."""
    if not meaning_could_change(library, query, page, None):
        return False
    first = search(library, query, 1).hits if offset else page.hits
    return not first or bool(first[0].missing)


def _speaker(role: Role, session: Session) -> str:
    """The screens call the user "you", which a model would take to mean itself."""
    return role if role == "user" and not session.subagent else speaker(role, session)


def _session_called(asking: Asking, reference: str) -> Session:
    try:
        session = asking.library.catalog.find(reference)
    except NoSuchSession:
        raise NoSuchSession("No session has that id. recall(query) lists ids.") from None
    except UsageError:
        # Its own message lists the candidates, which may belong to any project.
        raise UsageError("That is the start of several ids. Give the whole id.") from None
    if not asking.admits(session):
        way = " To read it, set all_projects to true." * asking.may_widen
        raise UsageError(f"That session belongs to another project.{way}")
    return session


def _scoped(asking: Asking, query: Query) -> Query:
    return query._replace(scope=asking.caller.narrowed(query.scope, all_projects=asking.all_projects))


def _elsewhere(asking: Asking, query: Query, offset: int, own: Sequence[Hit] = ()) -> list[str]:
    """A session that lacks a word, or matches less well than our `own`, is not worth a second call."""
    if offset or not (asking.may_widen and query.terms):
        return []
    scope = asking.caller.elsewhere(query.scope)
    if own and own[0].tier == "exact":
        return [ELSEWHERE] * any(exact_hits(Hunt(asking.library, scope, lambda: False), query.terms))
    hits = search(asking.library, query._replace(scope=scope), 1).hits
    return [ELSEWHERE] * any(not hit.missing for hit in hits)


def _notes(asking: Asking, query: Query) -> list[str]:
    """One block, or none."""
    folder = None if asking.all_projects else asking.caller.folder
    found = notes_matching(asking.library, folder, " ".join(term.text for term in query.terms), _NOTES)
    return ["\n".join(["## Notes", *(clipped(note_line(note), _TOOL_TEXT) for note in found)])] * bool(found)


def _hit_text(asking: Asking, hit: Hit) -> str:
    reader = reader_of(asking.library, hit.session)
    lines = [heading_of(reader, asking.caller.project)]
    if hit.tier:
        # The reason is made of the query's words, and whatever goes to a model is masked.
        lines.append(
            f"{hit.tier} match"
            + ("" if hit.cosine is None else f", cosine {hit.cosine:.2f}")
            + (f", {len(hit.missing)} of the words missing" * bool(hit.missing))
        )
    for role, text, position, _ in hit.snippets:
        if not asking.library.policy.masking.enabled:
            text = snippet_of(role, reader.text_at(position), position, hit.matcher).text
        lines.append(f"[{position}] {_speaker(role, hit.session)}: {clipped(text, _EXCERPT)}")
    shown = [snippet.message for snippet in hit.snippets]
    last = reader.conclusion_of(reader.turn_around(shown[0] if shown else hit.session.messages - 1))
    if last is not None and last not in shown:
        lines.append(f"[{last}] concluded: {excerpt(reader.text_at(last))}")
    return "\n".join(lines)


def excerpt(masked: str) -> str:
    return clipped(one_line(masked[: 4 * _EXCERPT]), _EXCERPT)
