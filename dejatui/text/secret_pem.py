"""Private keys in PEM form, however a tool has cut, escaped or prefixed their lines."""

import re
from collections.abc import Iterator

from dejatui.text.secret_spans import Rule, Span, compiled

_ARMOUR = r"(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-"
# How PKCS#1, PKCS#8 and OpenSSH keys start once encoded, for those shown without their first line.
_BODY_START = r"MII[A-Za-z0-9]{3}IBA(?:AKC[AB]|DANBgkqhkiG9w0B)|b3BlbnNzaC1rZXktdjE"
# Room between two lines for quotes, line numbers and the file name that grep prints.
_LONGEST_GAP = 160

_ESCAPE = r"\\+[nrt]|%0[AD]"
_RUN = rf"{_ESCAPE}|DEK-Info:[ \w,-]+|((?:[A-Za-z0-9+/]|\\/)++={{0,2}})"
_FULL_LINE = 24


def _read(data: bytes, position: int) -> Iterator[Span]:
    armour = compiled(_ARMOUR + "+").match(data, position)
    if armour and data.startswith(b"END", position):
        lines = _lines_before(data, position)
    else:
        lines = _lines_after(data, armour.end() if armour else position)
    if not lines:
        return
    # A diff's `+` is a base64 digit too, so only the armour line can say which it is.
    in_diff = data[max(0, position - 12) : position].rstrip(b"- ").endswith(b"+")
    texts = [line[1].replace(b"\\", b"") for line in lines]
    body = b"".join(text.removeprefix(b"+") if in_diff else text for text in texts)
    start = lines[0].start() + (in_diff and texts[0].startswith(b"+"))
    yield Span("private-key", start, lines[-1].end(), body.decode())


def _lines_after(data: bytes, start: int) -> list[re.Match[bytes]]:
    closed = False
    lines: list[re.Match[bytes]] = []
    short: list[re.Match[bytes]] = []
    position = start
    for run in _runs(data, start, len(data)):
        gap = data[position : run.start()]
        if len(gap) > _LONGEST_GAP or gap.count(b"\n") > (2 if lines else 5):
            break
        if run[1] in (b"BEGIN", b"END"):
            closed = run[1] == b"END"
            break
        if _is_full_line(run[1]):
            lines.append(run)
            short, position = [], run.end()
        else:
            short.append(run)
    return lines + _last_lines(data, short, closed, alone=not lines)


def _lines_before(data: bytes, end: int) -> list[re.Match[bytes]]:
    start = max(0, data.rfind(b"PRIVATE KEY", 0, end))
    lines: list[re.Match[bytes]] = []
    short: list[re.Match[bytes]] = []
    position = end
    for run in reversed(list(_runs(data, start, end))):
        gap = data[run.end() : position]
        if len(gap) > _LONGEST_GAP or gap.count(b"\n") > (1 if lines else 3):
            break
        # Where the text itself was cut, what is left of the first line can be short.
        if _is_full_line(run[1]) or (lines and run.start() <= 3 and _is_fragment(run[1])):
            lines.append(run)
            position = run.start()
        elif not lines:
            short.append(run)
    if not lines and not (short and short[-1].start() == 0):
        return []
    return lines[::-1] + _last_lines(data, short[::-1], closed=True, alone=not lines)


def _last_lines(data: bytes, runs: list[re.Match[bytes]], closed: bool, alone: bool) -> list[re.Match[bytes]]:
    """Of the short runs after the full lines, those that end the key and are not line numbers or prose."""
    words = [run for run in runs if not run[1].isdigit() and run[1] != b"+"]
    if closed and not alone:
        ends_line = compiled(r"""[\n\\"'`]|%0[AD]| *-{4}| *\n| =""")
        return [run for run in words if ends_line.match(data, run.end())]
    return [run for run in words[:1] if _is_tail(run[1]) and len(run[1]) >= (8 if alone else 2)]


def _runs(data: bytes, start: int, end: int) -> Iterator[re.Match[bytes]]:
    return (run for run in compiled(_RUN).finditer(data, start, end) if run[1])


def _is_full_line(run: bytes) -> bool:
    return len(run) >= 60 or (len(run) >= _FULL_LINE and _is_fragment(run))


def _is_tail(run: bytes) -> bool:
    return _is_fragment(run) or (run.endswith(b"=") and len(run.lstrip(b"+")) % 4 == 0)


def _is_fragment(run: bytes) -> bool:
    """Base64 is two fifths capitals, which words, paths and camelCase names are not."""
    capitals = sum(0x41 <= byte <= 0x5A for byte in run)
    return capitals >= max(2, len(run) // 5) and not (run.isalpha() and run.isupper() and len(run) < 16)


RULE = Rule(f"{_ARMOUR}|{_BODY_START}", _read)
