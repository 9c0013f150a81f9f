"""The preview of what the user's new patterns would rewrite, and the rewriting."""

import sys
from collections.abc import Callable
from typing import NamedTuple

from dejatui.errors import Cancelled, DejatuiError
from dejatui.index.library import Library
from dejatui.leaks.context import Context, context_at
from dejatui.model import Session
from dejatui.text.labels import counted
from dejatui.text.redact import redact

_EXAMPLES = 5


class Effect(NamedTuple):
    """Of one pattern."""

    kind: str
    values: int
    characters: int
    sessions: list[Session]
    examples: list[Context]

    @property
    def only_copies(self) -> list[Session]:
        """What is masked in these can never be read again."""
        return [session for session in self.sessions if session.archived or session.machine]

    @property
    def summary(self) -> str:
        amount = f"{counted(self.values, 'value')} ({counted(self.characters, 'character')})"
        return f"{self.kind}: {amount} in {counted(len(self.sessions), 'session')}"


def preview_patterns(library: Library, is_cancelled: Callable[[], bool] = lambda: False) -> list[Effect]:
    """Reads every stored message, and changes nothing. `freshen(approve_patterns=True)` rewrites."""
    masking = library.policy.masking
    effects = {kind: Effect(kind, 0, 0, [], []) for kind, _ in library.policy.pending}
    for session, texts in library.unveiled_texts() if effects else ():
        if is_cancelled():
            raise Cancelled
        for text in texts:
            masked, secrets = redact(text, masking.patterns, masking.allowed)
            for kind, value, start in secrets:
                if effect := effects.get(kind):
                    if session not in effect.sessions[-1:]:
                        effect.sessions.append(session)
                    if len(effect.examples) < _EXAMPLES:
                        effect.examples.append(context_at(masked, start, start + len(f"[redacted:{kind}]")))
                    effects[kind] = effect._replace(
                        values=effect.values + 1, characters=effect.characters + len(value)
                    )
    return list(effects.values())


def check_unchanged(library: Library, previewed: tuple[tuple[str, str], ...]) -> None:
    """`previewed` is `policy.pending` as it was shown."""
    if library.policy.pending != previewed:
        raise DejatuiError("The patterns have changed since the preview, so nothing was rewritten.")


def apply_patterns(library: Library, previewed: tuple[tuple[str, str], ...]) -> None:
    """In a process of its own, which outlives the caller."""
    import subprocess

    check_unchanged(library, previewed)
    done = subprocess.run(
        [sys.executable, "-P", "-m", "dejatui", "leaks", "--apply", "--yes"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if done.returncode:
        raise DejatuiError("The stored text was not rewritten. `dejatui leaks --apply` says why.")
