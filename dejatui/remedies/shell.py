"""Enough of shell syntax to tell what a command line does from how its output was trimmed."""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

_QUOTED = r""""(?:\\.|[^"\\])*+"|'[^']*+'|\\."""
_PIECE = rf"(?s)(?<![^\s|;&])#[^\n]*|(?:{_QUOTED}|>&|&>|(?<=\S)#|[^|;&\n#])++|&&|\|\||."
_SETTING = rf"(?s)\w+=(?:{_QUOTED}|\$\([^()]*+\)|[^\s(])*+(?: |$)"
_OPENS_DOCUMENT = r"""(?<!<)<<-? *['"\\]?([A-Za-z_][\w-]*)"""
_OUTPUT_FILE = r"(?<=\s)[12&]?>>? ?([\w/.$~-]+)(?=[\s)]|$)"
_TO_A_LOG = r" [12&]?>>? ?(?:/tmp/\S+|\S+\.(?:log|out))(?= |$)"
_BRANCHES = {"then": "&&", "else": "||"}
_LONGEST_SETTING = 40
"""In words."""
_JOINTS = frozenset({"&&", "||", "|", ";", "&", "\n"})
_QUIETING = frozenset({"2>&1", ">&2", "2>/dev/null", ">/dev/null", "&>/dev/null"})
_LEAD_INS = frozenset("sudo time env command xargs do then else if while ! {".split())  # noqa: SIM905
_LOOKING = frozenset(
    """
    cat bat head tail less more nl wc ls ll dir tree find fd grep egrep fgrep rg ag ack sed awk cut sort uniq
    tr jq column diff cmp file stat du df ps pwd which type whoami date printenv echo printf xxd od strings
    realpath basename dirname tee test [ [[ true false : sleep exit set for done fi }
    get-content get-childitem select-string select-object
    """.split()  # noqa: SIM905
)
_GIT_LOOKING = frozenset(
    "status diff log show blame grep ls-files ls-tree rev-parse rev-list cat-file".split()  # noqa: SIM905
)
_GIT_LISTING = frozenset({"-a", "-r", "-v", "-vv", "--list", "--show-current", "list"})


class Line(NamedTuple):
    work: tuple[str, ...]
    """Its simple commands that do something, without variables set in front of them."""
    looks: tuple[str, ...]
    """Those that only look, or that filter another's output."""
    folder: str
    """Where it changes directory to, if it does."""
    hides_status: bool
    """It can exit with 0 though its work failed, as `make | tail` does."""
    unseen: tuple[str, ...]
    """Work whose status is lost, and whose output goes nowhere or to a file that is not printed later."""
    echoes: tuple[tuple[str, str], ...]
    """What it prints that can depend on its work's status, each after its joint, such as `||`."""
    in_background: bool

    @property
    def clue(self) -> str:
        """A word that every command that repeats it holds."""
        return max((self.work or self.looks or [""])[0].split(), key=len, default="")

    def repeats(self, earlier: "Line") -> bool:
        """Whether it does all that the earlier one did."""
        if self.folder and earlier.folder and self.folder != earlier.folder:
            return False
        if not earlier.work:
            return self.looks == earlier.looks
        return all(step in self.work for step in earlier.work)


@lru_cache(4096)
def parse(command: str) -> Line:
    script, documents = _without_documents(command) if "<<" in command else (command, [])
    work: list[str] = []
    looks: list[str] = []
    echoes: list[tuple[str, str]] = []
    redirected: list[tuple[str, str]] = []
    folder, joint, hides_status, in_background = "", "", False, False
    status_of = ""  # the work whose status `$?` now holds
    is_compound = "#" in script or not _JOINTS.isdisjoint(script)
    for piece in re.findall(_PIECE, script.replace("\\\n", " ")) if is_compound else [script]:
        if piece in _JOINTS:
            joint = piece if joint in ("", ";", "\n") else joint
            in_background |= bool(work) and piece == "&"
        elif words := _words_of(piece):
            hides_status |= bool(work) and joint != "&&"
            step, branch, joint = " ".join(words), _BRANCHES.get(piece.split()[0], joint), ""
            opens = documents and re.search(_OPENS_DOCUMENT, piece)
            document = documents.pop() if opens else ""
            if words[0] == "cd":
                folder = " ".join(words[1:])
            elif _only_looks(words):
                looks.append(step + document)
                redirected = [one for one in redirected if one[1] not in words]
                is_echo = words[0] in ("echo", "printf")
                if is_echo and (status_of or "PIPESTATUS" in step):
                    echoes.append((branch, " ".join(words[1:])))
                status_of = status_of if is_echo and branch in ("&&", "||") else ""
            else:
                is_redirected = ">" in piece and words[0] not in _LOOKING
                work.append((re.sub(_TO_A_LOG, "", step) if is_redirected else step) + document)
                if is_redirected:
                    redirected += [(work[-1], file) for file in re.findall(_OUTPUT_FILE, piece)]
                status_of = "" if "!" in piece.split()[:2] else work[-1]
    hides_status |= in_background
    last = "" if echoes or in_background else status_of
    unseen = tuple([step for step, _ in redirected if step != last]) if hides_status else ()
    return Line(tuple(work), tuple(looks), folder, hides_status, unseen, tuple(echoes), in_background)


def _without_documents(command: str) -> tuple[str, list[str]]:
    """A here-document is data, and belongs to the command that opens it. The last is given first."""
    lines, script, documents = iter(command.split("\n")), [], []
    for line in lines:
        script.append(line)
        if opening := re.search(_OPENS_DOCUMENT, line):
            end: str = opening[1]
            body = takewhile(lambda one: one.strip() != end, lines)  # noqa: B023
            documents.append("\n".join(["", *body, end]))
    return "\n".join(script), documents[::-1]


def _words_of(piece: str) -> list[str]:
    piece = piece.lstrip("( \t").replace("> /dev/null", ">/dev/null")
    if piece.count(")") > piece.count("("):
        piece = piece.rstrip().removesuffix(")")
    words = [word for word in piece.split() if word not in _QUIETING]
    while words:
        if words[0] == "timeout" and len(words) > 2:
            del words[:2]
        elif words[0] in _LEAD_INS:
            del words[0]
        elif length := _length_of_setting(words):
            del words[:length]
        else:
            break
    return [] if words and words[0].startswith("#") else words


def _length_of_setting(words: list[str]) -> int:
    """Of the `NAME=value` that they begin with. One that stands alone and runs a command is work."""
    name, assigns, value = words[0].partition("=")
    if not (assigns and name.isidentifier()):
        return 0
    if set(value).isdisjoint("\"'$"):
        return 1
    found = re.match(_SETTING, " ".join(words[:_LONGEST_SETTING]))
    length = len(found[0].split()) if found else 0
    return 0 if found and length == len(words) and "$(" in found[0] else length


def _only_looks(words: list[str]) -> bool:
    program, rest = words[0].rpartition("/")[2].lower(), words[1:]
    if program == "git":
        start = 0
        while start < len(rest) and rest[start].startswith("-"):
            start += 2 if rest[start] in ("-C", "-c") else 1
        rest = rest[start:]
        if rest and rest[0] in ("branch", "remote", "tag"):
            return _GIT_LISTING.issuperset(rest[1:])
        return not rest or rest[0] in _GIT_LOOKING or rest[1:] == ["list"]
    if program not in _LOOKING or ("/" in words[0] and not words[0].startswith(("/bin/", "/usr/"))):
        return False
    if program == "sed" and any(word.startswith(("-i", "--in-place")) for word in rest):
        return False
    return not any(word == "-delete" or (word[0] == ">" and word[1:2] not in ("=", "&")) for word in rest)
