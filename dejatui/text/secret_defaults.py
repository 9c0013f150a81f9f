"""Secrets that stand some way from their label: defaults, fallbacks, and the next item or line.

Only the way there is described here. The label and the value are judged as in an assignment.
"""

from collections.abc import Iterator
from functools import partial

from dejatui.text import secret_values as values
from dejatui.text.secret_labels import read_labelled
from dejatui.text.secret_spans import LINE_NUMBER, QUOTE, Rule, Span, compiled

_LABEL = r"(?i:pass(?:w(?:or)?d|phrase)?|secret|token|key)"
_LOOKED_UP = rf"(?:{QUOTE}[)\]])?"
_FALLBACK = (
    rf"{_LOOKED_UP}\s*(?:\|\||\?\?|\?:| or |\| ?default[ (]|\.(?:unwrap_or|orElse|getOrElse)\()\s*"
    rf"|{QUOTE}\)(?: \{{ |\.unwrap_or_else\(\|_?\| )| by lazy \{{ "
    rf"|{QUOTE}, (?:type=str, )?default(?:=|: )"
    r"|(?:: \w+)? ?[=:] ?(?:Field\((?:default=)?|Secret(?:Str|::new)?\(|String::from\(|Some\()"
)
_BELOW = r"(?:: \w+ =| = \\|: [|>]\+| ?= ?\"\"\")\n"
_INTRODUCED = r"(?: is)?:\n+(?:```\w*\n)?"
# What follows a bare `Password:` may be whatever a terminal printed after the prompt.
_NO_PROMPT = r"(?!:\n+[^\s`]{1,15}(?:\s|$))"
_NUMBERED = r" \d+: "
_TAGGED = r": (?:!!str|&\w+) "
_BLOCK = r"""(?:"?:? \{\s+|:\n\s+)"""
_DEFAULT = r""""?(?:[dD]efault(?:Value)?|value)"? *[=:] *"""
_PROPERTY = r""""?(?i:description|type|sensitive|nullable|noecho|m(?:in|ax)length)"? *[=:]"""
_NEXT_ITEM = rf"{QUOTE},\s*|{QUOTE}?\n *- "
_LONGEST_DATA = 16384
_FLAG = rf"--[\w-]*{_LABEL}"

# As opposed to the name or the help text that follows a flag where it is declared.
_NO_WORD = r"""(?=\\*["']?(?:[^\s"']*[\d!@#%^&*]|[A-Za-z]{20}))"""
_ALONE = r"(?=[\w+/!@#$%^&*~.-]+=*(?:\n|$|\"\"\"))"
_FORMS = (
    # A string that is searched or compared is no value.
    ("assignment", rf"""(?:{_FALLBACK})(?={QUOTE})(?!.[^"'\n]*. (?:in|not|[=!]==?) )"""),
    # A colon before an assignment opens a block of Python.
    ("assignment", rf"(?!:\n\s+\w+ ?=){_BLOCK}(?:{_PROPERTY}.*\n\s*)*{_DEFAULT}"),
    ("assignment", rf"{_BELOW}\s*(?:(?={QUOTE})|{_ALONE})|{_TAGGED}"),
    ("statement", rf"{_NUMBERED}|{_NO_PROMPT}{_INTRODUCED}{_ALONE}| is generated for \S+: "),
)
_FLAG_FORMS = (
    ("flag", rf" +\\\n(?![+-]|{LINE_NUMBER})\s*|(?:{QUOTE},\s*(?={QUOTE})|{QUOTE}?\n *- ){_NO_WORD}"),
)


def _read_manifest(data: bytes, position: int) -> Iterator[Span]:
    """All the data of a Kubernetes Secret, whatever its keys are called. `kubectl` prints it first."""
    block = compiled(
        r"kind: Secret\n(?:(?!kind:|---).*\n){0,20}?(?:data|stringData):\n((?: +\S.*\n?)++)"
    ).match(data, position)
    if not block and (start := data.rfind(b"data:\n", max(0, position - _LONGEST_DATA), position)) >= 0:
        block = compiled(r"(?<!meta)data:\n((?: +\S.*\n)++)\Z").match(data, start, position)
    entries = compiled(r"""(?m)^ +[\w.-]+: ["']?([^\s"']{4,})["']?$""")
    for entry in entries.finditer(data, *block.span(1)) if block else ():
        value = entry[1][:512].decode(errors="ignore")
        if not (values.is_stand_in(value) or values.is_words(value) or value.isdigit()):
            yield Span("secret", *entry.span(1))


RULES = (
    Rule(
        rf"{_LABEL}(?:(?:{_FALLBACK}){QUOTE}|{_BLOCK}(?:{_PROPERTY}|{_DEFAULT})|{_BELOW}|{_TAGGED}"
        rf"|{_INTRODUCED}\w|{_NUMBERED}| is generated for )",
        partial(read_labelled, forms=_FORMS, reach=600),
    ),
    Rule(rf"{_FLAG}(?: +\\\n|{_NEXT_ITEM})", partial(read_labelled, forms=_FLAG_FORMS)),
    Rule(r"kind: Secret\n", _read_manifest),
)
