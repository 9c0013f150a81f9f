"""What a run through a folder looks at closely, and what it passes over."""

import shutil
import time
from itertools import count

from dejatui.sync import batches
from tests.history import claude
from tests.machines import folder, machines

__all__ = ["folder", "machines"]


def test_only_the_sessions_that_changed_are_looked_at_closely(machines, folder, monkeypatch):
    laptop, server, _ = machines
    for said in (["one"], ["one", "two"]):
        laptop()
        claude("grown", *said)
        claude("busy", *said)
        laptop.export(folder)
        server.take(folder)
    looked_at, piece = set(), batches.Listed.piece
    monkeypatch.setattr(
        batches.Listed, "piece", lambda one: looked_at.add(piece(one).stretch.head.session_id) or piece(one)
    )
    laptop()
    claude("busy", "one", "two", "three")
    assert laptop.export(folder).messages == server.take(folder).messages == 1
    assert server.export(folder).sessions == laptop.take(folder).sessions == 0
    assert looked_at == {"busy"}


def test_a_clone_with_the_same_id_shares_a_folder_with_its_original(machines, folder):
    laptop, clone, desktop = machines
    claude("old", "from before")
    laptop.export(folder)
    shutil.copytree(laptop.ours, clone.ours, dirs_exist_ok=True)
    for machine in (laptop, clone):
        machine()
        claude(machine.name, f"said on {machine.name}")
        machine.export(folder)
    for machine in machines:
        assert not machine.take(folder).refused
        assert set(machine.held()) == {"old", "laptop", "server"}
    assert desktop.held()["server"] == ("server", ["said on server"])


def test_a_clock_that_is_put_back_loses_no_message(machines, folder, monkeypatch):
    (laptop, server, _), ticks = machines, count()
    for said in (["one"], ["one", "two"], ["one", "two", "three"]):
        laptop()
        claude("grown", *said)
        laptop.export(folder)
        server.take(folder)
        assert server.held() == {"grown": ("laptop", said)}
        monkeypatch.setattr(time, "time_ns", lambda: 1_600_000_000 * 10**9 - next(ticks))
