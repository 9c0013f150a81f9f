"""Commit blame: the session that made a commit, and the evidence for saying so."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dejatui.blame import repository
from dejatui.blame.alignment import is_distinctive
from dejatui.blame.file_text import LARGEST_FILE, is_binary, shown
from dejatui.blame.lines import Line, attribute
from dejatui.blame.repository import Commit
from dejatui.blame.timeline import Event, edits_of, file_at, owners_of
from dejatui.index import terms
from dejatui.index.clean import Cleaner
from dejatui.index.library import Library
from dejatui.model import WITHDRAWN, Message, Session
from dejatui.text.labels import counted

Evidence = Literal["output", "edits", "unknown"]

_SHORTEST_HASH = 4
_SLACK = 2000
"""git counts whole seconds, and some agents write a record a moment after the event."""
_COMMITS = re.compile(
    r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*"
    r"""git(?:\.exe)?(?:\s+(?:-[Cc]\s+(?:"[^"]*"|'[^']*'|[^\s"'])+|--[\w=./-]+))*"""
    r"\s+(?:commit|cherry-pick|revert|merge|rebase)(?![\w-])"
)
_SUMMARY = re.compile(r"\[[^\[\]\n]{1,200} ([0-9a-f]{4,64})\] ?(.*)")
_HASH_FIRST = re.compile(r"^(?:commit )?([0-9a-f]{7,64})\b", re.MULTILINE)


class Origin(NamedTuple):
    """Its text is sanitised and masked."""

    sha: str
    subject: str
    evidence: Evidence
    reason: str
    """The evidence, or why there is too little, as a sentence."""
    session: Session | None = None
    """Who gets the credit: for a subagent's work, its parent."""
    call: tuple[int, int] | None = None
    """The number of a transcript, and the position there of the command or of the last matching edit."""


def blame_commit(library: Library, revision: str, folder: str | None = None) -> Origin:
    """Raises a `DejatuiError` outside a repository, or if `revision` names no commit in it."""
    commit = repository.find_commit(revision, folder)
    commit = commit._replace(subject=Cleaner(library.policy.masking).label(commit.subject))
    return _from_output(library, commit) or _from_edits(library, commit)


def _from_output(library: Library, commit: Commit) -> Origin | None:
    # A fork's copy of the command counts only when the session that ran it is not stored.
    calls = sorted(_commands_that_made(library, commit), key=lambda call: (call.replayed, call.time))
    owners = owners_of(library, calls)
    for call in calls:
        if owner := owners.get(call.session):
            reason = "The session ran git, and the recorded output shows this commit being made."
            return Origin(commit.sha, commit.subject, "output", reason, owner, (call.session, call.message))
    return None


def _commands_that_made(library: Library, commit: Commit) -> Iterator[Event]:
    abbreviations = [commit.sha[:length] for length in range(_SHORTEST_HASH, len(commit.sha) + 1)]
    named = terms.restricted(terms.any_word(abbreviations), [terms.in_roles(["output"])])
    for session, count in library.terms.counts(named).items():
        transcript = library.transcript(session)
        for position in library.terms.positions(named, session, count):
            output = transcript.get(position) if position < WITHDRAWN else None
            if output is None or output.answers is None:
                continue
            call = transcript.get(output.answers)
            if call and call.role == "command" and _shows_making(commit, call, output):
                yield Event(call.time or 0, session, output.answers, 0, "mention", "", replayed=call.replayed)


def _shows_making(commit: Commit, call: Message, output: Message) -> bool:
    """git's `[branch hash] subject` line says so, unless it was only quoted. A bare hash needs more."""
    commits = bool(_COMMITS.search(call.text))
    meanwhile = bool(call.time and output.time and call.time - _SLACK < commit.time <= output.time)
    if commits or meanwhile:
        for sha, subject in _SUMMARY.findall(output.text):
            if commit.sha.startswith(sha) and subject.split() == commit.subject.split():
                return True
    # As after `git commit -q && git log -1`.
    named = any(map(commit.sha.startswith, _HASH_FIRST.findall(output.text)))
    return named and meanwhile and output.ok is not False and _is_quiet_commit(commit, call)


def _is_quiet_commit(commit: Commit, call: Message) -> bool:
    return bool(_COMMITS.search(call.text) and commit.subject and commit.subject in call.text)


def _from_edits(library: Library, commit: Commit) -> Origin:
    """The session that wrote more than half of the added lines, if there is one."""
    added, written = repository.count_added(commit), []
    for line in _added_lines(library, commit):
        if not is_distinctive(line.text):
            added -= 1
        elif line.edit and line.session:
            written.append((line.edit, line.session))
    no_output = "No recorded output shows it being made"
    if not written:
        reason = f"{no_output}, and no recorded edit wrote the lines that it adds."
        return Origin(commit.sha, commit.subject, "unknown", reason)
    [(session, count)] = Counter(session for _, session in written).most_common(1)
    share = f"{count:,} of its {counted(added, 'added line')}"
    if count * 2 <= added:
        reason = f"{no_output}, and no session wrote more than {share}."
        return Origin(commit.sha, commit.subject, "unknown", reason)
    last = max(edit for edit, owner in written if owner == session)
    reason = f"{no_output}, but the session's edits wrote {share}."
    return Origin(commit.sha, commit.subject, "edits", reason, session, (last.session, last.message))


def _added_lines(library: Library, commit: Commit) -> Iterator[Line]:
    """In the files that agents had edited by then."""
    for version in repository.versions_in(commit):
        file = file_at(library, version.path)
        file = file._replace(events=[event for event in file.events if event.time < commit.time + _SLACK])
        if not edits_of(file):
            continue
        content = repository.content_of(commit, version)
        if is_binary(content) or len(content) > LARGEST_FILE:
            continue
        added = repository.added_lines(commit, version)
        lines = attribute(library, file, shown(content, library.policy.masking))
        yield from (line for line in lines if added is None or line.number in added)
