"""What automatic recall offers of one session. Which of it fits is decided later, by worth."""

from dejatui.briefs.page import Entry, Fragment, clipped
from dejatui.briefs.prose import code
from dejatui.briefs.reader import Audience, Reader, cited
from dejatui.index import session_work
from dejatui.index.library import Library
from dejatui.index.outgoing import outgoing_mask
from dejatui.model import Session
from dejatui.text.fold import Span
from dejatui.text.labels import counted

Match = tuple[int, Span]
"""A message's position, and a stretch of its text."""

_DEPTH, _TITLE_BYTES = 2400, 80
_TURNS_WEIGHED = 4
_FILES_NAMED, _CHANGES_READ = 3, 30


def reader_of(library: Library, session: Session) -> Reader:
    return Reader(library, session, Audience(outgoing_mask(library)), _DEPTH)


def heading_of(reader: Reader, project: str) -> str:
    """It names the session's project unless that is the given one."""
    session = reader.session
    facts = [f"{session.harness} session {session.id}", reader.day]
    facts += [reader.audience.mask(session.project)[:60]] * (session.project_path != project)
    facts += [f"from {session.machine}"] * bool(session.machine)
    return f"## {clipped(reader.title, _TITLE_BYTES)} ({', '.join(filter(None, facts))})"


def how_it_ended(reader: Reader, weight: float) -> list[Entry]:
    """The last turn, the largest of those before it, and the files changed.

    A session often ends on a commit or a thank-you, and then the larger turn is the one that tells.
    """
    turns = [reader.turn_around(reader.session.messages - 1)]
    while len(turns) < _TURNS_WEIGHED and turns[-1].start:
        turns.append(reader.turn_around(turns[-1].start - 1))
    last, *earlier = turns
    entries: list[Entry] = []
    if largest := max(earlier, key=len, default=None):
        entries += exchange(reader, largest, weight * (0.9 if len(largest) > len(last) else 0.5))
    entries += exchange(reader, last, weight)
    return entries + changed_files(reader, range(reader.session.messages), weight * 0.7)


def exchange(reader: Reader, turn: range, weight: float, match: Match | None = None) -> list[Entry]:
    """A turn's request, unless the title is that, then what matched in it, and its conclusion."""
    entries = {match[0]: _matched(reader, *match, 2 * weight)} if match else {}
    if match and reader.role_at(match[0]) == "assistant":
        # What the agent said is an answer already, and needs less around it.
        weight /= 2
    is_title = reader.text_at(turn.start).strip()[:100] == reader.session.title[:100]
    if turn.start not in entries and reader.role_at(turn.start) == "user" and not is_title:
        entries[turn.start] = reader.entry(reader.speech_at(turn.start), weight * 0.7, 100)
    position = reader.conclusion_of(turn)
    if position is not None and position not in entries:
        entries[position] = reader.entry(reader.speech_at(position), weight, 80 if match else 200)
    return [entry for _, entry in sorted(entries.items())]


def changed_files(reader: Reader, span: range, weight: float) -> list[Entry]:
    changes = session_work.changes(reader.library, [reader.session.number], span, _CHANGES_READ)
    paths = list(dict.fromkeys(change.moved_to or change.path for change in reversed(changes)))
    named = [code(reader.path(path), 80) for path in paths[:_FILES_NAMED]]
    named += [counted(len(paths) - _FILES_NAMED, "other")] * (len(paths) > _FILES_NAMED)
    return [Entry("Changed:", [Fragment(", ".join(named), weight)])] if paths else []


def _matched(reader: Reader, position: int, span: Span, weight: float) -> Entry:
    """The sentences or the line that a prompt matched, with what follows them."""
    role, text = reader.role_at(position), reader.text_at(position)
    start, end = span
    if role not in ("user", "assistant"):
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
