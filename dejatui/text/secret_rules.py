"""The redactor's rules. To mask something new, add a row here and raise `RULES_VERSION`."""

import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator

from dejatui.text import secret_defaults, secret_labels, secret_pem
from dejatui.text import secret_values as values
from dejatui.text.secret_spans import QUOTE, WORD_START, Rule, Span, compiled

_LETTERS_AND_DIGITS = r"[A-Za-z0-9]{16,}"
_URL_SAFE = r"[\w-]{16,}"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_DOTTED = r"[\w-]{16,}(?:\.[\w-]{2,}\.[\w-]{6,}|\.[\w-]{16,})*"

# Tokens known by how they start: kind, prefixes, and a pattern for the rest.
_PROVIDERS = (
    ("aws-key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16,20}(?![A-Za-z0-9])"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", r"\w{16,}"),
    ("github-token", "github_pat_", r"\w{20,}"),
    ("gitlab-token", "glpat- gldt- glrt- glptt- glcbt-", _DOTTED),
    ("anthropic-key", "sk-ant-", _URL_SAFE),
    ("openrouter-key", "sk-or-", _URL_SAFE),
    ("openai-key", "sk-", r"[\w-]{20,}"),
    ("groq-key", "gsk_", _LETTERS_AND_DIGITS),
    ("xai-key", "xai-", _LETTERS_AND_DIGITS),
    ("perplexity-key", "pplx-", _LETTERS_AND_DIGITS),
    ("replicate-token", "r8_", _LETTERS_AND_DIGITS),
    ("huggingface-token", "hf_", _LETTERS_AND_DIGITS),
    ("npm-token", "npm_", _LETTERS_AND_DIGITS),
    ("pypi-token", "pypi-", r"[\w-]{32,}"),
    ("rubygems-key", "rubygems_", _LETTERS_AND_DIGITS),
    ("docker-token", "dckr_pat_", _URL_SAFE),
    ("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", r"[A-Za-z0-9-]{10,}"),
    ("google-key", "AIza", r"[\w-]{30,}"),
    ("google-token", "ya29. GOCSPX- 1//0", r"(?:\w\.)?[\w-]{20,}"),
    ("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", r"[A-Za-z0-9]{10,}"),
    ("webhook-secret", "whsec_", r"[A-Za-z0-9+/]{16,}=*"),
    ("sendgrid-key", "SG.", r"[\w-]{16,64}\.[\w-]{16,}"),
    ("shopify-token", "shpat_ shpss_ shpca_", _LETTERS_AND_DIGITS),
    ("square-token", "sq0atp- sq0csp-", _URL_SAFE),
    ("digitalocean-token", "dop_v1_ doo_v1_", _LETTERS_AND_DIGITS),
    ("databricks-token", "dapi", r"[0-9a-f]{32,}"),
    ("vault-token", "hvs. hvb.", _URL_SAFE),
    ("doppler-token", "dp.pt. dp.st.", _DOTTED),
    ("grafana-token", "glsa_ glc_", r"[\w+/]{30,}=*"),
    ("sentry-token", "sntrys_ sntryu_", r"[\w+/=]{30,}"),
    ("linear-key", "lin_api_", _LETTERS_AND_DIGITS),
    ("notion-token", "ntn_", _LETTERS_AND_DIGITS),
    ("figma-token", "figd_", _URL_SAFE),
    ("atlassian-token", "ATATT", r"[\w=-]{30,}"),
    ("supabase-key", "sbp_ sb_secret_", _URL_SAFE),
    ("tailscale-key", "tskey-", _URL_SAFE),
    ("postman-key", "PMAK-", _URL_SAFE),
    ("age-key", "AGE-SECRET-KEY-", _LETTERS_AND_DIGITS),
)
_PREFIXES = {prefix: (kind, rest) for kind, prefixes, rest in _PROVIDERS for prefix in prefixes.split()}
_ANY_PREFIX = "|".join(prefix.replace(".", r"\.") for prefix in _PREFIXES)


def _read_provider_token(data: bytes, position: int) -> Iterator[Span]:
    # The cue starts with whatever stands before the prefix.
    nearby = data[position : position + 24].decode("latin-1")
    offset, _, prefix = min((nearby.find(each), -len(each), each) for each in _PREFIXES if each in nearby)
    kind, pattern = _PREFIXES[prefix]
    start = position + offset
    rest = compiled(pattern).match(data, start + len(prefix), start + 512)
    if rest and _is_issued(rest[0].decode()):
        whole = compiled(pattern).match(data, rest.start()) or rest
        yield Span(kind, start, whole.end())


def _is_issued(rest: str) -> bool:
    """Unlike what follows the prefix in `sk-learn-compatible-estimator` or `ghp_xxxxxxxxxxxxxxxx`."""
    if re.search(r"[xX]{10}", rest):
        return False
    longest = max(re.split(r"[-_.]", rest), key=len)
    is_name = re.fullmatch(r"[a-z]{2,12}(?:[A-Z][a-z]{2,12})+", longest) and len(rest) < 28
    if len(longest) >= 16:
        return not is_name
    return values.looks_random(rest) if not rest.islower() else bool(re.search(r"\d{9}|\d[a-z]+\d", rest))


def _is_literal(value: str) -> bool:
    return not values.is_stand_in(value)


def _is_argument(value: str) -> bool:
    return _is_literal(value) and not value.startswith("-") and not values.is_prose_word(value)


def _is_unlike_a_word(value: str) -> bool:
    is_words = values.is_words(re.sub(r"^\(|[),:]+$|=(?=[a-z])", "", value))
    is_name = is_words or values.is_location(value) or value.isdigit()
    is_name = is_name or value[0] == "/" or "=$" in value
    return len(value) >= 6 and " " not in value and _is_argument(value) and not is_name


def _is_credential(value: str) -> bool:
    is_code = values.is_expression(value) and not value.isalnum()
    is_long = len(value) >= 16 and value.isalpha() and not values.names_a_secret(value)
    return _is_literal(value) and not is_code and (is_long or not values.is_words(value))


def _is_bearer_token(value: str) -> bool:
    return _is_credential(value) and (
        values.is_generated(value) or bool(re.search(r"[A-Za-z]{2}\d\d|\d{8}", value))
    )


def _is_encoded_login(value: str) -> bool:
    try:
        login = a2b_base64(value + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()


def _rule(kind: str, cue: str, pattern: str, accept: Callable[[str], bool] = _is_literal) -> Rule:
    """`pattern` is matched where the cue starts, and the last group that took part is the secret."""

    def read(data: bytes, position: int) -> Iterator[Span]:
        found = compiled(pattern).match(data, position)
        if found and found.lastindex and accept(found[found.lastindex][:512].decode(errors="ignore")):
            yield Span(kind, *found.span(found.lastindex))

    return Rule(cue, read)


_SHELL_WORD = r"""[^\s"'`\\;|&<>\xe0-\xff]{1,200}"""
_ARGUMENT = rf"""(?:\\*"([^"\n]{{1,200}}?)\\*"|'([^'\n]{{1,200}})'|({_SHELL_WORD}))"""
_SHELL_LABEL = r"[A-Z_]*(?:PASSWORD|PASSWD|_PASS|SECRET|SECRET_KEY|API_KEY|_TOKEN)"
_SAME_COMMAND = r"""(?>"[^"\n]{0,200}"|'[^'\n]{0,200}'|\\\n|[^\s|;&]{1,200}| +){0,60}?"""


def _option(program: str, option: str) -> Rule:
    """A password that `program` takes after `option`, which means something else to other programs."""
    return _rule("password", f"(?:{program}) ", rf"{_SAME_COMMAND}(?<= ){option}{_ARGUMENT}", _is_argument)


def _operand(command: str, others: int = 0) -> Rule:
    """A password that follows `command` and so many `others`, with no option before it."""
    pattern = rf"(?:(?<![\w.])|(?<=\\n)|(?=:))(?:{command}) (?:\S+ ){{{others}}}{_ARGUMENT}"
    return _rule("password", f"(?:{command}) ", pattern, _is_unlike_a_word)


def _parameter(kind: str, function: str, others: int) -> Rule:
    """A string that `function` takes after so many `others`. Code names things there too."""
    other = r"""(?:"[^"\n]{0,200}"|'[^'\n]{0,200}'|[\w$.]{1,80}|\{[^{}\n]{0,200}\}),\s*"""
    pattern = rf"(?:{function})\(\s*(?:{other}){{{others}}}b?(?={QUOTE}){_ARGUMENT}"
    return _rule(kind, rf"(?:{function})\(", pattern, _is_unlike_a_word)


def _read_approle_secret(data: bytes, position: int) -> Iterator[Span]:
    """Vault's `secret_id` is a credential. Elsewhere that is only the name of one."""
    found = compiled(rf"(?i)secret[_-]?id{QUOTE}?[ =:]+{QUOTE}?({_UUID})").match(data, position)
    if found and compiled(r"(?i)vault_|approle|role[_-]?id|secret_id_accessor").search(
        data, max(0, position - 200), found.end() + 200
    ):
        yield Span("secret", *found.span(1))


def _read_cookies(data: bytes, position: int) -> Iterator[Span]:
    header = compiled(
        r"""(?i)[\w -]+?(?:\\*["'])?[:= ] ?(?:\\*["'])?((?:(?!cookie[: ])[^\n"'\\]){1,4096})"""
    ).match(data, position)
    if not header:
        return
    pairs = compiled(r"([\w.-]++)=([\w%+/=.:|~-]++)(?![(\[])|[\w.-]++").finditer(data, *header.span(1))
    for pair in pairs:
        name, value = (pair[1] or b"").decode().lower(), (pair[2] or b"").decode()
        is_login = re.search(r"sess|sid$|auth|token|jwt|key|secret|csrf|remember", name)
        if value and (_is_credential(value) if is_login else values.is_generated(value)):
            yield Span("cookie", *pair.span(2))


_TOKEN = r"([\w~+/%:|-][\w.~+/%:|-]{2,4096}(?<![.:])=*)"
_HEADER_START = rf"(?i)authorization{QUOTE}?\]?(?: ?[:=,] ?| ?=> ?| |%3A){QUOTE}?"
_SCHEME = "(?:bearer|token|bot|api-?key|key|oauth|ssws)"
_URL_USER = r"""[^\s/:"'<>]"""
_JWT_PART = r"[\w-]{8,}=*"

# Where two rules find the same text, the first gives it its kind.
RULES: tuple[Rule, ...] = (
    secret_pem.RULE,
    Rule(rf"{WORD_START}(?:{_ANY_PREFIX})[\w.+/-]{{10}}", _read_provider_token),
    _rule(
        "jwt", r"eyJ[\w-]+=*\.[\w-]*\.?", rf"(eyJ{_JWT_PART}\.(?:{_JWT_PART}|(?=\.))(?:\.[\w-]{{4,}}){{0,3}})"
    ),
    _rule(
        "aws-secret-key",
        r"AKIA[A-Z0-9]+\W",
        r"""AKIA[A-Z0-9]{16}[\s"',:;|]{1,8}([A-Za-z0-9+/]{40})(?![\w+/])""",
        values.is_generated,
    ),
    _rule("telegram-token", r"\d{8,10}:AA", r"(\d+:AA[\w-]{30,})"),
    _rule(
        "webhook-url",
        r"hooks\.slack\.com/|/api/webhooks/|\.office\.com/webhook|hooks\.zapier\.com/",
        r"(?:hooks\.[a-z]+\.com/[a-z]+|/api/webhooks|\.office\.com/webhook\w*)/([\w@/-]{16,400})",
        lambda path: not values.is_placeholder(path) and re.search(r"\d", path) is not None,
    ),
    _rule(
        "url-password",
        rf"""://{_URL_USER}*:(?:[^\s/@]+|[^\s\d/@:"'][^\s@:"']*)@""",
        rf"""://{_URL_USER}{{0,200}}:(?!\d+\?\w+=)([^\s/"<>`]{{1,1000}}|[^\s@"']{{1,200}})@(?=[\w\[${{<%/(])""",
    ),
    _rule("url-password", r"%3A%2F%2F[\w.-]*%3A", r"%3A%2F%2F[\w.-]*%3A((?:(?!%2F)[\w.%-]){1,200}?)%40"),
    _rule("url-password", r"://[\w-]{16,}:?@", r"://([\w-]+):?@", values.is_generated),
    _rule("url-password", r"oracle:thin:\w+/", r"oracle:thin:\w+/([^\s@]{1,200})@"),
    _rule("url-password", r":[^\s:@]+@tcp\(", r":([^\s:@]+)@"),
    _rule("basic-auth", r"(?i:basic) [\w+/]*[0-9A-Z]", r"\w+ ([\w+/]{4,1000}=*)", _is_encoded_login),
    _rule("bearer-token", r"(?i:bearer)[ %]", rf"\w+(?: +|%20){QUOTE}?{_TOKEN}", _is_bearer_token),
    _rule(
        "basic-auth", r"(?i:authorization)\W", rf"{_HEADER_START}basic {_TOKEN}(?![(\[{{])", _is_credential
    ),
    _rule(
        "bearer-token",
        r"(?i:authorization)\W",
        rf"{_HEADER_START}(?:{_SCHEME} +|(?=[\w-]{{20}})){_TOKEN}(?![(\[{{])",
        _is_credential,
    ),
    _rule("secret", r"[?&;]sig=", r".sig=([\w%+/=-]{16,400})", values.is_generated),
    _rule(
        "password",
        "curl ",
        rf"""{_SAME_COMMAND}(?<= )(?:-[a-zA-Z]{{0,4}}[uU] ?|--(?:proxy-)?user[ =])"""
        rf"""(?:\\*"[^\s:"]*:([^"\n]{{1,200}}?)\\*"|'[^\s:']*:([^'\n]{{1,200}})'|[^\s:"']{{0,200}}:{_ARGUMENT})""",
    ),
    _option("mysql|mysqldump|mysqladmin|mariadb|7z", r"-p(?!\d+:\d|(?:rint0?|erm|ath|rune)\b)"),
    _rule("password", "sshpass ", rf"sshpass (?:-[^p\s] )?-p ?{_ARGUMENT}", _is_argument),
    _option("(?:docker|podman|registry|az|oc) login|mongo(?:sh|dump|restore)?", r"-p (?![\d.]+:\d)"),
    _rule(
        "api-key", "curl ", rf"{_SAME_COMMAND}(?<= )-u {QUOTE}?([\w-]{{16,200}}):(?!\w)", values.is_generated
    ),
    _option("smbclient", r"-U [\w.\\/-]{1,80}%"),
    _option("redis-cli", "-a "),
    _option("ldap(?:search|add|modify)", "-w "),
    _option("sqlcmd|unzip|mosquitto_[ps]ub|ipmitool", "-P "),
    _option("gh secret set", "(?:-b|--body)[ =]"),
    _option("keyvault secret set", "--value[ =]"),
    _option("openssl enc", "-[kK] "),
    _option("ssh-keygen", "-[NP] (?!\"\"|'')"),
    _option("lftp", r"-u [\w.@-]{1,80},"),
    _rule("password", "https? -a ", rf"\w+ -a [\w.@-]{{1,80}}:{_ARGUMENT}"),
    _rule(
        "secret",
        "ssm put-parameter ",
        rf"(?={_SAME_COMMAND}\S{{0,8}}SecureString){_SAME_COMMAND}(?<= )--value[ =]{_ARGUMENT}",
    ),
    _operand("zip -P|(?:vault|wandb) login|operator unseal|add-authtoken|:_authToken|bindpw"),
    _operand("ConvertTo-SecureString(?: -String)?|snmp-server community|enable secret [0-9]"),
    _operand("config set --secret|rabbitmqctl (?:add_user|change_password)|net user", 1),
    _operand("mc alias set", 3),
    _rule(
        "password",
        r"(?:redis-cli|redis>|:6379(?:\[\d+\])?>) ",
        rf"\S+ (?:-\S+ (?:\S+ )??){{0,8}}(?i:auth) (?:[\w-]+ (?=[\w\"']))?{_ARGUMENT}(?= ?(?:[\n;|&`]|$))",
        _is_argument,
    ),
    # Alone on a line. Mail servers name their mechanisms in the same way, but in capitals.
    _rule(
        "password",
        r"AUTH \S",
        rf"(?<!\w )(?<!\w)(?<![A-Za-z]-)AUTH (?:default )?(?=\S*[a-z])(?!\S*[=(:]){_ARGUMENT}(?=\n|\\[rn]|$)",
        _is_unlike_a_word,
    ),
    _rule("password", rf"\$\{{{_SHELL_LABEL}-", r"\$\{\w+-([^\s{}]{1,200})\}", _is_unlike_a_word),
    Rule(rf"(?i:secret[_-]?id){QUOTE}?[ =:]+{QUOTE}?[0-9a-f]{{8}}-", _read_approle_secret),
    _rule(
        "password", "sqlplus ", r"sqlplus (?:-\w+ )?\w+/(?![\w/-]+\.sql\b)([^\s@\"']{1,200})", _is_argument
    ),
    _rule("password", "(?i:set password for) ", rf"(?i)set password for \S+ = (?={QUOTE}){_ARGUMENT}"),
    _parameter("password", r"\.login|NetworkCredential", 1),
    _parameter("password", r"\.getConnection|mysqli(?:_connect)?|new PDO", 2),
    _parameter("secret", r"jwt\.(?:sign|verify|encode|decode)|createHmac", 1),
    _parameter("secret", "Fernet", 0),
    _rule("password", r"(?i:password)=\{\w", r"\w+=\{(\w{1,200})\}(?=[;\s]|$)", values.is_generated),
    _rule("secret", r"_SALT\W", rf"_SALT{QUOTE}?(?:,| ?[=:]) *{_ARGUMENT}", values.is_generated),
    _rule(
        "secret",
        r"(?i:mnemonic|(?:seed|recovery)[ _]phrase)\W",
        rf"[\w ]{{8,15}}{QUOTE}? ?[=:] ?{QUOTE}?((?:[a-z]{{3,8}} ){{11,23}}[a-z]{{3,8}})(?![\w ])",
        lambda words: not values.is_sentence(words),
    ),
    _rule("password", r" pass:[^\s]", rf"(?:(?<=in)|(?<=out)|(?<=pass)|(?<=word)) pass:{_ARGUMENT}"),
    _rule(
        "password",
        r"(?:echo|printf) [^\n|]+\| ?"
        r"(?:sudo -S|(?:docker|gh auth) login|[a-z ]+ secrets? (?:set|put|create))",
        rf"\w+ (?:-n |{QUOTE}?%s{QUOTE}? )?{_ARGUMENT} ?\|",
        _is_argument,
    ),
    _rule(
        "password", r"(?i:identified (?:with \w+ )?by) ", rf"(?i)[\w ]{{10,60}}? by (?={QUOTE}){_ARGUMENT}"
    ),
    _rule(
        "password",
        r"(?:machine [^\s]+|default)\s+login [^\s]+\s+password ",
        rf"\w+(?: \S+)?\s+login \S+\s+password {_ARGUMENT}",
        _is_argument,
    ),
    _rule("password", r"echo [^\n|]+\| ?(?:sudo )?chpasswd", rf"echo {QUOTE}?[\w.-]+:({_SHELL_WORD})"),
    _rule(
        "password",
        "htpasswd -",
        rf"htpasswd (?:-\w+ ){{0,8}}?-(?=\w*b)\w+ (?:-\w+ ){{0,8}}\S+ \S+ {_ARGUMENT}",
    ),
    _rule("password", r":5432:[\w*-]+:[\w-]+:", rf":5432:[\w*-]+:[\w-]+:({_SHELL_WORD})"),
    _rule("password", r"""[aA]uth=?\(["']""", rf"""\w+=?\(["'][^"'\n]{{0,80}}["'], ?(?=["']){_ARGUMENT}"""),
    secret_labels.RULE,
    *secret_defaults.RULES,
    Rule(rf"(?:(?i:cookie){QUOTE}?[: ] ?{QUOTE}?| -b {QUOTE})[\w.-]+=", _read_cookies),
)
