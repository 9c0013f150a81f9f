"""The XML-like tags that agents wrap around typed and injected text."""


def split_tagged(text: str, tag: str) -> tuple[list[str], str]:
    """The inside of each closed `<tag>`, with or without attributes, and the text around them."""
    opening, closing = "<" + tag, f"</{tag}>"
    insides, outsides = [], []
    kept = search = 0
    while (start := text.find(opening, search)) >= 0:
        search = start + len(opening)
        if text[search : search + 1] not in (">", " ", "\n"):
            continue
        body = text.find(">", search) + 1
        if not body or (end := text.find(closing, body)) < 0:
            break
        outsides.append(text[kept:start])
        insides.append(text[body:end].strip())
        kept = search = end + len(closing)
    return insides, "".join([*outsides, text[kept:]]).strip() if insides else text


def inside(text: str, *tags: str) -> str | None:
    """What the first of these tags to be found holds."""
    for tag in tags:
        if insides := split_tagged(text, tag)[0]:
            return "\n".join(insides)
    return None


def without(text: str, *tags: str) -> str:
    for tag in tags:
        text = split_tagged(text, tag)[1]
    return text
