"""Code and diffs, highlighted by pygments in our inks."""

from functools import cache, lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, _TokenType
from rich.text import Text

_LONGEST_LINE = 1000
"""Some lexers take quadratic time on minified code."""
_TOKEN_INKS = {
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "literal",
    Token.Name.Builtin: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
    Token.Name.Function: "name",
    Token.Name.Tag: "name",
    Token.Name.Variable: "name",
    Token.Generic.Inserted: "good",
    Token.Generic.Deleted: "bad",
    Token.Generic.Heading: "strong",
    Token.Generic.Subheading: "muted",
}


def coloured(code: str, language: str) -> Text:
    """The same characters, whether or not the language is known."""
    text = Text(code)
    lexer = _lexer(language.lower())
    if lexer is None or max(map(len, code.split("\n"))) > _LONGEST_LINE:
        return text
    start = 0
    for token, value in lexer.get_tokens(code):
        if ink := _ink(token):
            text.stylize(ink, start, start + len(value))
        start += len(value)
    if language == "diff":
        text.highlight_regex(r"(?m)^\*\*\* .*", "strong")
    return text


def language_of(path: str) -> str:
    """Empty when the file's name does not say."""
    name = path.replace("\\", "/").rpartition("/")[2]
    suffix = name.rpartition(".")[2].lower() if "." in name else ""
    claimants = _by_file_name().get(name) or _by_file_name().get(f"*.{suffix}", [])
    # Of several languages that claim `.sql` or `.html`, the one of that name is meant.
    return next((suffix for aliases in claimants if suffix in aliases), claimants[0][0] if claimants else "")


@cache
def _by_file_name() -> dict[str, list[tuple[str, ...]]]:
    claims: dict[str, list[tuple[str, ...]]] = {}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns if aliases else ():
            claims.setdefault(pattern, []).append(aliases)
    return claims


@lru_cache(32)
def _lexer(language: str) -> Lexer | None:
    # For a name it does not know, pygments searches every installed package for plugins.
    return get_lexer_by_name(language, stripnl=False) if language in _languages() else None


@cache
def _languages() -> frozenset[str]:
    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@lru_cache(256)
def _ink(token: _TokenType) -> str:
    return _TOKEN_INKS.get(token) or (_ink(token.parent) if token.parent else "")
