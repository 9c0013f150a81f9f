"""Turns one launch's passages into messages."""

import re

from dejatui.sources.aider.edits import Verdict, Verdicts, proposals, split_verdicts
from dejatui.sources.aider.passages import passages
from dejatui.sources.files import resolve
from dejatui.sources.patches import change
from dejatui.sources.recorder import Recorder
from dejatui.sources.tokens import TokenSums

PROMPT_COMMANDS = ("/ask", "/code", "/architect", "/context", "/help", "/ok")
SHELL_COMMANDS = {"/run": "", "/test": "", "/git": "git "}
"""And what goes before the rest of the line."""
INJECTED = ("# Fix any errors below, if possible.", "I ran this command:\n", "# Question: ")
"""How aider's own requests to the model begin. It logs them as if they were typed."""

_COMMAND = re.compile(r"(/[a-z][a-z-]*)(?:\s+(.*))?", re.DOTALL)
_THINKING = re.compile(r"<(thinking-content-[0-9a-f]+)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_MODEL = re.compile(r"(?:Main model|Models?): (\S+) with ")
_COUNT = re.compile(r"([0-9][0-9,]{0,14}(?:\.[0-9]+)?)([kM]?) (sent|received|cache hit|cache write)")
_SCALES = {"": 1, "k": 1000, "M": 1_000_000}
_ADDED = re.compile(
    r"Added (?!\d+ lines? of output)(.+) to (?:the chat(?: \(read-only\))?|read-only files)\.?"
)


class LaunchParser:
    def __init__(self, folder: str | None, time: int | None) -> None:
        self.folder = folder
        self.recorder = Recorder()
        self.recorder.time = time
        self.tokens = TokenSums()
        self.model: str | None = None
        self._echo: list[str] = []
        """The words of a question or a plan, which aider logs again as it hands them to another model."""
        self._call: int | None = None
        """The command that the next notices answer."""

    def read(self, text: str) -> None:
        found = passages(text)
        for at, (voice, lines) in enumerate(found):
            if voice == "typed":
                self._typed("\n".join(lines).strip())
            elif voice == "reply":
                answered = at + 1 < len(found) and found[at + 1][0] == "notices"
                verdicts, others = split_verdicts(found[at + 1][1] if answered else [])
                self._reply("\n".join(lines), verdicts)
                self._notices(others)
            elif not at or found[at - 1][0] != "reply":
                verdicts, others = split_verdicts(lines)
                self._judge({}, verdicts)
                self._notices(others)

    def _typed(self, text: str) -> None:
        recorder, echo = self.recorder, self._echo
        self._echo, self._call = [], None
        if text == "<blank>" or text.split() == echo:
            return
        command = _COMMAND.fullmatch(text)
        name, rest = (command[1], command[2] or "") if command else ("", "")
        if text.startswith("!") and text[1:].strip():
            self._call = recorder.command("/run", "", text[1:].strip())
        elif rest and name in SHELL_COMMANDS:
            self._call = recorder.command(name, "", SHELL_COMMANDS[name] + rest)
        elif rest and name in PROMPT_COMMANDS:
            recorder.say("user", rest)
            self._echo = rest.split()
        elif name:
            # As a call, `/add x` can be found, and cannot become the title.
            self._call = recorder.other(name, "", rest)
        else:
            recorder.say("system" if text.startswith(INJECTED) else "user", text)

    def _reply(self, text: str, verdicts: list[Verdict]) -> None:
        """An edit on which aider gave no verdict was only talk, and stays in the reply."""
        recorder = self.recorder
        for _, thought in _THINKING.findall(text):
            recorder.say("thinking", thought.strip())
        text = _THINKING.sub("", text)
        self._echo, self._call = text.split(), None
        lines, said, given = text.split("\n"), 0, Verdicts(verdicts)
        judged: dict[Verdict, list[int]] = {}
        for proposal in proposals(lines) if verdicts else ():
            if verdict := given.on(proposal):
                recorder.say("assistant", "\n".join(lines[said : proposal.start]).strip())
                said = proposal.end
                path = resolve(verdict.path or proposal.name, self.folder)
                position = recorder.edit("edit", "", [change(proposal.action, path, proposal.diff)])
                judged.setdefault(verdict, []).append(position)
        recorder.say("assistant", "\n".join(lines[said:]).strip())
        self._judge(judged, verdicts)

    def _judge(self, judged: dict[Verdict, list[int]], verdicts: list[Verdict]) -> None:
        """Gives each edit its result. A file that changed in some unrecognised way gets an empty edit."""
        for verdict in verdicts:
            positions = judged.pop(verdict, [])
            if not positions and verdict.path:
                edit = change("edit", resolve(verdict.path, self.folder), verdict.diff)
                positions = [self.recorder.edit("edit", "", [edit])]
            for position in positions:
                self.recorder.result(position, verdict.text if position == positions[0] else "", verdict.ok)

    def _notices(self, notices: list[str]) -> None:
        in_own_command = self._call is not None
        held: list[str] = []
        for notice in notices:
            if notice.startswith("Tokens: ") and (counts := _COUNT.findall(notice)):
                self._count(counts)
            elif added := _ADDED.fullmatch(notice):
                self._flush(held)
                self.recorder.read("add", "", resolve(added[1], self.folder))
            elif notice.startswith("Running ") and not in_own_command:
                self._flush(held)
                self._call = self.recorder.command("run", "", notice.removeprefix("Running "))
            else:
                if model := _MODEL.match(notice):
                    self.model = model[1]
                held.append(notice)
        self._flush(held)

    def _flush(self, held: list[str]) -> None:
        text = "\n".join(held).strip()
        held.clear()
        if text and self._call is not None:
            self.recorder.result(self._call, text)
        else:
            self.recorder.say("system", text)

    def _count(self, counts: list[tuple[str, str, str]]) -> None:
        usage = {kind: round(float(digits.replace(",", "")) * _SCALES[unit]) for digits, unit, kind in counts}
        fields = ("sent", "received", "cache hit", "cache write")
        self.tokens.add_fields(self.model, usage, fields, input_has_cache=True)
