"""One session's digest: what was asked and concluded, what was done, and what was left open."""

from itertools import pairwise
from typing import NamedTuple

from dejatui.briefs import cues
from dejatui.briefs.commands import command_entries
from dejatui.briefs.files import file_entries
from dejatui.briefs.page import Entry, Section, clipped, filled, line, size
from dejatui.briefs.plans import open_steps
from dejatui.briefs.prose import code, unfinished
from dejatui.briefs.reader import WINDOW, Reader, Speech, cited
from dejatui.index import terms
from dejatui.model import CALL_ROLES
from dejatui.text.labels import counted, minute_label

_FIRST_TURNS = 3
_SHORT_REMARK, _LONG_REMARK = 100, 400
_TAIL = 20
_ROOM_FOR_DETAILS = 1000


class _Exchange(NamedTuple):
    turn: range
    prompt: Speech | None
    reply: Speech | None

    @property
    def is_concluded(self) -> bool:
        """Its last words are an answer, and not a remark made on the way to one."""
        reply = self.reply
        if reply is None or reply.text.endswith((":", "：")):
            return False
        return reply.position >= self.turn.stop - 2 or reply.length >= _LONG_REMARK

    @property
    def is_idle(self) -> bool:
        """A command of the agent's own, such as `/exit`, or a greeting and its answer."""
        turn, prompt, reply = self
        if prompt is None or len(turn) > 4:
            return False
        if reply is None:
            return prompt.length < 40 and prompt.text[:1] == "/" and "/" not in prompt.text[1:]
        return prompt.is_slight and reply.length < _SHORT_REMARK and reply.position <= turn.start + 2


def story(reader: Reader, budget: int) -> str:
    session, most = reader.session, max(10, min(budget // 380, 400))
    turns, turn_count = _chosen_turns(reader, most)
    turns, refusals = _joined_at_refusals(reader, turns)
    turn_count -= len(refusals)
    files, file_count, files_are_all, last_edit = file_entries(reader, 2 * most)
    talk, still_open = _talk(reader, turns, most, last_edit)
    talk |= {one.position: reader.entry(one, 0.8, 300) for one in refusals if not one.is_slight}
    commands = command_entries(reader, max(most // 3, 6))
    sections = [
        Section("## Asked, decided and concluded", [entry for _, entry in sorted(talk.items())]),
        Section("## Left open", still_open + open_steps(reader, turns[-2:][0].start) + commands.failing),
        Section("## Files changed", files),
        Section("## Commits", commands.commits),
        Section("## Commands that worked", commands.worked),
        Section("## Errors met", commands.errors),
    ]

    def footer(turns_shown: int, files_shown: int, is_cut: bool, lacks_runs: bool) -> str:
        left_out = [
            counted(turn_count - turns_shown, "turn") * (turn_count > turns_shown),
            counted(file_count - files_shown, "changed file") * (file_count > files_shown),
            "much of the earlier work"
            * (session.messages > WINDOW or not files_are_all or commands.since > 0),
            "some commands" * lacks_runs,
            "text where … stands" * is_cut,
            "most tool output",
        ]
        listed = f"Left out: {', '.join(filter(None, left_out))}. " * (budget >= _ROOM_FOR_DETAILS)
        return f"\n{listed}Read on from [N]: `dejatui show {session.id} --offset N --limit 20 --framed`\n"

    heading = _heading(reader, budget)
    body = filled(sections, budget - size(heading) - size(footer(0, 0, True, True)))
    shown = sum(turn.start not in talk or bool(talk[turn.start].taken) for turn in turns)
    lacks_runs = not all(entry.taken for entry in (*commands.commits, *commands.worked, *commands.errors))
    is_cut = any(entry.taken and not entry.is_whole for section in sections for entry in section.entries)
    text = heading + body + footer(shown, sum(bool(entry.taken) for entry in files), is_cut, lacks_runs)
    return text if size(text) <= budget else clipped(f"Session {session.id}: {reader.title}", budget)


def _heading(reader: Reader, budget: int) -> str:
    session, mask = reader.session, reader.audience.mask
    facts = reader.citation
    if budget >= _ROOM_FOR_DETAILS:
        started, updated = minute_label(session.started), minute_label(session.updated)
        facts[1] = started if started == updated else f"{started} to {updated.removeprefix(started[:11])}"
        facts.append(counted(session.messages, "message"))
        facts += [f"in {code(mask(session.cwd))}"] if session.cwd else []
        facts += [f"branch {code(mask(session.branch), 80)}"] if session.branch else []
        facts += [f"on {code(mask(session.machine), 60)}"] if session.machine else []
        if parent := reader.library.catalog.parent(session):
            facts.append(f"{'subagent' if session.subagent else 'fork'} of {parent.id}")
    return f"# {reader.title}\n{' · '.join(facts)}\n"


def _chosen_turns(reader: Reader, most: int) -> tuple[list[range], int]:
    """The first few, the latest, and some spread between. With how many there were to choose from."""
    end = reader.session.messages
    start = max(end - WINDOW, 0)
    prompts = reader.prompts_in(range(start, end))
    early = reader.prompts_in(range(start), _FIRST_TURNS + 1) if start else []
    bounds = [*early, *prompts, end]
    turns = [range(*pair) for pair in pairwise(bounds)]
    if len(early) > _FIRST_TURNS:
        # That one would reach over the turns that were not looked for.
        turns[_FIRST_TURNS : _FIRST_TURNS + 1] = [] if prompts else [range(start, end)]
    count = len(turns)
    if count > most:
        latest = most // 2
        # Long turns are where the work was done.
        between = sorted(turns[_FIRST_TURNS:-latest], key=len, reverse=True)[: most - latest - _FIRST_TURNS]
        turns = sorted([*turns[:_FIRST_TURNS], *between, *turns[-latest:]], key=lambda turn: turn.start)
    return turns or [range(start, end)], count


def _joined_at_refusals(reader: Reader, turns: list[range]) -> tuple[list[range], list[Speech]]:
    """The term index takes what was typed on refusing a call for a prompt. With what that was."""
    refusals = {at for turn in turns for at in (turn.start, turn.stop) if reader.refuses_at(at)}
    whole = {
        reader.turn_around(turn.start) if refusals & {turn.start, turn.stop} else turn: None for turn in turns
    }
    return list(whole), list(map(reader.speech_at, sorted(refusals)))


def _talk(
    reader: Reader, turns: list[range], most: int, last_edit: int
) -> tuple[dict[int, Entry], list[Entry]]:
    """Entries by position, and what the last turn left open."""
    exchanges = _exchanges(reader, turns)
    last = exchanges[-1]
    tasks = [one for one in exchanges if one.prompt and not one.prompt.is_slight] or exchanges
    full = [one for one in exchanges if one.is_concluded and not one.is_idle] or exchanges
    still_open = _unanswered(reader, last)
    talk: dict[int, Entry] = {}
    for place, exchange in enumerate(exchanges):
        turn, prompt, reply = exchange
        following = exchanges[place + 1] if exchange is not last else None
        # Later turns overrule earlier ones, and long ones are where the work was done.
        weight = (0.6 + 0.4 / (1 + (len(exchanges) - 1 - place) / 4)) * (0.7 + min(len(turn), 50) / 100)
        weight *= 1.5 if last_edit in turn else 1
        asked = None
        if prompt:
            if exchange is tasks[0] or exchange is tasks[-1]:
                asked = reader.entry(prompt, 3.0 if exchange is tasks[0] else 1.8, 300)
            elif prompt.is_slight:
                asked = reader.entry(prompt, 0.15, 200)
            else:
                stands = exchange.is_concluded or prompt.lays_down_a_rule
                asked = reader.entry(
                    prompt, weight * (0.8 if stands else 0.45 + min(prompt.length, 250) / 1000), 300
                )
            talk[turn.start] = asked
        if reply is None:
            continue
        if exchange is last and not still_open:
            reply, still_open = _split_off_unfinished(reader, reply)
        elif following and following.prompt and following.prompt.is_slight:
            # A bare go-ahead agrees to whatever the reply before it offered.
            reply = reply.stressing_the_unfinished()
        if (exchange is last and not exchange.is_idle) or exchange is full[-1]:
            talk[reply.position] = reader.entry(reply, 1.8, 600, asked)
        else:
            talk[reply.position] = reader.entry(
                reply, weight * (0.9 if exchange.is_concluded and not exchange.is_idle else 0.2), 500, asked
            )
    for position in _decisive(reader, most // 3):
        if position not in talk and reader.role_at(position) in ("user", "assistant"):
            talk[position] = reader.entry(_decisions_at(reader, position), 0.7, 200)
    return talk, still_open


def _exchanges(reader: Reader, turns: list[range]) -> list[_Exchange]:
    exchanges: list[_Exchange] = []
    for turn in turns:
        prompt = reader.speech_at(turn.start) if reader.role_at(turn.start) == "user" else None
        ending = reader.conclusion_of(turn)
        before = exchanges[-1] if exchanges else None
        # A prompt that was interrupted is often sent again, with something added.
        if (
            prompt
            and before
            and before.prompt
            and not before.is_concluded
            and prompt.text.startswith(before.prompt.text)
        ):
            exchanges.pop()
        exchanges.append(_Exchange(turn, prompt, None if ending is None else reader.speech_at(ending)))
    return [one for one in exchanges if one.reply or not one.is_idle] or exchanges


def _unanswered(reader: Reader, exchange: _Exchange) -> list[Entry]:
    turn, prompt, reply = exchange
    tail = range(reply.position if reply else turn.start, turn.stop)[::-1][:_TAIL]
    call = next((position for position in tail if reader.role_at(position) in CALL_ROLES), None)
    # aider makes no calls: its edits follow its reply, and the rest are the user's own commands.
    if call is not None and reader.session.harness != "aider":
        what = reader.text_at(call)
        if reader.role_at(call) == "edit":
            what = "edit " + reader.path(what.partition("\n")[0].removeprefix("*** "))
        return [line(cited(call), f"The session stops with no closing reply, after {code(what, 100)}.", 2.5)]
    return [line(cited(turn.start), "The last request got no answer.", 2.5)] if prompt and not reply else []


def _split_off_unfinished(reader: Reader, reply: Speech) -> tuple[Speech, list[Entry]]:
    """Unless that is all the reply says."""
    places = unfinished(reply.sentences)
    if not places or len(places) == len(reply.sentences):
        return reply, []
    rest = [place for place in range(len(reply.sentences)) if place not in places]
    return _only(reply, rest), [reader.entry(_only(reply, places), 2.0, 300)]


def _only(speech: Speech, places: list[int]) -> Speech:
    moved: dict[int | None, int] = {old: new for new, old in enumerate(places)}
    sentences = [speech.sentences[place] for place in places]
    kept = [one._replace(under=moved.get(one.under)) for one in sentences]
    return speech._replace(sentences=kept, merits=[speech.merits[place] for place in places])


def _decisive(reader: Reader, most: int) -> list[int]:
    # Split by hand, since `words_of` would first compile a pattern of every CJK character.
    split = (phrase.split() if phrase.isascii() else list(phrase) for phrase in cues.DECISIVE_PHRASES)
    phrases = terms.any_of(list(map(terms.phrase, split)))
    within = [terms.in_sessions([reader.session.number]), terms.in_roles(["user", "assistant"])]
    found = reader.library.terms.best(terms.restricted(phrases, within), most)
    return [passage.position for passage in found if passage.position < reader.session.messages]


def _decisions_at(reader: Reader, position: int) -> Speech:
    def place_in(text: str) -> int:
        return max(map(text.lower().find, cues.DECISIVE_PHRASES))

    speech = reader.speech_at(position, place_in)
    merits = [
        1.5 if not one.is_block and place_in(one.text) >= 0 else merit / 3
        for one, merit in zip(speech.sentences, speech.merits, strict=True)
    ]
    return speech._replace(merits=merits)
