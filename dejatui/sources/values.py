"""Typed views of decoded JSON. A value of the wrong type reads as empty."""

from typing import Any

from xxhash import xxh3_64_intdigest

Record = dict[str, Any]

MAX_COUNT = 1 << 40
"""Far above any real count, and low enough that millions of them add up within 63 bits."""


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def as_record(value: object) -> Record:
    return value if type(value) is dict else {}


def as_list(value: object) -> list[Any]:
    return value if type(value) is list else []


def as_count(value: object) -> int:
    return value if type(value) is int and 0 <= value < MAX_COUNT else 0


def as_integer(value: object) -> int | None:
    return value if type(value) is int and -MAX_COUNT < value < MAX_COUNT else None


def first_text(record: Record, keys: tuple[str, ...]) -> str:
    """The first text that is not empty under any of these spellings of a key."""
    for key in keys:
        if type(value := record.get(key)) is str and value:
            return value
    return ""


def text_parts(content: object) -> list[str]:
    """The texts in a string, or in a list of strings and blocks. Images have none."""
    if type(content) is str:
        return [content]
    texts = []
    for block in content if type(content) is list else (content,):
        text = block.get("text") if type(block) is dict else block
        if text and type(text) is str:
            texts.append(text)
    return texts


def digest(text: str) -> int:
    """Lets a parser recognise a second copy without keeping the text. Any JSON reader holds 52 bits."""
    return xxh3_64_intdigest(text.strip().encode()) >> 12


def render(value: object) -> str:
    """Arguments as `key: value` lines, with strings as they were written so that search finds them."""
    lines = []
    # A loop, since JSON can nest deeper than Python can recurse.
    stack: list[tuple[str, object]] = [("", value)]
    while stack:
        label, item = stack.pop()
        if type(item) is dict:
            if item.get("type") in ("image", "input_image", "base64", "encrypted_content"):
                continue
            if label:
                lines.append(label.rstrip())
            stack.extend((f"{key}: ", item[key]) for key in reversed(item) if key != "encrypted_content")
        elif type(item) is list:
            if label and item:
                lines.append(label.rstrip())
            stack.extend(("", element) for element in reversed(item))
        elif type(item) is str:
            if not (item.startswith("data:") and ";base64," in item[:80]):
                lines.append(label + item)
        elif item is not None:
            lines.append(label + str(item).lower())
    return "\n".join(lines)
