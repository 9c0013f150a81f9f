"""What makes two errors the same: the line that tells, less whatever differs from one run to the next."""

import re
from itertools import pairwise
from typing import NamedTuple

from dejatui.text.fold import fold

_LONGEST_LINE = 500
_VARIES = "\0"
"""Stands for what may differ. No sanitised text holds it."""

_NAMED, _LABELLED, _SYMPTOM, _SUMMARY, _PLAIN, _NOTHING = range(5, -1, -1)
_LABELS = ("error:", "error[", "error ts", "fatal", "panic:", "err!", "npm error", "error ", "e:", "\u00d7 ")
_SYMPTOMS = (
    *("not found", "no such", "denied", "refused", "cannot ", "can't ", "could not", "couldn't", "unable to"),
    *("failed to", "undefined", "timed out", "segmentation fault", "invalid ", "unexpected", "panicked"),
    *("not permitted", "does not match"),
)
_TROUBLE = ("error", "fail", "exception", "fatal", "abort", "killed")
_SUMMARIES = (
    *("make: ***", "make[", "traceback (", "during handling", "the above exception", "aborting due to"),
    *("could not compile", "command failed", "exit status", "exit code", "exited with", "elifecycle"),
    *("a complete log", "err! code", "err! errno", "err! path", "err! command", "lifecycle script"),
    *("npm error code", "npm error command", "npm error path", "npm error workspace", "npm error location"),
    *("build failed", "setup failed", "test failed, to rerun", " errors.", " problems ("),
)
"""Said alike of many different errors."""
_CODE_LINES = ('file "', "at ", "raise ", "throw ", "except ", "$ ", "> ")
_AGENTS_NOTES = (
    *("exit code", "process exited with", "command exited with", "command aborted", "(no output)", "output:"),
    *("chunk id:", "wall time:", "original token count", "<shellid:", "[rerun:", "note: the user"),
    "the user doesn't want",
)
_CODE_NAMES = ("status", "code", "http", "errno", "error", "signal", "sqlstate", "ora", "returned")

_PREAMBLE = re.compile(
    r"(?:\s+|E\s|[\w.-]+ +\| |\[?\d[\d:.,/TZ+-]{7,}\]?|\[?(?:ERROR|FATAL|WARN|WARNING|INFO)\]?\s"
    r"|\S+\.\w+(?::\d+:\d+|:\d+|\(\d+,\d+\))(?::| -)\s|FAILED \S+ - |Uncaught |Caused by: )*+"
)
_TEMPORARY = (
    r"(?<![\w.])(?:/private)?(?:/var/folders|/var/tmp|/tmp)/[^\s'\"`:,)]*"
    r"|(?<![^\s'\"])[^\s'\"]*\\temp\\[^\s'\"`:,)]*"
)
_HOME_FOLDERS = (
    r"(?<![\w.:/\\])(?:(?:/users|/home)/[^\s'\"`:,)/]+|/root|~|[a-z]:[/\\]users)(?:[/\\][^\s'\"`:,)]*)?[/\\]"
)
"""A path under someone's home, up to its last name."""
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_WITH_A_DIGIT = re.compile(r"(?<![a-z0-9])[a-z]*+[0-9][a-z0-9]*+|localhost")
_QUOTES = str.maketrans(dict.fromkeys('"`\u2018\u2019\u201c\u201d', "'"))

_BREAKS = str.maketrans(dict.fromkeys(f"{_VARIES}':,", " "))
"""Where a word ends, or the stored line may have a quote that was not typed."""


class Signature(NamedTuple):
    line: str
    """As it was given, so not yet masked."""
    shapes: tuple[str, ...]
    """That of the line, and of its neighbour where the line says too little by itself."""
    is_whole: bool
    """It was one line of several, so it ends where the message does."""
    in_any_folder: bool = False
    """Of a path under a home folder, only the last name counts."""

    @property
    def stretches(self) -> list[str]:
        """Folded text that every occurrence holds."""
        return [stretch for shape in self.shapes for stretch in shape.split(_VARIES)]

    def line_in(self, text: str) -> str | None:
        """The line of the text that shows this error, if one does."""
        lines = list(zip(text.split("\n"), fold(text).split("\n"), strict=True))
        shown = []
        for shape in self.shapes:
            clue = max(shape.translate(_BREAKS).split(), key=len, default="")
            likely = (line for line, folded in lines if clue in folded)
            same = (line for line in likely if self._is_in(shape, _shape_of(line, self.in_any_folder)))
            shown.append(next(same, None))
        return shown[0].strip()[:_LONGEST_LINE] if shown[0] and all(shown) else None

    def _is_in(self, sought: str, shape: str) -> bool:
        if "'" not in sought:
            shape = shape.replace("'", "")
        start = shape.find(sought)
        while start >= 0:
            before, after = shape[start - 1 : start] if start else "", shape[start + len(sought) :][:2]
            begins_late = _is_in_name(sought[0]) and (_is_in_name(before) or before == "-")
            joined = after[:1] in "./-" + " " * self.is_whole and after[1:].isalpha()
            if not begins_late and not (_is_in_name(sought[-1]) and (_is_in_name(after[:1]) or joined)):
                return True
            start = shape.find(sought, start + 1)
        return False


def signature_of(text: str, *, in_any_folder: bool = False) -> Signature | None:
    """From one line, or from a whole traceback or log. The text must be sanitised."""
    ranked = [(rank, line) for line in text.split("\n") if (rank := _rank(line))]
    if not ranked:
        return None
    ranks, lines = zip(*ranked, strict=True)
    top = max(ranks)
    best = [place for place, rank in enumerate(ranks) if rank == top]
    # Python ends with the exception that escaped. A compiler's later errors often follow from its first.
    place = best[-1] if top <= _PLAIN or (top == _NAMED and "Traceback (most" in text) else best[0]
    line = message_of(lines[place])
    is_cut = len(line) > _LONGEST_LINE
    if is_cut:
        line = line[:_LONGEST_LINE].rpartition(" ")[0] or line[:_LONGEST_LINE]
    shapes = [_shape_of(line, in_any_folder).rstrip(". ")]
    is_bare = " " not in line or _letters(shapes[0].partition(":")[2] or shapes[0]) < 2
    if is_bare or line.endswith(":") or _holds(line.lower(), _SUMMARIES):
        near = lines[place + 1 : place + 2] if line.endswith(":") else lines[max(place - 3, 0) : place][::-1]
        beside = (_shape_of(message_of(one).lstrip("> "), in_any_folder) for one in near)
        shapes += list(filter(_letters, beside))[:1]
    if _letters(shapes[0]) < 2:
        return None
    return Signature(line, tuple(shapes), len(lines) > 1 and not is_cut, in_any_folder)


def reports_failure(text: str) -> bool:
    """For output whose exit status says nothing."""
    return any(
        _rank(line) >= _LABELLED or line.startswith(("FAIL", "--- FAIL", "make: ***"))
        for line in text.split("\n")
    )


def message_of(line: str) -> str:
    """Without the time, level or source position in front."""
    preamble = _PREAMBLE.match(line, 0, _LONGEST_LINE)
    return (line[preamble.end() if preamble else 0 :] or line).strip()


def _rank(line: str) -> int:
    line = line[:_LONGEST_LINE].strip()
    lower = line.lower()
    if lower.startswith(_AGENTS_NOTES):
        return _NOTHING
    message = message_of(line)
    preamble, said = line.removesuffix(message), message.lower()
    if said.startswith(("warn", "note:", "help:", "hint:", "in ", ": # ", *_CODE_LINES)) or "│" in line[:8]:
        return _PLAIN
    if _holds(lower, _SUMMARIES):
        return _SUMMARY
    name = message.partition(":")[0].partition(" [")[0]
    if name.endswith(("Error", "Exception")) and name != "Error" and name.replace(".", "").isidentifier():
        # pytest repeats the bare name after the place where it was raised.
        return _SUMMARY if name == message and ":" in preamble else _NAMED
    if said.startswith(_LABELS) or ": error" in lower or "ERROR" in preamble or "FATAL" in preamble:
        return _LABELLED
    is_about_source = (preamble.endswith((": ", "- ")) and preamble[0].isalpha()) or preamble.startswith("./")
    if is_about_source or _holds(lower, _SYMPTOMS):
        return _SYMPTOM
    if _holds(lower, _TROUBLE) and " passed" not in lower:
        return _SUMMARY
    return _PLAIN if any(map(str.isalpha, lower)) else _NOTHING


def _shape_of(line: str, in_any_folder: bool) -> str:
    shape = " ".join(fold(line).split())
    if "tmp/" in shape or "/var/folders/" in shape or "\\temp\\" in shape:
        shape = re.sub(_TEMPORARY, _VARIES, shape)
    if in_any_folder:
        shape = re.sub(_HOME_FOLDERS, _VARIES + "/", shape)
    if shape.count("-") >= 4:
        shape = re.sub(_UUID, _VARIES, shape)
    shape = _WITH_A_DIGIT.sub(_steadied, shape.translate(_QUOTES))
    # An address, a time or a version is one thing, however many parts it has.
    for joined in (f"{_VARIES}{joint}{_VARIES}" for joint in ".:,-"):
        while joined in shape:
            shape = shape.replace(joined, _VARIES)
    return shape


def _steadied(found: re.Match[str]) -> str:
    """Numbers and ids vary. Names such as `sha256` and `TS2345` do not, nor does a status code."""
    word, before = found[0], found.string[max(found.start() - 16, 0) : found.start()]
    if word.isdigit():
        is_code = before.rstrip(" :=-[(").rpartition(" ")[2].lstrip("[(").endswith(_CODE_NAMES)
        is_address = found.string[found.end() : found.end() + 2].strip(".").isdigit()
        return word if is_code and not is_address else _VARIES
    if word[0].isdigit() or word == "localhost":
        return _VARIES
    is_hex = (
        len(word) >= 4 and not word.strip("0123456789abcdef") and (len(word) > 5 or not word[1:].isdigit())
    )
    turns = sum(one.isdigit() and other.isalpha() for one, other in pairwise(word))
    return _VARIES if is_hex or (len(word) >= 8 and turns >= 2) else word


def _holds(text: str, parts: tuple[str, ...]) -> bool:
    # A plain loop, since this runs for every line of every output and a generator takes twice as long.
    for part in parts:  # noqa: SIM110
        if part in text:
            return True
    return False


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _is_in_name(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")
