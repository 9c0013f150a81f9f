"""Which sessions and messages a read may return."""

from typing import Literal, NamedTuple

from dejatui.model import Role

LOCAL = "local"
"""As the value of `from`: this machine's own sessions."""
MACHINE_NAME = r"\w[\w.-]{0,63}"

Field = Literal[
    "agent", "project", "project_path", "file", "session", "among", "since", "before", "flag", "from", "model"
]
Flag = Literal["secret", "pinned", "archived", "junk", "subagent", "withdrawn"]


class Condition(NamedTuple):
    """`since` and `before` take a time, `session` and `among` session numbers, and `flag` a `Flag`."""

    field: Field
    value: str | int | tuple[int, ...]
    negated: bool = False


class Scope(NamedTuple):
    """All conditions must hold, except that several agents, projects or machines mean any of them."""

    conditions: tuple[Condition, ...] = ()
    roles: frozenset[Role] | None = None

    def asks_for(self, flag: Flag) -> bool:
        return Condition("flag", flag) in self.conditions

    def narrowed(self, *conditions: Condition) -> "Scope":
        return self._replace(conditions=self.conditions + conditions)
