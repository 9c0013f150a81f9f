"""Reading a commit from git. Nothing here changes a repository, or runs a program that it configures."""

import os
import re
import subprocess
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from dejatui.errors import DejatuiError, UsageError
from dejatui.text.sanitise import one_line

_HEADER = rb"\nindex (\w+)\.\.(\w+)|\n@@ -\S+ \+(\d+)(?:,(\d+))? @@"
_PLAIN_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--unified=0", "--inter-hunk-context=0")
_TREE_DIFF = ("diff-tree", "-r", "-M", "--root", "--no-commit-id", "--raw", "-z", "--full-index")
_FILE_MODES = (b"100644", b"100755")


class Commit(NamedTuple):
    sha: str
    subject: str
    time: int
    """When it was committed, which a rebase or an amendment moves."""
    root: str
    """Of the checkout."""


class Version(NamedTuple):
    """A file that a commit added or changed."""

    path: str
    blob: bytes
    added: list[range]
    """The numbers of the lines that it adds."""


def find_commit(revision: str, folder: str | None = None) -> Commit:
    """By its hash, whole or abbreviated, or by any other name that git has for it."""
    if not revision or revision.startswith(("-", "^")) or not revision.isprintable():
        raise UsageError("--commit takes a commit's hash, or a name such as HEAD.")
    question = ("rev-parse", "--show-toplevel", "--verify", "--quiet", f"{revision}^{{commit}}")
    top, _, name = (_git(folder or ".", *question) or b"").removesuffix(b"\n").rpartition(b"\n")
    if not top and _git(folder or ".", *question[:2]) is None:
        raise DejatuiError("--commit works inside a git repository, and git finds none that it can use here.")
    root, sha = os.fsdecode(top), name.decode()
    facts = sha and _git(root, "rev-list", "-1", "--encoding=UTF-8", "--format=%ct %s", sha, "--")
    if not facts:
        raise DejatuiError(f"{one_line(revision)} does not name exactly one commit in this repository.")
    seconds, _, subject = facts.decode(errors="replace").split("\n")[1].partition(" ")
    return Commit(sha, subject, int(seconds or 0) * 1000, root)


def versions_in(commit: Commit) -> list[Version]:
    """A merge has none."""
    output = _needed(commit.root, *_TREE_DIFF, *_PLAIN_DIFF, commit.sha, "--")
    listing, _, patch = output.partition(b"\0\0")
    additions: dict[tuple[bytes, bytes], list[range]] = {}
    spans: list[range] = []
    for old, new, first, count in re.findall(_HEADER, patch):
        if new:
            spans = additions[old, new] = []
        else:
            spans.append(range(int(first), int(first) + int(count or 1)))
    fields, versions = iter(listing.split(b"\0") if listing else ()), []
    for header in fields:
        _, mode, old, new, status = header.split()
        names = [next(fields) for _ in range(2 if status[:1] in b"RC" else 1)]
        # What was a link before is a new file.
        added = additions.get((b"0" * len(old) if status == b"T" else old, new))
        if mode in _FILE_MODES and added:
            versions.append(Version(os.path.join(commit.root, os.fsdecode(names[-1])), new, added))
    return versions


def contents_of(commit: Commit, versions: list[Version]) -> Iterator[bytes]:
    asked = b"".join(version.blob + b"\n" for version in versions)
    answer = BytesIO(_needed(commit.root, "cat-file", "--batch", given=asked) if asked else b"")
    for _ in versions:
        # The diff has read each of them already, so none is missing.
        yield answer.read(int(answer.readline().split()[2]))
        answer.readline()


def _needed(folder: str, *arguments: str, given: bytes = b"") -> bytes:
    output = _git(folder, *arguments, given=given)
    if output is None:
        raise DejatuiError(f"`git {arguments[0]}` could not read the commit.")
    return output


def _git(folder: str, *arguments: str, given: bytes = b"") -> bytes | None:
    """Its output, or None if it failed."""
    # A partial clone would otherwise fetch what it lacks.
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    command = ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, input=given, capture_output=True, env=environment)
    except OSError as error:
        raise DejatuiError(f"--commit needs git, which could not be run: {error.strerror}.") from error
    return None if done.returncode else done.stdout
