"""Three machines that append, rewind, forget and transfer at random end with the right history and notes."""

import random
from contextlib import suppress

import pytest

from dejatui.index.exchange.intake import Intake
from dejatui.index.library import Library
from dejatui.index.notes.note import TYPES
from dejatui.notes.lifecycle import record_applied, update_note
from dejatui.notes.notebook import Notebook, Selection
from dejatui.sync import batches, folder
from tests import history
from tests.history import append, codex, found, texts
from tests.machines import batches_in, machines
from tests.noting import made_from, saved

__all__ = ["machines"]


class Interrupted(Exception):
    pass


class World:
    def __init__(self, machines, root, rng):
        self.machines, self.rng = machines, rng
        self.folders = [root / "shared", root / "other"]
        for place in self.folders:
            place.mkdir()
        self.owners, self.paths = {}, {}
        self.states = {}
        """Every state that each session has been in: its live prompts, and its withdrawn ones."""
        self.reached = {}
        """The place in `states` of the copy that each machine was last seen to hold."""
        self.forgotten = {machine: set() for machine in machines}
        self.in_flight = {}
        self.words = 0
        self.notes, self.uses = {}, {}
        """By the note's id: the session that it was made from, if any, and each use with its machine."""
        self.noted, self.deleted = ({machine: set() for machine in machines} for _ in range(2))
        for machine in machines:
            self.start(machine)

    def word(self):
        self.words += 1
        return f"word{self.words}x"

    def own(self, machine):
        return self.rng.choice([name for name, owner in self.owners.items() if owner is machine])

    def start(self, machine):
        name, prompt = f"s{len(self.owners)}x", self.word()
        machine()
        self.owners[name], self.paths[name], self.states[name] = (
            machine,
            codex(name, prompt),
            [([prompt], [])],
        )
        machine.held()

    def append(self, machine):
        name, prompts = self.own(machine), [self.word() for _ in range(self.rng.randint(1, 4))]
        append(self.paths[name], history.codex_prompts(*prompts))
        live, withdrawn = self.states[name][-1]
        self.states[name].append((live + prompts, withdrawn))

    def rewind(self, machine):
        name = self.own(machine)
        live, withdrawn = self.states[name][-1]
        if len(live) > 1:
            append(self.paths[name], history.codex_event("thread_rolled_back", num_turns=1))
            self.states[name].append((live[:-1], withdrawn + live[-1:]))

    def note(self, machine):
        name = self.rng.choice([None, *sorted(machine.held())])
        note = made_from(name, self.word()) if name else saved(self.word(), everywhere=True)
        self.notes[note.id], self.uses[note.id] = name, set()

    def use_note(self, machine):
        if held := sorted(self.notes_of(machine).values(), key=lambda note: note.text):
            note = self.rng.choice(held)
            record_applied(Library(), ".", note.id, "success", remark := self.word())
            update_note(Library(), ".", note.id, type=self.rng.choice(TYPES))
            self.uses[note.id].add((remark, machine))

    def notes_of(self, machine):
        machine()
        return {note.id: note for note in Notebook(Library(), None).notes(Selection(None))}

    def forget(self, machine):
        # With nothing left, the next import would be the restoring of a backup.
        if len(held := sorted(machine.held())) > 1:
            name = self.rng.choice(held)
            [entry] = machine.forget(name).entries
            self.deleted[machine] |= {note.id for note in entry.made_notes}
            self.forgotten[machine].add(name)
            self.reached.pop((machine, name), None)

    def unforget(self, machine):
        for name in sorted(self.forgotten[machine])[:1]:
            machine.unforget(name)
            self.forgotten[machine].remove(name)

    def export(self, machine):
        machine.export(self.rng.choice(self.folders), full=self.rng.random() < 0.15)

    def take(self, machine):
        assert not machine.take(self.rng.choice(self.folders)).refused
        self.check(machine)

    def delay(self, _):
        for path in self.rng.sample(there := batches_in(self.rng.choice(self.folders)), min(len(there), 2)):
            whole = self.in_flight.setdefault(path, path.read_bytes())
            path.write_bytes(whole[: self.rng.randrange(len(whole) - 1)])

    def deliver(self, _):
        while self.in_flight:
            path, whole = self.in_flight.popitem()
            path.write_bytes(whole)

    def interrupt(self, machine):
        owner, name, act = self.rng.choice(
            [(Intake, "take", self.take), (folder, "_write_batch", self.export)]
        )
        real, calls = getattr(owner, name), iter(range(self.rng.randint(0, 2)))

        def failing(*arguments):
            answer = real(*arguments)
            if next(calls, None) is None:
                raise Interrupted
            return answer

        with pytest.MonkeyPatch.context() as patch, suppress(Interrupted):
            patch.setattr(owner, name, failing)
            act(machine)
        self.check(machine)

    def check(self, machine):
        """What it holds is a state that the session was once in, and never an earlier one than before."""
        held, library = machine.held(), machine.library
        assert held.keys().isdisjoint(self.forgotten[machine])
        assert {name for holder, name in self.reached if holder is machine} <= held.keys()
        for name, (origin, live) in held.items():
            assert origin == (None if self.owners[name] is machine else self.owners[name].name)
            place = self.states[name].index((live, texts(library, name, withdrawn=True)))
            assert place >= self.reached.get((machine, name), 0)
            self.reached[machine, name] = place
        notes = self.notes_of(machine).keys()
        assert notes.isdisjoint(self.deleted[machine])
        assert self.noted[machine] - self.deleted[machine] <= notes
        self.noted[machine] = set(notes)
        return held


@pytest.mark.parametrize("seed", range(2))
def test_three_machines_end_with_the_right_sessions_and_notes_once(machines, tmp_path, monkeypatch, seed):
    monkeypatch.setattr(batches, "BATCH_BYTES", 200)
    rng = random.Random(seed)
    world = World(machines, tmp_path, rng)
    weights = {"start": 1, "append": 6, "rewind": 3, "forget": 1.5, "unforget": 1.5, "export": 6, "take": 6}
    weights |= {"delay": 2, "deliver": 1, "interrupt": 2, "note": 4, "use_note": 4}
    for action in rng.choices(list(weights), list(weights.values()), k=75):
        getattr(world, action)(rng.choice(machines))

    world.deliver(None)
    for machine in machines:
        machine.export(world.folders[0])
    for machine in machines:
        assert machine.take(world.folders[0]).refused == []
        assert machine.take(world.folders[0]).sessions == 0
        held = world.check(machine)
        for name, owner in world.owners.items():
            if name not in world.forgotten[machine] | world.forgotten[owner]:
                live, _ = world.states[name][-1]
                assert held[name][1] == live
                assert found(live[-1], "exact") == [name]

    copies = {machine: world.notes_of(machine) for machine in machines}
    assert [machine.export(world.folders[0]).notes for machine in machines] == [0, 0, 0]
    for note_id, source in world.notes.items():
        holders = [machine for machine in machines if note_id in copies[machine]]
        for machine in machines if holders else ():
            is_kept_out = note_id in world.deleted[machine] or source in world.forgotten[machine]
            assert (machine in holders) != is_kept_out
        for machine in holders:
            note = copies[machine][note_id]
            assert note == copies[holders[0]][note_id]
            assert {use.remark for use in note.uses} >= {
                remark for remark, user in world.uses[note_id] if user in holders
            }
