"""The one sanitiser: what it returns is safe to print, and hides nothing from the redactor."""

import re
from functools import cache

_PLAIN_ASCII = bytes([0x09, 0x0A, *range(0x20, 0x7F)])

_ESCAPE_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[ -/]{0,4}[@-~]"
    # A string sequence that never ends is not swallowed: its text stays, without the ESC.
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90\x98\x9c-\x9f\n]{0,4096}(?:\x07|\x1b\\|\x9c)"
    r"|\x1b(?:[()*+#%][0-~]|[78=>DEMc])"
)
_LINE_BREAK = r"\r+\n?|[\x0b\x0c\x85\u2028\u2029]"
_INVISIBLE = (
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f"
    r"\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
# Emoji and several scripts need joiners and variation selectors, but never after an ASCII character.
_JOINER_AFTER_ASCII = r"(?<![^\x00-\x7f])[\u200c\u200d\ufe00-\ufe0f]+"


def unusual_characters(text: str) -> str:
    """What is left of `text` without printable ASCII, tabs and newlines.

    Most recorded text has little else, and this finds it ten times faster than a pattern does.
    """
    return text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII).decode(errors="surrogatepass")


def sanitise(text: str) -> str:
    """Drop escape sequences, controls and invisible characters, and turn line breaks into `\\n`."""
    unusual = unusual_characters(text)
    if not unusual or (unusual.isprintable() and not _pattern("[\u034f\ufe00-\ufe0f]").search(unusual)):
        return text
    text = _pattern(_ESCAPE_SEQUENCE).sub("", text)
    text = _pattern(_LINE_BREAK).sub("\n", text)
    text = _pattern(_INVISIBLE).sub("", text)
    text = _pattern(_JOINER_AFTER_ASCII).sub("", text)
    return _pattern(r"[\ud800-\udfff]").sub("\ufffd", text)


def one_line(text: str) -> str:
    """Sanitised, with each run of white space as one space: for titles, paths and labels."""
    return " ".join(sanitise(text).split())


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since most commands need none of them."""
    return re.compile(source)
