"""The key of a source in the archive. It is bytes, since a file's name need not be UTF-8.

It is `f` for a file or `m` for one session of a file that holds many, and then the harness, the path
and the member's key, each followed by NUL. So all files, and all members of one file, are ranges.
"""

from dejatui.sources.stamps import Source

FILES = (b"f", b"g")


def locator_of(source: Source) -> bytes:
    path, harness, _, _, _, member = source
    text = f"f{harness}\0{path}\0" if member is None else f"m{harness}\0{path}\0{member}"
    return text.encode(errors="surrogateescape")


def files_of_agent(harness: str) -> tuple[bytes, bytes]:
    return f"f{harness}\0".encode(), f"f{harness}\1".encode()


def members_of(file: bytes) -> tuple[bytes, bytes]:
    return b"m" + file[1:], b"m" + file[1:-1] + b"\1"


def source_at(locator: bytes) -> Source:
    """Enough to read it by."""
    harness, path, member = locator[1:].decode(errors="surrogateescape").split("\0", 2)
    return Source(path, harness, 0, 0, 0, member if locator[:1] == b"m" else None)


def path_in(locator: bytes) -> str:
    return source_at(locator).path


def private_name(locator: bytes) -> str:
    """For a source whose session must leave no trace, not even the project's name in its path."""
    from xxhash import xxh3_64_hexdigest

    return xxh3_64_hexdigest(locator)
