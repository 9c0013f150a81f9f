"""Cutting what was said into sentences, and judging which of them carry it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dejatui.briefs import cues
from dejatui.briefs.page import NEW_LINE, Fragment, clipped

_LONGEST_SENTENCE = 300
"""In bytes."""
_FEW_WORDS, _LABEL = 22, 70
_BARELY = 0.01
_COLONS, _STOPS = (":", "："), (".", "!", "?", "。", "！", "？", "；")
_BLOCK_LINES, _BLOCK_WIDTH = 12, 160
_ASCII_END = r"[.!?] +(?![a-z] )"
_ANY_END = rf"{_ASCII_END}|[。！？；][”」）]? *"
"""It takes several times as long to compile."""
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


def sentences_of(text: str, *, spaced: bool = False) -> list[Sentence]:
    """Without headings, emphasis or open fences, so that none of it can pass for the digest's own.

    `spaced` leaves a blank line between paragraphs, which rendering needs and a model does not.
    """
    found: list[Sentence] = []
    lead_in, in_list, lines = None, False, iter(text.split("\n"))
    for raw in lines:
        line = raw.strip()
        if line.startswith(("```", "~~~")) and line[:3] not in line.lstrip(line[0]):
            found += [Sentence(block, NEW_LINE, lead_in, is_block=True) for block in _blocks(line, lines)]
            lead_in = None
            continue
        if not any(map(str.isalnum, line)) or (line.startswith("::") and line.endswith("}")):
            continue
        is_row = line[0] == line[-1] == "|"
        marker, line = ("- ", line.strip("| ")) if is_row else _marker_of(line)
        is_heading = not marker and _is_heading(line)
        line = _plain(line.lstrip("# ") if is_heading else line)
        if is_heading and not line.endswith((*_COLONS, ".", "?", "!", "。")):
            line += ":"
        is_nested = bool(marker) and in_list and raw.startswith(("  ", "\t"))
        is_header = is_row and not in_list
        if is_heading or (in_list and not marker):
            lead_in = None
        joint = "\n" * (spaced and not marker) + NEW_LINE + "  " * is_nested
        start, depth, in_list = len(found), bool(marker) + is_nested, bool(marker)
        for piece, space in _pieces(line):
            if len(found) == start:
                found.append(Sentence(marker + piece, joint, lead_in, depth))
            else:
                goes_on = marker or not found[-1].text.endswith(_STOPS)
                found.append(Sentence(piece, joint, start if goes_on else lead_in, depth + 1))
            joint = space
        if len(found) > start and (is_header or not marker):
            lead_in = len(found) - 1 if is_header or line.endswith(_COLONS) else None
            found[-1] = found[-1]._replace(is_lead_in=lead_in is not None and len(found[-1].text) < _LABEL)
    return found


def merits_of(sentences: Sequence[Sentence], *, by_user: bool) -> list[float]:
    """About 1 for an ordinary sentence."""
    lowered = [sentence.text.lower().replace("\u2019", "'") for sentence in sentences]
    whole = "\n".join(lowered)
    telling = [cue for cue in cues.DECIDING + cues.INSTRUCTING * by_user if cue in whole]
    settling = [cue for cue in cues.SETTLING if cue in whole]
    verifying = [cue for cue in cues.VERIFYING if cue in whole]
    merits, opening, announced = [], 1.5, set()
    for place, (sentence, lower) in enumerate(zip(sentences, lowered, strict=True)):
        merit = 0.9**sentence.depth / (1 + place / 60)
        is_last, tells = place + 1 == len(sentences), any(map(lower.__contains__, telling))
        if sentence.is_block:
            merit *= 0.45
        elif sentence.is_lead_in and not is_last and not (by_user and not place):
            # It is taken along with whatever stands under it.
            merit = _BARELY
            announced |= {place} if tells else set()
        elif any(map(lower.__contains__, settling)):
            merit *= 1.9
        elif tells or (sentence.under in announced and sentence.depth < 2):
            merit, opening = merit * max(1.3, opening + 0.1), 1
        elif not by_user and lower.startswith(cues.NARRATING):
            merit *= 0.3
        elif by_user and (is_last or lower.endswith(("?", "？"))):
            merit, opening = merit * max(opening, 1.25), 1
        elif len(lower.encode()) < _FEW_WORDS and len(sentences) > 1:
            merit *= 0.6
        else:
            merit, opening = merit * max(opening, 1.15 if any(map(lower.__contains__, verifying)) else 1), 1
        merits.append(merit)
    return merits


def unfinished(sentences: Sequence[Sentence]) -> list[int]:
    """The places in a reply that ask something, or name what is still to do."""
    places: list[int] = []
    for place, sentence in enumerate(sentences):
        lower = sentence.text.lower().replace("\u2019", "'")
        asks = lower.endswith(("?", "？")) and place >= len(sentences) - 3
        # A question inside an open quotation is not put to the reader.
        asks = asks and lower.count('"') % 2 == 0 and lower.count("\u201c") <= lower.count("\u201d")
        says_so = any(map(lower.__contains__, cues.UNFINISHED)) and not any(
            map(lower.__contains__, cues.FINISHED)
        )
        is_label = sentence.is_lead_in or not lower.startswith("- ")
        says_so |= is_label and lower.startswith(cues.UNFINISHED_OPENINGS)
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


def _is_heading(line: str) -> bool:
    is_all_bold = line[:2] == line[-2:] == "**" and line.count("**") == 2 and len(line) < _LABEL
    return is_all_bold or (line[0] == "#" and line.lstrip("#")[:1] == " ")


def _plain(line: str) -> str:
    if "](" in line:
        # A link to a file mostly repeats its label at length.
        line = re.sub(_LINK, lambda link: f"{link[1]} ({link[2]})" if "://" in link[2] else link[1], line)
    if "**" in line:
        line = re.sub(r"(`[^`]*`)|(?<![\w/*])\*\*(?=[^\s/.*])(.+?)\*\*", r"\1\2", line)
    return " ".join(line.split())


def _pieces(line: str) -> Iterator[tuple[str, str]]:
    """Sentences, each with the space after it."""
    start, stops = 0, re.finditer(_ASCII_END if line.isascii() else _ANY_END, line)
    for end in [*(stop.end() for stop in stops), len(line)]:
        piece = line[start:end].rstrip()
        goes_on = piece.count("`") % 2 or piece.endswith(_ABBREVIATIONS) or len(piece.encode()) < _FEW_WORDS
        if not piece or (goes_on and end < len(line) and len(piece) < _LONGEST_SENTENCE):
            continue
        while (head := clipped(piece, _LONGEST_SENTENCE)) != piece:
            head = head[: max(max(head.rfind(stop, len(head) // 2) for stop in ",;，、") + 1, 0) or -1]
            piece = piece[len(head) :]
            yield head, " " * piece.startswith(" ")
            piece = piece.lstrip()
        yield piece, " " * (line[end - 1] == " ")
        start = end
