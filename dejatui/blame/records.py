"""What a transcript says around an event: its diff, the prompt before it and the conclusion after."""

from operator import itemgetter
from typing import NamedTuple

from dejatui.blame.checkouts import base_name
from dejatui.index import blocks
from dejatui.index.library import Library
from dejatui.index.queries import file_history
from dejatui.index.queries.file_history import Event
from dejatui.index.queries.speeches import is_said_in_refusing, speeches
from dejatui.index.transcript import Stored
from dejatui.model import WITHDRAWN

_LONGEST_SPEECH, _SHORT_PROMPT = 2000, 40
_BLOCKS_BACK = 12
_PART = itemgetter(0)
_MOVE_LINE = "@@ moved to "


class Turn(NamedTuple):
    """From one message of the user's up to the next."""

    span: range
    prompt: str
    conclusion: str
    """The agent's last words before the next prompt, which may lie past a refusal."""
    concluded_at: int


class Records:
    """Reads each block once, however many events lie in it. It stays with the thread that made it."""

    def __init__(self, library: Library) -> None:
        self._library, self._veil = library, library.veil
        self.is_veiled = self._veil is not None
        self._sessions: dict[int, Stored[blocks.Sketch]] = {}
        self._turns: dict[int, list[Turn]] = {}

    def release(self) -> None:
        """Lets go of the blocks that were read."""
        self._sessions.clear()

    def diff(self, event: Event) -> str:
        """As applied, with `@@` line numbers, where the agent recorded that, and otherwise as requested."""
        if event.action not in ("edit", "write", "delete"):
            return ""
        result = self._messages(event).get(event.result) if event.result else None
        patch = result and blocks.patch_of(result)
        applied = patch and _section(patch, event)
        return self._veiled(applied) if applied else self.requested_diff(event)

    def requested_diff(self, event: Event) -> str:
        return self._veiled(_section(self._text(event), event))

    def message(self, event: Event) -> str:
        return self._veiled(self._text(event))

    def reasons(self, event: Event) -> tuple[str, str]:
        """The prompt that led to it, and what the agent concluded after it. Either may be empty."""
        turns = self._turns.setdefault(event.session, [])
        for turn in reversed(turns):
            if event.message in turn.span:
                break
        else:
            turns.append(turn := self._turn_around(event))
        return turn.prompt, turn.conclusion if turn.concluded_at >= event.message else ""

    def _turn_around(self, event: Event) -> Turn:
        messages = self._messages(event)
        start, prompt, end, concluded_at, conclusion = 0, b"", WITHDRAWN, -1, b""
        for position, part in speeches(messages, range(event.message, -1, -1), _PART):
            if blocks.role_of(part) == "user":
                start, prompt = position, part
                break
            if not conclusion:
                concluded_at, conclusion = position, part
        for position, part in speeches(messages, range(event.message + 1, WITHDRAWN), _PART):
            if blocks.role_of(part) != "user":
                concluded_at, conclusion = position, part
                continue
            end = min(end, position)
            if not is_said_in_refusing(messages, position, _PART):
                break
        return Turn(
            range(start, end), self._request(messages, start, prompt), self._speech(conclusion), concluded_at
        )

    def _request(self, messages: Stored[blocks.Sketch], position: int, part: bytes) -> str:
        """A go-ahead or a refusal does not say why, so the last prompt that names a task comes with it."""
        prompt, refuses = self._speech(part), is_said_in_refusing(messages, position, _PART)
        if not (refuses or _is_go_ahead(prompt)):
            return prompt
        # A refusal lies inside a turn, whose prompt is looked for however long the turn is.
        before = speeches(
            messages, range(position - 1, -1, -1), _PART, WITHDRAWN if refuses else _BLOCKS_BACK
        )
        earlier = (
            self._speech(one)
            for at, one in before
            if blocks.role_of(one) == "user" and not is_said_in_refusing(messages, at, _PART)
        )
        task = next((text for text in earlier if text and not _is_go_ahead(text)), "")
        if refuses and _is_go_ahead(prompt):
            # A bare "no" is about the call that was not made.
            return task
        return f"{prompt} (after: {task})" if task else prompt

    def _speech(self, part: bytes) -> str:
        text = self._veiled(blocks.text_of(part)).strip()
        return text if len(text) <= _LONGEST_SPEECH else text[: _LONGEST_SPEECH - 1] + "…"

    def _text(self, event: Event) -> str:
        call = self._messages(event).get(event.message)
        return blocks.text_of(call[0]) if call else ""

    def _messages(self, event: Event) -> Stored[blocks.Sketch]:
        if event.session not in self._sessions:
            self._sessions[event.session] = file_history.sketches(self._library, event.session)
        return self._sessions[event.session]

    def _veiled(self, text: str) -> str:
        return self._veil.text(text) if self._veil else text


def _is_go_ahead(prompt: str) -> bool:
    if not 0 < len(prompt) <= _SHORT_PROMPT:
        return False

    from dejatui.text.assent import is_slight

    return is_slight(prompt, len(prompt.encode()))


def _section(text: str, event: Event) -> str:
    """One file's lines of an edit. A call may name a file twice, and its result may spell it otherwise."""
    sections = [section.partition("\n") for section in f"\n{text}".split("\n*** ")[1:]]
    likely = sections[event.ordinal : event.ordinal + 1] + sections
    only = sections[0][2] if len(sections) == 1 and not event.ordinal else ""
    # An imported event has its path on this machine, and the text has the path that was recorded.
    own = sections[event.ordinal : event.ordinal + 1]
    alike = next((diff for path, _, diff in own if base_name(path) == base_name(event.path)), only)
    diff = next((diff for path, _, diff in likely if path == event.path), alike)
    return diff.partition("\n")[2] if diff.startswith(_MOVE_LINE) else diff
