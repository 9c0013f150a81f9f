"""`sync ssh`, with a stand-in for ssh that runs the command in another home."""

import os
import shlex
import shutil
import sys
from functools import partial

import pytest

from dejatui.errors import DejatuiError, UsageError
from dejatui.index.library import Library
from dejatui.index.updates.freshen import freshen
from dejatui.index.writing import marks
from dejatui.sync import batches, channel, records
from dejatui.sync.ssh import sync_with
from tests import history
from tests.history import append, claude, lines
from tests.machines import machines

__all__ = ["machines"]

LOGIN = 'for command; do :; done; sh -c "$command"'


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def ssh(machines, tmp_path, monkeypatch):
    """Sets what `ssh` does. On the server, dejatui is only in ~/.local/bin."""
    server = machines[1]
    script(server.home / ".local/bin/dejatui", f'exec {shlex.quote(sys.executable)} -m dejatui "$@"')
    settings = " ".join(f"{name}={shlex.quote(value)}" for name, value in server.environment.items())
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.defpath}")

    def behave(body):
        script(tmp_path / "bin/ssh", f"export {settings}\n{body}")

    behave(LOGIN)
    return behave


def sync(host="devbox", **ways):
    library = Library()
    ways = {"push": True, "pull": True} | ways
    return [
        received for _, received in sync_with(library, host, partial(freshen, library, wait=True), **ways)
    ]


def test_sessions_go_both_ways_past_a_banner_and_only_once(machines, ssh):
    laptop, server, _ = machines
    ssh(f"echo Authorised use only >&2; printf 'Welcome\\n\\377no newline'; {LOGIN}")
    server()
    claude("theirs", "far")
    laptop()
    path = claude("ours", "near")
    done = history.dejatui("sync", "ssh", "devbox", "--both")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "Sent 1 session, 1 message to devbox.\nReceived 1 session, 1 message from devbox.\n"
    append(path, lines("nearer"))
    assert [received.messages for received in sync()] == [1, 0]
    assert [received.messages for received in sync(full=True)] == [2, 1]
    assert server.held() == {"ours": ("laptop", ["near", "nearer"]), "theirs": (None, ["far"])}
    assert laptop.held() == {"ours": (None, ["near", "nearer"]), "theirs": ("server", ["far"])}
    assert laptop.forget("ours").entries[0].copies == ("ssh devbox",)


def test_a_pull_sends_nothing_and_leaves_out_what_is_forgotten_here(machines, ssh):
    laptop, server, _ = machines
    server()
    claude("wanted", "far")
    claude("unwanted", "far")
    laptop()
    claude("ours", "near")
    (laptop.ours / "tombstones").write_text("claude:unwanted\n")
    [received] = sync(push=False)
    assert (received.sessions, received.withheld) == (1, 1)
    assert (sorted(laptop.held()), sorted(server.held())) == (["ours", "wanted"], ["unwanted", "wanted"])


def test_only_sessions_that_changed_are_offered(machines, ssh, monkeypatch):
    laptop, server, _ = machines
    paths = {name: claude(name, "first") for name in ("idle", "grown", "pinned")}
    laptop.export(server.home / "carried")
    server.take(server.home / "carried")
    laptop()
    append(paths["grown"], lines("second"))
    library = laptop.library
    marks.pin(library, library.catalog.find("pinned"), True)
    offered, offering = set(), records.Stretch.offering
    monkeypatch.setattr(
        records.Stretch, "offering", lambda head: offered.add(head.session_id) or offering(head)
    )
    assert [received.messages for received in sync()] == [1, 0]
    assert offered == {"grown", "pinned"}
    assert server.library.catalog.find("pinned").pinned
    assert "ssh devbox" in laptop.forget("idle").entries[0].copies


def test_a_pull_brings_back_our_own_session_if_we_lost_it(machines, ssh):
    laptop, _, _ = machines
    path = claude("ours", "near")
    sync(pull=False)
    path.unlink()
    laptop.forget("ours")
    assert [(received.sessions, received.withheld) for received in sync(push=False)] == [(0, 1)]
    (laptop.ours / "tombstones").unlink()
    sync(push=False)
    assert laptop.held() == {"ours": ("laptop", ["near"])}


def test_a_machine_cloned_from_this_one_can_be_synced_with(machines, ssh):
    laptop, server, _ = machines
    claude("before", "shared")
    laptop.held()
    shutil.copytree(laptop.ours, server.ours, dirs_exist_ok=True)
    claude("after", "new")
    assert [received.sessions for received in sync()] == [1, 0]
    assert server.held() == {"before": (None, ["shared"]), "after": ("laptop", ["new"])}


def test_an_interrupted_push_keeps_whole_sessions_and_the_next_sends_the_rest(machines, ssh, monkeypatch):
    _, server, _ = machines
    claude("newer", "a", day=1)
    claude("older", "b", "c")
    real, sent = channel.Channel.send, []

    def failing(self, kind, data):
        sent.append(kind)
        if sent.count(b"B") > 3:
            raise channel.Broken("the line dropped")
        real(self, kind, data)

    with monkeypatch.context() as patch, pytest.raises(DejatuiError, match="the line dropped"):
        patch.setattr(batches, "BATCH_BYTES", 1)
        patch.setattr(channel.Channel, "send", failing)
        patch.setattr("dejatui.sync.ssh._EXIT_SECONDS", 60)
        sync(pull=False)
    assert [received.messages for received in sync(pull=False)] == [2]
    assert server.held() == {"newer": ("laptop", ["a"]), "older": ("laptop", ["b", "c"])}


@pytest.mark.parametrize(
    "body, message",
    [
        ("printf 'Permission \\033[1mdenied.' >&2; exit 255", "closed. ssh said: Permission denied.$"),
        (f"HOME=/nonexistent; {LOGIN}", "dejatui was not found on devbox"),
        ("echo dejatui-sync-protocol 2; cat", "Install one version on both"),
        ("echo dejatui-sync-protocol 1; echo chatter; cat >/dev/null", "something other than dejatui"),
        ("yes", "nothing from dejatui"),
        (f"echo 'redact = 3' > \"$DEJATUI_HOME/config.toml\"; {LOGIN}", "On devbox: .*must be true or false"),
    ],
)
def test_a_failure_is_one_line_that_names_its_cause(ssh, body, message):
    ssh(body)
    with pytest.raises(DejatuiError, match=message) as failure:
        sync()
    assert "\n" not in str(failure.value)


def test_a_host_that_says_nothing_is_given_up_on(ssh, monkeypatch):
    ssh("cat >/dev/null")
    monkeypatch.setattr(channel, "SILENCE_SECONDS", 0)
    with pytest.raises(DejatuiError, match="said nothing"):
        sync()


@pytest.mark.parametrize("host", ["-V", "", "two words", "a\nb"])
def test_a_host_that_could_be_an_option_never_reaches_ssh(ssh, tmp_path, host):
    ssh(f"touch {tmp_path}/ran")
    with pytest.raises(UsageError):
        sync(host)
    assert not (tmp_path / "ran").exists()


def test_a_declined_session_sends_no_messages_and_comes_once_it_is_wanted(machines, ssh, monkeypatch):
    laptop, server, _ = machines
    claude("ours", "near")
    (server.ours / "exclude").write_text("api\n")
    with monkeypatch.context() as patch:
        patch.delattr(batches.Packer, "add_session")
        assert [sync(pull=False)[0].withheld for _ in range(2)] == [1, 1]
    (server.ours / "exclude").unlink()
    assert sync(pull=False)[0].sessions == 1
    assert laptop.forget("ours").entries[0].copies == ("ssh devbox",)
