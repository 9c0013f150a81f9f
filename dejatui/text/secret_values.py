"""Tell a secret from a placeholder, a piece of code or a word."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Keywords, types and states, which follow a label without being its value.
_KEYWORDS = word_set("""
    true false null nil none undefined nan yes no on off ok n/a na tbd todo unset empty blank default auto
    str string strings text bytes byte int integer long number bool boolean float char varchar any object
    dict list map array set tuple type unknown void optional required u8 u16 u32 u64 i32 i64 int32 int64
    uint8 uint32 uint64 utf8 utf-8 base64 base32 hex md5 sha1 sha256 sha512 bcrypt argon2 argon2id scrypt
    pbkdf2 aes128 aes256 aes-128 aes-256 ed25519 x25519 rsa x509 hs256 rs256 es256 oauth oauth2 jwt 2fa
    scram-sha-256 self this new await async function lambda yield return not if value val data input arg
    args kwargs param name enabled disabled missing invalid valid incorrect wrong correct expired failed
    error hidden masked redacted removed omitted filtered encrypted hashed changed updated read write
    include omit same-origin inherit always never prompt ask stdin env file files bearer basic digest
    weak strong short long secure insecure safe fine good bad right same different old mandatory public
    private plain plaintext gone known sent shown kept lost stale unique random absent visible there
    sensitive present provided configured found accepted rejected denied reset ignored skipped unchanged
""")
# Words of running text, which show that a label is being talked about.
_PROSE_WORDS = word_set("""
    a an the is are was were be been must should can cannot could will would may do does did not no to of
    for from in on at by as with without and or but if when that which this it its you your we our please
    enter has have had instead flag option argument parameter switch here there then so via using used use
    options arguments flags only also too now needs takes works sets required invalid incorrect
""")
_LABEL_WORDS = word_set("""
    password passwords passwd passphrase pass pwd pw secret secrets token tokens key keys apikey auth
    credential credentials creds passwort kennwort contraseña senha passe пароль
""")
_PLACEHOLDER_WORDS = word_set("""
    your yours here example placeholder dummy fake sample insert replace redacted some todo xxx
""")

_PLACEHOLDER = (
    r"\$\{|\$\(|\{\{|#\{|<%|%\(\w+\)|\{[A-Za-z_][\w.]*(?:[(\[!].{0,60})?\}|\{\d?\}"  # interpolation
    r"|^\$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?|[A-Z][A-Za-z]+|\d)(?:$|->|[.\[/:$])"  # a variable
    r"|^%\w+%$|^%[sdvqr]\b|^<[^<>]*>$|^\[[A-Za-z _-]*\]$|^__\w+__$|^@\w+@$"
    r"|\*{3}|•|…|\.\.\.|[xX]{8}|(?:^|[-_])[xX]{3,}$|^[\W_]*$"  # already hidden
)
_TECHNICAL_TERM = (
    r"[~^<>=v]*\d+\.\d+\.[\dx]+(?:-[a-z.\d]+)?"  # a version
    r"|[a-z\d]+-(?:encoded|encrypted|hashed|based)|(?:erc|pkcs|rfc)-?\d+|0x[\da-f]{1,8}"
    r"|\(?not[ _-](?:set|found|configured|provided|defined)\)?"
)
_LOCATION = r"[a-z][a-z0-9+]{1,15}://|arn:|~/|\.\.?/|[A-Z]:\\|/[a-z._][\w.@-]*(?:/[\w.@-]*)+$|projects/"
_FILE_NAME = r"[\w./-]+\.(?:pem|key|crt|pub|json|txt|ya?ml|toml|env|p12|pfx|jks|py|[jt]sx?|go|md|html|png)"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"


def words_of(name: str) -> list[str]:
    """The parts of a snake_case, kebab-case or camelCase name, in lower case."""
    return [piece.lower() for piece in re.findall(_PIECE, name)]


def looks_random(value: str) -> bool:
    """Whether it was generated rather than written: too little of it can be read as words."""
    if len(value) < 10:
        return False
    if re.search(r"\d[A-Za-z]+\d+[A-Za-z]+\d", value):
        return True
    words = [word for word in words_of(value) if not word.isdigit()]
    readable = [word for word in words if len(word) > 2 and not re.search(r"[^aeiouy]{5}|^[^aeiouy]+$", word)]
    letters = "".join(words)
    # In names about one letter in a hundred is among the rarest four, and in random text one in seven.
    rarest = sum(map(letters.count, "jqxz"))
    if rarest >= max(3, len(letters) / 7) and len(words) > 2:
        return True
    return len(letters) >= 4 and sum(map(len, readable)) < 0.6 * len(letters)


def is_generated(value: str) -> bool:
    """One long random run, as services issue: unlike a path or a name with a number in it."""
    if "ABCDEFGHIJKLMNOPQRSTUVWXYZabc" in value:  # an alphabet
        return False
    runs = re.findall(r"[A-Za-z0-9]{8,}", value)
    return len(value) >= 16 and " " not in value and looks_random("".join(runs)) and not is_placeholder(value)


def is_hash_or_uuid(value: str) -> bool:
    return re.fullmatch(r"(?:[\w.-]*[:_/-])?[0-9a-fA-F-]{16,}|sha\d+[-:].+", value) is not None


def is_placeholder(value: str) -> bool:
    if re.search(_PLACEHOLDER, value):
        # Generated passwords hold braces and dollars by chance, but they do not start a template.
        return value[0] in "$<{%[" or "${" in value or not re.search(r"\w[!#^~*]\w", value)
    if not is_words(value):
        return False
    is_bare_prefix = value.endswith(("-", "_"))
    return (
        is_bare_prefix
        or value.lower().startswith("your")
        or not _PLACEHOLDER_WORDS.isdisjoint(words_of(value))
    )


def is_stand_in(value: str) -> bool:
    """Whether it only says that a secret goes here, or where to get one."""
    lowered = value.lower()
    return (
        lowered in _KEYWORDS
        or (lowered in _LABEL_WORDS and lowered != "secret")
        or is_placeholder(value)
        or is_variable_name(value)
        or re.fullmatch(_TECHNICAL_TERM, lowered) is not None
    )


def is_location(value: str) -> bool:
    return bool(re.match(_LOCATION, value) or re.fullmatch(_FILE_NAME, value))


def is_words(value: str) -> bool:
    """Letters that read as words, in any naming style, with no digit or symbol."""
    return re.sub(r"[-_. ]", "", value).isalpha() and not looks_random(value)


def is_variable_name(value: str) -> bool:
    """An UPPER_CASE name, as environment variables and help texts have."""
    is_upper_case = re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|SECRET", value) is not None
    return is_upper_case and not is_generated(value) and not re.search(r"\d{3}", value)


def names_a_secret(value: str) -> bool:
    """Whether it reads as `db_password` or `apiKey2` do."""
    return value.lower() in _LABEL_WORDS or not _LABEL_WORDS.isdisjoint(words_of(value))


def is_prose_word(value: str) -> bool:
    return value.lower() in _PROSE_WORDS


def is_description(word: str) -> bool:
    """Whether it is the kind of word that follows "the password is" without being the password."""
    return (
        is_prose_word(word)
        or re.search(r"(?:ed|ing|ly|ble|ive|ous|al|ent|ant|ary|ory|ic|less)$|-", word) is not None
    )


def is_sentence(value: str) -> bool:
    """A message or a description, as opposed to a passphrase."""
    words = value.lower().rstrip(".:?!").split()
    if len(words) < 2:
        return False
    prose = sum(word in _PROSE_WORDS for word in words)
    capitalised = value[0].isupper() and words[0].isalpha()
    labelled = not _LABEL_WORDS.isdisjoint(words)
    return (
        prose >= 3 or len(words) > 24 or (capitalised and (prose > 0 or labelled)) or (labelled and prose > 0)
    )


def is_expression(value: str) -> bool:
    """Whether an unquoted value is code: a call, a subscript, an attribute or a literal container."""
    if value[0] in "([{=" or re.fullmatch(
        r"-?\d+\.\d+|0x[0-9a-fA-F]{1,8}U?L?|-\d+|[-*&!@:\\]+[A-Za-z_:.]+", value
    ):
        return not is_generated(value) or value[0] in "([{"
    found = re.match(r"[*&!@]*([A-Za-z_$][\w$]*)((?:(?:[?!]?\.|::|->)[A-Za-z_$#][\w$]*)*)(.*)", value)
    if not found:
        return False
    head, attributes, rest = found.groups()
    if is_generated(head + attributes) and any(map(str.isdigit, head + attributes)):
        return False
    if attributes and not rest.startswith(("(", "[")) and re.search(r"\d\d$", attributes):
        return (
            names_a_secret(attributes) or head in ("self", "this") or attributes.endswith(("32", "64", "256"))
        )
    if attributes:
        return not rest or not rest[0].isalnum()
    if rest.startswith(("(", "[", "!(")):
        return not re.search(r"\d", head) or "_" in head or rest.endswith((")", "]")) or len(rest) == 1
    return (
        not re.search(r"\d", head)
        and re.match(r"[,;)}\]{<]|&&|\|\||\?\?|[!=]=|\?$|\|[A-Za-z]+$", rest) is not None
    )


def has_stray_brackets(value: str, after: bytes, in_shell: bool) -> bool:
    """Whether what starts as a call or a subscript goes on as no code does, but a generated password may."""
    if re.search(r"""["'`]""", value):
        return False
    if not looks_random(value):
        if not re.search(r"[(\[{].*\d", value):
            return False
    elif re.search(r"[\w()\[\]{}](?:[@#^]|[!%]\w)|^\w*[)\]}]\w", value):
        return True
    ends_line = re.match(rb"[ \t]*(?:\n|\\n|$)", after) is not None
    if sum(map(value.count, "([{")) > sum(map(value.count, ")]}")) and value[-1] not in "([{":
        return ends_line or (in_shell and re.match(rb"""["' ][^)\]}\n]*(?:\n|$)""", after) is not None)
    is_cast = value[0] == "(" and not in_shell
    goes_on = re.search(r"[)\]}][\w$#@~]", value) is not None and not is_cast and value[0] != "["
    return goes_on or (in_shell and is_generated(value) and not re.search(r"_|\.[a-z]{3}", value))
