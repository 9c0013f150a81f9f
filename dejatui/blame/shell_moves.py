"""The renames in a command line: plain uses of `mv` and `git mv`."""

import os
import re
import shlex
from collections.abc import Iterator

from dejatui.blame.checkouts import base_name
from dejatui.sources.files import resolve

_PUNCTUATION = "();<>|&\n"
_REDIRECTIONS = (">", ">>", ">&", "&>", "<")
_QUOTED_OR_COMMENT = r"""(?s)("(?:\\.|[^"\\])*+"|'[^']*+'|\\.)|(?<![^\s;&|])#[^\n]*"""
_EXPANDED = frozenset("$*?`{[~")
_HARMLESS_FLAGS = ("-f", "-v", "-fv", "-vf", "--force", "--verbose", "--")


def moves_in(line: str, folder: str) -> Iterator[tuple[str, str]]:
    """Each source, a file or a folder, and where it went. Whatever only a shell could tell is left out."""
    for words in _simple_commands(line):
        if words[0] in ("cd", "pushd", "popd"):
            if len(words) != 2 or words[1] == "-" or _EXPANDED.intersection(words[1]):
                return
            folder = resolve(words[1], folder)
        words = words[1:] if words[0] == "git" else words
        if words[:1] != ["mv"]:
            continue
        paths = [word for word in words[1:] if word not in _HARMLESS_FLAGS]
        if len(paths) < 2 or any(path[:1] in "-" or _EXPANDED.intersection(path) for path in paths):
            continue
        *sources, target = (resolve(path, folder).rstrip("/") for path in paths)
        into = len(sources) > 1 or paths[-1].endswith(("/", ".")) or _is_folder_for(sources[0], target)
        for source in sources:
            yield source, f"{target}/{base_name(source)}" if into else target


def _is_folder_for(source: str, target: str) -> bool:
    """`mv a.py lib` puts a file into a folder."""
    return bool(os.path.splitext(source)[1]) and "." not in base_name(target) and not os.path.isfile(target)


def _simple_commands(line: str) -> Iterator[list[str]]:
    """Up to the first construct after which a command may not have run, or not in this folder."""
    # shlex would also take a `#` within a word for a comment, and the end of the line with it.
    line = re.sub(_QUOTED_OR_COMMENT, r"\1", line) if "#" in line else line
    lexer = shlex.shlex(line.replace("\\\n", " ") + "\n", posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word in _REDIRECTIONS:
                next(lexer, "")
                words = words[:-1] if words[-1:] in (["1"], ["2"]) else words
            elif word.strip("\n") in ("", ";", "&&", "|"):
                if words[:1] in (["if"], ["for"], ["while"], ["case"]):
                    return
                if words:
                    yield words
                words = []
            elif not word.strip(_PUNCTUATION):
                return
            else:
                words.append(word)
    except ValueError:  # A quote that the stored part of a long command does not close.
        return
