"""The query syntax: words, "a phrase" and filters. Whatever is not one of those is text too."""

import re
import time
from datetime import datetime
from typing import NamedTuple

from dejatui.index.scope import MACHINE_NAME, Condition, Scope
from dejatui.model import ROLES, Role, Session
from dejatui.text.fold import fold
from dejatui.text.sanitise import sanitise

FILTERS = ("agent", "project", "file", "in", "since", "before", "has", "is", "from", "model")
MOST_FILTERS = 100
FLAGS = {"has": ("secret",), "is": ("pinned", "archived", "junk", "subagent", "withdrawn")}

_ROLE_NAMES: dict[str, Role] = {
    **{role: role for role in ROLES},
    "you": "user",
    "prompt": "user",
    "agent": "assistant",
    "reply": "assistant",
    "tool-output": "output",
}
_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400, "mo": 30 * 86_400, "y": 365 * 86_400}
PIECE = re.compile(r'(!?\w+:)?"([^"\n]+)"(?!\S)|\S+')


class Term(NamedTuple):
    text: str
    """Folded."""
    quoted: bool = False


class Query(NamedTuple):
    terms: tuple[Term, ...] = ()
    scope: Scope = Scope()
    filters: tuple[str, ...] = ()
    """As the user wrote them, to name when they leave nothing."""
    pattern: str | None = None
    """A regular expression, searched for in place of terms."""

    def filtered(self, name: str, value: str, *, negated: bool = False) -> "Query | None":
        """With one more filter, or None when the name or the value means nothing."""
        if name == "in":
            role = _ROLE_NAMES.get(value.lower())
            if role is None:
                return None
            held = self.scope.roles
            roles = (
                (frozenset(ROLES) if held is None else held) - {role} if negated else {role, *(held or ())}
            )
            scope = self.scope._replace(roles=frozenset(roles))
        elif condition := _condition(name, value):
            scope = self.scope.narrowed(condition._replace(negated=negated))
        else:
            return None
        return self._replace(scope=scope, filters=(*self.filters, f"{'!' * negated}{name}:{value}"))

    def in_session(self, session: Session) -> "Query":
        scope = self.scope.narrowed(Condition("session", session.number))
        return self._replace(scope=scope, filters=(*self.filters, f"session {session.id}"))


def parse(text: str) -> Query:
    """Never fails."""
    query, terms = Query(), []
    text = sanitise(text)
    for piece in PIECE.finditer(text):
        label, quoted = piece.groups()
        name, colon, value = piece[0].partition(":")
        # Past that many, they are a paste and not filters.
        narrowed = (
            colon
            and len(query.filters) < MOST_FILTERS
            and query.filtered(name.removeprefix("!"), quoted or value, negated=name[:1] == "!")
        )
        if narrowed:
            query = narrowed
        elif quoted and not label:
            terms.append(Term(fold(quoted), quoted=True))
        elif piece[0][0] == '"' and text.find('"', piece.start() + 1) < 0:
            # A phrase that is still being typed.
            terms.append(Term(fold(piece[0][1:])))
        else:
            terms.append(Term(fold(piece[0])))
    return query._replace(terms=tuple(dict.fromkeys(term for term in terms if term.text.strip())))


def moment(text: str) -> int | None:
    """An age such as `30d`, a day in local time, `today` or `yesterday`."""
    text = text.lower()
    if text in ("today", "yesterday"):
        midnight = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        return int(midnight - 86_400 * (text == "yesterday")) * 1000
    if age := re.fullmatch(r"([0-9]{1,6})(h|d|w|mo|y)", text):
        return int((time.time() - int(age[1]) * _SECONDS[age[2]]) * 1000)
    try:
        return int(datetime.fromisoformat((text + "-01" * (len(text) == 7)).upper()).timestamp() * 1000)
    except (ValueError, OverflowError, OSError):
        return None


def _condition(name: str, value: str) -> Condition | None:
    if not value:
        return None
    if name == "agent":
        from dejatui.sources.registry import readers

        named = [agent for agent in readers() if agent == value.lower()]
        begun = named or [agent for agent in readers() if agent.startswith(value.lower())]
        return Condition("agent", begun[0]) if len(begun) == 1 else None
    if name == "project":
        return Condition("project", value)
    if name == "from":
        return Condition("from", value) if re.fullmatch(MACHINE_NAME, value) else None
    if name == "model":
        return Condition("model", value)
    if name == "file":
        return None if value.startswith("//") else Condition("file", value)
    if name in ("since", "before") and (when := moment(value)) is not None:
        return Condition("since" if name == "since" else "before", when)
    if value.lower() in FLAGS.get(name, ()):
        return Condition("flag", value.lower())
    return None
