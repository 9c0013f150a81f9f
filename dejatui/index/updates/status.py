"""What a writer has to do, what it reports while it works, and what it leaves behind."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from dejatui.sources.stamps import Problem, Source

Stage = Literal["waiting", "indexing", "rebuilding", "redacting", "purging"]


class Survey(NamedTuple):
    changed: list[Source]
    """Newest first."""
    gone: list[bytes]
    retitled: dict[str, int]
    """The stamp of each reader whose titles outside the transcripts may have changed."""
    problems: list[Problem]

    @property
    def has_work(self) -> bool:
        return bool(self.changed or self.gone or self.retitled)


class Progress(NamedTuple):
    stage: Stage
    fraction: float = 0.0
    commits: int = 0
    """Rises whenever more has become searchable."""


OnProgress = Callable[[Progress], None]


class Update(NamedTuple):
    changed: int = 0
    """Sessions that were added, changed, or lost their source."""
    stale: bool = False
    """The index may be behind the agents' stores."""
    notes: tuple[str, ...] = ()
    """Sentences for the user: why it is behind, and what could not be read."""


def describe_problems(problems: list[Problem], shown: int = 3) -> tuple[str, ...]:
    from dejatui.text.sanitise import one_line

    notes = [one_line(f"Could not read {path}: {reason}.") for path, reason, _ in problems[:shown]]
    if len(problems) > shown:
        notes.append(f"{len(problems) - shown} more could not be read.")
    return tuple(notes)
