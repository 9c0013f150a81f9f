"""A checkout's git remotes, as hashes that are the same however the address is spelt."""

import os
import re

from xxhash import xxh3_64_hexdigest

from dejatui.sources.files import open_regular

_LARGEST_CONFIG = 1_000_000
_REMOTE = re.compile(
    r'^[ \t]*\[remote "([^"\n]*)"\][^[]*?^[ \t]*url\s*=\s*"?([^"\s]+)', re.MULTILINE | re.IGNORECASE
)
_ADDRESS = re.compile(r"[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.*)|(?:[^/]*@)?([^/:]{2,}):(?!//)(.*)")


def remotes_of(project: str) -> list[str]:
    """`origin` first. An address may hold a password, which is one more reason to hash it."""
    if not project.startswith("/"):
        return []
    folder = os.path.join(project, ".git")
    try:
        if os.path.isfile(folder):
            # A submodule's `.git` points to its repository.
            folder = os.path.join(project, _text_of(folder).removeprefix("gitdir:").strip())
        remotes = _REMOTE.findall(_text_of(os.path.join(folder, "config")))
    except (OSError, ValueError):
        return []
    remotes.sort(key=lambda remote: remote[0] != "origin")
    return [xxh3_64_hexdigest(place.encode()) for _, address in remotes if (place := _place_of(address))]


def _text_of(path: str) -> str:
    with open_regular(path) as file:
        return file.read(_LARGEST_CONFIG).decode(errors="replace")


def _place_of(address: str) -> str | None:
    """The host and the path. A relative path means something else in each checkout."""
    address = address.lower().removeprefix("file://").rstrip("/").removesuffix(".git")
    if parts := _ADDRESS.fullmatch(address):
        return "/".join(part.strip("/") for part in parts.groups() if part)
    return address if address.startswith("/") else None
