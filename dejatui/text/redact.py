"""Replace the secrets in a text with markers."""

import re
from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    value: str
    start: int


def redact(text: str) -> tuple[str, list[Secret]]:
    """The text with each secret replaced by `[redacted:<kind>]`, and those secrets in order."""
    secrets: list[Secret] = []
    while found := re.search(r"(AKIA[A-Z0-9]{16})|ghp_[A-Za-z0-9]{20,}", text):
        kind = "aws-key" if found[1] else "github-token"
        secrets.append(Secret(kind, found[0], found.start()))
        text = f"{text[: found.start()]}[redacted:{kind}]{text[found.end() :]}"
    return text, secrets
