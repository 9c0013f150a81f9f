"""Lets a reader name its parser, as `package.module:name`, without loading it until a file is read."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from dejatui.sources.base import Batch, Cursor, Member, StartOver

Read = Callable[[str, Cursor | None], Iterator[Batch]]


def late(target: str) -> Callable[..., Any]:
    """Any function or class, such as a reader's `members`, `read_member` or `titles`."""

    def call(*arguments: object) -> Any:
        module, _, name = target.partition(":")
        return getattr(import_module(module), name)(*arguments)

    return call


def databases(members: str, is_database: Callable[[str], bool]) -> Callable[[str], list[Member] | None]:
    """The `members` of a store that also has files of one session."""
    return lambda path: late(members)(path) if is_database(path) else None


def streamed(parser: str) -> Read:
    """The `read` of a JSONL file that only grows, given its `jsonl.Parser`."""

    def read(path: str, cursor: Cursor | None) -> Iterator[Batch]:
        from dejatui.sources.jsonl import read_batches

        return read_batches(path, cursor, late(parser))

    return read


def read_whole(function: str) -> Read:
    """The `read` of a file that cannot be continued, given a function from its path to its batches."""

    def read(path: str, cursor: Cursor | None) -> Iterator[Batch]:
        if cursor:
            raise StartOver
        yield from late(function)(path)

    return read
