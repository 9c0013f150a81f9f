"""Finds the commands and patches inside the shell lines and scripts that Codex runs."""

import re

from dejatui.sources.repair import decode
from dejatui.sources.values import as_text

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_STRINGS = re.compile(_STRING + '|"[^\n]*')
_OPTION = rf'\s*+"?\w+"?\s*+:\s*+(?:{_STRING}|\w+)\s*+,?'
_RUN = rf'await tools\.exec_command\(\{{\s*+"?cmd"?\s*+:\s*+(?P<line>{_STRING})\s*+,?(?:{_OPTION})*+\s*+\}}\)'
_ONE_COMMAND = (
    re.compile(rf"\s*+const (\w+) = {_RUN};\s*+text\((?:\1(?:\.output)?|JSON\.stringify\(\1\))\);?\s*+"),
    re.compile(rf"\s*+text\(\(?{_RUN}(?:\)\.output)?\);?\s*+"),
)
_PATCH_COMMAND = re.compile(
    r"""\s*(?:cd +(?P<folder>'[^']*'|"[^"]*"|\S+) *&& *)?apply_?patch\s++(?:<<-? *['"]?\w+['"]?\s+)?['"]?"""
    r"(?P<patch>\*\*\* Begin Patch\r?\n.*\n\*\*\* End Patch)['\"]?\s*+\w*+\s*",
    re.DOTALL,
)


def patch_in_command(line: str) -> tuple[str, str] | None:
    """The patch and the folder, if the command does nothing but apply one."""
    found = _PATCH_COMMAND.fullmatch(line)
    return (found["patch"], (found["folder"] or "").strip("'\"")) if found else None


def command_in_script(script: str) -> str:
    """The command, if the script does nothing but run one and print its output."""
    found = _ONE_COMMAND[0].fullmatch(script) or _ONE_COMMAND[1].fullmatch(script)
    return as_text(decode(found["line"])) if found else ""


def split_script(script: str) -> tuple[str, list[str]]:
    """The script with its strings unescaped and its patches taken out, and those patches."""
    patches = []

    def readable(literal: re.Match[str]) -> str:
        text = as_text(decode(literal[0])) if "\\" in literal[0] else ""
        if text.startswith("*** Begin Patch") and " File: " in text and "\n*** End Patch" in text:
            patches.append(text)
            return "<patch>"
        return f'"{text}"' if text else literal[0]

    return _STRINGS.sub(readable, script), patches
