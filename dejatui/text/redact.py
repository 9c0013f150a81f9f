"""Replace the secrets in a text with markers.

One pass of re2 says which rules have their cue in the text, and for most texts that is none. Each of
those rules then looks closely wherever its cue stands. All of it runs on UTF-8 bytes, because re2 is
several times slower on `str`.
"""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import re2

from dejatui.text import secret_gutters
from dejatui.text.secret_repeats import repeats
from dejatui.text.secret_rules import RULES
from dejatui.text.secret_spans import Rule, Span, compiled
from dejatui.text.versions import MARKER_PATTERN

# A marker changes what its neighbours touch, which can uncover another secret. The cap keeps time linear.
_MAX_PASSES = 4
_GUTTERS = len(RULES)
"""The number of the cue that follows those of the rules."""

Patterns = tuple[tuple[str, str], ...]
"""A user's own: a kind and a regular expression."""


class Secret(NamedTuple):
    kind: str
    value: str
    start: int  # of its marker, in characters of the redacted text


def redact(text: str, patterns: Patterns = (), allowed: Container[str] = ()) -> tuple[str, list[Secret]]:
    """Sanitised `text` with each secret replaced by `[redacted:<kind>]`, and those secrets in order."""
    if not (patterns or _rules_cued_in(text.encode())):
        return text, []
    secrets: list[Secret] = []
    for _ in range(_MAX_PASSES):
        data = text.encode()
        spans = _merged(_outside_markers(data, _find(data, patterns)))
        if allowed:
            spans = [span for span in spans if data[span.start : span.end].decode() not in allowed]
        if not spans:
            break
        text, secrets = _mask(data, spans, secrets)
    return text, secrets


def redact_repeats(
    text: str, masked: list[Secret], known: Iterable[Secret], in_edit: bool
) -> tuple[str, list[Secret]]:
    """Redacted `text` and the secrets `masked` in it, once the `known` values are masked there too."""
    present = {secret.value: secret.kind for secret in known if secret.value in text}
    if not present:
        return text, masked
    data = text.encode()
    spans = [span for value, kind in present.items() for span in repeats(data, kind, value, in_edit)]
    return _mask(data, _merged(_outside_markers(data, _in_order(spans))), masked)


def fault_in_pattern(source: str) -> str | None:
    """Why a user's pattern cannot be used, in words that do not quote it."""
    try:
        return "matches empty text" if _own_pattern(source).search(b"") else None
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        return f"is not a regular expression that RE2 accepts ({reason.partition(':')[0]})"


def _find(data: bytes, patterns: Patterns) -> list[Span]:
    cued = _rules_cued_in(data) or []
    spans = _apply_all(cued, data)
    if _GUTTERS in cued:
        cues = (cue.start() for cue in _cue_pattern(secret_gutters.CUE).finditer(data))
        for bare in secret_gutters.bare_stretches(data, cues):
            found = _apply_all(_rules_cued_in(bare.data) or [], bare.data)
            # The rule for keys reads through gutters itself.
            spans += bare.placed(span for span in found if span.canonical is None) if found else ()
    for kind, source in patterns:
        pattern = _own_pattern(source)
        # With a group, the rest of the pattern only says where the value stands.
        extents = (match.span(min(pattern.groups, 1)) for match in pattern.finditer(data))
        spans += [Span(kind, start, _character_end(data, end)) for start, end in extents if start < end]
    return _in_order(spans)


def _in_order(spans: list[Span]) -> list[Span]:
    """By position, longest first. Of two with the same extent, the earlier rule's is first."""
    return sorted(spans, key=lambda span: (span.start, -span.end))


def _apply_all(cued: list[int], data: bytes) -> list[Span]:
    return [span for index in sorted(cued) if index != _GUTTERS for span in _apply(RULES[index], data)]


def _apply(rule: Rule, data: bytes) -> Iterator[Span]:
    covered = 0
    for cue in _cue_pattern(rule.cue).finditer(data):
        position = cue.start()
        if position >= covered:
            for span in rule.read(data, position):
                covered = _character_end(data, span.end)
                yield span._replace(end=covered)


def _character_end(data: bytes, end: int) -> int:
    """A limit on length counts bytes, so it can fall inside a character."""
    while end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1
    return end


def _outside_markers(data: bytes, spans: list[Span]) -> list[Span]:
    if not spans or b"[redacted:" not in data:
        return spans
    marked = bytearray(len(data))
    for marker in compiled(MARKER_PATTERN).finditer(data):
        marked[marker.start() : marker.end()] = b"\1" * len(marker[0])
    return [span for span in spans if marked.find(1, span.start, span.end) < 0]


def _merged(spans: list[Span]) -> list[Span]:
    """Overlapping spans become one, so that no part of either is left showing."""
    merged: list[Span] = []
    for span in spans:
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = Span(merged[-1].kind, merged[-1].start, span.end)
    return merged


def _mask(data: bytes, spans: list[Span], earlier: list[Secret]) -> tuple[str, list[Secret]]:
    """The text with `spans` masked, and their secrets among the `earlier` ones, whose markers have moved."""
    pieces: list[str] = []
    secrets: list[Secret] = []
    position = old_length = new_length = moved = 0
    for span in spans:
        kept = data[position : span.start].decode()
        value = data[span.start : span.end].decode()
        marker = f"[redacted:{span.kind}]"
        passed = bisect_left(earlier, old_length + len(kept), lo=moved, key=lambda secret: secret.start)
        secrets += _shifted(earlier[moved:passed], new_length - old_length)
        secrets.append(Secret(span.kind, span.canonical or value, new_length + len(kept)))
        pieces += (kept, marker)
        old_length += len(kept) + len(value)
        new_length += len(kept) + len(marker)
        position, moved = span.end, passed
    secrets += _shifted(earlier[moved:], new_length - old_length)
    return "".join(pieces) + data[position:].decode(), secrets


def _shifted(secrets: list[Secret], distance: int) -> list[Secret]:
    return [secret._replace(start=secret.start + distance) for secret in secrets]


def _byte_options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    return options


@cache
def _cue_pattern(cue: str) -> Any:
    return re2.compile(cue.encode(), _byte_options())


@cache
def _own_pattern(source: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(source.encode(), options)


def _all_cues() -> Any:
    options = _byte_options()
    # Varied code meets more states than fit in the default 8 MB, and then they are built again and again.
    options.max_mem = 24 << 20
    cues = re2.Set.SearchSet(options)
    for rule in RULES:
        cues.Add(rule.cue.encode())
    cues.Add(secret_gutters.CUE.encode())
    cues.Compile()
    return cues


_rules_cued_in = _all_cues().Match
