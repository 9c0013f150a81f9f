"""The commands that succeeded for a purpose, which is named in them or in what was said before them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from dejatui.errors import Cancelled, UsageError
from dejatui.index import blocks, terms
from dejatui.index.library import Library
from dejatui.index.runs import Run, Runs
from dejatui.index.term_schema import TITLE, words_of
from dejatui.model import Session
from dejatui.remedies import shell
from dejatui.search.english import STOP_WORDS
from dejatui.search.variants import forms_of
from dejatui.text.fold import fold
from dejatui.text.sanitise import one_line, sanitise

_MOST_WORDS = 16
_LEADS = 24
"""How many prompts and replies are followed to their commands, the best matches first."""
_REACH = 40
"""In messages. What was run later than this had other reasons."""
_COMMANDS_PER_LEAD = 3
_SESSIONS_PROBED = 4
_FILLERS = STOP_WORDS - {"up", "down", "all"} | {"run", "command", "use"}
_SHORTEST_PART = 4
_ANNOUNCING = ("Now ", "Now,", "Next", "Let me ", "Let's ", "I'll ", "I will ")


class Recipe(NamedTuple):
    command: str
    runs: int
    time: int
    session: Session
    source: Session
    """Whose transcript has the last run: the session itself, or a subagent of it."""
    message: int
    said: str | None
    """The line of a prompt or reply that led to it, where the command itself lacks the words."""


class Recipes(NamedTuple):
    found: list[Recipe]
    total: int
    elsewhere: bool
    """Other projects have matches."""
    widened: bool
    """The folder that the user stands in has no sessions, so all projects were searched."""


class _Use(NamedTuple):
    run: Run
    times: int = 1
    said: str | None = None


def find_recipes(
    library: Library,
    text: str,
    limit: int | None,
    project: str | None,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Recipes:
    """Most used first. `project` is None for all of them, and empty for the one the user stands in."""
    runs = Runs(library)
    purpose = _Purpose(library, runs, text, is_cancelled)
    sessions = runs.sessions(project or ".") if project is not None else []
    widened = project == "" and not sessions
    is_narrow = project is not None and not widened
    uses = purpose.uses(sessions if is_narrow else runs.sessions(None), None if limit is None else _LEADS)
    groups: dict[tuple[str, ...], list[_Use]] = {}
    for use in uses:
        line = shell.parse(use.run.text)
        groups.setdefault(line.work or line.looks, []).append(use)
    ranked = sorted(groups.values(), key=_standing, reverse=True)
    found = [recipe for group in ranked[:limit] if (recipe := _recipe(runs, group))]

    others = runs.sessions(project or ".", outside=True) if is_narrow else []
    if ranked and others:
        others = purpose.likeliest(others)
    return Recipes(found, len(ranked), bool(others) and any(purpose.uses(others, _LEADS)), widened)


def _standing(group: list[_Use]) -> tuple[bool, int, bool, int]:
    does_work = bool(shell.parse(group[0].run.text).work)
    last = max(use.run.time for use in group)
    return does_work, sum(use.times for use in group), group[0].said is None, last


def _recipe(runs: Runs, group: list[_Use]) -> Recipe | None:
    """In its commonest spelling."""
    spellings: Counter[str] = Counter()
    for use in group:
        spellings[use.run.text] += use.times
    command = min(spellings, key=lambda text: (-spellings[text], len(text)))
    run, _, said = max(group, key=lambda use: (use.run.time, use.run.message))
    source = runs.view.catalog.get(run.session)
    return source and Recipe(
        command, spellings.total(), run.time, runs.owner(source), source, run.message, said
    )


class _Purpose:
    def __init__(self, library: Library, runs: Runs, text: str, is_cancelled: Callable[[], bool]) -> None:
        self._terms, self._runs, self._is_cancelled = library.terms, runs, is_cancelled
        typed = list(dict.fromkeys(words_of(fold(sanitise(text)))))
        words = [word for word in typed if word not in _FILLERS] or typed
        if not 0 < len(words) <= _MOST_WORDS:
            raise UsageError(
                f'Say what the command is for in 1 to {_MOST_WORDS} words, as in "run the tests".'
            )
        self._words = [frozenset({word, *forms_of(self._terms, word)}) for word in words]
        self._matches = [terms.best_of(list(map(terms.word, sorted(forms)))) for forms in self._words]

    def uses(self, sessions: Collection[int], leads: int | None) -> Iterator[_Use]:
        """Each run is in one of them at most."""
        roots = [os.path.commonprefix(list(forms)) for forms in self._words]  # noqa: RUF071
        named = (_Use(*one) for one in self._runs.successes(sessions, roots) if self._is_named(one[0].text))
        counted: set[object] = set()
        for source in (named, self._led_to(sessions, leads)):
            for use in source:
                run = use.run
                holder = self._runs.origin(run.session) if run.replayed else run.session
                if holder is not None and (holder, run.message) not in counted:
                    counted.add((holder, run.message))
                    yield use

    def likeliest(self, sessions: Collection[int]) -> list[int]:
        within = [terms.in_roles(["command", "user", "assistant"]), terms.in_sessions(sessions)]
        best = self._terms.best(terms.restricted(terms.all_of(self._matches), within), _SESSIONS_PROBED)
        return list({passage.session for passage in best})

    def _is_named(self, command: str) -> bool:
        """One that only looks must be asked for by its own name."""
        line = shell.parse(command)
        if line.work:
            return not _lacking(self._words, line.work)
        programs = [" ".join(step.split()[: 1 + step.startswith("git ")]) for step in line.looks[:1]]
        return len(_lacking(self._words, programs)) < len(self._words) and not _lacking(
            self._words, line.looks
        )

    def _led_to(self, sessions: Collection[int], most: int | None) -> Iterator[_Use]:
        within = [terms.in_roles(["user", "assistant"]), terms.in_sessions(sessions)]
        leads: dict[tuple[int, int], None] = {}
        for join in (terms.all_of, terms.any_of)[: len(self._words)]:
            if most is None or len(leads) < most:
                match = terms.restricted(join(self._matches), within, [terms.withdrawn()])
                best = self._terms.best(match, most or sum(self._terms.counts(match).values()))
                leads |= dict.fromkeys((one.session, one.position) for one in best if one.position < TITLE)
        for session, position in list(leads)[:most]:
            if self._is_cancelled():
                raise Cancelled
            yield from self._following(session, position)

    def _following(self, session: int, position: int) -> list[_Use]:
        """A prompt leads to what is run before the next prompt, and a reply to what is run straight after."""
        parts = self._runs.view.parts(session).between(position, position + _REACH)
        _, lead = next(parts, (0, b""))
        if not lead:
            return []
        sentences = blocks.text_of(lead).replace(". ", ".\n").replace("! ", "!\n").split("\n")
        if blocks.role_of(lead) == "assistant":
            # In "Lint passes. Now the tests.", only the end is about what comes next.
            turns = [place for place, one in enumerate(sentences) if one.startswith(_ANNOUNCING)]
            sentences = sentences[turns[-1] if turns else 0 :]
        held = set(words_of(fold(" ".join(sentences))))
        missing = [forms for forms in self._words if forms.isdisjoint(held)]
        if len(missing) == len(self._words):
            return []
        ends = ("user", blocks.role_of(lead))
        stop = next((at for at, part in parts if blocks.role_of(part) in ends), position + _REACH)
        fitting = [
            (len(_lacking(self._words, work)), run)
            for run in self._runs.between(session, position, stop)
            if run.ok and (work := shell.parse(run.text).work) and not _lacking(missing, work)
        ]
        # Where one command has more of the words than the others, that is the one that was meant.
        fewest = min((lacks for lacks, _ in fitting), default=0)
        meant = [run for lacks, run in fitting if lacks == fewest > 0][:_COMMANDS_PER_LEAD]
        return [_Use(run, 1, self._most_telling(sentences)) for run in meant]

    def _most_telling(self, sentences: list[str]) -> str:
        def words_held(sentence: str) -> int:
            folded = fold(sentence)
            return sum(any(form in folded for form in forms) for forms in self._words)

        return one_line(max(sentences, key=words_held))[:200]


def _lacking(sought: list[frozenset[str]], steps: Collection[str]) -> list[frozenset[str]]:
    """A word may be part of a program's name, as in `pytest`. A commit's message does not count."""
    heads = [fold(step.partition("\n")[0]) for step in steps]
    heads = [re.split(r" -a?m ", head)[0] if head.startswith("git ") else head for head in heads]
    held = set(words_of(" ".join(heads)))
    names = " ".join(word.rpartition("/")[2] for head in heads for word in _program_of(head))
    return [
        forms
        for forms in sought
        if forms.isdisjoint(held) and not any(len(form) >= _SHORTEST_PART and form in names for form in forms)
    ]


def _program_of(step: str) -> list[str]:
    """With what a launcher such as `npx` or `python -m` is asked to start."""
    words = step.split()[:3]
    return words[: 3 if words[1:2] in (["-m"], ["run"], ["exec"]) else 2 if words[:1] == ["npx"] else 1]
