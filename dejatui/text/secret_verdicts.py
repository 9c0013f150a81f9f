"""Whether the value after a label is a secret.

The label says how likely a secret is, the form says whether the value could be code or running text,
and the value has to look the more like a secret the less those two say.
"""

import re
from typing import NamedTuple

from dejatui.text import secret_values as values
from dejatui.text.secret_spans import LINE_NUMBER, compiled

_SPOKEN_KEY_QUALIFIERS = (b"api ", b"secret ", b"access ", b"license ", b"unseal ", b"recovery ")
_TYPE_QUANTITY_OR_CONTRACTION = (
    r"\w*[A-Z0-9]\w*(?:Key|Secret|Token|Password)(?:Types?)?|\d+[-.x]?[a-z-]+|[A-Za-z]+'[a-z]+"
)
_BOASTFUL = r"(?i)(?:super|top|very|my|secure|strong|change)"
# Only this much of a value is read before it is judged.
LOOK_AHEAD = 256


class Label(NamedTuple):
    kind: str
    sure: bool  # whether it names a credential and nothing else
    name: str
    before: bytes  # the rest of its line, in part


class Value(NamedTuple):
    text: str
    start: int
    end: int
    quoted: bool


def is_secret(label: Label, form: str, separator: bytes, value: Value, after: bytes) -> bool:
    text = value.text[:LOOK_AHEAD]
    tight = separator == b"="
    # One dash at the start of a line is a diff's.
    is_flag = label.name.startswith("-" if label.before else "--") and (tight or not separator.strip())
    is_flag = is_flag and not label.name.startswith(("--no-", "--ask-"))
    is_environment = tight and label.name.isupper()
    shortest = 1 if is_flag or (label.kind == "password" and (value.quoted or is_environment)) else 3
    shortest = 6 if label.name.lower().endswith("psk") else shortest  # also the name of a kind of cipher
    if len(text) < shortest or values.is_stand_in(text) or values.is_location(text):
        return False
    in_shell = is_flag or is_environment
    if is_flag and text.startswith(("-", "id=")):
        return False
    if _is_code(value, after, in_shell):
        is_setting = in_shell or (label.sure and form == "assignment")
        return is_setting and not value.quoted and values.has_stray_brackets(text, after, in_shell)
    if label.name in ("PWD", "OLDPWD", "pwd") and (text[0] == "/" or " " in text or after[:1] == b"`"):
        return False
    if label.name.lower() == "pass" and not (tight or value.quoted or is_flag):
        # A verb, or a test runner's verdict.
        return label.name == "pass" and separator == b": " and _is_word_with_number(text) and len(text) < 24
    is_field = tight and label.before.endswith((b"?", b"&", b";"))
    sure = label.sure or ((is_flag or is_environment or is_field) and label.kind in ("token", "password"))
    if not sure:
        return _fits_vague_label(label, form, text, value.quoted, shell=in_shell)
    if text.isdigit():
        return len(text) >= (3 if label.kind == "password" else 6) and (form != "mention" or is_flag)
    if is_flag:
        talked_about = values.is_prose_word(text) or label.before.lower().endswith((b"the ", b"`"))
        return not values.is_words(text) or not (talked_about or text.isupper())
    if form in ("mention", "statement"):
        return _fits_prose(label, form, separator, value, after)
    if value.quoted:
        return _fits_quotes(label, text)
    return is_environment or is_field or _fits_unquoted(label, separator, text, after)


def _is_code(value: Value, after: bytes, in_shell: bool) -> bool:
    text = value.text[:LOOK_AHEAD]
    if value.quoted:
        # In `input("Password: ") + f("")` the quote after the label closes a string.
        return text[0] in " ),;]}\\" or text[-1] in " (" or re.match(r"\+\w.*\+$|\.\w+\(", text) is not None
    if in_shell and not re.search(r"[(\[]", text) and not ("." in text and values.names_a_secret(text)):
        return False
    return values.is_expression(text) or (after[:1] in b"\"'" and text[-1] in "([")


def _fits_vague_label(label: Label, form: str, text: str, quoted: bool, shell: bool) -> bool:
    """After `key`, `token` and the like, which parsers, caches and dictionaries use too."""
    if label.kind == "api-key":
        sent = shell or label.name.isupper() or label.before.endswith((b"?", b"&"))
        sent = sent or label.before.lower().endswith(_SPOKEN_KEY_QUALIFIERS)
        if text.startswith("SHA256:") or (values.is_hash_or_uuid(text) and not sent):
            return False
        if (
            sent
            and not label.name[-1].isdigit()
            and form != "mention"
            and _is_word_with_number(text)
            and text.isalnum()
        ):
            return True
        if (shell or (label.name == "key" and form != "mention")) and re.fullmatch(r"[a-z]{4,}\d{2,}", text):
            return shell or not quoted
        return values.is_generated(text) and re.fullmatch(r"[\w+/=.:~-]+", text) is not None
    if values.is_generated(text):
        return form != "mention" or label.kind == "token"
    if label.name.lower().endswith("pat"):  # more often a pattern than a personal access token
        return False
    return form != "mention" and _is_word_with_number(text) and not values.names_a_secret(text)


def _is_word_with_number(text: str) -> bool:
    """As `tulip42` is, and `v2`, `32-bit` and `node_1` are not."""
    if len(text) < 6 or re.fullmatch(
        r"#[0-9A-Fa-f]{6}|u?int\d+_t|\d\*.*|\d+[-.x]?[A-Za-z-]{1,12}|[A-Za-z_.-]+[_.-]\d|[\d.:TZ-]+|.*\s.*",
        text,
    ):
        return False
    return bool(re.search(r"\d", text) and re.search(r"[^\W\d_]", text))


def _fits_prose(label: Label, form: str, separator: bytes, value: Value, after: bytes) -> bool:
    text = value.text[:LOOK_AHEAD]
    if values.is_generated(text):
        return value.quoted or form == "statement" or bool(re.search(r"\d", text))
    if b"," in separator and not (label.name.isupper() and after.lstrip(b"\\\"'").startswith(b")")):
        return False
    is_password = label.kind == "password"
    if value.quoted and is_password and not values.names_a_secret(text) and not values.is_sentence(text):
        is_setter = separator == b"(" and label.name.rpartition(".")[2].lower().startswith(("set", "with"))
        if (
            form == "statement"
            or is_setter
            or (label.name.isupper() and separator != b"(" and b"=" not in separator)
        ):
            return True
    if (
        is_password
        and separator in (b" is ", b" is: ")
        and text.isalpha()
        and not values.is_description(text)
    ):
        return compiled(r"\.?(?:\n|$)|\. ").match(after) is not None and not values.names_a_secret(text)
    if form == "mention" and not value.quoted:
        if re.search(r"[_,(]", text):
            return False
        if not is_password:
            return label.name.isupper() and _is_word_with_number(text)
    return _is_word_with_number(text) or (is_password and re.search(r"\w[!@#$%^&*]+\w", text) is not None)


def _fits_quotes(label: Label, text: str) -> bool:
    if values.is_sentence(text) or (not text.isascii() and not re.search(r"[!-~]", text)):
        return False
    if not values.is_words(text):
        return not text.startswith(("{", "^", "(?"))
    # A constant that spells its own name, as in `ACCESS_TOKEN = "access_token"`, is the name of a field.
    own, named = set(values.words_of(text)), set(values.words_of(label.name))
    if (own <= named and len(own) > 1) or own == named or (named <= own and label.kind != "password"):
        return False
    return label.kind == "password" or label.name.lower() != "secret" or "-" not in text


def _fits_unquoted(label: Label, separator: bytes, text: str, after: bytes) -> bool:
    """A plain word may be a variable or the start of a sentence, so it has to stand as a setting does."""
    if not values.is_words(text):
        is_numbered_name = re.fullmatch(r"[A-Za-z_]+\d", text) is not None
        if is_numbered_name and ("_" in text or len(text) < 5 or separator == b" = "):
            return False
        return not re.fullmatch(_TYPE_QUANTITY_OR_CONTRACTION, text)
    if values.is_prose_word(text) or text[0] == "_" or len(text) < 4:
        return False
    is_setting = label.name.isupper() and b":" in separator
    # `SuperSecret` has the look of a type, but is what people choose as a password.
    is_setting |= label.kind == "password" and b":" in separator and bool(re.match(_BOASTFUL, text))
    is_camel_case = re.search(r"[a-z][A-Z]", text) and min(map(len, values.words_of(text))) > 1
    if ("_" in text or is_camel_case) and not is_setting:
        return False
    is_resource_name = "-" in text or (label.name == "secret" and separator != b"=")
    if label.kind != "password" and is_resource_name and not is_setting:
        return False
    if separator == b"=":
        return text != "secret" and re.match(rb"""\s|$|["'&;]|\\n""", after) is not None
    ends_line = re.match(rb"""[ \t]*(?:\n|\\n|$|#)|["'`]""", after) is not None
    if b"=" in separator:
        starts_line = compiled(rf"{LINE_NUMBER}?[+-]?").fullmatch(label.before) is not None
        return ends_line and starts_line and not label.name.startswith(("self.", "this."))
    return ends_line and (
        not label.name.isascii() or not re.search(rb"^[^:]*[A-Za-z] $|:param", label.before)
    )
