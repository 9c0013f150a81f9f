"""Cutting what was said into sentences, and judging which of them carry it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dejatui.briefs import cues
from dejatui.briefs.page import NEW_LINE, Fragment, clipped

_LONGEST_SENTENCE = 300
"""In bytes."""
_BLOCK_LINES, _BLOCK_WIDTH = 12, 160
_SENTENCE_END = re.compile(r"[.!?] +(?![a-z] )|[。！？；][”」）]? *")
_ABBREVIATIONS = ("e.g.", "i.e.", " vs.", "etc.", " cf.", "..")
_LINK = r"!?\[([^\[\]\n]{0,200})\]\(([^()\s]{1,500})\)"
_SPAN_OR_MARKUP = r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)|\\.|([<`]|!(?=\[))"


class Sentence(NamedTuple):
    text: str
    joint: str
    under: int | None
    """The heading or lead-in that it stands under, or the sentence that it goes on from."""
    depth: int = 0
    """How far into a list, or along its line."""
    is_lead_in: bool = False
    is_block: bool = False


def sentences_of(text: str) -> list[Sentence]:
    """Without headings, emphasis or open fences, so that none of it can pass for the digest's own."""
    found: list[Sentence] = []
    lead_in, in_list, lines = None, False, iter(text.split("\n"))
    for raw in lines:
        line = raw.strip()
        if line.startswith(("```", "~~~")) and line[:3] not in line.lstrip(line[0]):
            found += [Sentence(block, NEW_LINE, lead_in, is_block=True) for block in _blocks(line, lines)]
            continue
        if not any(map(str.isalnum, line)):
            continue
        marker, line = _marker_of(line)
        is_heading = not marker and (line[0] == "#" or (line[:2] == line[-2:] == "**" and len(line) < 80))
        line = _plain(line)
        if is_heading and not line.endswith((":", "：", ".", "?", "!", "。")):
            line += ":"
        is_nested = bool(marker) and in_list and raw.startswith(("  ", "\t"))
        if not marker and in_list:
            lead_in = None
        joint = "\n" * (in_list and not marker) + NEW_LINE + "  " * is_nested
        under, depth, in_list = None if is_heading else lead_in, bool(marker) + is_nested, bool(marker)
        start = len(found)
        for piece, space in _pieces(line):
            is_first = len(found) == start
            if is_first and marker and not found:
                joint, marker = NEW_LINE, marker.strip("- ") and marker
            own_under = under if is_first else start if marker else under
            found.append(Sentence(marker * is_first + piece, joint, own_under, depth + (not is_first)))
            joint = space
        if not marker and len(found) > start:
            lead_in = len(found) - 1 if line.endswith((":", "：")) else None
            found[-1] = found[-1]._replace(is_lead_in=lead_in is not None)
    return found


def merits_of(sentences: Sequence[Sentence], *, by_user: bool) -> list[float]:
    """About 1 for an ordinary sentence."""
    lowered = [sentence.text.lower().replace("\u2019", "'") for sentence in sentences]
    whole = "\n".join(lowered)
    telling = [cue for cue in cues.DECIDING + cues.INSTRUCTING * by_user if cue in whole]
    verifying = [cue for cue in cues.VERIFYING if cue in whole]
    merits, opening = [], 1.5
    for place, (sentence, lower) in enumerate(zip(sentences, lowered, strict=True)):
        merit = 0.85**sentence.depth / (1 + place / 60)
        if sentence.is_block:
            merit *= 0.45
        elif any(map(lower.__contains__, telling)):
            merit, opening = merit * max(1.35, opening + 0.1), 1
        elif not by_user and lower.startswith(cues.NARRATING):
            merit *= 0.4
        elif sentence.is_lead_in and not by_user and place + 1 < len(sentences):
            merit *= 0.2
        else:
            is_asked = by_user and (lower.endswith(("?", "？")) or place + 1 == len(sentences))
            merit *= max(opening, 1.2 if is_asked or any(map(lower.__contains__, verifying)) else 1)
            # "Done." opens a reply without saying anything yet.
            opening = 1 if len(lower.encode()) > 24 else opening
        merits.append(merit)
    return merits


def unfinished(sentences: Sequence[Sentence]) -> list[int]:
    """The places in a reply that ask something, or name what is still to do."""
    places: list[int] = []
    for place, sentence in enumerate(sentences):
        lower = sentence.text.lower().replace("\u2019", "'")
        asks = lower.endswith(("?", "？")) and place >= len(sentences) - 3
        says_so = any(map(lower.__contains__, cues.UNFINISHED)) and not any(
            map(lower.__contains__, cues.FINISHED)
        )
        if sentence.under in places or (not sentence.is_block and (asks or says_so)):
            places.append(place)
    return places


def fragments_of(
    sentences: Sequence[Sentence],
    merits: Sequence[float],
    weight: float,
    reach: int,
    show: Callable[[str], str],
) -> list[Fragment]:
    """Each is worth less for all that is better in the same text: half as much after `reach` bytes."""
    worths, before = [0.0] * len(sentences), 0
    for place in sorted(range(len(sentences)), key=lambda place: -merits[place]):
        worths[place] = weight * merits[place] / (1 + before / reach)
        before += len(sentences[place].text.encode())
    return [
        Fragment(one.text if one.is_block else show(one.text), worth, one.joint, one.under, one.is_block)
        for one, worth in zip(sentences, worths, strict=True)
    ]


def code(text: str, most: int = _BLOCK_WIDTH) -> str:
    """One line of it, as a code span."""
    line, _, rest = text.strip().partition("\n")
    line = clipped(line + " …" * bool(rest), most)
    ticks = _fence_for(line, 1)
    padding = " " * (len(ticks) > 1)
    return f"{ticks}{padding}{line}{padding}{ticks}"


def fenced(lines: Sequence[str]) -> str:
    kept = [clipped(line.rstrip(), _BLOCK_WIDTH) for line in lines]
    fence = _fence_for("\n".join(kept), 3)
    return NEW_LINE.join([fence, *kept, fence])


def inert(text: str) -> str:
    """For Markdown that will be rendered: no HTML, and no image to fetch."""
    if not any(mark in text for mark in ("<", "`", "![")):
        return text
    return re.sub(_SPAN_OR_MARKUP, lambda found: "\\" * bool(found[2]) + found[0], text).replace(
        "\\![", "!\\["
    )


def _fence_for(text: str, least: int) -> str:
    fence = "`" * least
    while fence in text:
        fence += "`"
    return fence


def _blocks(opening: str, lines: Iterator[str]) -> list[str]:
    """Reads up to the closing fence."""
    fence = opening[: len(opening) - len(opening.lstrip(opening[0]))]
    held = []
    for line in lines:
        if line.lstrip().startswith(fence) and not line.strip().strip(fence[0]):
            break
        if line.strip():
            held.append(line)
    return [fenced(held[start : start + _BLOCK_LINES]) for start in range(0, len(held), _BLOCK_LINES)]


def _marker_of(line: str) -> tuple[str, str]:
    first, _, rest = line.partition(" ")
    if rest and first in ("-", "*", "+", "•"):
        return "- ", rest.strip()
    if rest and len(first) <= 3 and first[:-1].isdigit() and first[-1] in ".)":
        return first + " ", rest.strip()
    return "", line


def _plain(line: str) -> str:
    if line[0] == "#" and line.lstrip("#")[:1] == " ":
        line = line.lstrip("# ")
    if "](" in line:
        # A link to a file mostly repeats its label at length.
        line = re.sub(_LINK, lambda link: f"{link[1]} ({link[2]})" if "://" in link[2] else link[1], line)
    if "**" in line:
        line = re.sub(r"(`[^`]*`)|(?<![\w/*])\*\*(?=[^\s/.*])(.+?)\*\*", r"\1\2", line)
    return " ".join(line.split())


def _pieces(line: str) -> Iterator[tuple[str, str]]:
    """Sentences, each with the space after it."""
    start = 0
    for end in [*(stop.end() for stop in _SENTENCE_END.finditer(line)), len(line)]:
        piece = line[start:end].rstrip()
        goes_on = piece.count("`") % 2 or piece.endswith(_ABBREVIATIONS) or piece[:-1].isdigit()
        if not piece or (goes_on and end < len(line) and len(piece) < _LONGEST_SENTENCE):
            continue
        while (head := clipped(piece, _LONGEST_SENTENCE)) != piece:
            head = head[: max(max(head.rfind(stop, len(head) // 2) for stop in ",;，、") + 1, 0) or -1]
            piece = piece[len(head) :]
            yield head, " " * piece.startswith(" ")
            piece = piece.lstrip()
        yield piece, " " * (line[end - 1] == " ")
        start = end
