"""Calling readers. Whatever goes wrong in one is that source's failure, and never the run's."""

from collections.abc import Iterator
from contextlib import contextmanager

from xxhash import xxh3_64_intdigest

from dejatui.sources.base import Batch, Cursor, StartOver
from dejatui.sources.registry import reader_for
from dejatui.sources.stamps import Source


class Unreadable(Exception):
    """A source failed. The reason quotes nothing from it."""

    @property
    def will_pass(self) -> bool:
        """A lock goes away without the file changing, so this failure is tried again."""
        return "locked" in str(self) or "busy" in str(self)


def batches_of(source: Source, cursor: Cursor | None = None) -> Iterator[Batch]:
    reader = reader_for(source.harness)
    with contained(source):
        if source.member is not None and reader.read_member:
            yield from reader.read_member(source.path, source.member)
        elif reader.read:
            yield from reader.read(source.path, cursor)
        else:
            raise OSError("it is not a kind of file that this reader knows")


def members_in(file: Source) -> list[Source] | None:
    """The sessions of a file that holds many, or None for a file of one."""
    reader = reader_for(file.harness)
    with contained(file):
        members = reader.members(file.path) if reader.members else None
        if members is None:
            return None
        size = file.size // max(len(members), 1)
        unique = {member.key.encode(errors="replace").decode(): member for member in members}
        return [
            Source(file.path, file.harness, _stamp(one.stamp), size, int(one.modified), key)
            for key, one in unique.items()
        ]


def _stamp(values: object) -> int:
    """`hash` will not do, since that of a string differs between processes."""
    return xxh3_64_intdigest(ascii(values).encode()) >> 1


@contextmanager
def contained(source: Source) -> Iterator[None]:
    try:
        yield
    except StartOver:
        raise
    except OSError as error:
        reason = error.strerror or str(error).removeprefix(f"cannot read {source.path}: ")
        raise Unreadable(reason.encode(errors="replace").decode()) from None
    except Exception as error:
        raise Unreadable(f"the {source.harness} reader failed with {type(error).__name__}") from None
