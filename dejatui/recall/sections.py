"""What automatic recall offers of one session. Which of it fits is decided later, by worth."""

from dejatui.briefs.files import changed_in
from dejatui.briefs.page import Entry, Fragment, clipped, line
from dejatui.briefs.prose import code
from dejatui.briefs.reader import Audience, Reader, Speech, cited
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import Session
from dejatui.recall.modes import LEAST_WORTH
from dejatui.text.fold import Span
from dejatui.text.sanitise import one_line

_DEPTH, _TITLE_BYTES = 2400, 80
_FULL, _BRIEF = 200, 70
"""Bytes of a conclusion after which more of it is worth half as much."""
_TURNS_WEIGHED = 4
_SHORT_TURN = 10
"""In messages, thinking aside."""
_STEPS_NAMED, _FILES_NAMED = 3, 3


def reader_of(library: Library, session: Session) -> Reader:
    return Reader(library, session, Audience(outgoing_mask(library)), _DEPTH)


def heading_of(reader: Reader, project: str) -> str:
    """It names the session's project unless that is the given one."""
    session = reader.session
    facts = reader.citation
    facts += [reader.audience.mask(session.project)[:60]] * (session.project_path != project)
    facts += [f"from {session.machine}"] * bool(session.machine)
    return f"## {clipped(reader.title, _TITLE_BYTES)} ({', '.join(filter(None, facts))})"


def how_it_ended(reader: Reader, weight: float, *, is_latest: bool) -> list[Entry]:
    """The last turn, the largest of those before it, and the files changed.

    A session often ends on a commit or a thank-you, and then the larger turn is the one that tells.
    Otherwise only the project's latest session is worth a second turn.
    """
    turns = [reader.turn_around(reader.session.messages - 1)]
    while len(turns) < _TURNS_WEIGHED and turns[-1].start:
        turns.append(reader.turn_around(turns[-1].start - 1))
    last, *earlier = turns
    entries: list[Entry] = []
    largest = max(earlier, key=len, default=range(0))
    is_larger = len(largest) > len(last)
    if largest and (reader.is_within(last, _SHORT_TURN) or (is_latest and is_larger)):
        entries += _in_brief(reader, largest, weight * (0.9 if is_larger else 0.5))
    entries += (_in_full if is_latest else _in_brief)(reader, last, weight)
    return entries + _changed_files(reader, range(reader.session.messages), weight * 0.45)


def around_match(reader: Reader, turn: range, weight: float, position: int, span: Span) -> list[Entry]:
    """What matched, with as much of its turn as explains it."""
    entries = {position: _matched(reader, position, span, 2 * weight)}
    files = weight * 0.35
    if reader.role_at(position) == "assistant":
        # What the agent said is an answer already. Early in a long turn, the rest is about something else.
        if not reader.is_within(range(position, turn.stop), _SHORT_TURN):
            return [entries[position]]
        weight /= 2
        if request := _request(reader, turn):
            entries[turn.start] = reader.entry(request, weight * 0.7, _BRIEF)
    if (reply := _reply(reader, turn)) and reply.position != position:
        entries[reply.position] = reader.entry(reply, weight, _BRIEF)
    return [entry for _, entry in sorted(entries.items())] + _changed_files(reader, turn, files)


def _in_full(reader: Reader, turn: range, weight: float) -> list[Entry]:
    """With what it left to do."""
    from dejatui.briefs.plans import open_steps

    request, reply = _request(reader, turn), _reply(reader, turn)
    entries = [reader.entry(request, weight * 0.7, 100)] if request else []
    entries += [reader.entry(reply.stressing_the_unfinished(), weight, _FULL)] if reply else []
    return entries + open_steps(reader, turn.start)[:_STEPS_NAMED]


def _in_brief(reader: Reader, turn: range, weight: float) -> list[Entry]:
    """A reply that is longer than its request is trusted to say what was asked."""
    request, reply = _request(reader, turn), _reply(reader, turn)
    entries = [reader.entry(reply, weight, _BRIEF)] if reply else []
    if request and (reply is None or reply.length <= request.length or request.lays_down_a_rule):
        entries.insert(0, reader.entry(request, weight * 0.7, _BRIEF))
    return entries


def _request(reader: Reader, turn: range) -> Speech | None:
    """None if it only agrees, or if the title is its start."""
    start = one_line(reader.text_at(turn.start)[:1000])
    if reader.role_at(turn.start) != "user" or start.startswith(reader.session.title.removesuffix("…")):
        return None
    speech = reader.speech_at(turn.start)
    return None if speech.is_slight else speech


def _reply(reader: Reader, turn: range) -> Speech | None:
    position = reader.conclusion_of(turn)
    return None if position is None else reader.speech_at(position)


def _changed_files(reader: Reader, span: range, weight: float) -> list[Entry]:
    named, _ = changed_in(reader, span, _FILES_NAMED) if weight >= LEAST_WORTH else ("", 0)
    return [line("Changed:", named, weight)] if named else []


def _matched(reader: Reader, position: int, span: Span, weight: float) -> Entry:
    """The sentences or the line that a prompt matched, with what follows them."""
    role, text = reader.role_at(position), reader.text_at(position)
    start, end = span
    if role not in ("user", "assistant"):
        # A match over several lines may begin with a stray word, so its longest part is shown.
        start += text[start:end].find(max(text[start:end].split("\n"), key=len))
        begin = max(text.rfind("\n", 0, start) + 1, start - 80)
        label = "Ran" if role == "command" else "Output"
        return Entry(f"{cited(position)} {label}:", [Fragment(code(text[begin : begin + 400], 240), weight)])
    speech = reader.speech_at(position, lambda _: start)
    words = set(text[start:end].split())
    held = [len(words.intersection(sentence.text.split())) for sentence in speech.sentences]
    top = max(held, default=0) or 1
    merits = [
        0.15 * merit + 1.2 * (own / top) ** 2 + 0.3 * (before == top)
        for merit, own, before in zip(speech.merits, held, [0, *held], strict=False)
    ]
    return reader.entry(speech._replace(merits=merits), weight, 250)
