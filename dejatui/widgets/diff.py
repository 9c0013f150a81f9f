"""A diff, coloured by sign and by the language of each file in it."""

from rich.text import Text

from dejatui.widgets.code import coloured, language_of

FILE_MARK = "*** "
_SIGN_INKS = {"+": "good", "-": "bad"}


def coloured_diff(diff: str, path: str = "") -> Text:
    """The same characters. `path` is the file of the lines before the first that names one."""
    lines: list[Text] = []
    hunk: list[str] = []
    for line in diff.split("\n"):
        if not line.startswith((FILE_MARK, "@@")):
            hunk.append(line)
            continue
        lines += _hunk_lines(hunk, path)
        hunk = []
        if line.startswith(FILE_MARK):
            path = line.removeprefix(FILE_MARK)
        lines.append(Text.assemble((line, "muted" if line.startswith("@@") else "strong")))
    return Text("\n").join(lines + _hunk_lines(hunk, path))


def path_at_end(diff: str) -> str:
    start = diff.rfind("\n" + FILE_MARK) + 1
    line = diff[start : start + 4096].partition("\n")[0]
    return line.removeprefix(FILE_MARK) if line.startswith(FILE_MARK) else ""


def _hunk_lines(hunk: list[str], path: str) -> list[Text]:
    """Each side is lexed by itself, since the two mixed are not a program."""
    code: dict[int, Text] = {}
    for other_sign in "+-":
        side = [row for row, line in enumerate(hunk) if not line.startswith(other_sign)]
        source = "\n".join(hunk[row][1:] for row in side)
        code.update(zip(side, coloured(source, language_of(path)).split(allow_blank=True), strict=False))
    lines = []
    for row, line in enumerate(hunk):
        text = Text.assemble(line[:1], code[row])
        if line.startswith("-"):
            # Strings are green, which here would read as added.
            text.spans = [span for span in text.spans if span.style != "string"]
        if ink := _SIGN_INKS.get(line[:1]):
            text.stylize_before(ink)
            text.stylize("strong", 0, 1)
        lines.append(text)
    return lines
