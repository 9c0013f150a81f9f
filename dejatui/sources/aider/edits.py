"""Finds the edits that a reply proposes, and what aider's notices say became of them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from dejatui.model import FileAction
from dejatui.sources.patches import marked, search_replace_diff

_SEARCH = re.compile(r"<{5,9} SEARCH>?\s*")
_REPLACE = re.compile(r">{5,9} REPLACE\s*")
_TAGS = "(?:source|code|pre|codeblock|sourcecode)"
_OPENING = re.compile(rf"(`{{3,}})[\w+#.-]*\s*|<({_TAGS})>\s*")
_CLOSING = re.compile(rf"`{{3,}}\s*|</{_TAGS}>\s*")
_VERDICT = re.compile(
    r"Applied edit to (?P<applied>.+)|Did not apply edit to (?P<dry>.+) \(--dry-run\)"
    r"|Skipping edits to (?P<skipped>.+)"
)
_FAILURE = re.compile(r"## SearchReplaceNoExactMatch: .* lines in (.+)|UnifiedDiff\w+: (\S+) .*")
_OTHERS_APPLIED = re.compile(r"# The other \d+ SEARCH/REPLACE blocks? were applied successfully\.")
_REPORT = re.compile(r"# \d+ SEARCH/REPLACE blocks? failed to match!|UnifiedDiff\w+: ")
_DEEPEST = 32
_AFTER_FAILURES = ("The SEARCH section must exactly match", "Commit ", "Tokens: ")


class Proposal(NamedTuple):
    start: int
    end: int
    """Its lines in the reply."""
    name: str
    action: FileAction
    diff: str


class Verdict(NamedTuple):
    path: str
    ok: bool
    text: str
    diff: str = ""
    """Of the one block that it is about. Otherwise it is about the whole file."""


class Verdicts:
    """Finds the verdict on a proposal. aider accepts a bare name, and one with made-up folders before it."""

    def __init__(self, verdicts: list[Verdict]) -> None:
        self._on_the_others = next((one for one in verdicts if not one.path), None)
        self._by_path: dict[tuple[str, str], Verdict] = {}
        self._by_ending: dict[tuple[str, str], Verdict] = {}
        for verdict in verdicts:
            if verdict.path:
                endings, block = _endings(verdict.path), " ".join(verdict.diff.split())
                self._by_path.setdefault((endings[0], block), verdict)
                for ending in endings:
                    self._by_ending.setdefault((ending, block), verdict)

    def on(self, proposal: Proposal) -> Verdict | None:
        """A block's own failure comes first, then a verdict on the very name, then one on a like name."""
        endings = _endings(proposal.name)
        for block in (" ".join(proposal.diff.split()), ""):
            found = [self._by_path.get((ending, block)) for ending in endings]
            found.insert(1, self._by_ending.get((endings[0], block)))
            if verdict := next(filter(None, found), None):
                return verdict
        return self._on_the_others if proposal.name and proposal.action == "edit" else None


def _endings(path: str) -> list[str]:
    """Such as `a/b`, and then `b`."""
    parts = posixpath.normpath(path.replace("\\", "/")).lstrip("/").rsplit("/", _DEEPEST)
    return ["/".join(parts[start:]) for start in range(len(parts))]


def split_verdicts(notices: list[str]) -> tuple[list[Verdict], list[str]]:
    """The verdicts, with failures first, and the other notices."""
    failures: list[tuple[str, list[str]]] = []
    verdicts, others = [], []
    quoting = False
    for notice in _reports_by_line(notices):
        if failure := _FAILURE.fullmatch(notice):
            failures.append((failure[1] or failure[2], [notice]))
            quoting = True
        elif found := _VERDICT.fullmatch(notice):
            verdicts.append(Verdict(found[found.lastgroup or 0], bool(found["applied"]), notice))
            quoting = False
        elif _OTHERS_APPLIED.fullmatch(notice):
            verdicts.append(Verdict("", True, notice))
            quoting = False
        elif quoting and not notice.startswith(_AFTER_FAILURES):
            failures[-1][1].append(notice)
        else:
            others.append(notice)
            quoting = False
    texts = [(path, "\n".join(lines).strip()) for path, lines in failures]
    return [Verdict(path, False, text, search_replace_diff(text)) for path, text in texts] + verdicts, others


def _reports_by_line(notices: list[str]) -> Iterator[str]:
    """A report of failed edits is one notice, or in older versions one for each line."""
    for notice in notices:
        yield from notice.split("\n") if _REPORT.match(notice) else (notice,)


def proposals(lines: list[str]) -> list[Proposal]:
    """A reply is in one edit format."""
    return list(_replacements(lines)) or list(_fenced(lines))


def _file_name(line: str) -> str:
    return line.strip().rstrip(":").lstrip("#").strip().strip("`*").replace("\\_", "_")


def _replacements(lines: list[str]) -> Iterator[Proposal]:
    name, search, taken = "", None, 0
    for at, line in enumerate(lines):
        if _SEARCH.fullmatch(line):
            search = at
        elif search is not None and _REPLACE.fullmatch(line):
            start, named = _heading(lines, search, taken)
            name = named or name
            taken = at + 1 + bool(at + 1 < len(lines) and _CLOSING.fullmatch(lines[at + 1]))
            yield Proposal(start, taken, name, "edit", search_replace_diff("\n".join(lines[search : at + 1])))
            search = None


def _heading(lines: list[str], search: int, taken: int) -> tuple[int, str]:
    """Where a block starts, and the file that it names, above its fence or inside it."""
    start, name, fenced = search, "", False
    while start > taken:
        line = lines[start - 1]
        if not fenced and _OPENING.fullmatch(line):
            fenced = True
        elif not name and (found := _file_name(line)) and not _is_prose(line):
            name = found
        else:
            break
        start -= 1
    return start, name


def _is_prose(line: str) -> bool:
    name = _file_name(line)
    return " " in name and not posixpath.splitext(name)[1][1:].isalnum()


def _fenced(lines: list[str]) -> Iterator[Proposal]:
    """Unified diffs, and whole files under their names."""
    at = 0
    while at < len(lines):
        if opening := _OPENING.fullmatch(lines[at]):
            closing = opening[1] or f"</{opening[2]}>"
            end = next((n for n in range(at + 1, len(lines)) if lines[n].rstrip() == closing), len(lines))
            if lines[at].rstrip().endswith("`diff"):
                yield from _unified(lines, at, end)
            elif at and (name := _file_name(lines[at - 1])) and not _CLOSING.fullmatch(lines[at - 1]):
                yield Proposal(at - 1, end + 1, name, "write", marked("+", "\n".join(lines[at + 1 : end])))
            at = end
        at += 1


def _unified(lines: list[str], opening: int, closing: int) -> Iterator[Proposal]:
    heads = [
        at
        for at in range(opening + 1, closing - 1)
        if lines[at][:4] == "--- " and lines[at + 1][:4] == "+++ "
    ]
    for head, end in zip(heads, [*heads[1:], closing], strict=False):
        start = opening if head == opening + 1 else head
        name, diff = lines[head + 1][4:].strip(), "\n".join(lines[head + 2 : end])
        yield Proposal(start, end + (end == closing), name, "edit", diff)
