"""What a session's messages add up to. Tallies of stretches combine into the tally of the whole."""

from collections.abc import Iterable
from time import time as now
from typing import NamedTuple

from dejatui.index.clean import shorten
from dejatui.model import Message

_DAY = 86_400_000
_PROBES = ("warmup",)
_NO_PROMPT, _PROBE, _BARE_COMMAND, _REPLAYED_PROMPT, _PROMPT = range(5)
"""How well a message would serve as the title."""
_UNDATED, _BY_REPLAY, _BY_OWN = range(3)
"""Whose times a session goes by. A fork began when it was forked, not when its parent did."""


class Tally(NamedTuple):
    """Its fields are columns of `sessions`."""

    messages: int = 0
    replayed: int = 0
    replies: int = 0
    characters: int = 0
    dated: int = _UNDATED
    started: int = 0
    updated: int = 0
    opening: str = ""
    opening_rank: int = _NO_PROMPT

    @property
    def junk(self) -> bool:
        """Nobody asked for anything, or only ran a command of the agent's own, such as `/clear`."""
        return self.opening_rank <= _PROBE or (self.opening_rank == _BARE_COMMAND and not self.replies)

    def followed_by(self, later: "Tally") -> "Tally":
        best = max(self.dated, later.dated)
        dated = [tally for tally in (self, later) if tally.dated == best]
        opener = later if later.opening_rank > self.opening_rank else self
        return Tally(
            self.messages + later.messages,
            self.replayed + later.replayed,
            self.replies + later.replies,
            self.characters + later.characters,
            best,
            min(tally.started for tally in dated),
            max(tally.updated for tally in dated),
            opener.opening,
            opener.opening_rank,
        )


def tally_of(messages: Iterable[Message]) -> Tally:
    # A wrong clock must not hold a session at the top of the list for years.
    latest = now() * 1000 + _DAY
    count = replayed = replies = characters = 0
    opening, opening_rank = "", _NO_PROMPT
    own_times: list[int] = []
    replayed_times: list[int] = []
    for message in messages:
        count += 1
        characters += len(message.text)
        replayed += message.replayed
        if message.time is not None and message.time <= latest:
            (replayed_times if message.replayed else own_times).append(message.time)
        if message.role == "assistant":
            replies += 1
        elif message.role == "user" and opening_rank < _PROMPT:
            line = shorten(message.text)
            rank = _rank(line, message.replayed)
            if rank > opening_rank:
                opening, opening_rank = line, rank
    times = own_times or replayed_times
    dated = _BY_OWN if own_times else _BY_REPLAY if times else _UNDATED
    started, updated = min(times, default=0), max(times, default=0)
    return Tally(count, replayed, replies, characters, dated, started, updated, opening, opening_rank)


def _rank(line: str, replayed: bool) -> int:
    if not line:
        return _NO_PROMPT
    if line.lower() in _PROBES:
        return _PROBE
    if line.startswith("/") and " " not in line and "/" not in line[1:]:
        return _BARE_COMMAND
    return _REPLAYED_PROMPT if replayed else _PROMPT
