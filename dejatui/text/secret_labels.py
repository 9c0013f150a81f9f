"""Finding a label and its value: in assignments, flags, headers, XML and prose."""

import re
from collections.abc import Iterator

from dejatui.text import secret_values as values
from dejatui.text.secret_spans import LINE_NUMBER, QUOTE, Rule, Span, compiled
from dejatui.text.secret_values import word_set
from dejatui.text.secret_verdicts import LOOK_AHEAD, Label, Value, is_secret

_PASSWORD = r"pass(?:w(?:or)?d|_?phrase|code)"
_FOREIGN_PASSWORD = (
    "passwort|kennwort|contrase(?:ñ|Ñ|n)a|mot[ _]de[ _]passe|senha|wachtwoord|has(?:ł|l)o|l(?:ö|o)senord"
    "|salasana|parola|(?:ş|Ş)ifre|mật khẩu|(?:п|П)ароль|ПАРОЛЬ|密码|密碼|口令|パスワード|비밀번호|암호"
)
_FOREIGN_KEY = "clave|chave|clé|schlüssel|(?:т|Т)окен|(?:к|К)люч|密钥|秘钥|令牌|トークン|キー|토큰"
_SURE_LABEL = (
    rf"{_PASSWORD}|secret|(?:api|access|auth|secret|private)[_-]?(?:key|token)|[_.-](?:pass|pw)|pwd|psk"
)
_ANY_LABEL = rf"{_PASSWORD}|secret|token|key|pass|pwd?|auth|credentials?|_pat|_sig|signature|{_FOREIGN_KEY}"

# Before `key`, these make it a credential.
_KEY_QUALIFIERS = word_set("""
    api access secret private auth app client master encryption signing license licence account admin
    subscription consumer shared service deploy webhook hmac jwt aes crypto application preshared
    unseal recovery
""")
_TOKEN_QUALIFIERS = _KEY_QUALIFIERS | word_set("refresh bearer session bot oauth personal security github")
# Before any label, these make it something else.
_HARMLESS_QUALIFIERS = word_set("""
    public pub cache primary foreign sort partition idempotency row object dedup dedupe lookup index group
    page next continuation sync cancellation pagination resume max min num total eos bos pad unk sep cls
    has is no ask prompt show hide forgot invalid wrong missing require allow enable use existing
    reset change generate update render compiler first second last one two multi should check will must
    force skip disable
""")
# After a label, these leave it a label. Any other word, as in `token_url`, names something about it.
_HARMLESS_SUFFIXES = word_set("""
    value val string str text plain raw data base b hex prod production dev staging test live local old
    new confirm confirmation primary secondary admin root backup
""")

_CLOSE = r"""(?:\\*["'`]|\*\*|%22)?\]?"""
_ASSIGN = r"(?:=>|<- |[:?]?=|:|：|＝|%3[ADad])"
_COPULA = r"(?: (?:is now|is|was|to|ist|lautet|es|est|é|è|это|-|—):? | ?(?:是|为|為|は|는|은)(?:：|:)? ?)"
_OWNER = r"(?: (?:for|of|de|do|für|от|для)(?: [^\s:=]+){1,3}?)"
_TYPE = r"(?:: ?[\w&'\[\]<>|.? ]+| string|\[\d*\]) ?= ?"
_PAIRED_VALUE = rf"""{_CLOSE}(?:[\s,+\d]|\\n|→)+{QUOTE}?(?:Parameter|android:)?[vV]alue{QUOTE}? ?[:=] ?"""
_ELEMENT = r"""(?:</(?:key|name)>\s*<\w+|"| [\w:]+="[^"\n]*")?>"""
# A Python block follows a colon too, so a value on the next line has to be a string or end in a number.
_NEXT_LINE = (
    r": ?[|>]-?\n[ \t]+"
    r"""| ?(?:[:=]|= \()\n[ \t]+(?=["'][^\s"']+["'](?!:)|[\w+/-]*\d[\w+/-]*=*(?:\n|$))"""
)
_STRING_PREFIX = r"(?:[bruL@]|\[\]byte\()"

# What can stand between a label and its value, tried in order.
_FORMS = (
    ("assignment", rf"{_TYPE}{_STRING_PREFIX}?(?={QUOTE})"),
    ("assignment", _PAIRED_VALUE),
    ("mention", rf"{_CLOSE}(?: ?[!=]==? ?|, ?|\(){_STRING_PREFIX}?(?={QUOTE})"),
    ("assignment", rf"{_CLOSE}(?:{_NEXT_LINE})"),
    ("assignment", r":-(?=[^\s}]+\})"),
    ("assignment", rf"{_CLOSE}[ \t]*{_ASSIGN}(?![:?])(?:\*\* )?[ \t]*(?:{_STRING_PREFIX}(?={QUOTE}))?"),
    ("element", rf"{_ELEMENT}(?:<!\[CDATA\[)?"),
    ("statement", rf"{_CLOSE}{_OWNER}?(?:{_COPULA}|: )"),
    ("mention", rf"{_CLOSE}[ \t]+(?:\| +)?"),
)

# An unquoted value ends at white space, CJK text, an escape, or the next field of a query or list.
_BARE_CHARACTER = (
    r"""(?:[^\s"'`\\<&;,%\xe0-\xff]|[&;,](?![\w .-]{1,40}=|&|amp;)"""
    r"""|%(?!26|22)|[<"'](?=\w)|\\(?![nrt"'\\\s]|$))"""
)
_QUOTE_PAIRS = (("“", "”"), ("‘", "’"), ("「", "」"), ("«", "»"), ("%22", "%22"), ("&quot;", "&quot;"))
_LONGEST_QUOTED = 8192


def read_labelled(
    data: bytes, position: int, forms: tuple[tuple[str, str], ...] = _FORMS, reach: int = 100
) -> Iterator[Span]:
    word = compiled(rf"(?i)({_FOREIGN_PASSWORD})|({_FOREIGN_KEY})|[\w.-][\w-]{{0,60}}").match(data, position)
    label = _label_at(data, word) if word else None
    if not word or not label:
        return
    for form, pattern in forms:
        if separator := compiled(pattern).match(data, word.end(), word.end() + reach):
            value = _value_at(data, separator.end(), form)
            between = b" " if form == "flag" else separator[0]
            if value and is_secret(label, form, between, value, data[value.end : value.end + 40]):
                yield Span(label.kind, value.start, _whole_end(data, value))
            return


def _label_at(data: bytes, word: re.Match[bytes]) -> Label | None:
    line = data[max(0, word.start() - 80) : word.start()].rpartition(b"\n")[2].rpartition(b"\\n")[2]
    before = line.rstrip(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-")
    line += word[0]
    if (
        b"-" in line
        and (number := compiled(LINE_NUMBER).match(line))
        and len(before) < number.end() < len(line)
    ):
        before = number[0]  # `grep` joins it to the name with a dash
    name = line[len(before) :].decode(errors="replace")
    if before.endswith((b"? '", b'? "')):  # a branch of a conditional, whose colon assigns nothing
        return None
    if before.endswith(b"[redacted:"):  # the kind in a marker labels nothing
        return None
    if _is_part_of_address(before, name, data[word.end() : word.end() + 2]):
        return None
    if word.lastindex:
        return Label("password" if word[1] else "secret", bool(word[1]), name, before)
    words = [part for part in values.words_of(name) if not part.isdigit()]
    while words and words[-1] in _HARMLESS_SUFFIXES:
        words.pop()
    if not words:
        return None
    last, qualifier = words[-1], words[-2] if len(words) > 1 else ""
    if (qualifier in _HARMLESS_QUALIFIERS and last in ("key", "token")) or last in ("pubkey", "publickey"):
        return None
    kind, sure = _kind_of(last, qualifier, words)
    return Label(kind, sure and qualifier not in _HARMLESS_QUALIFIERS, name, before) if kind else None


def _is_part_of_address(before: bytes, name: str, after: bytes) -> bool:
    """As in `https://x-access-token:`, `/etc/passwd:` and `arn:aws:secret:`."""
    if not after.startswith(b":"):
        return False
    in_path = before.endswith(b"/") and not before.endswith(b" /")
    return in_path or (
        before.endswith(b":") and after != b": " and not before[-2:-1].isalpha() and name == "secret"
    )


def _kind_of(last: str, qualifier: str, words: list[str]) -> tuple[str, bool]:
    """The kind of secret that a label with these words names, if any, and whether it surely does."""
    if last.endswith(("password", "passwd", "passphrase", "passcode")) or last in ("phrase", "pwd", "psk"):
        return "password", True
    if last in ("pass", "pw", "dbpass", "sshpass", "storepass", "keypass", "requirepass", "masterauth"):
        return "password", bool(qualifier) or len(last) > 4
    if last.endswith("secret"):
        return "secret", True
    if last.endswith("token"):
        return "token", qualifier in _TOKEN_QUALIFIERS or last[:-5] in _TOKEN_QUALIFIERS
    if last.endswith("key"):
        if "secret" in words and ("aws" in words or "access" in words):
            return "aws-secret-key", True
        return "api-key", qualifier in _KEY_QUALIFIERS or last[:-3] in _KEY_QUALIFIERS
    if last in ("auth", "credential", "credentials", "pat") or (qualifier, last) == ("amz", "signature"):
        return "secret", False
    if {"password", "secret", "token", "apikey"}.intersection(words) or "apikey" in "".join(words):
        about = re.search(r"(?:id|name|hash|sha|digest|url|uri|path|file|arn|ref|version|print)s?$", last)
        return ("" if about else "api-key"), False
    return "", False


def _value_at(data: bytes, start: int, form: str) -> Value | None:
    value = _enclosed_value(data, start, form)
    if value is None:
        opening = compiled(r"""\\*["'`]|\*\*(?=\w)|""").match(data, start)
        start = opening.end() if opening else start
        bare = compiled(_BARE_CHARACTER + "+").match(data, start, start + LOOK_AHEAD)
        if not bare or form == "element":
            return None
        text = _trimmed(bare[0].decode(errors="ignore").partition("**")[0])
        value = Value(text, start, start + len(text.encode()), quoted=False)
    # The scheme in `"token": "Bearer ..."` is not part of the secret, which has a rule of its own.
    return value if value.text and not value.text.startswith(("Bearer ", "Basic ", "-----")) else None


def _enclosed_value(data: bytes, start: int, form: str) -> Value | None:
    if form == "element":
        pattern = r"()([^<>\n]{1,2000}?)(?:\]\]>)?</"
    elif data[start : start + 1] in b"\"'`\\":
        pattern = r"""(\"\"\"|\\{0,7}["'`])((?:(?!\1)(?:\\.|[^\n\\]))*+)\1(?![A-Za-z0-9])"""
    else:
        pair = next((pair for pair in _QUOTE_PAIRS if data.startswith(pair[0].encode(), start)), None)
        if not pair:
            return None
        pattern = rf"({pair[0]})(.{{1,{LOOK_AHEAD}}}?){pair[1]}"
    found = compiled(pattern).match(data, start, start + _LONGEST_QUOTED)
    return Value(found[2].decode(errors="ignore"), *found.span(2), quoted=True) if found else None


def _trimmed(text: str) -> str:
    """Without the punctuation of the sentence or code around it."""
    text = text.rstrip(".,;:")
    while text and text[-1] in ")]}>" and "([{<"[")]}>".index(text[-1])] not in text:
        text = text[:-1].rstrip(".,;:")
    return text


def _whole_end(data: bytes, value: Value) -> int:
    if value.quoted or value.end - value.start < LOOK_AHEAD - 4:
        return value.end
    rest = compiled(r"[\w+/=.~-]*").match(data, value.end)
    return rest.end() if rest else value.end


# After a sure label any value is worth a look.
_AFTER_SURE_LABEL = (
    rf"{_CLOSE}[ \t]*{_ASSIGN}(?:[ \t]*[^\s]|\n +[^\s:]+(?:\n|$))",
    rf"{_OWNER}?(?:{_COPULA}|: )",
    rf"{_ELEMENT}[^\s]",
    rf"(?: string = |\[\d*\] = |[ (]){QUOTE}",
    _PAIRED_VALUE,
)
_SHELL_LABEL = (
    rf"(?:TOKEN|PASS|PW|[?&;](?:pass|token)|(?:PASSWORD|SECRET)_[A-Z]+)=|PASSWORD{QUOTE},"
    rf"|-(?:{_PASSWORD}|token|secret|api-?key|pass)[ =]"
)
# Code is full of the other labels, so their cue asks for a value that is long or has a digit.
_SUFFIX = r"(?:[_A-Z0-9-]\w*)?"
_SEPARATOR = rf"(?:{_CLOSE}(?:[ \t]*{_ASSIGN}=?|{_COPULA}|[ \t>,(]| \|)|{_TYPE}|{_PAIRED_VALUE})"
_OPENING = rf"(?:\*\* )?[ \t]*(?:{_STRING_PREFIX}?{QUOTE}+|%22)?"
_TELLING_VALUE = r"(?:[\w+/!@#$%^&*~.-]*[0-9][\w!@#$%^&*-]|[A-Za-z_!@#-]{5}[0-9]|[A-Za-z+/]{16})"

RULE = Rule(
    rf"(?i:{_SURE_LABEL}|{_FOREIGN_PASSWORD})\d*(?:{'|'.join(_AFTER_SURE_LABEL)})"
    rf"|{_SHELL_LABEL}"
    rf"|(?i:{_ANY_LABEL}|{_FOREIGN_PASSWORD}){_SUFFIX}{_SEPARATOR}{_OPENING}{_TELLING_VALUE}",
    read_labelled,
)
