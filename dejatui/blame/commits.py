"""Commit blame: the session that made a commit, and the evidence for saying so."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dejatui.blame import repository
from dejatui.blame.repository import Commit
from dejatui.index import terms
from dejatui.index.library import Library
from dejatui.index.queries.kin import owner_of
from dejatui.index.queries.runs import Run, Runs
from dejatui.model import WITHDRAWN, Session
from dejatui.text.labels import counted
from dejatui.text.sanitise import one_line

Evidence = Literal["output", "edits", "unknown"]

_SHORTEST_HASH = 4
_SLACK = 2000
"""git counts whole seconds, and some agents write a record a moment after the event."""
_COMMITS = (
    r"(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*"
    r"""git(?:\.exe)?(?:\s+(?:-[Cc]\s+(?:"[^"]*"|'[^']*'|[^\s"'])+|--[\w=./-]+))*"""
    r"\s+(?:commit|cherry-pick|revert|merge|rebase)(?![\w-])"
)
_SUMMARY = r"\[[^\[\]\n]{1,200} ([0-9a-f]{4,64})\] ?(.*)"
_HASH_FIRST = r"(?m)^(?:commit )?([0-9a-f]{7,64})\b"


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
    # A subject that is stored as it stands has nothing to mask, and the redactor is slow to load.
    if origin := _from_output(library, commit):
        return origin

    from dejatui.index.clean import Cleaner

    masked = commit._replace(subject=Cleaner(library.policy.masking).label(commit.subject))
    return (masked != commit and _from_output(library, masked)) or _from_edits(library, masked)


def _from_output(library: Library, commit: Commit) -> Origin | None:
    runs, subject = Runs(library), one_line(commit.subject)
    # A fork's copy of the command counts only when the session that ran it is not stored.
    for run in sorted(_runs_that_made(library, runs, commit), key=lambda run: (run.replayed, run.time)):
        if holder := library.catalog.get(run.session):
            reason = "The session ran git, and the recorded output shows this commit being made."
            return Origin(commit.sha, subject, "output", reason, owner_of(library.catalog, holder), run[:2])
    return None


def _runs_that_made(library: Library, runs: Runs, commit: Commit) -> Iterator[Run]:
    abbreviations = [commit.sha[:length] for length in range(_SHORTEST_HASH, len(commit.sha) + 1)]
    named = terms.restricted(terms.any_word(abbreviations), [terms.in_roles(["output"])])
    for session, positions in library.terms.places(named).items():
        for position in positions:
            run = runs.answered_at(session, position) if position < WITHDRAWN else None
            if run and _shows_making(library, commit, run, position, runs.text_at(session, position)):
                yield run


def _shows_making(library: Library, commit: Commit, run: Run, position: int, output: str) -> bool:
    """git's `[branch hash] subject` line says so, unless it was only quoted. A bare hash needs more."""

    def was_running() -> bool:
        call, answer = map(library.transcript(run.session).get, (run.message, position))
        start, end = call and call.time, answer and answer.time
        return bool(start and end and start - _SLACK < commit.time <= end)

    commits = bool(re.search(_COMMITS, run.text))
    for sha, subject in re.findall(_SUMMARY, output):
        if commit.sha.startswith(sha) and subject.split() == commit.subject.split():
            return commits or was_running()
    # As after `git commit -q && git log -1`.
    is_quiet = commits and run.ok != 0 and bool(commit.subject) and commit.subject in run.text
    return is_quiet and any(map(commit.sha.startswith, re.findall(_HASH_FIRST, output))) and was_running()


def _from_edits(library: Library, commit: Commit) -> Origin:
    """The session that wrote more than half of the added lines, if there is one."""
    from dejatui.blame.committed_lines import writers_of

    added, written = writers_of(library, commit, commit.time + _SLACK)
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
