"""One file's random history: the transcripts of the agents that edited it, and who really wrote each line."""

import json
import random
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

_START = datetime(2026, 3, 10, tzinfo=UTC)
_COMMON = ("}", "}", "", "", "\t}", "\treturn nil", "\t} else {")
_REPEATED = ("\tmu.Unlock()", "\tdefer rows.Close()", "\tcount++")
_FORMS = {"numbered": 8, "replacement": 5, "patch": 5, "fragment": 3, "write": 1}


class Line(NamedTuple):
    text: str
    author: str | None
    """A call's id, or None for a person."""
    twins: frozenset[str | None] = frozenset()
    """Of two equal lines side by side, no diff says which was added or removed. These wrote the other."""


Diff = list[tuple[str, Line]]


class EditedFile:
    def __init__(self, seed: int, path: Path, length: int, sessions: int = 4) -> None:
        self._random, self.path = random.Random(seed), path
        self._serial = 0
        self._records: dict[str, list[dict]] = {f"s{seed}-{number}": [] for number in range(sessions)}
        self._session = next(iter(self._records))
        self.lines = self._block(length, None)
        if self._random.random() < 0.5:
            call = self._new_call()
            self.lines = [Line(line.text, call) for line in self.lines]
            self._claude(call, "Write", {"content": self._text}, {"type": "create", "content": self._text})

    def edit(self, *, recorded: bool) -> None:
        if not recorded:
            self._apply(self._fragment(None)[0] if self._random.random() < 0.2 else self._change(None))
            return
        call = self._new_call()
        [form] = self._random.choices(list(_FORMS), list(_FORMS.values()))
        if form == "fragment":
            diff, old, new = self._fragment(call)
            if old:
                self._read()
                self._claude(call, "Edit", {"old_string": old, "new_string": new})
        else:
            diff = self._change(call)
            self._record(call, form, diff)
        self._apply(diff)
        if self._random.random() < 0.05:
            self._record(self._new_call(), "failed", self._change(None))

    def save(self, home: Path) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(self._text)
        for name, records in self._records.items():
            claude = [record for record in records if "message" in record]
            codex = [record for record in records if "payload" in record]
            header = {"type": "session_meta", "payload": {"id": name, "cwd": str(self.path.parent)}}
            _write(home / f".claude/projects/edited/{name}.jsonl", claude)
            _write(home / f".codex/sessions/2026/rollout-{name}.jsonl", codex and [header, *codex])

    @property
    def _text(self) -> str:
        return _joined(self.lines)

    def _new_call(self) -> str:
        self._session = self._random.choice(list(self._records))
        return f"call-{self._next()}"

    def _next(self) -> int:
        self._serial += 1
        return self._serial

    def _block(self, length: int, author: str | None) -> list[Line]:
        return [Line(self._new_text(), author) for _ in range(length)]

    def _new_text(self) -> str:
        chance = self._random.random()
        if chance < 0.36:
            return self._random.choice(_COMMON if chance < 0.3 else _REPEATED)
        if chance > 0.92:
            return f"func step{self._next()}() {{"
        if chance < 0.38:
            return f'\tclient.Auth("ghp_{self._random.randbytes(18).hex()}")'
        return f"\tvalue{self._next()} := load(first{self._next()}x, second{self._next()}x)"

    def _change(self, author: str | None) -> Diff:
        """Of the whole file: one or two insertions, deletions or replacements, close together."""
        roll, lines = self._random.randint, self.lines
        done = roll(0, len(lines))
        diff = [(" ", line) for line in lines[:done]]
        removed: set[str] = set()
        for _ in range(roll(1, 2)):
            gone, gap = lines[done : done + self._random.choice((0, 0, 1, 2, 5))], roll(1, 4)
            new = self._block(self._random.choice((0, 1, 1, 2, 6)) if gone else roll(1, 5), author)
            removed |= {line.text for line in gone}
            done += len(gone)
            diff += [*(("-", line) for line in gone), *(("+", line) for line in new)]
            diff += [(" ", line) for line in lines[done : done + gap]]
            done += gap
        # A line that is taken out and put back has not been written.
        fresh = [(sign, line) for sign, line in diff if sign != "+" or line.text not in removed]
        return fresh + [(" ", line) for line in lines[done:]]

    def _fragment(self, author: str | None) -> tuple[Diff, str, str]:
        diff = [(" ", line) for line in self.lines]
        places = [place for place, line in enumerate(self.lines) if "load(" in line.text]
        if not places:
            return diff, "", ""
        place = self._random.choice(places)
        line = self.lines[place]
        old = self._random.choice(line.text.partition("(")[2].removesuffix(")").split(", "))
        new = f"other{self._next()}x"
        diff[place : place + 1] = [("-", line), ("+", Line(line.text.replace(old, new), author))]
        return diff, old, new

    def _apply(self, diff: Diff) -> None:
        new = [line for sign, line in diff if sign != "-"]
        twins: list[set[str | None]] = [set() for _ in new]
        # The same change could have been made wherever it can slide to.
        for step in (1, -1):
            places = list(range(len(new)))[::step]
            own = diff[::step]
            at = 0
            for sign, group in groupby(range(len(own)), lambda index, own=own: own[index][0]):
                run = list(group)
                at += len(run) * (sign != "-")
                following = [line for mark, line in own[run[-1] + 1 : run[-1] + 20] if mark != "-"]
                sliding = [own[index][1] for index in run] + following if sign != " " else []
                for offset, (one, other) in enumerate(zip(sliding, following, strict=False)):
                    if one.text != other.text:
                        break
                    twins[places[at + offset]] |= {one.author, *one.twins}
                    if sign == "+":
                        twins[places[at - len(run) + offset]] |= {other.author, *other.twins}
        self.lines = [
            line._replace(twins=line.twins | more) if more else line
            for line, more in zip(new, twins, strict=True)
        ]

    def _record(self, call: str, form: str, diff: Diff) -> None:
        changed = [place for place, (sign, _) in enumerate(diff) if sign != " "]
        context = self._random.randint(0, 2) if form in ("replacement", "failed") else 3
        first, last = changed[0], changed[-1] + 1
        start = max(first - context, 0)
        window = diff[start : last + context]
        old, new = ([line for sign, line in window if sign != other] for other in "+-")
        if form == "write" or not (old or form == "failed"):
            self._read()
            self._claude(call, "Write", {"content": _joined([line for sign, line in diff if sign != "-"])})
        elif form == "patch":
            body = "".join(f"{sign}{line.text}\n" for sign, line in window)
            patch = f"*** Begin Patch\n*** Update File: {self.path.name}\n@@\n{body}*** End Patch"
            output = json.dumps({"output": "Success.", "metadata": {"exit_code": 0}})
            for payload in (
                {"type": "custom_tool_call", "name": "apply_patch", "input": patch},
                {"type": "custom_tool_call_output", "output": output},
            ):
                self._add({"type": "response_item", "payload": payload | {"call_id": call}})
        else:
            hunk = {"oldStart": start + 1, "oldLines": len(old), "newStart": start + 1, "newLines": len(new)}
            lines = [sign + line.text.replace("\t", "  ") for sign, line in window]
            details = {"structuredPatch": [hunk | {"lines": lines}]} if form == "numbered" else None
            arguments = {"old_string": _joined(old), "new_string": _joined(new)}
            self._claude(call, "Edit", arguments, details, failed=form == "failed")

    def _read(self) -> None:
        listing = "\n".join(f"{number:6}→{line.text}" for number, line in enumerate(self.lines, 1))
        self._claude(f"read-{self._next()}", "Read", {}, output=listing)

    def _claude(
        self,
        call: str,
        tool: str,
        arguments: dict,
        details: dict | None = None,
        *,
        output: str = "Done.",
        failed: bool = False,
    ) -> None:
        use = {
            "type": "tool_use",
            "id": call,
            "name": tool,
            "input": {"file_path": str(self.path), **arguments},
        }
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        extra = {"toolUseResult": {"filePath": str(self.path), **details}} if details else {}
        for role, block, more in (("assistant", use, {}), ("user", result, extra)):
            message = {"role": role, "content": [block]}
            self._add({"type": role, "cwd": str(self.path.parent), "message": message, **more})

    def _add(self, record: dict) -> None:
        time = _START + timedelta(seconds=self._next())
        self._records[self._session].append({"timestamp": time.isoformat(), **record})


def edited_file(seed: int, path: Path, length: int, edits: int, unrecorded: int) -> EditedFile:
    file = EditedFile(seed, path, length)
    turns = [True] * edits + [False] * unrecorded
    random.Random(seed).shuffle(turns)
    for recorded in turns:
        file.edit(recorded=recorded)
    return file


def _joined(lines: Sequence[Line]) -> str:
    return "".join(line.text + "\n" for line in lines)


def _write(path: Path, records: list[dict]) -> None:
    if records:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
