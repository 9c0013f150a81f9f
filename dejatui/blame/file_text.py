"""A file's lines as they may be shown: sanitised and masked, yet numbered as an editor numbers them."""

import os
from typing import NamedTuple

from dejatui.errors import DejatuiError
from dejatui.text.labels import size_label
from dejatui.text.masking import Masking
from dejatui.text.redact import Secret, redact
from dejatui.text.sanitise import one_line, sanitise

LARGEST_FILE = 10_000_000


class FileText(NamedTuple):
    lines: list[str]
    stored_lines: list[str]
    """As a transcript holds them, where one marker may stand for several lines."""
    places: list[int]
    """Of each line among the stored ones."""
    secrets: dict[int, list[str]]
    """The values masked in each stored line. Not for display."""


def read_text_file(path: str) -> bytes:
    name = one_line(path)
    if not os.path.isfile(path):
        state = "is not a file" if os.path.exists(path) else "does not exist now"
        raise DejatuiError(f"{name} {state}, so it has no lines to attribute.")
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise DejatuiError(f"Cannot read {name}: {error.strerror}.") from error
    if is_binary(data):
        raise DejatuiError(f"{name} is a binary file, so it has no lines to attribute.")
    if len(data) > LARGEST_FILE:
        raise DejatuiError(f"{name} is over {size_label(LARGEST_FILE)}, too large to attribute by line.")
    return data


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def shown(data: bytes, masking: Masking) -> FileText:
    if not data:
        return FileText([], [], [], {})
    raw = data.decode(errors="replace").replace("\r\n", "\n").removesuffix("\n")
    text = sanitise(raw)
    if text.count("\n") != raw.count("\n"):
        # To an editor a form feed or a lone carriage return does not end a line.
        text = "\n".join(sanitise(line).replace("\n", " ") for line in raw.split("\n"))
    masked, secrets = redact(text, masking.patterns, masking.allowed) if masking.enabled else (text, [])
    return _with_every_line(text, masked, secrets)


def _with_every_line(text: str, masked: str, secrets: list[Secret]) -> FileText:
    """A marker that stands for several lines, as a private key's does, is repeated on each."""
    starts = [*(secret.start for secret in secrets), len(masked)]
    pieces = [masked[: starts[0]]]
    position, places = starts[0], list(range(pieces[0].count("\n") + 1))
    values: dict[int, list[str]] = {}
    for secret, next_start in zip(secrets, starts[1:], strict=True):
        marker, place = f"[redacted:{secret.kind}]", places[-1]
        following = masked[secret.start + len(marker) : next_start]
        end = position + len(secret.value)
        if next_start == len(masked):
            end = len(text) - len(following)
        elif not text.startswith(secret.value, position):
            # It was laid out with line breaks or escapes, so it is longer than its value.
            end = max(text.find(following, end), end)
        breaks = text.count("\n", position, end)
        values.setdefault(place, []).append(secret.value)
        places += [*[place] * breaks, *range(place + 1, place + 1 + following.count("\n"))]
        pieces += ["\n".join([marker] * (breaks + 1)), following]
        position = end + len(following)
    return FileText("".join(pieces).split("\n"), masked.split("\n"), places, values)
