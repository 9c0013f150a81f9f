"""Installing and uninstalling: a file at a time, each changed whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from dejatui.errors import UsageError
from dejatui.install import files
from dejatui.install.agents import Wiring, is_present, wirings
from dejatui.install.documents import Unfit
from dejatui.install.edits import Edit, Hooks, Theirs, WholeFile, fingerprint, snippet
from dejatui.install.ledger import Ledger, Record, locked_ledger
from dejatui.install.program import NAME, own_command, require_lasting
from dejatui.text.labels import home_label
from dejatui.text.sanitise import one_line

Action = Literal["created", "changed", "removed", "unchanged", "kept", "refused"]

_TRIES = 3


class Change(NamedTuple):
    agent: str
    path: str
    action: Action
    """`kept` is the user's own, or theirs to edit. `refused` is a failure."""
    before: str = ""
    after: str = ""
    backup: str = ""
    reason: str = ""
    snippet: str = ""
    is_ours_whole: bool = False


class Outcome(NamedTuple):
    agents: list[str]
    changes: list[Change]
    notes: list[str]


def install(names: list[str], *, hooks: bool, guidance: bool, dry_run: bool) -> Outcome:
    """With no names, for every agent found. Hooks that are there already are brought up to date."""
    require_lasting(program := own_command())
    known = wirings(program)
    chosen = _named(names, known) or [name for name, wiring in known.items() if wiring.is_found]
    changes: list[Change] = []
    notes = []
    with locked_ledger() as ledger:
        run = _Run(ledger, adding=True, dry_run=dry_run)
        for name in chosen:
            wiring = known[name]
            has_hooks = hooks or any(map(is_present, wiring.hooks[:1]))
            edits = [
                *wiring.servers,
                *(wiring.hooks if has_hooks else ()),
                *(wiring.guidance if guidance else ()),
            ]
            changes += run.changes(name, edits)
            notes += [wiring.note, wiring.hooks_note * has_hooks]
            if hooks and names and not wiring.hooks:
                notes.append(f"No hook of {name} is known to reach the model, so none was added.")
        run.finish()
    return Outcome(chosen, changes, list(filter(None, notes)))


def uninstall(names: list[str], *, dry_run: bool) -> Outcome:
    """With no names, for every agent."""
    known = wirings(own_command())
    chosen = _named(names, known) or list(known)
    changes: list[Change] = []
    with locked_ledger() as ledger:
        run = _Run(ledger, adding=False, dry_run=dry_run)
        staying = [known[name] for name in known if name not in chosen]
        in_use = [edit for one in staying if any(map(is_present, one.servers)) for edit in one.guidance]
        # One agent's folder of skills is often a link to another's.
        shared = {os.path.realpath(edit.path) for edit in in_use}
        for name in chosen:
            edits = [*known[name].servers, *known[name].hooks, *known[name].guidance]
            changes += run.changes(name, [one for one in edits if os.path.realpath(one.path) not in shared])
        run.finish()
        notes = [
            f"{home_label(path)} was wired for {record.agent}, whose folder is now elsewhere. "
            "To undo that, run this again with the variables that were set then."
            for path, record in ledger.records.items()
            if record.agent in chosen
            and path not in run.seen
            and os.path.exists(path)
            and os.path.realpath(path) not in shared
        ]
    changes = [change for change in changes if change.action != "unchanged"]
    return Outcome(list(dict.fromkeys(change.agent for change in changes)), changes, notes)


def _named(names: list[str], known: dict[str, Wiring]) -> list[str]:
    chosen = ["claude" if name == "claude-code" else name for name in map(str.lower, names)]
    for name in chosen:
        if name not in known:
            raise UsageError(
                f"No wiring is known for {one_line(name)[:40]!r}. Choose from {', '.join(known)}."
            )
    return list(dict.fromkeys(chosen))


class _Run:
    def __init__(self, ledger: Ledger, *, adding: bool, dry_run: bool) -> None:
        self._ledger, self._adding, self._dry_run = ledger, adding, dry_run
        self.seen: set[str] = set()

    def changes(self, agent: str, edits: Iterable[Edit]) -> Iterator[Change]:
        by_path: dict[str, list[Edit]] = {}
        for edit in edits:
            if edit.path not in self.seen and edit not in by_path.setdefault(edit.path, []):
                by_path[edit.path].append(edit)
        self.seen.update(by_path)
        for path, wanted in by_path.items():
            try:
                yield from self._with_retries(agent, path, wanted)
            except (Unfit, OSError) as fault:
                reason = (
                    str(fault) if isinstance(fault, Unfit) else f"it cannot be written ({fault.strerror})"
                )
                yield Change(agent, path, "refused", reason=reason, snippet=self._snippet(wanted))

    def finish(self) -> None:
        if not self._dry_run:
            self._ledger.tidy()

    def _snippet(self, edits: list[Edit]) -> str:
        return snippet(edits) if self._adding and not isinstance(edits[0], WholeFile) else ""

    def _with_retries(self, agent: str, path: str, edits: list[Edit]) -> list[Change]:
        for _ in range(_TRIES):
            with suppress(files.Overtaken):
                return self._edit(agent, path, edits)
        raise Unfit("its agent keeps rewriting it; close the agent and try again")

    def _edit(self, agent: str, path: str, edits: list[Edit]) -> list[Change]:
        old = files.read(path)
        known = self._ledger.records.get(path)
        record = known or Record(agent, old is None, {}, was_link=os.path.islink(path))
        is_whole = isinstance(edits[0], WholeFile)
        # One that we can replace whole was made by an install, if not by one that the ledger knows.
        created = record.created or old is None or (is_whole and bool(old) and not known)
        record = record._replace(created=created, memo=dict(record.memo))
        # A file of somebody's that never had our name in it is no concern of uninstall, even if broken.
        if not self._adding and not known and NAME.encode() not in (old or b""):
            return []
        mark, before = files.decoded(old)
        text, changes = before, []
        for edit in edits:
            try:
                text = edit.add(text, record.memo) if self._adding else edit.remove(text, record.memo)
            except Theirs as reason:
                changes.append(Change(agent, path, "kept", reason=str(reason), snippet=self._snippet([edit])))
        # Whatever was spliced must still parse.
        for edit in edits:
            edit.is_in(text)
            if isinstance(edit, Hooks) and edit.wrapped(text):
                changes.append(Change(agent, path, "kept", reason=f"a hook of your own runs `{NAME} hook`"))

        new = None if not text and (record.created or (is_whole and not known)) else (mark + text).encode()
        if new != old:
            files.require_writable(path)
            if self._adding and old and not (record.backup or is_whole):
                record = record._replace(backup=files.backup_path(path), backup_fingerprint=fingerprint(old))
            if not self._dry_run:
                self._write(path, old, new, record)
            action: Action = "created" if old is None else "removed" if new is None else "changed"
            backup = record.backup if self._adding else ""
            changes.insert(0, Change(agent, path, action, before, text, backup, is_ours_whole=is_whole))
        if known and not (self._adding or self._dry_run):
            _discard_backup(self._ledger.records.pop(path))
        return changes or [Change(agent, path, "unchanged")]

    def _write(self, path: str, old: bytes | None, new: bytes | None, record: Record) -> None:
        """The ledger goes first, so that a run which is cut short can still be undone."""
        ledger, known = self._ledger, self._ledger.records.get(path)
        is_first_backup = record.backup != (known.backup if known else "")
        try:
            if self._adding:
                ledger.records[path] = record
                ledger.expect_folders(os.path.realpath(path))
                ledger.save()
                if is_first_backup:
                    files.replace(record.backup, None, old)
            files.replace(path, old, new)
            # A file of ours that was since moved among the dotfiles leaves no link to nothing.
            if new is None and os.path.islink(path) and not record.was_link:
                os.unlink(path)
        except (OSError, files.Overtaken):
            ledger.records.pop(path, None)
            ledger.records.update({path: known} if known else {})
            if is_first_backup:
                _discard_backup(record)
            raise


def _discard_backup(record: Record) -> None:
    """Unless it is no longer what we wrote."""
    with suppress(Unfit, OSError):
        if record.backup and fingerprint(files.read(record.backup) or b"") == record.backup_fingerprint:
            os.unlink(record.backup)
