"""A query's digest: the passages that match, each with the request before it and the conclusion after."""

from itertools import takewhile

from dejatui.briefs.files import changed_in
from dejatui.briefs.page import Entry, Fragment, Section, clipped, filled, line, size
from dejatui.briefs.prose import code, fenced
from dejatui.briefs.reader import Reader, Speech, cited
from dejatui.index import terms
from dejatui.index.queries import session_work
from dejatui.index.term_schema import TITLE, words_of
from dejatui.model import Role, Session
from dejatui.search.english import STOP_WORDS
from dejatui.search.matchers import Matcher
from dejatui.search.query import Query
from dejatui.search.results import Hit, Page
from dejatui.search.snippets import densest_span

_SPOKEN = ("user", "assistant", "thinking", "system")
_TOOL_LABELS: dict[Role | None, str] = {"command": "Ran", "tool": "Tool call"}
_FILES_NAMED = 5
_REACTION = 6
"""Messages, thinking aside, within which a reply is taken to be about a tool's output."""
_LONGEST_PURPOSE = 200
_LINE_LEAD = 50
"""Characters kept before a match in a long line."""
_MOST_WORDS = 16
_BYTES_PER_PASSAGE, _MOST_PASSAGES = 1200, 60
_LEAST_STANDING, _STRONG = 0.42, 0.6


def passages(page: Page, readers: list[Reader], query: Query, budget: int) -> tuple[str, list[Session]]:
    """With the sessions that it cites."""
    seen: set[str] = set()
    sections, best = {}, page.hits[0]
    for rank, (hit, reader) in enumerate(zip(page.hits, readers, strict=True)):
        standing = _standing(hit, best)
        if standing >= _LEAST_STANDING:
            weight = standing / (1 + rank / 4)
            most = max(
                3 if not rank else 2 if weight >= _STRONG else 1,
                min(round(budget / _BYTES_PER_PASSAGE * weight / (1 + rank)), _MOST_PASSAGES),
            )
            entries = _Findings(reader, hit, seen).entries(query, weight, most)
            sections[hit.session] = Section(_heading(reader, hit), entries)

    def footer(shown: int) -> str:
        more = f"{shown} of {page.total_label} sessions found (`dejatui search` lists all). "
        how = "Read on from [N]: `dejatui show ID --offset N --limit 20 --framed`"
        return f"\n{more * (page.more or shown < page.total)}{how}\n"

    body = filled(list(sections.values()), budget - size(footer(0)) - 1)
    if not body:
        return clipped(f"Session {best.session.id}: {readers[0].title}", budget), [best.session]
    shown = [session for session, part in sections.items() if any(entry.taken for entry in part.entries)]
    return body.lstrip("\n") + footer(len(shown)), shown


def _standing(hit: Hit, best: Hit) -> float:
    """Room to spare is no reason to add a session that is far worse than the best."""
    share = min(hit.score / best.score, 1) if best.score > 0 else 1
    is_looser = hit.tier != best.tier and (hit.spread or bool(hit.missing))
    return share * (0.4 if is_looser else 1) * 0.5 ** max(len(hit.missing) - len(best.missing), 0)


def _heading(reader: Reader, hit: Hit) -> str:
    session = hit.session
    facts = reader.citation
    facts += [reader.audience.show(clipped(reader.audience.mask(session.project), 60))] * bool(
        session.project
    )
    if hit.tier not in ("exact", None):
        # The query's own words are not repeated, as they have been folded past what masking knows.
        facts.append("partial match" if hit.missing else f"{hit.tier} match")
    return f"## {reader.title}\n{' · '.join(facts)}"


class _Findings:
    """What one session has to say."""

    def __init__(self, reader: Reader, hit: Hit, seen: set[str]) -> None:
        self._reader, self._hit, self._seen = reader, hit, seen
        self._entries: dict[float, Entry] = {}
        """By position. What sums up a turn stands between two."""

    def entries(self, query: Query, weight: float, most: int) -> list[Entry]:
        reader, turns = self._reader, []
        matched = self._matched(query, most)
        fresh = [position for position in matched if self._is_new(position)]
        if matched and not fresh:
            return []
        for rank, position in enumerate(fresh):
            own = weight / (1 + rank / 3) * self._closeness(position)
            turn = reader.turn_around(position)
            self._add_match(position, 2 * own, self._add_prompt(turn, own, fresh))
            if turn not in turns:
                turns.append(turn)
                self._add_outcome(turn, position, own, fresh)
        end = reader.session.messages
        if not fresh and end:
            first = next(iter(reader.prompts_in(range(end), 1)), 0)
            self._add_prompt(range(first, end), weight, fresh)
        if end and (weight >= _STRONG or not fresh) and (last := reader.turn_around(end - 1)) not in turns:
            # How it ended may overturn what the passages say.
            self._add_outcome(last, last.start, weight * (0.3 if fresh else 1), fresh)
        return [entry for _, entry in sorted(self._entries.items())]

    def _matched(self, query: Query, most: int) -> list[int]:
        """The best first."""
        hit, reader = self._hit, self._reader
        positions = [snippet.message for snippet in hit.snippets]
        has_more = hit.tier != "exact" or hit.matches > len(positions)
        if hit.match is not None and has_more and most > len(positions):
            match = hit.match if hit.tier == "exact" else terms.all_of([hit.match, _any_word(query, hit)])
            own = terms.restricted(match, [terms.in_sessions([hit.session.number])])
            best = reader.library.terms.best(own, most + 2)
            positions += [one.position for one in best if one.score >= best[0].score / 3]
        unique = [position for position in dict.fromkeys(positions) if position != TITLE]
        if hit.tier in ("exact", "close"):
            # This drops a match in the title, and one that masking has hidden.
            unique = [position for position in unique if hit.matcher.holds(reader.text_at(position))]
        return unique[:most]

    def _closeness(self, position: int) -> float:
        """Words that stand together say more than the same words strewn over a long text."""
        text, matcher = self._reader.text_at(position), self._hit.matcher
        start, end = densest_span(text, matcher)
        everything = _held(matcher, text)
        return (_held(matcher, text[start:end]) / everything) ** 2 if everything else 1

    def _is_new(self, position: int) -> bool:
        """Forks repeat their parents, and commands are run again. A request may be answered anew."""
        reader = self._reader
        text = reader.text_at(position)
        ending = reader.conclusion_of(reader.turn_around(position))
        keys = {f"{reader.session.number}\0{text}", f"{text}\0{reader.text_at(ending)}"}
        is_new = self._seen.isdisjoint(keys)
        self._seen |= keys
        return is_new

    def _add_prompt(self, turn: range, weight: float, matched: list[int]) -> Entry | None:
        reader = self._reader
        if turn.start not in self._entries and reader.role_at(turn.start) == "user":
            speech = self._speech(turn.start)
            if speech.is_slight and turn.start not in matched:
                return None
            self._entries[turn.start] = reader.entry(
                speech, weight * (2 if turn.start in matched else 0.8), 150
            )
        return self._entries.get(turn.start)

    def _add_match(self, position: int, weight: float, prompt: Entry | None) -> None:
        reader = self._reader
        if position in self._entries:
            return
        if self._describes_a_command(position):
            # "Run the linter" is of no use without the command, which is what the reader is after.
            said, command = reader.text_at(position), reader.text_at(position + 1)
            text = f"{code(command, 240)} ({reader.audience.show(said)})"
            entry = line(f"{cited(position + 1)} Command:", text, weight * 0.6)
            entry.needs = prompt
            self._entries.setdefault(position + 1, entry)
        elif (role := reader.role_at(position)) in _SPOKEN:
            weight *= 1 if role in ("user", "assistant") else 0.6
            self._entries[position] = reader.entry(self._speech(position), weight, 250, prompt)
        else:
            found = self._entries[position] = self._tool_entry(position, weight, prompt)
            # What the agent made of it, which the end of a long turn may no longer say.
            after = takewhile(
                lambda at: reader.role_at(at) != "user", reader.positions_from(position, _REACTION)
            )
            remark = next((at for at in after if reader.role_at(at) == "assistant"), None)
            if remark is not None and remark not in self._entries:
                self._entries[remark] = reader.entry(self._speech(remark), weight * 0.6, 250, found)

    def _describes_a_command(self, position: int) -> bool:
        reader = self._reader
        if (reader.role_at(position), reader.role_at(position + 1)) != ("thinking", "command"):
            return False
        text = reader.text_at(position)
        return len(text) <= _LONGEST_PURPOSE and "\n" not in text

    def _add_outcome(self, turn: range, after: int, weight: float, matched: list[int]) -> None:
        reader = self._reader
        prompt = self._add_prompt(turn, weight, matched)
        position = reader.conclusion_of(range(after, turn.stop))
        if position is not None and not (position in self._entries and position in matched):
            own = weight * (2 if position in matched else 1.5)
            self._entries[position] = reader.entry(self._speech(position), own, 350, prompt)
        named, last = changed_in(reader, turn, _FILES_NAMED)
        if named:
            entry = self._entries[last + 0.5] = line(f"{cited(last)} Changed:", named, weight)
            entry.needs = prompt

    def _speech(self, position: int) -> Speech:
        """Sentences count by how much of the query they hold, and their neighbours gain from them."""
        matcher = self._hit.matcher
        speech = self._reader.speech_at(position, lambda text: densest_span(text, matcher)[0])
        if not _held(matcher, speech.text):
            return speech
        held = [_held(matcher, sentence.text) for sentence in speech.sentences]
        if not (top := max(held, default=0)):
            return speech
        padded = [0, *held, 0]
        merits = [
            0.5 * merit + 1.5 * held[at] / top + (0.4 * padded[at] + 0.15 * padded[at + 2]) / top
            for at, merit in enumerate(speech.merits)
        ]
        blocks = (sentence.is_block for sentence in speech.sentences)
        return speech._replace(
            merits=[merit * (0.6 if block else 1) for merit, block in zip(merits, blocks, strict=True)]
        )

    def _tool_entry(self, position: int, weight: float, prompt: Entry | None) -> Entry:
        reader = self._reader
        role, text = reader.role_at(position), reader.text_at(position)
        call = session_work.call_answered_at(reader.library, reader.session.number, position)
        label = _TOOL_LABELS.get(role, "Output")
        if role == "edit":
            named = text[: densest_span(text, self._hit.matcher)[0]].rpartition("\n*** ")
            path = text[len(named[0] + named[1]) :].partition("\n")[0].removeprefix("*** ")
            label = f"Edit of {code(reader.path(path))}"
        elif call:
            asked = reader.text_at(call.position).removeprefix("*** ")
            label = f"Output of {code(asked, 100)}" + " (failed)" * call.failed
        best, around = _matching_lines(text, self._hit.matcher)
        # What a file merely held says less than what was run, written or went wrong.
        weight *= 0.6 if role in ("output", "tool") and not (call and call.failed) else 1
        fragments = [Fragment(code(best, 240), weight)]
        if around:
            is_one = len(around) == 1
            more = code(around[0]) if is_one else fenced(around)
            fragments.append(Fragment(more, weight * 0.3, "\n  ", 0, not is_one))
        return Entry(f"{cited(position)} {label}:", fragments, prompt)


def _held(matcher: Matcher, text: str) -> int:
    return sum(spans[0][1] - spans[0][0] for spans in matcher.occurrences(text, 1) if spans)


def _any_word(query: Query, hit: Hit) -> terms.Match:
    words = [word for term in query.terms for word in words_of(term.text)]
    telling = [word for word in words if word not in STOP_WORDS] or words
    forms = dict.fromkeys([*telling[:_MOST_WORDS], *(used for _, used in hit.variants)])
    return terms.any_of(list(map(terms.word, forms)))


def _matching_lines(text: str, matcher: Matcher) -> tuple[str, list[str]]:
    """The line that holds the most of the query, and a few that follow it."""
    first, _ = densest_span(text, matcher)
    start = text.rfind("\n", 0, first) + 1
    lead = max(start, first - _LINE_LEAD) if first - start > 2 * _LINE_LEAD else start
    lines = [one for one in text[lead : first + 1000].split("\n") if one.strip()] or [""]
    place = max(range(min(len(lines), 4)), key=lambda at: _held(matcher, lines[at][:200]))
    return "…" * (lead > start and not place) + lines[place], lines[place + 1 : place + 5]
