"""Who is asking, and so which sessions an answer may draw on."""

from typing import NamedTuple

from dejatui.index.library import Library
from dejatui.index.queries.whereabouts import project_at, sessions_named
from dejatui.index.scope import Condition, Scope


class Caller(NamedTuple):
    folder: str
    project: str
    own: tuple[int, ...]
    """Its own session and that one's subagents, if the host named it."""

    def narrowed(self, scope: Scope, *, all_projects: bool = False) -> Scope:
        here = [] if all_projects else [Condition("project_path", self.project)]
        return scope.narrowed(*here, *([Condition("among", self.own, negated=True)] if self.own else []))

    def elsewhere(self, scope: Scope) -> Scope:
        others = Condition("project_path", self.project, negated=True)
        return self.narrowed(scope, all_projects=True).narrowed(others)


def caller_at(library: Library, folder: str, session_id: str = "") -> Caller:
    own = sessions_named(library, session_id) if session_id else {}
    return Caller(folder, project_at(library, folder), tuple(own))
