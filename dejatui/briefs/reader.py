"""Reading a few chosen messages of a session, masked, without going through the rest."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dejatui.briefs import cues
from dejatui.briefs.page import Entry, clipped
from dejatui.briefs.prose import Sentence, fragments_of, inert, merits_of, sentences_of, unfinished
from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.queries.session_work import in_span
from dejatui.index.queries.speeches import is_said_in_refusing, reach_of, speeches, thinking_aside
from dejatui.index.terms import Match
from dejatui.model import WITHDRAWN, Role, Session
from dejatui.text.assent import is_slight
from dejatui.text.labels import minute_label

WINDOW = 4000
"""Turns are looked for within this many messages."""
_SCANNED = 400
"""The same where the term index is behind, and messages have to be read."""
_BLOCKS_BACK = 12
_PROMPTS = blocks.marks_of("user")
_TITLE_BYTES = 100
_SHORT_PROMPT = 300
"""In bytes."""


class Audience(NamedTuple):
    mask: Callable[[str], str]
    """For a whole message, since a pattern may not know a secret that has been cut."""
    is_person: bool = False
    """A person reads the Markdown rendered."""

    def show(self, prose: str) -> str:
        return inert(prose) if self.is_person else prose


class Speech(NamedTuple):
    position: int
    role: Role
    sentences: list[Sentence]
    merits: list[float]

    @property
    def length(self) -> int:
        return sum(len(sentence.text.encode()) for sentence in self.sentences)

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @property
    def is_slight(self) -> bool:
        return is_slight(self.text, self.length)

    @property
    def lays_down_a_rule(self) -> bool:
        return any(map(self.text.lower().__contains__, cues.INSTRUCTING))

    def stressing_the_unfinished(self) -> "Speech":
        places = unfinished(self.sentences)[-3:]
        merits = [max(merit, 1.4) if at in places else merit for at, merit in enumerate(self.merits)]
        return self._replace(merits=merits)


class Reader:
    def __init__(self, library: Library, session: Session, audience: Audience, budget: int) -> None:
        self.library, self.session, self.audience = library, session, audience
        self._depth = max(3000, min(budget // 3, 60_000))
        """How many characters of one message are weighed."""
        self._parts = library.parts(session.number)
        self._prompts: dict[range, list[int]] = {}
        self._index_is_current = library.terms_are_current()

    @property
    def title(self) -> str:
        title = self.session.title
        if title.endswith("…") and not self.library.policy.masking.enabled:
            # It was cut before any masking, perhaps in the middle of a secret.
            title = title.rpartition(" ")[0] + "…"
        return self.audience.show(clipped(self.audience.mask(title), _TITLE_BYTES))

    @property
    def citation(self) -> list[str]:
        """Which session it is, and its last day."""
        session = self.session
        return [f"{session.harness} session {session.id}", minute_label(session.updated)[:10]]

    def role_at(self, position: int) -> Role | None:
        part = self._parts.get(position)
        return blocks.role_of(part) if part else None

    def refuses_at(self, position: int) -> bool:
        return is_said_in_refusing(self._parts, position, bytes)

    def positions_from(self, start: int, most: int) -> Iterator[int]:
        """Of so many messages, thinking aside."""
        return (position for position, _ in thinking_aside(self._parts, start, most))

    def is_within(self, span: range, most: int) -> bool:
        """Whether it has no more messages than that, thinking aside."""
        if not most < len(span) <= reach_of(most):
            return len(span) <= most
        return sum(position in span for position in self.positions_from(span.start, most + 1)) <= most

    def text_at(self, position: int | None) -> str:
        part = None if position is None else self._parts.get(position)
        return self.audience.mask(blocks.text_of(part)) if part else ""

    def speech_at(self, position: int, around: Callable[[str], int] | None = None) -> Speech:
        """Of a long one, the start and the end, and what is `around` a place in its text."""
        text, role, third = self.text_at(position), self.role_at(position) or "system", self._depth // 3
        if len(text) > self._depth:
            middle = max(around(text) - third // 2, third) if around else third
            text = _excerpt(text, [(0, third), (middle, middle + third), (len(text) - third, len(text))])
        sentences = sentences_of(text, spaced=self.audience.is_person)
        return Speech(position, role, sentences, merits_of(sentences, by_user=role == "user"))

    def entry(self, speech: Speech, weight: float, reach: int, needs: Entry | None = None) -> Entry:
        fragments = fragments_of(speech.sentences, speech.merits, weight, reach, self.audience.show)
        if speech.role == "user" and fragments and speech.length <= _SHORT_PROMPT:
            # Half of a short request is seldom worth having.
            worth = max(fragment.worth for fragment in fragments)
            fragments = [fragment._replace(worth=worth) for fragment in fragments]
        user = "Parent agent" if self.session.subagent else "User"
        user += ", refusing a call" * (speech.role == "user" and self.refuses_at(speech.position))
        speaker = {"user": user, "assistant": "Agent"}.get(speech.role, speech.role.capitalize())
        return Entry(f"{cited(speech.position)} {speaker}:", fragments, needs)

    def path(self, path: str) -> str:
        """From the session's folder, if it lies there."""
        folder = (self.session.cwd or "").rstrip("/\\")
        path, folder = self.audience.mask(path), self.audience.mask(folder)
        is_inside = folder and path.startswith((folder + "/", folder + "\\"))
        return path[len(folder) + 1 :] if is_inside else path

    def matching(self, match: Match, span: range, most: int = WINDOW) -> list[int]:
        """The first positions, as far as the term index knows."""
        narrowed = in_span(match, span) if span.start else match
        found = self.library.terms.positions(narrowed, self.session.number, min(most, len(span)))
        return [position for position in found if position in span]

    def prompts_in(self, span: range, most: int = WINDOW) -> list[int]:
        found = self.matching(terms.in_roles(["user"]), span, most)
        if self._index_is_current:
            return found
        ends = (self._parts.between(one.start, one.stop) for one in (span[:_SCANNED], span[-_SCANNED:]))
        read = {position for end in ends for position, part in end if part[0] in _PROMPTS}
        return sorted(read.union(one for one in found[-_SCANNED:] if self.role_at(one) == "user"))[:most]

    def turn_around(self, position: int) -> range:
        """From its prompt up to the next, or as far as is looked. It goes on past a refusal."""
        session = self.session
        whole = (
            range(session.messages)
            if position < WITHDRAWN
            else range(WITHDRAWN, WITHDRAWN + session.withdrawn)
        )
        near = range(max(position - WINDOW // 2, whole.start), min(position + WINDOW // 2, whole.stop))
        span = whole if len(whole) <= WINDOW else near
        if span not in self._prompts:
            self._prompts[span] = self.prompts_in(span)
        bounds = [span.start, *self._prompts[span], span.stop]
        last = min(bisect_right(bounds, position), len(bounds) - 1)
        first = last - 1
        while first > 0 and self.refuses_at(bounds[first]):
            first -= 1
        while last < len(bounds) - 1 and self.refuses_at(bounds[last]):
            last += 1
        return range(bounds[first], bounds[last])

    def conclusion_of(self, turn: range) -> int | None:
        """The position of the agent's last words in it."""
        back = speeches(self._parts, turn[::-1], bytes, _BLOCKS_BACK)
        return next((position for position, part in back if blocks.role_of(part) == "assistant"), None)


def cited(position: int) -> str:
    return f"[{position}]" if position < WITHDRAWN else f"[{position - WITHDRAWN}, withdrawn]"


def _excerpt(text: str, stretches: list[tuple[int, int]]) -> str:
    """Stretches in order, widened a little to whole lines, with a mark where there was more."""
    kept, done = [], 0
    for start, stop in stretches:
        start = max(text.rfind("\n", max(start - 200, 0), start) + 1 or start, done)
        stop = text.find("\n", stop, stop + 200) + 1 or stop
        if start < min(stop, len(text)):
            # A fence that opens or closes in what is skipped still does.
            kept += ["\n(… cut …)\n" + "```\n" * (text.count("\n```", done - 1, start) % 2)] * (start > done)
            kept.append(text[start:stop])
            done = stop
    return "".join(kept)
